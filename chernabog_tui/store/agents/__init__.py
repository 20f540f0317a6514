"""Stored data about agents: sessions, messages, processes and transcripts."""
