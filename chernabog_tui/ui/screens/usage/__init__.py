"""The Usage tab: spending, limits, and which flows are engaged."""
