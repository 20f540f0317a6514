"""Starts and ends child processes, and decides which environment variables they get."""
