"""Find the places that a map holds more than once (Galvin; Ho and Newman)."""
