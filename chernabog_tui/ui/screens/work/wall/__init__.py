"""The wall: every live session at once."""
