"""Helpers that several blocks share."""
