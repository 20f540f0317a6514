"""What is stored of agents: sessions, messages, processes and transcripts."""
