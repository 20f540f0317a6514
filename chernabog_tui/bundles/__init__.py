"""Hook bundles, the notebook, and the work of the built-in bundles."""
