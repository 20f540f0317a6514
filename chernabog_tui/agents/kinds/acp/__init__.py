"""The `acp` kind: any agent that speaks the Agent Client Protocol."""
