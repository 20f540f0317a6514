"""What the engine calls around every run and at every tick."""
