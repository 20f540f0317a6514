"""The git and file operations behind a local workspace. Every function here blocks."""
