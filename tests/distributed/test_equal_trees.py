"""Without binning, the tree from a cluster is the tree from memory."""

import os
import signal
from decimal import Decimal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import whytree
from tests.distributed.tables import assert_same_model, fit_both, from_pieces, partitioned
from tests.support import mixed_table, textbook
from whytree import CARTClassifier, CARTRegressor, ID3Classifier
from whytree.engine.progress import reporting

pytestmark = [pytest.mark.xdist_group("cluster"), pytest.mark.usefixtures("client")]

SMALL_CHAID = {"min_samples_split": 20, "min_samples_leaf": 8, "alpha_split": 0.5}
METHODS = [
    ("ID3Classifier", {"max_depth": 5}),
    ("ID3Regressor", {"max_depth": 4}),
    ("CARTClassifier", {}),
    ("CARTRegressor", {"max_depth": 5}),
    ("CHAIDClassifier", SMALL_CHAID),
    ("CHAIDRegressor", SMALL_CHAID),
    ("C45Classifier", {}),
]


def table_for(name, seed=0):
    X, y = mixed_table(seed, n_rows=250, n_classes=0 if name.endswith("Regressor") else 3)
    X.loc[100:110, "colour"] = "violet"  # in one partition only
    return X, y


def some_weights(n_rows):
    random = np.random.default_rng(1)
    return random.uniform(0.2, 3, n_rows) * (random.random(n_rows) > 0.1)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("name", "settings"), METHODS)
def test_empty_and_uneven_partitions_with_gaps(name, settings, weighted):
    X, y = table_for(name)
    ours, theirs = fit_both(getattr(whytree, name)(**settings), X, y, some_weights(len(X)) if weighted else None)
    assert theirs.get_n_leaves() > 5
    assert_same_model(ours, theirs)


@pytest.mark.parametrize(
    "settings",
    [
        {"criterion": "entropy", "class_weight": "balanced", "min_samples_leaf": 0.03},
        {"class_weight": {"class 0": 0}, "ccp_alpha": 0.01},
        {"priors": [0.6, 0.2, 0.2], "costs": {"class 1": {"class 2": 4}}, "cp": 0.02},
        {"max_leaf_nodes": 7, "categorical_features": ["count"]},
        {"max_features": 2, "random_state": 3},
    ],
    ids=lambda settings: "+".join(settings),
)
def test_carts_options_in_batches(settings):
    with dask.config.set({"whytree.tally-memory": "9 kB"}):
        assert_same_model(*fit_both(CARTClassifier(max_depth=4, **settings), *table_for("", 2), ends=[0.4]))


@pytest.mark.parametrize(("name", "settings"), [METHODS[1], METHODS[4]])
def test_a_small_budget_makes_more_and_smaller_rounds(name, settings, rounds):
    estimator, (X, y) = getattr(whytree, name)(**settings | {"max_depth": 3}), table_for(name)
    X["size"] = X["size"].round(1)
    fit_both(estimator, X, y, ends=[0.4])
    roomy = [size for what, size in rounds() if what == "a count table"]
    with dask.config.set({"whytree.tally-memory": "3 kB"}):
        assert_same_model(*fit_both(estimator, X, y, ends=[0.4]))
    tight = [size for what, size in rounds() if what == "a count table"][len(roomy) :]
    assert len(roomy) == 3 < len(tight)
    assert max(tight) < 3_200 < max(roomy)


@pytest.mark.parametrize(("name", "settings"), [METHODS[2], METHODS[4], METHODS[6]])
def test_many_partitions_of_counted_rows(name, settings):
    """A worker has several lots, and the larger children are counted by subtraction."""
    X, y = mixed_table(0, n_rows=250, n_classes=3, missing=0)
    estimator = getattr(whytree, name)(**settings | {"max_depth": 4, "weight_kind": "counts"})
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    assert_same_model(*fit_both(estimator, X, y, counts, ends=np.arange(1, 20) / 20))


def test_rows_sorted_by_class_so_that_no_partition_has_them_all():
    X, y = table_for("")
    order = y.argsort()[::-1]
    assert_same_model(*fit_both(CARTClassifier(max_depth=3), X.iloc[order], y.iloc[order]))


def test_a_large_mean_with_a_small_spread():
    X, y = table_for("Regressor")
    assert_same_model(*fit_both(CARTRegressor(max_depth=4), X, (y * 64).round() / 64 + 1e9))


def test_a_column_of_more_values_than_a_byte_holds():
    X, y = mixed_table(0, n_rows=900)
    X["shop"] = [f"shop {number % 300}" for number in range(len(X))]
    assert_same_model(*fit_both(CARTClassifier(max_depth=3, max_bins=900), X, y))


def test_types_are_settled_over_the_whole_table():
    days = pd.to_datetime(["2024-01-01", "2024-03-01", None, "2023-05-05"])
    grades = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    first = {
        "text later": pd.Series([None] * 4, dtype=object),
        "mixed": pd.Series([1, 2.5, 1, 7], dtype=object),
        "date later": pd.Series([None] * 4, dtype=object),
        "own levels": pd.Categorical(["서울", "b", "b", None]),
        "grade": pd.Series(["low", "high", "mid", "low"], dtype=grades),
        "flag": [True, False, True, True],
        "price": [Decimal("1.5"), Decimal(2), None, Decimal(0)],
        "y": [True, False, False, True],
    }
    second = first | {
        "text later": pd.Series(["u", "v", None, "u"], dtype=object),
        "mixed": pd.Series(["n/a", 1, 7, "n/a"], dtype=object),
        "date later": days,
        "own levels": pd.Categorical(["a", "b", "a", "a"]),
        "flag": pd.Series([None, False, False, True], dtype=object),
        "price": [-0.0, 3.0, 1.5, np.nan],
        "y": [False, False, True, False],
    }
    pieces = [pd.DataFrame(first), pd.DataFrame(second)]
    frame, whole = from_pieces(pieces), pd.concat(pieces, ignore_index=True)
    ours = ID3Classifier().fit(frame.drop(columns="y"), frame["y"])
    assert_same_model(ours, ID3Classifier().fit(whole.drop(columns="y"), whole["y"]))
    kinds = [column.kind for column in ours.model_.schema.columns]
    assert kinds == ["category", "category", "date", "category", "ordered", "category", "number"]


@pytest.mark.parametrize("dtype", ["category", pd.CategoricalDtype(["yes", "maybe", "no"], ordered=True), "string"])
def test_classes_keep_their_order(dtype):
    X, y = textbook("tennis")
    assert_same_model(*fit_both(ID3Classifier(), X, y.astype(dtype), ends=[0.15]))


def test_arrays_in_other_chunks_than_their_target():
    random = np.random.default_rng(0)
    X, weights = random.integers(0, 9, (300, 4)).astype(float), some_weights(300)
    y = (X[:, 0] + X[:, 3] + random.normal(size=300) > 8).astype(np.int16)
    ours = CARTClassifier(max_depth=3).fit(da.from_array(X, (120, 3)), da.from_array(y, 70), da.from_array(weights))
    assert_same_model(ours, CARTClassifier(max_depth=3).fit(X, y, weights))


def test_parquet_files_with_the_target_read_apart(tmp_path):
    X, y = table_for("")
    partitioned(X.join(y), [0.1, 0.2, 0.3, 0.5, 0.8]).to_parquet(tmp_path)
    frame, target = dd.read_parquet(tmp_path), dd.read_parquet(tmp_path, columns=["target"])["target"]
    ours = CARTClassifier(max_depth=3).fit(frame.drop(columns="target"), target, 2.0)
    assert_same_model(ours, CARTClassifier(max_depth=3).fit(X, y, 2.0))


def test_a_worker_is_killed_during_the_fit(client):
    X, y = table_for("")
    processes, killed = client.run(os.getpid), []

    def kill_the_busier_worker(progress):
        if progress.depth == 3 and not killed:
            blocks = {worker: sum("encode_block" in key for key in keys) for worker, keys in client.has_what().items()}
            worker = max(blocks, key=blocks.get)
            killed.append((worker, blocks[worker]))
            os.kill(processes[worker], signal.SIGKILL)

    with reporting(kill_the_busier_worker):
        ours, theirs = fit_both(CARTClassifier(max_depth=6), X, y, some_weights(len(X)))
    ((worker, n_blocks_lost),) = killed
    assert n_blocks_lost and worker not in client.nthreads()
    assert_same_model(ours, theirs)
    client.wait_for_workers(2)  # its nanny starts another
