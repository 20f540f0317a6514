"""Runs flows durably. Knows no recipe, label or prompt."""
