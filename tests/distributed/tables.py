"""Cutting a frame into partitions, and comparing what is learnt from them with what is learnt in memory."""

from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
from sklearn.base import clone

UNEVEN = (0, 0.01, 0.01, 0.3, 0.35, 0.9)  # where partitions end: two are empty, and one is tiny


def from_pieces(pieces):
    """The pieces keep their own types, as files read one by one would."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed([dask.delayed(piece) for piece in pieces], meta=pieces[0].iloc[:0], verify_meta=False)


def partitioned(table, ends=UNEVEN):
    edges = [0, *(round(end * len(table)) for end in ends), len(table)]
    return from_pieces([table.iloc[first:last] for first, last in pairwise(edges)])


def fit_both(estimator, X, y, weights=None, ends=UNEVEN):
    """The estimator fitted on Dask, and in memory."""
    frame = partitioned(X.assign(**{y.name: y, "weight": weights}), ends)
    spread = clone(estimator).fit(frame[list(X)], frame[y.name], None if weights is None else frame["weight"])
    return spread, clone(estimator).fit(X, y, weights)


def assert_same_model(ours, theirs):
    """The same questions exactly, and the same figures but for the order in which fractions were added."""
    ours, theirs = ours.model_, theirs.model_
    assert ours.schema == theirs.schema
    assert (ours.target.name, ours.target.labels) == (theirs.target.name, theirs.target.labels)
    assert getattr(ours.target.classes, "dtype", None) == getattr(theirs.target.classes, "dtype", None)
    assert (ours.origin.notes, ours.origin.binned_columns) == (theirs.origin.notes, ())
    ours, theirs = ours.tree(), theirs.tree()
    assert [node.question for node in ours.nodes] == [node.question for node in theirs.nodes]
    for name in ("n_rows", "stop"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    for name in ("weight", "counts", "answer", "variance", "impurity", "share", "gain", "score"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-8, 1e-9, err_msg=name)
    np.testing.assert_allclose(ours.missing_weight[~ours.is_leaf], theirs.missing_weight[~ours.is_leaf])
