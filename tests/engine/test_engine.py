"""The engine's kernels against plain NumPy, and its fast scans against its count tables."""

import numpy as np
import pytest

from tests.support import mixed_table
from whytree import (
    C45Classifier,
    C50Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDClassifier,
    CHAIDRegressor,
    ID3Classifier,
)
from whytree._base.threads import Threads
from whytree.data.table import learn_table
from whytree.engine import coding
from whytree.engine.frontier import Choice, Run
from whytree.engine.progress import reporting
from whytree.engine.search import SearchParams, best_cuts, midpoints
from whytree.engine.sorting import MISSING_RANK, POSITION_BITS, sort_columns
from whytree.tree.nodes import SHARE, CutSplit, LevelSplit, Question
from whytree.tree.routes import Routes


def hard_columns(random, n_rows):
    one = np.float64(1).view(np.int64)
    return [
        random.normal(size=n_rows),
        random.integers(-3, 3, n_rows) * 1.0,
        random.choice([0.1, 0.7, -0.0, 0.0, np.nan, -np.nan], n_rows),
        (one + random.integers(0, 50, n_rows)).view(np.float64),  # all alike but for the bits that sorting drops
        -(one + random.integers(0, 3, n_rows) + (random.integers(0, n_rows, n_rows) << 20)).view(np.float64),
        random.choice([5e-324, -5e-324, 0, 1.7e308, -1.7e308, np.finfo(float).max], n_rows),
        np.full(n_rows, np.nan),
    ]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n_rows", [1, 2, 63, 1024, 20_000])
def test_sorting_ranks_values_exactly(n_rows, order):
    random = np.random.default_rng(n_rows)
    values = np.array(np.column_stack(hard_columns(random, n_rows + 5)), order=order)
    rows = random.permutation(n_rows + 5)[:n_rows].astype(np.int32)
    with Threads(2) as threads:
        entries = sort_columns(learn_table(values), np.arange(values.shape[1]), rows, threads)
    for column, run in zip(values[rows].T, entries, strict=True):
        positions = np.argsort(column, kind="stable")
        ranks = np.unique(column, return_inverse=True)[1][positions]
        assert (run & POSITION_BITS).tolist() == positions.tolist()
        assert (run >> 32).tolist() == np.where(np.isnan(column[positions]), MISSING_RANK, ranks).tolist()


def choice_of(*questions):
    empty = np.zeros((len(questions), 4))
    return Choice(Routes.of_questions(questions), np.zeros(len(questions), int), empty[:, 0], empty.astype(int), empty)


def children(frontier, *questions):
    division = frontier.divide(choice_of(*questions))
    is_open = division.totals.n_rows > 0
    return division.keep(is_open, np.flatnonzero(is_open))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("gini", 2), ("entropy", 2), ("gini", 5), ("entropy", 5), ("squared_error", 0)]
)
def test_the_fast_scans_find_the_cuts_that_tallies_do(criterion, n_classes, seed):
    random = np.random.default_rng(seed)
    X, y = mixed_table(seed, [60, 900, 9000][seed % 3], n_classes, missing=0.2 * (seed % 2))
    weights = [None, random.integers(0, 4, len(X)), random.random(len(X))][seed // 4]
    root = (CARTClassifier if n_classes else CARTRegressor)()._training_set(X, y, weights).root(Run())
    frontier = children(root, Question(CutSplit(0, (-1.5, 0.0), (0, 1, 2)), 3, missing=1))
    columns = frontier.schema.of_kind("number")
    for limits in (1, 0.0, False), (7, 0.0, False), (1, 9.25, False), (3, 0.0, True):
        params = SearchParams(criterion, frontier.totals.tolerance(criterion), *limits)
        for fast in frontier.search_cuts(columns, params):
            slow = best_cuts(frontier.count_table(fast.columns), params)
            np.testing.assert_allclose(fast.gains, slow.gains, atol=1e-7)
            found = np.nonzero(slow.gains > -np.inf)
            np.testing.assert_array_equal(fast.neighbours(*found), slow.neighbours(*found))
            np.testing.assert_array_equal(fast.missing_below[found], slow.missing_below[found])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [(CARTClassifier(), 2), (CARTClassifier(criterion="entropy", min_samples_leaf=3), 6), (CARTRegressor(), 0),
     (ID3Classifier(), 3), (CARTRegressor(min_weight_fraction_leaf=0.002), 0),
     (CARTClassifier.rpart(cp=0.001, cv=None), 3), (CARTRegressor(max_surrogates=3, max_depth=4), 0),
     (C45Classifier(), 3), (C50Classifier(), 3), (CHAIDClassifier(), 3), (CHAIDRegressor(), 0)],
)  # fmt: skip
def test_counted_columns_grow_the_tree_that_sorted_ones_do(estimator, n_classes, weighted, monkeypatch):
    random = np.random.default_rng(2)
    X, y = mixed_table(2, 2500, n_classes)
    X = X.assign(**{f"more {index}": random.integers(-index, index + 1, 2500) * 0.1 for index in range(18)})
    shuffled = random.permutation(2500)
    X = X.assign(full=shuffled % 256, over=shuffled % 257, late=np.maximum(np.arange(2500), 900))
    weights = random.random(2500) * (random.random(2500) > 0.1) if weighted else None
    slots = coding.find_few_valued(learn_table(X), Threads()).slots
    assert X.columns[slots < 0].tolist() == ["size", "over", "late"]
    counted = estimator.fit(X, y, weights).model_.tree()
    monkeypatch.setattr("whytree.engine.columns.find_few_valued", lambda *_: None)
    sorted_only = estimator.fit(X, y, weights).model_.tree()
    assert [node.question for node in counted.nodes] == [node.question for node in sorted_only.nodes]
    np.testing.assert_allclose(counted.gain, sorted_only.gain, atol=1e-8)


@pytest.mark.parametrize("size_of_table", [300, 3000])
def test_shared_rows_are_counted_in_every_child_by_its_share(size_of_table):
    X, y = mixed_table(3, size_of_table, missing=0.3)
    data = CARTClassifier()._training_set(X, y)
    by_colour = Question(LevelSplit(2, (0, 1, 2, 3, 4), (0, 1, 2, 0, 1)), 3, SHARE)
    by_size = Question(CutSplit(0, (0.0,), (0, 1)), 2, SHARE)
    frontier = children(children(data.root(Run()), by_colour), by_size, None, by_size)

    def part(weights, goes, missing):
        return weights * np.where(missing, weights[goes].sum() / weights[~missing].sum(), goes)

    size, count, colour = data.table.values[:, :3].T
    first = [part(np.ones(len(X)), np.isin(colour, codes), np.isnan(colour)) for codes in ((0, 3), (2,))]
    expected = [part(weights, goes, np.isnan(size)) for weights in first for goes in (size <= 0, size > 0)]
    count_table = frontier.count_table(np.array([1]))
    for node, weights in enumerate(expected):
        np.testing.assert_allclose(frontier.totals.sums[node], np.bincount(data.targets.astype(int), weights))
        cells = count_table.group(0, node)
        np.testing.assert_array_equal(count_table.values[cells], np.unique(count[weights > 0]))
        for value, n_rows, sums in zip(
            count_table.values[cells], count_table.n_rows[cells], count_table.sums[cells], strict=True
        ):
            rows = np.isclose(count, value, equal_nan=True) & (weights > 0)
            assert n_rows == rows.sum()
            np.testing.assert_allclose(sums, np.bincount(data.targets[rows].astype(int), weights[rows], 3))


def test_a_reweighted_root_is_the_root_of_those_weights():
    X, y = mixed_table(1, 2000)
    weights, columns = np.random.default_rng(1).integers(0, 3, 2000) * 0.5, np.arange(5)
    reused = CARTClassifier()._training_set(X, y).root(Run()).reweighted(weights).count_table(columns)
    fresh = CARTClassifier()._training_set(X, y, weights).root(Run()).count_table(columns)
    for name in "starts", "values", "n_rows", "sums":
        np.testing.assert_array_equal(getattr(reused, name), getattr(fresh, name))


def test_a_midpoint_separates_its_neighbours():
    below = np.array([0.1, 0.0, 1.2e308, -1.7e308, 1.0, 1700000001, 0.0, -1.0, 0.1])
    above = np.array([0.7, 3e-9, 1.6e308, 1.7e308, np.nextafter(1, 2), 1700000002, 5e-324, 1.0, 0.2])
    cuts, _ = midpoints(below, above)
    assert cuts.tolist() == [0.4, 1.5e-9, pytest.approx(1.4e308), 0.0, 1.0, 1700000001.5, 0.0, 0.0, 0.15]


@pytest.mark.parametrize(
    ("estimator", "n_classes"), [(CARTClassifier, 2), (CARTClassifier, 4), (CARTRegressor, 0), (ID3Classifier, 3)]
)
def test_the_thread_count_changes_nothing(estimator, n_classes):
    X, y = mixed_table(5, 50_000, n_classes)
    weights = np.random.default_rng(5).random(len(X)) if n_classes != 4 else None
    one, many = (estimator(n_jobs=n_jobs, max_depth=7).fit(X, y, weights) for n_jobs in (1, 3))
    assert one.model_.tree().nodes == many.model_.tree().nodes
    np.testing.assert_array_equal(one.predict(X), many.predict(X))


def test_a_fit_reports_each_level_and_an_interrupt_leaves_the_estimator_as_it_was():
    X, y = mixed_table(0)
    reports = []
    with reporting(reports.append):
        model = ID3Classifier().fit(X, y)
    assert [report.depth for report in reports] == list(range(1, model.get_depth() + 1))
    assert reports[-1].settled == 1

    def interrupt(progress):
        raise KeyboardInterrupt

    before = model.to_text()
    with reporting(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(X[:50], y[:50])
    assert model.to_text() == before
