"""The Work tab: what needs me, what is moving, and what is next."""
