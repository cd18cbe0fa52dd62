"""From images to grids of features, and the ways to compare two grids."""
