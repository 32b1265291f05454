"""CART beside scikit-learn on real tables, and on shapes that could hide a cost which grows faster than it must."""

import numpy as np

from benchmarks import tables
from benchmarks.harness import NO_REFERENCE, Absent, reference
from benchmarks.suites.cart import fits


def run():
    X, y = tables.flights()
    for depth in 8, None:
        yield from fits("NYC flights, as codes", (tables.as_codes(X), y), [5], max_depth=depth)
        yield from fits(
            "NYC flights, our categories", (X, y), [5], their_table=(tables.as_codes(X), y), max_depth=depth
        )
    if pack := reference():
        X, y = pack.data("letter")
        for depth in 8, None:
            yield from fits("letter", (X.to_numpy(), y.factorize(sort=True)[0]), [5], max_depth=depth)
    else:
        yield Absent("letter", NO_REFERENCE)
    yield from fits("Wide: 2,000 × 10,000", tables.classification(2_000, 10_000), [None])
    yield from fits("200 classes, 50,000 × 20", tables.classification(50_000, n_classes=200), [None])
    # Each split parts one row from the rest, so the tree is as deep as the table is long.
    yield from fits("A chain, 5,000 deep", (np.arange(5_000.0)[:, None], np.arange(5_000) % 2), [None])
