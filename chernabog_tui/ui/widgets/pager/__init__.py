"""A scrolling document of blocks that wrap and fold."""
