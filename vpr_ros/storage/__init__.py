"""The map file: its schema and migrations, reading, writing and editing. All of its SQL is here."""
