"""How a column's best threshold was found: its sorted values, and every candidate's score."""

from collections.abc import Callable
from typing import Any

import numpy as np

from whytree.algorithms.teaching.node_work import NodeWork, Offer
from whytree.algorithms.teaching.tables import MAX_CLASS_COLUMNS, candidate_grid, cell, sorted_values
from whytree.data.raw import Floats, Integers
from whytree.engine.row_search import median_cut_gains
from whytree.engine.search import cut_gains, midpoints
from whytree.engine.steps import Count, Exact, Step, Value, say
from whytree.tree.words import value_text

MAX_TIES_NAMED = 6


def cut_steps(work: NodeWork, offer: Offer, only_boundaries: bool = False) -> list[Step]:
    """With `only_boundaries`, a cut within a run of one class is not listed: it is never best (Fayyad and Irani)."""
    tally, about, target = offer.tally, work.frontier.schema.columns[offer.column], work.frontier.target
    values, has_missing = tally.values, bool(np.isnan(tally.values[-1]))
    if work.terms.criterion == "absolute_error":
        all_gains = median_cut_gains(work.frontier, tally, work.terms, work.node)
    else:
        all_gains = cut_gains(tally, work.terms)
    steps = [sorted_values(about, work.values(offer.column), work.targets, target, work.recorder.max_rows)]

    # A candidate is the cell below its cut, and whether missing values go below too.
    allowed = all_gains > -np.inf
    n_possible = len(values) - 1 + has_missing * max(len(values) - 2, 0)
    if (n_barred := n_possible - int(allowed.sum())) > 0:
        template = "Of {n_candidates} candidates, {n_barred} would leave too little on one side, and are not listed."
        steps.append(say(template, n_candidates=n_possible, n_barred=n_barred))
    best_cell = int(np.flatnonzero((offer.branches == 0) & ~np.isnan(values))[-1])
    best_side = int(has_missing and offer.question.missing == 0)
    if only_boundaries and not has_missing:
        present = tally.sums > 0
        inside_a_run = (present[:-1] | present[1:]).sum(axis=1) == 1
        inside_a_run[best_cell] = False
        allowed[0, :-1] &= ~inside_a_run
        steps.append(say("A candidate threshold lies midway between neighbours, wherever the class changes."))
    if has_missing:
        template = (
            "The rows that lack a value ({n_missing}) are tried on each side of every threshold, and on their own."
        )
        steps.append(say(template, n_missing=int(tally.n_rows[-1])))
    cells, sides = np.nonzero(allowed.T)
    gains = work.per_row(all_gains[sides, cells])
    best = int(np.flatnonzero((cells == best_cell) & (sides == best_side))[0])

    def threshold(at: int) -> Value:
        below, above = values[cells[at] : cells[at] + 1], values[cells[at] + 1 : cells[at] + 2]
        if np.isnan(above[0]):
            return "all values"
        if about.has_levels:
            return f"up to {cell(about, below[0])}"
        (cut,), (margin,) = midpoints(below, above)
        return Exact(float(cut), value_text(about, float(cut), float(margin)))

    columns: dict[str, Any] = {"threshold": threshold}
    if has_missing:
        columns["missing go"] = lambda at: "below" if sides[at] else "above"
    columns |= side_columns(work, tally.sums, ("below", "above"), lambda at: _below(len(values), cells[at], sides[at]))
    steps.append(
        candidate_grid(columns | gain_columns(work, gains), gains, best, work.recorder.max_thresholds, "thresholds")
    )

    tied = np.flatnonzero(np.abs(gains - gains[best]) <= work.tolerance / work.weight)
    if len(tied) > 1:
        rule = "missing values go above if they can, and then " * has_missing + "the lowest threshold wins"
        named = tuple(dict.fromkeys(map(threshold, tied[:MAX_TIES_NAMED])))
        template = "{n_tied} candidates tie for the best gain, at {thresholds}" + ", …" * (len(tied) > MAX_TIES_NAMED)
        steps.append(say(template + "; on a tie, {tie_rule}.", n_tied=len(tied), thresholds=named, tie_rule=rule))
    return steps


def _below(n_cells: int, last: int, with_missing: int) -> Integers:
    return np.append(np.arange(last + 1), np.full(with_missing, n_cells - 1))


def gain_columns(work: NodeWork, gains: Floats) -> dict[str, Any]:
    """Where missing values are set aside, a gain is no longer the node's impurity less a remainder."""
    if work.terms.ignore_missing:
        return {"gain": gains}
    return {"remainder": np.maximum(work.impurity - gains, 0), "gain": gains}


def side_columns(
    work: NodeWork, sums: Floats, names: tuple[str, str], first_side: Callable[[int], Any]
) -> dict[str, Any]:
    """Table columns for what each side of a two-way split holds. `first_side` gives a candidate's cells there."""
    target, whole = work.frontier.target, sums.sum(axis=0)
    classes = np.flatnonzero(whole > 0) if target.n_classes else np.empty(0, np.intp)
    centre = work.frontier.totals.mean[work.node] * work.terms.centred

    def holds(side: int, summary: Callable[[Floats], Any]) -> Callable[[int], Any]:
        def entry(at: int) -> Any:
            first = sums[first_side(at)].sum(axis=0)
            return summary(np.where(whole == first, 0, whole - first) if side else first)

        return entry

    columns = {}
    for side, name in enumerate(names):
        if 0 < len(classes) <= MAX_CLASS_COLUMNS:
            header = f"{name} [{', '.join(target.class_names[label] for label in classes)}]"
            columns[header] = holds(side, lambda sums: sums[classes])
            continue
        columns[f"rows {name}"] = holds(side, lambda sums: Count(sums.sum() if target.n_classes else sums[0]))
        if not target.n_classes and work.terms.criterion != "absolute_error":
            columns[f"mean {name}"] = holds(side, lambda sums: centre + sums[1] / sums[0])
    return columns
