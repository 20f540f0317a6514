"""Keeps what is known of a repo current, at little cost in quota."""
