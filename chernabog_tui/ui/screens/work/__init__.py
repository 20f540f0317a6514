"""The Work tab: what needs the user, what is running, and what is queued."""
