"""Wiring: gives the engine its recipes and its policy, and runs it."""
