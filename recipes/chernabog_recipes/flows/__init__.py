"""One flow a file. `chernabog init` copies them into a repo."""
