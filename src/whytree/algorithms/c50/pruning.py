"""Growing a tree and pruning it locally. Pruning may ask for branches to be grown afresh, so the two take turns."""

from dataclasses import dataclass, replace

import numpy as np

from whytree.algorithms.c50 import estimates
from whytree.algorithms.c50.estimates import AGAIN, MISSING_WEIGHT, N_FIGURES, N_ROWS, NO_ROOM, UNPRUNED
from whytree.algorithms.c50.learner import C50
from whytree.algorithms.c50.scoring import NEARLY
from whytree.algorithms.c50.terms import Terms
from whytree.data.raw import Flags, Floats, Integers, Positions
from whytree.engine.frontier import Choice, Run, Totals
from whytree.engine.grow import grow
from whytree.engine.memory import MemoryFrontier, TrainingSet
from whytree.engine.recorder import Recorder
from whytree.engine.tally import runs
from whytree.tree.nodes import STAY, Stop
from whytree.tree.routes import Routes
from whytree.tree.tree import N_RIVALS, Tree

# Quinlan's table of confidence factors and normal deviates, between which he interpolates.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.0)
_CARRIED = ("counts", "stop", "score", "rival_columns", "rival_scores", "grown_as")


def deviate(confidence: float) -> float:
    return float(np.interp(confidence, _CONFIDENCES, _DEVIATES))


def leaf_errors(tree: Tree) -> Floats:
    """The weight that each node would misclassify as a leaf."""
    return tree.weight - tree.counts.max(axis=1)


def collapse(tree: Tree, recorder: Recorder | None = None, first: int = 0) -> Tree:
    """Remove the subtrees that make no fewer training errors than a leaf, from the `first` node on."""
    own = leaf_errors(tree)
    below, idle = np.where(tree.is_leaf, own, 0.0), np.zeros(len(tree), bool)
    for level in reversed(tree.levels):
        idle[level] = ~tree.is_leaf[level] & (below[level] >= NEARLY * own[level])
        if level.start:
            np.add.at(below, tree.parent[level], np.where(idle[level], own[level], below[level]))
    idle[:first] = False
    return tree.cut(idle, Stop.COLLAPSED)


def prune_locally(tree: Tree, n_grown: int, data: TrainingSet, terms: Terms, run: Run) -> Tree:
    """The pruned tree, with counts and questions but not yet what follows from them: see `finishing.settle`.

    `data` has the weights to prune by. Nodes that are grown afresh get their `grown_as` from `n_grown` on.
    """
    draft = Draft(tree, n_grown, data, terms)
    while (uprooted := draft.prune()) is not None:
        regrown = _regrow(uprooted, draft.n_grown, data, terms, run)
        draft.graft(uprooted.slots, *regrown)
    return draft.tree()


@dataclass(frozen=True, eq=False)
class Uprooted:
    """Branches that are to be grown afresh. Each one's rows follow the last one's."""

    slots: Integers
    depths: Integers
    sizes: Integers
    rows: Positions
    weights: Floats


class Draft:
    """A tree while it is being pruned, in the form that `estimates` describes. Nodes that drop out remain in it."""

    def __init__(self, tree: Tree, n_grown: int, data: TrainingSet, terms: Terms) -> None:
        self._first, self.n_grown, self._data, self._terms = tree, n_grown, data, terms
        self.routes = replace(tree.routes, nodes=tree.routes.nodes.copy())
        self.n_branches_grown = tree.n_children
        self.first_slot, self.links = tree.first_child, np.arange(len(tree))
        self.states = np.full(len(tree), UNPRUNED if terms.regrows else AGAIN)
        self.figures = np.zeros((len(tree), N_FIGURES))
        self.arrays = {name: getattr(tree, name).copy() for name in _CARRIED}
        self._rows, self._labels = np.flatnonzero(data.weights), data.targets.astype(np.int32)
        self.arrays["counts"][0] = np.bincount(self._labels, data.weights, data.target.n_classes)
        self.figures[0, N_ROWS] = len(self._rows)
        self._room = 4 * len(self._rows)

    def prune(self) -> Uprooted | None:
        """Prune as far as can be done without growing anything. None means that the tree is finished."""
        terms, n_rows = self._terms, len(self._rows)
        table, tree = (*self._data.table.cells, self._labels), (*self.routes.arrays, self.first_slot, self.links)
        limits = terms.class_factors, terms.confidence, deviate(terms.confidence), terms.min_cases
        while True:
            (rows, new_rows), (weights, new_weights) = np.empty((2, self._room), np.int32), np.empty((2, self._room))
            rows[:n_rows], weights[:n_rows] = self._rows, self._data.weights[self._rows]
            found = np.empty((len(self.links), 3), np.int64)
            n_found = estimates.prune_pass(
                table, tree, limits, rows, weights, n_rows, self.states, self.arrays["counts"], self.figures,
                new_rows, new_weights, found,
            )  # fmt: skip
            if n_found != NO_ROOM:
                break
            self._room *= 2
        if not n_found:
            return None
        slots, depths, ends = found[:n_found].T
        return Uprooted(slots, depths, np.diff(ends, prepend=0), new_rows[: ends[-1]], new_weights[: ends[-1]])

    def graft(self, slots: Integers, regrown: Tree, n_grown: int) -> None:
        """Put the children of `regrown`'s root in these slots."""
        n_old, n_new = len(self.links), len(regrown)
        regrown = replace(regrown, grown_as=regrown.grown_as + self.n_grown)
        self.n_grown += n_grown
        self.links[slots] = n_old + 1 + np.arange(len(slots))
        self.states[self.states == estimates.UPROOTED] = AGAIN
        self.routes = Routes.gather(n_old + n_new, [(slice(n_old), self.routes), (slice(n_old, None), regrown.routes)])
        self.n_branches_grown = np.concatenate([self.n_branches_grown, regrown.n_children])
        self.first_slot = np.concatenate([self.first_slot, n_old + regrown.first_child])
        self.links = np.concatenate([self.links, n_old + np.arange(n_new)])
        self.states = np.concatenate([self.states, np.full(n_new, AGAIN)])
        self.figures = np.concatenate([self.figures, np.zeros((n_new, N_FIGURES))])
        self.arrays = {name: np.concatenate([old, getattr(regrown, name)]) for name, old in self.arrays.items()}

    def tree(self) -> Tree:
        levels = [self.links[:1]]
        while len(levels[-1]):
            first = self.first_slot[levels[-1]]
            levels.append(self.links[runs(first, first + self.routes.n_branches[levels[-1]])[0]])
        order = np.concatenate(levels)
        arrays = {name: array[order] for name, array in self.arrays.items()}
        is_leaf = self.routes.n_branches[order] == 0
        arrays["stop"][is_leaf & (self.n_branches_grown[order] > 0)] = Stop.PRUNED
        blank = np.zeros(len(order))
        return replace(
            self._first,
            routes=self.routes.take(order).with_leaves(is_leaf),
            n_rows=self.figures[order, N_ROWS].astype(np.int64),
            weight=arrays["counts"].sum(axis=1),
            missing_weight=self.figures[order, MISSING_WEIGHT],
            **dict.fromkeys(("variance", "impurity", "share", "gain", "complexity"), blank),
            answer=arrays["counts"],
            **arrays,
        )


def _regrow(uprooted: Uprooted, first_number: int, data: TrainingSet, terms: Terms, run: Run) -> tuple[Tree, int]:
    """All the branches at once, as the children of a root that stands for no node. Also how many nodes were grown."""
    rows = replace(data.take(uprooted.rows.astype(np.int64)), weights=uprooted.weights)
    recorder = None
    grown = grow(rows.root(run), _Regrower(terms, uprooted), recorder=recorder)
    tree = collapse(grown, recorder, first=1)
    return tree, len(grown)


class _Regrower(C50):
    """Deals the rows out to the uprooted branches, and then grows each as usual, from the depth where it lies."""

    def __init__(self, terms: Terms, uprooted: Uprooted) -> None:
        super().__init__(terms)
        self._uprooted, self._depths = uprooted, np.zeros(1, np.int64)

    def stops(self, totals: Totals) -> Integers:
        return super().stops(totals) * (len(self._depths) > 1)

    def choose(self, frontier: MemoryFrontier) -> Choice:
        if frontier.depth:
            choice = super().choose(frontier)
            self._depths = np.append(self._depths, np.repeat(self._depths[frontier.ids] + 1, choice.routes.n_branches))
            return choice
        sizes, none = self._uprooted.sizes, np.zeros(1, np.int64)
        self._depths = np.append(self._depths, self._uprooted.depths)
        routes = Routes.of_levels(none, np.zeros(2, np.int64), np.empty(0), none[:0], len(sizes), STAY)
        taken = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[frontier.rows]
        return Choice(
            routes, none, np.zeros(1), np.full((1, 1 + N_RIVALS), -1), np.zeros((1, 1 + N_RIVALS)), taken=taken
        )

    def _too_deep(self, frontier: MemoryFrontier) -> Flags:
        return self._depths[frontier.ids] >= (self.terms.max_depth or np.inf)
