"""The fast way down a tree. Most nodes are *hops*: one cut, or a short table from level to child.

A row stops early at any other node, or where its value needs a surrogate or a share; `routing.step_down` takes it on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Floats, Integers, Positions
from whytree._base.kernels import inlined, kernel
from whytree._base.kernels.intrinsics import CELLS_IN_A_LINE, prefetch
from whytree.data.table import Cells
from whytree.tree.routes import Routes
from whytree.tree.routing import CUTS, FIRST_SPLIT, LAST_SPLIT, LEVELS, STRICT_CUTS

Words = NDArray[np.uint32]
Places = NDArray[np.uint64]

# A node is four words, so that a step down a large tree costs one cache miss. The first two are its cut, which is NaN
# if it splits on levels. One that is no hop has an infinite cut and is its own first child, so rows stand still there.
_FIRST_CHILD, _COLUMN, _N_WORDS = 2, 3, 4
_START, _SIZE = 0, 1

_BLOCK = 256  # rows that move down together
_FIRST_STEPS, _STEPS = 10, 6  # before each look at which of them have arrived
_MOST_FETCHED, _AHEAD = 128, 4  # cells in a row; eights of rows
_MOST_TABLE_ENTRIES = 1 << 24


class Hops(NamedTuple):
    words: Words  # node after node
    cuts: Floats  # the same memory
    tables: Positions  # where each node's levels start in `children`, and how many there are
    children: Positions  # for each node: a child for each level, and one for missing values; or the node, to stop there
    complete: bool  # no row stops early


def find_hops(routes: Routes, first_child: Integers) -> Hops:
    nodes = np.flatnonzero(routes.n_branches)
    kind, column, first, last = routes.splits[routes.nodes[nodes, FIRST_SPLIT]].T
    has_surrogates = routes.nodes[nodes, LAST_SPLIT] - routes.nodes[nodes, FIRST_SPLIT] > 1
    missing = np.where(has_surrogates, -1, routes.missing[nodes])

    by_cut = ((kind == CUTS) | (kind == STRICT_CUTS)) & (last - first <= 2) & (routes.n_branches[nodes] == 2)
    by_cut[by_cut] = (routes.branches[first[by_cut]] == 0) & (
        routes.branches[last[by_cut] - 1] == (last - first)[by_cut] - 1
    )
    by_level, sizes = (kind == LEVELS) & (last > first), np.zeros(len(routes), np.int64)
    sizes[nodes[by_level]] = routes.keys[last[by_level] - 1] + 1
    sizes[np.cumsum(sizes) > _MOST_TABLE_ENTRIES] = 0  # the nodes nearest the root come first
    by_level &= sizes[nodes] > 0
    is_hop = by_cut | by_level

    words = np.zeros((len(routes), _N_WORDS), np.uint32)
    cuts, keys = words.view(np.float64)[:, 0], routes.keys[first[by_cut]]
    cuts[:], words[:, _FIRST_CHILD] = np.inf, np.arange(len(routes))
    cuts[nodes[by_cut]] = np.where(kind[by_cut] == STRICT_CUTS, np.nextafter(keys, -np.inf), keys)
    cuts[nodes[by_level]] = np.nan
    words[nodes[is_hop], _FIRST_CHILD], words[nodes[is_hop], _COLUMN] = first_child[nodes[is_hop]], column[is_hop]

    if_missing, goes_on = np.arange(len(routes), dtype=np.int32), is_hop & (missing >= 0)
    if_missing[nodes[goes_on]] = first_child[nodes[goes_on]] + missing[goes_on]
    starts, children = np.cumsum(sizes + 1) - sizes - 1, if_missing.repeat(sizes + 1)
    n_keys = (last - first)[by_level]
    owners = nodes[by_level].repeat(n_keys)
    listed = np.arange(len(owners)) + np.repeat(last[by_level] - np.cumsum(n_keys), n_keys)
    children[starts[owners] + routes.keys[listed].astype(np.int64)] = first_child[owners] + routes.branches[listed]
    return Hops(
        words.ravel(),
        words.ravel().view(np.float64),
        np.column_stack([starts, sizes]).astype(np.int32),
        children,
        complete=bool(goes_on.all()),
    )


@inlined
def _word(words: Words, node: np.uint64, which: int) -> int:
    return words[node * np.uint64(_N_WORDS) + np.uint64(which)]


@inlined
def _hop(cells: Floats, offset: np.uint64, column_step: np.uint64, hops: Hops, node: np.uint64) -> np.uint64:
    value, cut = cells[offset + _word(hops.words, node, _COLUMN) * column_step], hops.cuts[node + node]
    if np.isnan(value) | np.isnan(cut):
        start, size = hops.tables[node, _START], hops.tables[node, _SIZE]
        return np.uint64(hops.children[np.uint64(start + (int(value) if 0 <= value < size else size))])
    return _word(hops.words, node, _FIRST_CHILD) + np.uint64(value > cut)


@inlined
def _hop_eight(cells: Floats, step: np.uint64, hops: Hops, n_steps: int, offsets: Places, nodes: Places) -> None:
    """No row waits for another, and all stay in registers."""
    a, b, c, d, e, f, g, h = nodes[0], nodes[1], nodes[2], nodes[3], nodes[4], nodes[5], nodes[6], nodes[7]
    for _ in range(n_steps):
        a, b = _hop(cells, offsets[0], step, hops, a), _hop(cells, offsets[1], step, hops, b)
        c, d = _hop(cells, offsets[2], step, hops, c), _hop(cells, offsets[3], step, hops, d)
        e, f = _hop(cells, offsets[4], step, hops, e), _hop(cells, offsets[5], step, hops, f)
        g, h = _hop(cells, offsets[6], step, hops, g), _hop(cells, offsets[7], step, hops, h)
    nodes[0], nodes[1], nodes[2], nodes[3], nodes[4], nodes[5], nodes[6], nodes[7] = a, b, c, d, e, f, g, h


@kernel
def hop_down(table: Cells, hops: Hops, depth: int, begin: int, end: int, reached: Integers) -> None:
    """Move rows down from the root, a block at a time.

    If the rows lie one after another and are short, a block's first steps also fetch the rows that come next.
    """
    (cells, row_step, column_step), words = table, hops.words
    rows, offsets, nodes = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK + 8, np.uint64), np.empty(_BLOCK + 8, np.uint64)
    step, fetches = np.uint64(column_step), column_step == 1 and row_step <= _MOST_FETCHED
    for block in range(begin, end, _BLOCK):
        n_moving, n_steps, n_ahead = (
            np.uint64(min(_BLOCK, end - block)),
            min(depth, _FIRST_STEPS),
            8 * row_step * fetches,
        )
        for turn in range(n_moving):
            row = block + np.int64(turn)
            rows[turn], offsets[turn], nodes[turn], reached[np.uint64(row)] = row, row * row_step, 0, 0
        while n_moving:
            for turn in range(n_moving, n_moving + np.uint64(8)):  # to make up the last eight
                offsets[turn], nodes[turn] = offsets[0], nodes[0]
            for turn in range(np.uint64(0), n_moving, np.uint64(8)):
                for ahead in range(0, n_ahead, CELLS_IN_A_LINE):
                    prefetch(cells, np.int64(offsets[turn]) + _AHEAD * n_ahead + ahead)
                _hop_eight(cells, step, hops, n_steps, offsets[turn:], nodes[turn:])
            if depth <= _FIRST_STEPS:
                for turn in range(n_moving):
                    reached[np.uint64(block) + turn] = nodes[turn]
                break
            kept, n_steps, n_ahead = np.uint64(0), _STEPS, 0
            for turn in range(n_moving):
                node, its = nodes[turn], rows[turn]
                goes_on = (np.int64(node) != reached[its]) & (_word(words, node, _FIRST_CHILD) != node)
                reached[its], rows[kept], offsets[kept], nodes[kept] = node, its, offsets[turn], node
                kept += np.uint64(goes_on)
            n_moving = kept
