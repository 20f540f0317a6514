"""A run in progress: its journal, claim, waits and endings."""
