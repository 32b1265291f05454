"""Plots on matplotlib's axes. Each takes the axes, draws, and gives them back."""
