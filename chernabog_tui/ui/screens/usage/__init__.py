"""The Usage tab: what the work costs, what limits it, and which flows are engaged."""
