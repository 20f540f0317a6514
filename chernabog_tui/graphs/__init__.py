"""Recipes written as YAML graphs: the file format, its validation, and how a graph runs."""
