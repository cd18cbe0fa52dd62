"""Measure the product: ground truth, replays, metrics and reports; baselines; speed; the demo."""
