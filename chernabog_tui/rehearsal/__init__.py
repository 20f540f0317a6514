"""A local GitHub, a scripted agent and scenarios, for running the whole product on loopback."""
