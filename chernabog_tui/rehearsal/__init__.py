"""A local GitHub, a scripted agent and scenarios: the product's world, on loopback."""
