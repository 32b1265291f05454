"""What QUEST and CRUISE are known for, in seeded simulations and on real tables."""

import numpy as np
import pandas as pd
import pytest

from whytree import CARTClassifier, CRUISEClassifier, QUESTClassifier

pytestmark = pytest.mark.filterwarnings("ignore::whytree.WhytreeWarning")


def shares_at_the_root(estimator, draw, n_tables):
    """How often each column is the first to be split, over tables from `draw`."""
    random, chosen = np.random.default_rng(0), []
    for _ in range(n_tables):
        X, y = draw(random)
        root = estimator.set_params(max_depth=1, prune=None, n_jobs=1).fit(X, y).model_.tree().nodes[0]
        chosen.append(root.question.split.column)
    return np.bincount(chosen, minlength=X.shape[1]) / n_tables


def noise(random, n_rows=200):
    """Normal, exponential, four ranks, and nominal with 2 and with 10 levels. None has to do with the class."""
    columns = (
        random.normal(size=n_rows),
        random.exponential(size=n_rows),
        *random.integers(0, [[4], [2], [10]], (3, n_rows)),
    )
    return np.column_stack(columns), np.arange(n_rows) % 2


def gappy_noise(random):
    X, y = noise(random)
    X[random.random(len(X)) < 0.5, 0] = np.nan
    return X, y


@pytest.mark.parametrize(
    ("method", "draw"), [(QUESTClassifier, noise), (CRUISEClassifier, noise), (QUESTClassifier, gappy_noise)]
)
def test_columns_of_noise_are_chosen_evenly(method, draw):
    shares = shares_at_the_root(method(categorical_features=[3, 4]), draw, 1500)
    assert shares.min() >= 0.16 and shares.max() <= 0.24


def test_gini_favours_the_column_with_most_splits():
    shares = shares_at_the_root(CARTClassifier(categorical_features=[3, 4]), noise, 500)
    assert shares[4] > 0.45 and shares[3] < 0.05


def test_2d_gives_numeric_columns_their_share():
    shares = shares_at_the_root(CRUISEClassifier(selection="2d", categorical_features=[3, 4]), noise, 200)
    assert shares[:3].sum() == pytest.approx(0.6, abs=0.1)  # three standard errors


def checkerboard(random, n_rows=400):
    X = random.uniform(-1, 1, (n_rows, 8))
    return X, X[:, 2] * X[:, 5] > 0


def test_2d_finds_a_checkerboard_that_1d_misses():
    assert shares_at_the_root(CRUISEClassifier(selection="2d"), checkerboard, 50)[[2, 5]].sum() == 1
    assert shares_at_the_root(CRUISEClassifier(), checkerboard, 200)[[2, 5]].sum() < 0.35  # chance is 0.25
    random = np.random.default_rng(1)
    assert CRUISEClassifier(selection="2d").fit(*checkerboard(random)).score(*checkerboard(random)) > 0.9


def unequal_spreads(random, n_rows=300):
    X, y = random.normal(size=(n_rows, 5)), np.arange(n_rows) % 2
    X[:, 3] *= 1 + 3 * y
    return X, y


@pytest.mark.parametrize("method", [QUESTClassifier, CRUISEClassifier])
def test_levenes_test_finds_unequal_spreads(method):
    # Up to one time in twenty, the means of another column differ by chance, and that test comes first.
    assert shares_at_the_root(method(), unequal_spreads, 200)[3] > 0.92
    random = np.random.default_rng(1)
    X, y = unequal_spreads(random)
    model = method().fit(X, y)
    assert "Levene's test of x3" in str(model.explain(X, y, node=0))
    assert model.score(*unequal_spreads(random, 2000)) > 0.75  # the best possible is 0.79


@pytest.mark.parametrize("method", [QUESTClassifier, CRUISEClassifier])
def test_accuracy_is_within_three_points_of_j48(method, reference):
    """On the tables that fit quickly. The benchmark suite "accuracy" takes them all."""
    names = [name for name in reference.large_sets("classification") if reference.datasets[name]["rows"] < 2000]
    ours = pd.DataFrame([reference.cross_validate(method(), name) for name in names])
    assert ours["score"].mean() >= reference.scores().loc["j48"].loc[names, "score"].mean() - 0.03
