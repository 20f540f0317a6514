"""A terminal control room for coding agents. Only `chernabog_tui.sdk` is public."""
