"""How each algorithm chooses a split, stops, prunes and says why."""
