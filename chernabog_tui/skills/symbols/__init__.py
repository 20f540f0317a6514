"""Finds the functions, classes and other symbols in a checkout."""
