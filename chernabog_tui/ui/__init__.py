"""The control room: reads the store, draws it, and appends commands to it."""

import os

# Textual reads this as it loads. At its 60, a key waits longer for the next frame than it takes.
os.environ.setdefault("TEXTUAL_FPS", "120")
