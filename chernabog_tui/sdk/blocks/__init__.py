"""The steps that most recipes share. Each keeps the engine's promises for its recipe."""
