import numpy as np
import pytest

from whytree._base.kernels import compiling, kernel
from whytree.algorithms.common.branch_order import SortingRoom, sort_by_branch
from whytree.data.table import Cells
from whytree.tree.nodes import SHARE, CutSplit, LevelSplit, Question
from whytree.tree.routes import Routes

BY_LEVEL = {0: 2, 2: 0, 3: 1, 4: 2}


@kernel
def _sort(table, routes, rows, weights, room, bounds):
    return sort_by_branch(table, routes, np.int64(0), rows, weights, room, bounds)


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize("missing", [SHARE, 1])
@pytest.mark.parametrize("n_rows", [0, 1, 2, 200])
@pytest.mark.parametrize("n_branches", [2, 3])
def test_rows_are_sorted_stably_with_the_shared_ones_last(n_branches, n_rows, missing, mode):
    random = np.random.default_rng(n_rows)
    values = random.choice([0, 1, 2, 3, 4, np.nan], 300)
    rows, weights = random.permutation(300)[:n_rows].astype(np.int32), random.random(n_rows)
    if n_branches == 2:
        split, taken = CutSplit(0, (2.0,), (0, 1)), np.where(np.isnan(values[rows]), -1, values[rows] > 2)
    else:
        split = LevelSplit(0, tuple(BY_LEVEL), tuple(BY_LEVEL.values()))
        taken = np.array([BY_LEVEL.get(value, -1) for value in values[rows]], int)
    missed, taken = weights[taken < 0].sum(), np.where(taken < 0, n_branches if missing == SHARE else missing, taken)
    order, bounds = np.argsort(taken, kind="stable"), np.empty(n_branches + 2, np.int64)
    expected = rows[order].tolist(), weights[order].tolist()

    routes = Routes.of_questions([Question(split, n_branches, missing)]).arrays
    with compiling(mode):
        assert _sort(Cells(values, 1, 300), routes, rows, weights, SortingRoom.of(n_rows), bounds) == pytest.approx(
            missed
        )
    assert (rows.tolist(), weights.tolist()) == expected
    assert bounds.tolist() == [0, *np.bincount(taken, minlength=n_branches + 1).cumsum()]
