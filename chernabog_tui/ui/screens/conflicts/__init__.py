"""The merge pane, for resolving the conflicts that a recipe update left."""
