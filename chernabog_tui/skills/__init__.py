"""Skills, the chains that compile to graphs of them, and what those work on."""
