"""Scenes as spatio-temporal landmarks (Johns and Yang), and the image retrieval that they are compared with."""
