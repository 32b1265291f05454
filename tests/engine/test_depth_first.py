"""Growing depth first gives the tree that growing by levels does, however the rounds fall."""

import numpy as np
import pandas as pd
import pytest

from tests.support import mixed_table
from whytree import CARTClassifier, CARTRegressor
from whytree.engine import count_scan, depth_first, grow
from whytree.engine.progress import reporting

SETTINGS = [
    {},
    {"criterion": "entropy", "min_samples_split": 7},
    {"min_samples_leaf": 4, "max_depth": 9},
    {"min_weight_fraction_leaf": 0.003, "min_impurity_decrease": 0.0002},
]


def awkward_table(seed, n_classes, n_rows=3_000):
    """Sorted, narrow and wide columns, many levels, ranked levels, a constant and a copy, most with gaps."""
    random = np.random.default_rng(seed)
    X, y = mixed_table(seed, n_rows, n_classes, missing=0.1 * (seed % 2))
    more = {
        "wide": (X["size"] * 40 + random.normal(scale=30, size=n_rows)).round() / 7,
        "town": pd.Categorical(random.integers(0, 300 if n_classes < 3 else 14, n_rows)),
        "rank": pd.Categorical(random.integers(0, 5, n_rows), range(6), ordered=True),
        "constant": 1.5,
        "copy": X["count"],
    }
    return X.assign(**more), y


def assert_same_tree(one, other):
    assert [node.question for node in one.nodes] == [node.question for node in other.nodes]
    for name in "n_rows", "stop", "rival_columns", "counts", "answer", "variance", "missing_weight":
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)
    for name in "gain", "score", "rival_scores":
        np.testing.assert_allclose(getattr(one, name), getattr(other, name), atol=1e-9, err_msg=name)


@pytest.mark.parametrize("weighting", ["none", "whole", "fractions"])
@pytest.mark.parametrize("n_classes", [2, 5, 0])
@pytest.mark.parametrize("seed", range(len(SETTINGS)))
def test_the_levels_grow_the_same_tree(seed, n_classes, weighting, monkeypatch):
    random, (X, y) = np.random.default_rng(seed), awkward_table(seed, n_classes)
    weights = {"none": None, "whole": random.integers(0, 4, len(y)), "fractions": random.random(len(y))}[weighting]
    if n_classes > 2 and weighting == "fractions":  # with a sorted column, that is left to the levels
        X = X.drop(columns="size")
    model = (
        CARTClassifier(**SETTINGS[seed])
        if n_classes
        else CARTRegressor(**SETTINGS[seed] | {"criterion": "squared_error"})
    )
    reports = []
    with reporting(reports.append):
        tree = model.fit(X, y, weights).model_.tree()
    assert len(reports) < model.get_depth() == reports[-1].depth and reports[-1].settled == 1
    monkeypatch.setattr(grow, "can_finish", lambda *_: False)
    assert_same_tree(tree, model.fit(X, y, weights).model_.tree())


@pytest.mark.parametrize("n_classes", [2, 5, 0])
@pytest.mark.parametrize(
    "limit",
    [(depth_first, "_MOST_NODES", 7), (depth_first, "THREADED_CELLS", 500), (count_scan, "_MOST_DENSE_SUMS", 4_000)],
)
def test_rounds_threads_and_room_change_no_bit(n_classes, limit, monkeypatch):
    X, y = awkward_table(1, n_classes, 2_500)
    model = (CARTClassifier if n_classes else CARTRegressor)(n_jobs=1)
    expected = model.fit(X, y).model_.tree().nodes
    monkeypatch.setattr(*limit)
    assert model.set_params(n_jobs=3).fit(X, y).model_.tree().nodes == expected


def test_large_nodes_are_grown_by_levels_and_then_handed_over(monkeypatch):
    X, y = awkward_table(3, 2)
    X = X.assign(second=np.random.default_rng(0).normal(size=len(y)))
    expected, reports = CARTClassifier().fit(X, y).model_.tree(), []
    monkeypatch.setattr(depth_first, "_MOST_ENTRIES", 1_000)
    with reporting(reports.append):
        assert_same_tree(CARTClassifier().fit(X, y).model_.tree(), expected)
    assert 2 < len(reports) < len(expected.layers) - 1


@pytest.mark.parametrize("min_samples_leaf", [1, 3])
@pytest.mark.parametrize("n_classes", [2, 7, 0])
def test_small_nodes_of_a_wide_table_with_gaps_and_ties(n_classes, min_samples_leaf, monkeypatch):
    """Forty columns and their gaps fill several groups of lanes."""
    random = np.random.default_rng(n_classes)
    X = np.floor(random.random((400, 40)) * random.choice([2, 3, 9, 1000], 40))
    X[random.random(X.shape) < random.choice([0, 0.2], 40)] = np.nan
    y = random.integers(0, n_classes, len(X)) if n_classes else random.normal(size=len(X)) * 1e-6 + 1
    model = (CARTClassifier if n_classes else CARTRegressor)(min_samples_leaf=min_samples_leaf)
    tree = model.fit(X, y).model_.tree()
    monkeypatch.setattr(grow, "can_finish", lambda *_: False)
    assert_same_tree(tree, model.fit(X, y).model_.tree())
