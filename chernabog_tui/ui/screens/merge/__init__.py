"""Settling the conflicts that an update left."""
