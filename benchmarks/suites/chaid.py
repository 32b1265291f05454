"""CHAID beside the PyPI package CHAID, with the same limits. Both get the same frame in memory, and one thread."""

import warnings
from functools import partial
from importlib.util import find_spec

from benchmarks.harness import NO_REFERENCE, Absent, Result, best_time, reference, warm_time
from whytree import CHAIDClassifier

DEPTH, LEAST_PARENT, LEAST_CHILD = 100, 20, 7


def grow_with_peer(frame, target):
    """Returns the number of leaves. The package grows its tree when that is first asked for."""
    with warnings.catch_warnings(action="ignore"):  # it misses packages that only its pictures need
        from CHAID import Tree

    kinds = dict.fromkeys(frame.columns.drop(target), "nominal")
    limits = {"max_depth": DEPTH, "min_parent_node_size": LEAST_PARENT, "min_child_node_size": LEAST_CHILD}
    return sum(node.is_terminal for node in Tree.from_pandas_df(frame, kinds, target, **limits).tree_store)


def run():
    pack = reference()
    if pack is None or not find_spec("CHAID"):
        yield Absent("CHAID on mushroom", NO_REFERENCE if pack is None else "it needs the PyPI package CHAID")
        return
    X, y = pack.data("mushroom")
    frame = X.assign(**{y.name: y})
    model = CHAIDClassifier(max_depth=DEPTH, min_samples_split=LEAST_PARENT, min_samples_leaf=LEAST_CHILD, n_jobs=1)
    ours, peer = warm_time(partial(model.fit, X, y)), partial(grow_with_peer, frame, y.name)
    note = f"{model.get_n_leaves()} leaves, and the peer's {peer()}"
    yield Result("CHAID on mushroom", ours, "CHAID", best_time(peer), target=20, note=note)
