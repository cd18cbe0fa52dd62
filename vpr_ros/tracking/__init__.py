"""The stages of localizing a frame. `localizer.py` and `tracker.py` call them in order."""
