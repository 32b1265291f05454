"""`max_leaf_nodes`: the tree that best-first growth would give, from an engine that grows a level at a time."""

import heapq

import numpy as np

from whytree.data.raw import Floats, Integers
from whytree.engine.frontier import Frontier
from whytree.tree.nodes import Stop
from whytree.tree.tree import Tree


class LeafLimit:
    """Best-first growth reaches a split only after every split with a higher *bottleneck*, the least gain on the path
    to it. So a split is hopeless once enough others have higher bottlenecks, and growing can stop there."""

    def __init__(self, max_leaves: int) -> None:
        self.max_splits = int(max_leaves) - 1
        self.bottlenecks = np.empty(0)  # of the splits so far; split i has the children 2i + 1 and 2i + 2

    def stop_the_hopeless(self, frontier: Frontier, gain: Floats, stop: Integers) -> Integers:
        bottleneck = np.minimum(gain, np.append(self.bottlenecks, np.inf)[(frontier.ids - 1) // 2])
        contenders = np.concatenate([self.bottlenecks, bottleneck[stop == 0]])
        if len(contenders) > self.max_splits:
            bar = np.partition(contenders, -self.max_splits)[-self.max_splits]
            hopeless = (bottleneck < bar) | (frontier.depth >= self.max_splits)
            stop = np.where((stop == 0) & hopeless, Stop.MAX_LEAVES.value, stop)
        self.bottlenecks = np.concatenate([self.bottlenecks, bottleneck[stop == 0]])
        return stop

    def best_first(self, tree: Tree) -> list[int]:
        """The splits that are made, in the order in which they are. On a tie, the lower number is first."""
        made: list[int] = []
        waiting = [] if tree.is_leaf[0] else [(0.0, 0)]
        while waiting and len(made) < self.max_splits:
            _, node = heapq.heappop(waiting)
            made.append(node)
            for child in tree.children(node):
                if not tree.is_leaf[child]:
                    heapq.heappush(waiting, (-tree.gain[child], child))
        return made
