"""Finds the work that is due, and starts runs for it."""
