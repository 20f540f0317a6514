"""The folder in which one item's work happens, and all that is done in it."""
