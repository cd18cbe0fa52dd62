"""Add to a map what later drives have seen."""
