"""The Work screen: what needs me, what is moving, and what is next."""
