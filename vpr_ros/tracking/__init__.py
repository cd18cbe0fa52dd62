"""The stages of localizing one view. `localizer.py` and `tracker.py` call them in order."""
