"""The fast way down a tree. Most nodes are *hops*: one cut, or a short table from level to child.

A row stops early at any other node, or where its value needs a surrogate or a share; `routing.step_down` takes it on.
"""

from dataclasses import dataclass

import numpy as np

from whytree.data.raw import Floats, Integers, Positions
from whytree.kernels import kernel
from whytree.tree.routes import Routes
from whytree.tree.routing import CUTS, FIRST_SPLIT, LAST_SPLIT, LEVELS, STRICT_CUTS

# A hop is 16 bytes, so that a step down a large tree costs one cache miss. The first half is the cut or, for levels,
# the start of its table << 32 | the table's size; the entry after the table serves missing values. The second half is
# negative if the node is no hop, and otherwise holds the first child and these:
_MISSING_GOES_RIGHT, _MISSING_STOPS, _BY_LEVEL = 1 << 32, 1 << 33, 1 << 34
_COLUMN_SHIFT = 35
_LOW_HALF = 0xFFFFFFFF

_BLOCK = 128  # rows that move down together
_MOST_TABLE_ENTRIES = 1 << 24


@dataclass(frozen=True, eq=False)
class Hops:
    hops: Integers
    children: Positions  # the tables of levels; -1 where the row stops
    complete: bool  # no row stops early

    @property
    def arrays(self) -> tuple[Integers, Floats, Positions]:
        return self.hops, self.hops.view(np.float64), self.children


def find_hops(routes: Routes, first_child: Integers) -> Hops:
    hops = np.full((len(routes), 2), -1)
    nodes = np.flatnonzero(routes.n_branches)
    kind, column, first, last = routes.splits[routes.nodes[nodes, FIRST_SPLIT]].T
    has_surrogates = routes.nodes[nodes, LAST_SPLIT] - routes.nodes[nodes, FIRST_SPLIT] > 1
    missing = np.where(has_surrogates, -1, routes.missing[nodes])
    halves = first_child[nodes] | column << _COLUMN_SHIFT | np.where(missing < 0, _MISSING_STOPS, 0)

    by_cut = ((kind == CUTS) | (kind == STRICT_CUTS)) & (last - first <= 2) & (routes.n_branches[nodes] == 2)
    by_cut[by_cut] = (routes.branches[first[by_cut]] == 0) & (
        routes.branches[last[by_cut] - 1] == (last - first)[by_cut] - 1
    )
    cuts = routes.keys[first[by_cut]]
    hops[nodes[by_cut], 0] = np.where(kind[by_cut] == STRICT_CUTS, np.nextafter(cuts, -np.inf), cuts).view(np.int64)
    hops[nodes[by_cut], 1] = (halves | np.where(missing == 1, _MISSING_GOES_RIGHT, 0))[by_cut]

    by_level = np.flatnonzero((kind == LEVELS) & (last > first))
    sizes = routes.keys[last[by_level] - 1].astype(np.int64) + 1
    fits = np.cumsum(sizes + 1) <= _MOST_TABLE_ENTRIES  # the nodes nearest the root come first
    by_level, sizes = by_level[fits], sizes[fits]
    tables, child = np.cumsum(sizes + 1) - sizes - 1, first_child[nodes[by_level]]
    children = np.repeat(np.where(missing[by_level] < 0, -1, child + missing[by_level]), sizes + 1).astype(np.int32)
    n_keys = (last - first)[by_level]
    keys = np.arange(n_keys.sum()) + np.repeat(last[by_level] - np.cumsum(n_keys), n_keys)
    children[np.repeat(tables, n_keys) + routes.keys[keys].astype(np.int64)] = (
        np.repeat(child, n_keys) + routes.branches[keys]
    )
    hops[nodes[by_level]] = np.column_stack([tables << 32 | sizes, halves[by_level] | _BY_LEVEL])
    return Hops(hops, children, complete=bool((hops[nodes, 1] >= 0).all() and (missing >= 0).all()))


@kernel
def hop_down(
    cells: Floats, row_step: int, column_step: int, hops: Integers, cuts: Floats, children: Positions, begin: int,
    end: int, reached: Integers,
) -> None:  # fmt: skip
    """Move rows down from the root, a block at a time. No row waits for another, so their cache misses overlap."""
    rows, nodes = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.int64)
    for block in range(begin, end, _BLOCK):
        n_moving = np.uint64(min(_BLOCK, end - block))
        for turn in range(n_moving):
            rows[turn], nodes[turn], reached[block + np.int64(turn)] = block + np.int64(turn), 0, 0
        while n_moving and hops[0, 1] >= 0:
            for turn in range(n_moving):
                node = np.uint64(nodes[turn])
                hop = hops[node, 1]
                value = cells[np.uint64(rows[turn] * row_step + (hop >> _COLUMN_SHIFT) * column_step)]
                if hop & _BY_LEVEL:
                    size = hops[node, 0] & _LOW_HALF
                    code = np.int64(value) if 0 <= value < size else size
                    child = np.int64(children[np.uint64((hops[node, 0] >> 32) + code)])
                else:
                    missing = np.int64(np.isnan(value))
                    child = (hop & _LOW_HALF) + ((value > cuts[node, 0]) | (missing & hop >> 32))
                    child |= -(missing & hop >> 33)
                nodes[turn] = child
            kept = np.uint64(0)
            for turn in range(n_moving):
                child, row = nodes[turn], rows[turn]
                if child >= 0:
                    reached[np.uint64(row)], rows[kept], nodes[kept] = child, row, child
                    kept += np.uint64(hops[np.uint64(child), 1] >= 0)
            n_moving = kept
