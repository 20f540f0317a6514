"""The config files that users write, and the paths of the home."""
