"""Runs a turn of a coding agent of any kind, and gets a valid answer from it."""
