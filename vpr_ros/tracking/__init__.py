"""The stages of localizing one view. `localizer.py` calls them in order."""
