"""The `claude` kind: Claude Code, driven over stream-json."""
