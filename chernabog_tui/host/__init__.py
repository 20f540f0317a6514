"""The use cases that the CLI and the screen share, and the wiring that runs the engine."""
