"""Git: the engine's own clone and its worktrees."""
