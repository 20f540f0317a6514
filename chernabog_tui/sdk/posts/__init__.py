"""Text that goes to GitHub or to the inbox."""
