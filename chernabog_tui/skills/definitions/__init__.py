"""The files that define skills and chains."""
