"""Builds the prompt that an agent gets."""
