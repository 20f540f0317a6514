"""Hook bundles, the notebook, and the code behind the built-in bundles."""
