"""Loads, checks, creates and switches recipes."""
