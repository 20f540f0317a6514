"""Runs a chain's steps."""
