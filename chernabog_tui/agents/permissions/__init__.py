"""Decides which of an agent's requests need a person."""
