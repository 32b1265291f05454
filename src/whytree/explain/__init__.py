"""Lessons and reasons: how a tree was grown, and why it predicts what it does. It knows no algorithm by name."""
