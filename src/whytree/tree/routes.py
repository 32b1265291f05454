"""The questions of a run of nodes, packed into the flat arrays that the routing kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whytree._base.dtypes import Floats, Integers
from whytree.tree.nodes import STAY, CutSplit, LevelSplit, LinearSplit, Question, Split, Surrogate, Term
from whytree.tree.routing import (
    COLUMN,
    CUTS,
    FIRST_KEY,
    FIRST_SPLIT,
    KIND,
    LAST_KEY,
    LAST_SPLIT,
    LEVELS,
    LINEAR,
    MISSING,
    N_BRANCHES,
    STRICT_CUTS,
    RouteArrays,
)

MARGIN, AGREEMENT, ADJUSTED = range(3)
_EXTRA_DIGITS = AGREEMENT  # of a linear split, which is never a surrogate


@dataclass(frozen=True, eq=False)
class Routes:
    """Each node points to a run of splits, its main one first, and each split to a run of keys.

    Keys are the intervals' upper ends (the last is infinite) or the levels' codes, and `branches` runs beside them.
    For a linear split they are the intercepts and then, term by term: column, fill, number of level scores, level
    scores, coefficients. Since nodes hold only pointers, taking some of them copies no splits.
    """

    nodes: Integers  # FIRST_SPLIT, LAST_SPLIT (exclusive), N_BRANCHES, MISSING
    splits: Integers  # KIND, COLUMN, FIRST_KEY, LAST_KEY (exclusive)
    notes: Floats  # for each split: MARGIN, AGREEMENT, ADJUSTED
    keys: Floats
    branches: Integers

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def n_branches(self) -> Integers:
        """Zero for a leaf."""
        return self.nodes[:, N_BRANCHES]

    @property
    def missing(self) -> Integers:
        return self.nodes[:, MISSING]

    @property
    def arrays(self) -> RouteArrays:
        return RouteArrays(self.nodes, self.splits, self.keys, self.branches)

    @classmethod
    def leaves(cls, n_nodes: int) -> "Routes":
        return cls(_leaves(n_nodes), np.empty((0, 4), np.int64), np.empty((0, 3)), np.empty(0), np.empty(0, np.int64))

    @classmethod
    def of_cuts(
        cls, columns: Integers, cuts: Floats, missing: Integers | int, margins: Floats | float, strict: bool = False
    ) -> "Routes":
        """Two-way splits at one cut each. An infinite cut tells present (branch 0) from missing."""
        n_nodes = len(columns)
        keys = np.full(2 * n_nodes, np.inf)
        keys[::2] = cuts
        first = np.arange(0, 2 * n_nodes, 2)
        kind, last = STRICT_CUTS if strict else CUTS, first + 1 + (cuts < np.inf)
        routes = cls._one_split_each(kind, columns, first, last, keys, np.arange(2 * n_nodes) & 1, 2, missing)
        routes.notes[:, MARGIN] = margins
        return routes

    @classmethod
    def of_levels(
        cls,
        columns: Integers,
        starts: Integers,
        codes: Floats,
        branches: Integers,
        n_branches: Integers | int,
        missing: Integers | int,
    ) -> "Routes":
        """Splits on levels. Node i has the codes and branches from `starts[i]` up to `starts[i + 1]`."""
        return cls._one_split_each(LEVELS, columns, starts[:-1], starts[1:], codes, branches, n_branches, missing)

    @classmethod
    def _one_split_each(
        cls, kind: int, columns: Any, first: Any, last: Any, keys: Any, branches: Any, n_branches: Any, missing: Any
    ) -> "Routes":
        n_nodes = len(columns)
        nodes, splits = np.empty((n_nodes, 4), np.int64), np.empty((n_nodes, 4), np.int64)
        nodes[:, FIRST_SPLIT], nodes[:, LAST_SPLIT] = np.arange(n_nodes), np.arange(1, n_nodes + 1)
        nodes[:, N_BRANCHES], nodes[:, MISSING] = n_branches, missing
        splits[:, KIND], splits[:, COLUMN], splits[:, FIRST_KEY], splits[:, LAST_KEY] = kind, columns, first, last
        return cls(nodes, splits, np.zeros((n_nodes, 3)), np.asarray(keys, np.float64), np.asarray(branches, np.int64))

    @classmethod
    def of_questions(cls, questions: Sequence[Question | None]) -> "Routes":
        """None stands for a leaf."""
        nodes: list[tuple[int, ...]] = []
        splits: list[tuple[int, ...]] = []
        notes: list[tuple[float, ...]] = []
        keys: list[float] = []
        branches: list[int] = []

        def add(split: Split, agreement: float = 0.0, adjusted: float = 0.0) -> None:
            kind, column, its_keys, its_branches = _pack(split)
            splits.append((kind, column, len(keys), len(keys) + len(its_keys)))
            agreement = split.extra_digits if isinstance(split, LinearSplit) else agreement
            notes.append((split.margin if isinstance(split, CutSplit) else 0.0, agreement, adjusted))
            keys.extend(its_keys)
            branches.extend(its_branches)

        for question in questions:
            if question is None:
                nodes.append((0, 0, 0, STAY))
                continue
            first = len(splits)
            add(question.split)
            for surrogate in question.surrogates:
                add(surrogate.split, surrogate.agreement, surrogate.adjusted)
            nodes.append((first, len(splits), question.n_branches, question.missing))
        return cls(
            np.array(nodes, np.int64).reshape(-1, 4),
            np.array(splits, np.int64).reshape(-1, 4),
            np.array(notes, np.float64).reshape(-1, 3),
            np.array(keys, np.float64),
            np.array(branches, np.int64),
        )

    @classmethod
    def gather(cls, n_nodes: int, parts: Sequence[tuple[Any, "Routes"]]) -> "Routes":
        """Routes for `n_nodes` nodes. Each part gives the positions that it fills, and the rest are leaves."""
        if not parts:
            return cls.leaves(n_nodes)
        whole, nodes, end = cls.join([part for _, part in parts]), _leaves(n_nodes), 0
        for positions, part in parts:
            _rows(nodes)[positions], end = _rows(whole.nodes[end : end + len(part)]), end + len(part)
        return whole.with_nodes(nodes)

    @classmethod
    def join(cls, parts: Sequence["Routes"]) -> "Routes":
        """The parts' nodes, one after another."""
        if len(parts) == 1:
            return parts[0]
        arrays = zip(*((part.nodes, part.splits, part.notes, part.keys, part.branches) for part in parts), strict=True)
        whole, n_nodes, n_splits, n_keys = cls(*map(np.concatenate, arrays)), 0, 0, 0
        for part in parts:
            if len(part.splits) and (n_splits or n_keys):
                nodes, splits = whole.nodes[n_nodes:][: len(part)], whole.splits[n_splits:][: len(part.splits)]
                nodes[:, FIRST_SPLIT] += n_splits
                nodes[:, LAST_SPLIT] += n_splits
                splits[:, FIRST_KEY] += n_keys
                splits[:, LAST_KEY] += n_keys
            n_nodes, n_splits, n_keys = n_nodes + len(part), n_splits + len(part.splits), n_keys + len(part.keys)
        return whole

    def take(self, nodes: Any) -> "Routes":
        return self.with_nodes(self.nodes[nodes])

    def with_nodes(self, nodes: Integers) -> "Routes":
        return Routes(nodes, self.splits, self.notes, self.keys, self.branches)

    def with_leaves(self, which: NDArray[np.bool_]) -> "Routes":
        nodes = self.nodes.copy()
        nodes[which] = (0, 0, 0, STAY)
        return self.with_nodes(nodes)

    def question(self, node: int) -> Question | None:
        first, last, n_branches, missing = self.nodes[node].tolist()
        if not n_branches:
            return None
        surrogates = []
        for index in range(first + 1, last):
            split = self._split(index, n_branches)
            assert not isinstance(split, LinearSplit)
            surrogates.append(Surrogate(split, *self.notes[index, AGREEMENT:].tolist()))
        return Question(self._split(first, n_branches), n_branches, missing, tuple(surrogates))

    def _split(self, index: int, n_branches: int) -> Split:
        kind, column, first, last = self.splits[index].tolist()
        keys, branches = self.keys[first:last].tolist(), tuple(self.branches[first:last].tolist())
        if kind == LEVELS:
            return LevelSplit(column, tuple(map(int, keys)), branches)
        if kind != LINEAR:
            return CutSplit(column, tuple(keys[:-1]), branches, kind == STRICT_CUTS, float(self.notes[index, MARGIN]))
        terms, at = [], n_branches
        while at < len(keys):
            scores_end = at + 3 + int(keys[at + 2])
            coefficients = tuple(keys[scores_end : scores_end + n_branches])
            terms.append(Term(int(keys[at]), coefficients, keys[at + 1], tuple(keys[at + 3 : scores_end])))
            at = scores_end + n_branches
        return LinearSplit(tuple(terms), tuple(keys[:n_branches]), int(self.notes[index, _EXTRA_DIGITS]))


def _rows(nodes: Integers) -> NDArray[np.void]:
    """Each row as one item, which NumPy moves several times as fast."""
    return np.ascontiguousarray(nodes).view("V32")[:, 0]


def _leaves(n_nodes: int) -> Integers:
    nodes = np.zeros((n_nodes, 4), np.int64)
    nodes[:, MISSING] = STAY
    return nodes


def _pack(split: Split) -> tuple[int, int, Sequence[float], Sequence[int]]:
    if isinstance(split, CutSplit):
        return STRICT_CUTS if split.strict else CUTS, split.column, (*split.cuts, np.inf), split.branches
    if isinstance(split, LevelSplit):
        return LEVELS, split.column, split.codes, split.branches
    keys = list(split.intercepts)
    for term in split.terms:
        keys += [term.column, term.fill, len(term.level_scores), *term.level_scores, *term.coefficients]
    return LINEAR, 0, keys, [0] * len(keys)
