"""The steps that most recipes share. Each block upholds the engine's guarantees for its recipe."""
