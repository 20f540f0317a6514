"""Runs git, and keeps the engine's own clone of each repo."""
