"""What colour stands for in a tree: a class, or a place in the range of a numeric target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whytree.draw.palette import class_colour, scale_colour
from whytree.tree.tree import Tree


def position(value: float, low: float, high: float) -> float:
    """Where a value lies from `low` (0) to `high` (1). Halving first keeps the largest floats from overflowing."""
    return (value / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else 0.5


@dataclass(frozen=True)
class Colouring:
    tree: Tree

    @cached_property
    def has_classes(self) -> bool:
        return self.tree.counts.shape[1] > 0

    @cached_property
    def answers(self) -> tuple[float, float]:
        """The range of a regression's answers, which the colours span."""
        return float(self.tree.answer.min()), float(self.tree.answer.max())

    @cached_property
    def spreads(self) -> tuple[float, float]:
        """The range that holds every node's answer with a standard deviation to either side."""
        answers, deviations = self.tree.answer[:, 0], np.sqrt(np.maximum(self.tree.variance, 0))
        return float((answers - deviations).min()), float((answers + deviations).max())

    def of_value(self, value: float) -> str:
        return scale_colour(position(value, *self.answers))

    def of_node(self, node: int) -> str:
        tree = self.tree
        return class_colour(int(tree.label[node])) if self.has_classes else self.of_value(tree.answer.item(node, 0))
