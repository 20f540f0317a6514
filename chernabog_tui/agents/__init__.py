"""Coding agents and other child processes."""
