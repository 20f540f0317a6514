"""A change that waits for a yes or a no."""
