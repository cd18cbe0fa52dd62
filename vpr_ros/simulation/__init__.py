"""A small seeded 3D world that gives video with exact poses, for the demo and the tests."""
