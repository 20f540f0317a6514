"""One package for each tab, and for each view that opens over a tab."""
