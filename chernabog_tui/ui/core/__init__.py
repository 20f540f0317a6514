"""What the shell, the screens and the widgets share: keys, themes, context and text rendering."""
