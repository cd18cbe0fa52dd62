"""Points with a depth, and the pose from which a view sees them."""
