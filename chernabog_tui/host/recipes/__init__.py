"""Loads, checks, creates and engages recipes."""
