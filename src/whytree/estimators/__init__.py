"""The estimators: thin fronts that follow the conventions of scikit-learn."""
