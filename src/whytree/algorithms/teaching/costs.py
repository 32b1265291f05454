"""The lesson of priors and costs."""

import numpy as np

from whytree.algorithms.costs import Stakes
from whytree.data.raw import Floats
from whytree.data.target import Target
from whytree.engine.recorder import Recorder
from whytree.engine.steps import Exact, Grid, Share, Step, Value, say


def record_stakes(recorder: Recorder, stakes: Stakes, target: Target, class_weights: Floats) -> None:
    """For an algorithm that chooses its splits under altered priors."""
    if stakes.are_plain:
        return
    shares, names = class_weights / class_weights.sum(), target.class_names[: recorder.max_rows]
    left_out = target.n_classes - len(names)
    steps: list[Step] = []
    if stakes.costs is not None:
        steps += [
            cost_grid(stakes.costs, target, recorder.max_rows),
            say("A node predicts the class of least expected cost, which need not be its likeliest."),
        ]
    parts = np.column_stack([shares, shares * stakes.prior_factors, shares * stakes.altered_factors]).tolist()
    rows: list[list[Value]] = [
        [name, *map(Share, parts[at]), float(stakes.altered_factors[at])] for at, name in enumerate(names)
    ]
    steps += [
        say(
            "Splits are chosen under altered priors: each class's prior times the sum of the costs of missing it, "
            "scaled to add up to 1. So in the working, each row counts as its class's factor: altered prior over share."
        ),
        Grid("", ["class", "share in training", "prior", "altered prior", "factor"], rows, n_left_out=left_out),
        say("The finished tree shows the rows' own counts, and its probabilities follow the priors."),
    ]
    recorder.add_general("Priors and costs", steps)


def cost_grid(costs: Floats, target: Target, most: int) -> Grid:
    names = target.class_names[:most]
    rows: list[list[Value]] = [[name, *map(Exact, costs[at, :most].tolist())] for at, name in enumerate(names)]
    headers = ["true class", *(f"predict {name}" for name in names)]
    return Grid("What each mistake costs", headers, rows, n_left_out=target.n_classes - len(names))
