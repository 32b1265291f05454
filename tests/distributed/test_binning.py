"""Columns with more values than `max_bins`."""

import numpy as np
import pandas as pd
import pytest

from tests.distributed.tables import fit_both
from tests.support import mixed_table
from whytree import C45Classifier, CARTClassifier, CARTRegressor, CHAIDClassifier, ID3Classifier, load
from whytree.distributed.blocks import _find_bins
from whytree.distributed.quantiles import Summary

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("kind", [CARTClassifier, CARTRegressor, ID3Classifier, C45Classifier, CHAIDClassifier])
def test_a_binned_tree_says_so_and_holds_the_rows_that_it_counted(kind, tmp_path):
    X, y = mixed_table(0, 3_000, 3 * (kind is not CARTRegressor), missing=0)
    binned, exact = fit_both(kind(max_depth=3, max_bins=100), X, y, ends=[0.3])
    binned.save(tmp_path / "model.json")
    origin, tree = load(tmp_path / "model.json").model_.origin, binned.model_.tree()
    assert origin.binned_columns == (0,) and origin.notes[-1].values["columns"] == ("size",)
    assert np.bincount(binned.apply(X), minlength=len(tree)).tolist() == (tree.n_rows * tree.is_leaf).tolist()
    assert binned.score(X, y) == pytest.approx(exact.score(X, y), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_merged_summaries_give_even_bins(seed):
    values = np.sort(np.random.default_rng(seed).lognormal(size=60_000))
    parts = [Summary.of(part, None, 50) for part in np.split(values, [10, 5_000, 40_000])]
    ends = Summary.merge(parts, 50).thinned(50).values
    sizes = np.diff(np.searchsorted(values, ends, side="right"), prepend=0)
    assert sizes.sum() == len(values) and np.abs(sizes / 1_200 - 1).max() < 0.15


def test_a_common_value_does_not_use_up_the_bins():
    values = pd.Series(np.arange(10_000.0)).where(lambda each: each >= 9_000, 0).to_numpy()
    ends = Summary.of(values, None, 20).thinned(20).values
    assert ends[0] == 0 and 18 <= len(ends) <= 20


@pytest.mark.parametrize("seed", range(6))
def test_each_cell_gets_the_first_bin_that_reaches_it(seed):
    random = np.random.default_rng(seed)
    cells = random.normal(size=3_001) ** (1 + 8 * (seed % 2)) * [1, 1e-320, 1e298][seed % 3]
    cells[:3] = [np.nan, -1.7e308, 1.7e308] if seed == 5 else np.nan
    ends = np.append(Summary.of(cells, None, 40).thinned(40).values, np.nan)
    codes, least = np.empty(len(cells), np.uint32), np.full(len(ends), np.inf)
    _find_bins(cells, ends, codes, least)
    assert codes.tolist() == np.searchsorted(ends, cells).tolist()
    assert least[:-1].tolist() == [cells[codes == code].min() for code in range(len(ends) - 1)]
