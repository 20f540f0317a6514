"""The `codex` kind: Codex, driven through its app-server."""
