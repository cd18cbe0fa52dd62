"""The route map: its file, what is derived from it, and reading and writing both."""
