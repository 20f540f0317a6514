"""Recipe packages, read as data."""
