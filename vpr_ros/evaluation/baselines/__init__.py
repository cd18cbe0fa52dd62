"""The ways to match a drive with a map that `--matcher` chooses between: ours, and published ones."""
