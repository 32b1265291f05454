"""Predicting on Dask, and what is refused there."""

import dask.array as da
import numpy as np
import pytest

import whytree
from tests.distributed.tables import fit_both, partitioned
from tests.support import mixed_table
from whytree import C45Classifier, CARTClassifier, CARTRegressor, DataError, ParameterError

pytestmark = [pytest.mark.xdist_group("cluster"), pytest.mark.usefixtures("client")]


def test_answers_are_lazy_and_keep_the_index():
    X, y = mixed_table(0)
    model, frame = C45Classifier().fit(X, y), partitioned(X.assign(target=y).set_axis(X.index * 2))
    labels, probabilities = model.predict(frame).compute(), model.predict_proba(frame).compute()
    assert (labels.tolist(), labels.index.tolist()) == (model.predict(X).tolist(), (X.index * 2).tolist())
    assert probabilities.columns.tolist() == model.classes_.tolist()
    np.testing.assert_array_equal(probabilities, model.predict_proba(X))
    assert model.score(frame, frame["target"]) == pytest.approx(model.score(X, y))


def test_arrays_and_a_numeric_target():
    X = np.random.default_rng(0).normal(size=(100, 3))
    model, chunks = CARTRegressor(max_depth=2).fit(X, X[:, 0] ** 2), da.from_array(X, (30, 2))
    np.testing.assert_array_equal(model.predict(chunks).compute(), model.predict(X))
    assert model.score(chunks, chunks[:, 0] ** 2) == pytest.approx(model.score(X, X[:, 0] ** 2))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("C50Classifier", {}),
        ("QUESTClassifier", {}),
        ("CRUISEClassifier", {}),
        ("CARTClassifier", {"prune": "cv"}),
        ("CARTClassifier", {"max_surrogates": 2}),
        ("CARTRegressor", {"criterion": "absolute_error"}),
    ],
)
def test_what_needs_the_rows_is_refused_before_any_are_read(name, settings, rounds):
    X, y = mixed_table(0, n_classes=3 * name.endswith("Classifier"))
    with pytest.raises(ParameterError, match="needs the table in memory"):
        fit_both(getattr(whytree, name)(**settings), X, y)
    assert not rounds()


def test_a_target_in_memory_is_refused():
    X, y = mixed_table(0)
    with pytest.raises(DataError, match="y must be one too"):
        CARTClassifier().fit(partitioned(X), y)


def test_what_reaches_the_client_does_not_grow_with_the_rows(rounds):
    largest = []
    for n_rows in 2_000, 40_000:
        n_before, (X, y) = len(rounds()), mixed_table(0, n_rows)
        fit_both(CARTClassifier(max_depth=2, max_bins=16), X, y, ends=[0.5])
        largest.append(max(size for _, size in rounds()[n_before:]))
    assert largest[1] < 1.5 * largest[0]
