"""The command line. It parses arguments, calls a use case, and prints the result."""
