"""The lesson of C4.5's collapsing and pruning: each decision with its sums."""

import math

import numpy as np

from whytree.algorithms.c45.settings import COLLAPSE_MARGIN, PRUNING_MARGIN
from whytree.algorithms.error_bounds import ErrorBound
from whytree.algorithms.teaching.formulas import long_sum
from whytree.data.raw import Flags, Floats
from whytree.engine.recorder import Recorder
from whytree.engine.steps import (
    Call,
    Count,
    Exact,
    Expression,
    Formula,
    Step,
    Symbol,
    conclude,
    difference,
    fraction,
    function,
    power,
    product,
    say,
    total,
)
from whytree.tree.tree import Tree

OUTCOMES = {
    "leaf": "A leaf is at most {margin} worse than the best of these, so the node becomes a leaf.",
    "raise": "Raising the branch is at most {margin} worse than keeping the split, so the branch takes the node's "
    "place, and is pruned again with its new rows.",
    "keep": "Keeping the split is better by more than {margin}, so it stays.",
}


def record_collapse(recorder: Recorder, tree: Tree, errors: Floats, below: Floats, useless: Flags) -> None:
    template = (
        "As a leaf, this node makes {errors} training errors, and the leaves below it make {below}. The split saves no "
        "more than {margin}, so it is collapsed."
    )
    for node in np.flatnonzero(useless & ~tree.is_leaf).tolist():
        facts = {"errors": Count(float(errors[node])), "below": Count(float(below[node]))}
        recorder.add_pruning(node, [conclude(template, **facts, margin=Exact(COLLAPSE_MARGIN))])


def method_steps(bound: ErrorBound, confidence: float) -> list[Step]:
    n, e, level = Symbol("n"), Symbol("e"), Symbol("CF")
    return [
        say(
            "A leaf with n rows and e training errors will do worse on new rows. It is charged U(n, e) errors: the "
            "upper end of a confidence interval at the level CF = {confidence}, whose normal deviate z is {deviate}.",
            confidence=Exact(confidence),
            deviate=bound.deviate,
        ),
        Formula("U", "n, 0", _faultless(n, level)),
        Formula("U", "n, e", _wilson(n, total(e, Exact(0.5)), Symbol("z"))),
        say(
            "Between 0 and 1 errors, U follows a straight line, and if e + 0.5 reaches n it is n. From the bottom up, "
            "each split is compared with a leaf and, where raising is on, with its largest branch taking all its rows."
        ),
    ]


def judgement_steps(
    bound: ErrorBound, counts: Floats, leaves: Floats, raised_leaves: Floats | None, outcome: str, again: bool
) -> list[Step]:
    """The class counts are the node's, its leaves', and those of its largest branch's leaves if that were raised."""
    steps: list[Step] = [say("After a branch was raised, the node is judged again with its new rows.")] * again
    own = _charge(bound, counts)
    weight, errors = own.arguments
    assert isinstance(weight, Count) and isinstance(errors, Count)
    worked: Expression = own
    if 1 <= errors.value < weight.value - 0.5:
        worked = _wilson(weight, Count(errors.value + 0.5), bound.deviate)
    template = (
        "U(n, e) is how many errors to expect on new rows from a leaf of n rows with e training errors. As a leaf, "
        "this node would have n = {weight} and e = {errors}."
    )
    steps += [say(template, weight=weight, errors=errors), Formula("U", "as a leaf", worked, own.value)]
    steps += _sum_steps(bound, "split kept", leaves)
    if raised_leaves is not None:
        steps += _sum_steps(bound, "largest branch raised", raised_leaves)
    return [*steps, conclude(OUTCOMES[outcome], margin=Exact(PRUNING_MARGIN))]


def _charge(bound: ErrorBound, counts: Floats) -> Call:
    weight, errors = float(counts.sum()), float(counts.sum() - counts.max())
    return Call("U", (Count(weight), Count(errors)), errors + bound.added(weight, errors))


def _sum_steps(bound: ErrorBound, subject: str, leaves: Floats) -> list[Step]:
    """The sum over leaves, by their counts and then by their charges."""
    leaves = leaves[leaves.sum(axis=1) > 0]
    charges = bound.estimates(leaves, np.arange(len(leaves))).tolist()
    terms = long_sum(len(leaves), lambda at: _charge(bound, leaves[at]), charges)
    numbers = [term.value if isinstance(term, Call) else term for term in terms]
    return [Formula("U", subject, total(*terms)), Formula("U", subject, total(*numbers), math.fsum(charges))]


def _faultless(weight: Expression, level: Expression) -> Expression:
    return product(weight, difference(1, power(level, fraction(1, weight))))


def _wilson(weight: Expression, corrected: Expression, deviate: Expression) -> Expression:
    square = power(deviate, 2)
    spread = total(product(corrected, difference(1, fraction(corrected, weight))), fraction(square, 4))
    reach = total(corrected, fraction(square, 2), product(deviate, function("sqrt", spread)))
    return product(weight, fraction(reach, total(weight, square)))
