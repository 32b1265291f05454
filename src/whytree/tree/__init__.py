"""The fitted model: nodes, routing, conditions in words, and the model file. It knows nothing of growing."""
