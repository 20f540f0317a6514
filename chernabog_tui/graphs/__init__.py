"""Recipes written as YAML graphs: the format, its faults, and how one runs."""
