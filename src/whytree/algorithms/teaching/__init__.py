"""Builders of lesson steps. They lay out numbers that the scoring code has found, and score nothing themselves."""
