"""The Textual app: one file a screen."""

import os

# Textual reads this on import. At its default of 60 a key press can wait 17 ms for a frame.
os.environ.setdefault("TEXTUAL_FPS", "120")
