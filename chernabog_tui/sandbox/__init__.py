"""Starts and ends child processes, and says what they may see."""
