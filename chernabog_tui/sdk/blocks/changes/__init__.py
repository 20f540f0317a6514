"""Blocks that make a change in a worktree, check it and push it."""
