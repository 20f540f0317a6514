"""What viewers read: published state, drawings, history and sums."""
