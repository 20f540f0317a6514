"""The built-in flows, one in each file. `chernabog init` copies them into a repo."""
