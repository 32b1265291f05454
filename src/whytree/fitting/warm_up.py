"""Compiling every kernel in advance, by fitting made-up tables in each way that calls for other kernels."""

import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np

from whytree._base.kernels import compiling
from whytree.data.schema import Column, Schema
from whytree.data.table import Table
from whytree.data.target import learn_classes, learn_numbers
from whytree.engine.coding import LEAST_ROWS
from whytree.engine.memory import TrainingSet
from whytree.fitting.edits import Editor
from whytree.fitting.fit import fit_model, fit_table
from whytree.fitting.registry import ALGORITHMS, Algorithm
from whytree.lessons.notebook import Notebook
from whytree.tree import prediction
from whytree.tree.tree import Tree

# Beside each algorithm's defaults, the settings that use kernels of their own.
_SETTINGS: dict[str, list[dict[str, Any]]] = {
    "c4.5": [{"subtree_raising": False}],
    "c5.0": [{"ruleset": True}, {"trials": 2, "winnow": True}],
    "cart": [
        {"max_surrogates": 2, "cp": 0.001, "conventions": "rpart", "prune": "cv", "cv": 2},
        {"ccp_alpha": 0.001},
        {"monotonic_cst": [1, 0, 0, 0]},
        {"criterion": "absolute_error"},
        {"criterion": "poisson"},
    ],
    "quest": [{"splits": "linear"}],
    "cruise": [{"selection": "2d"}, {"splits": "linear"}],
}


def warm_up(*, progress: Callable[[str], object] | None = None) -> None:
    """Compile all of whytree's inner loops for this machine, so that no later fit waits for the compiler.

    It is meant for container images and classroom servers. What is compiled already is only loaded, so a second call
    is quick. The code is kept in the installed package, or in NUMBA_CACHE_DIR if that is set, or else in the user's
    cache folder.

    Parameters
    ----------
    progress : callable, optional
        Called with the name of each algorithm as its turn comes.
    """
    for name, algorithm in ALGORITHMS.items():
        if progress:
            progress(algorithm.title)
        warm_up_algorithm(name)
    if find_spec("dask"):
        if progress:
            progress("Dask")
        _warm_up_dask()


def warm_up_algorithm(name: str) -> None:
    with compiling("always"), warnings.catch_warnings(action="ignore"):
        for n_rows, n_classes in (LEAST_ROWS, 2), (LEAST_ROWS, 3), (LEAST_ROWS, 0), (300, 3), (300, 0):
            data = _made_up_rows(n_rows, n_classes)
            for changes in [{}, *_SETTINGS.get(name, [])]:
                if settings := _settings(ALGORITHMS[name], n_classes, changes):
                    _use(data, settings)


def _use(data: TrainingSet, settings: Any) -> None:
    """Fit, predict and give a reason; and on a small table, teach and edit too."""
    model = fit_model(data, settings, seed=0)
    model.predict(data.table, 1)
    is_small = data.n_rows < LEAST_ROWS
    if is_small:
        fit_model(data, settings, Notebook({0, 1}), seed=0)
    if isinstance(tree := model.members[0], Tree):
        prediction.step(tree, data.table, 0, 0)
        if is_small and len(model.members) == 1:
            Editor(model, settings, data).split(0, "a", at=0.0)


def _settings(algorithm: Algorithm, n_classes: int, changes: dict[str, Any]) -> Any:
    """None where the algorithm, or a setting, is not for this kind of target."""
    is_barred = (n_classes and "criterion" in changes) or (n_classes > 2 and "monotonic_cst" in changes)
    if is_barred or not (n_classes or algorithm.regression):
        return None
    return algorithm.settings("classification" if n_classes else "regression", max_depth=4, n_jobs=1, **changes)


def _made_up_rows(n_rows: int, n_classes: int) -> TrainingSet:
    """Numbers with many values and with few, categories likewise, and gaps in all."""
    random = np.random.default_rng(0)
    values = np.column_stack([random.normal(size=n_rows), *(random.integers(0, n, n_rows) for n in (5, 3, 15))])
    signal = (values / values.std(axis=0)).sum(axis=1) + random.normal(size=n_rows)
    values[random.random(values.shape) < 0.03] = np.nan
    numbers = Column("a", "number"), Column("b", "number")
    schema = Schema((*numbers, Column("c", "category", tuple(range(3))), Column("d", "category", tuple(range(15)))))
    ranks = signal.argsort().argsort()
    target, targets = learn_classes(ranks * n_classes // n_rows) if n_classes else learn_numbers(ranks / n_rows)
    return TrainingSet(Table(schema, values), target, targets, np.ones(n_rows))


def _warm_up_dask() -> None:
    """Workers keep codes in the narrowest type that holds them, and each type compiles anew."""
    import dask
    import dask.dataframe
    import pandas as pd

    rows = np.arange(600)
    table = pd.DataFrame({"few": rows // 100, "many": pd.Categorical(rows // 2), "y": rows // 100 % 2})
    frame = dask.dataframe.from_pandas(table, npartitions=2)
    with compiling("always"), warnings.catch_warnings(action="ignore"), dask.config.set(scheduler="synchronous"):
        settings = ALGORITHMS["c4.5"].settings("classification", max_depth=4)  # it prunes by kernels of its own
        fit_table(frame[["few", "many"]], frame["y"], None, "classification", settings)
        # At many small nodes most values are absent, and other kernels count those that occur.
        noisy = dask.dataframe.from_pandas(
            table.assign(few=rows % 200, many=rows, y=np.random.default_rng(0).integers(0, 2, 600)), npartitions=2
        )
        settings = ALGORITHMS["cart"].settings("classification", max_depth=8)
        fit_table(noisy[["few", "many"]], noisy["y"], None, "classification", settings)
