"""The control room: reads the store, draws it, and appends commands to it."""
