"""The wall, which shows every live session at once."""
