"""How messages travel to and from an agent's process."""
