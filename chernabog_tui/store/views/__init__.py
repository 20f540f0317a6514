"""What the screen and the CLI read: published state, drawings, history and usage totals."""
