"""A kernel gives the same bits whether or not it is compiled, and is compiled when that pays."""

import math
import sys
from typing import NamedTuple

import numpy as np
import pytest

import whytree
from tests.support import mixed_table
from whytree._base import kernels
from whytree._base.kernels import Kernel, compiling, kernel, lanes
from whytree._base.kernels.intrinsics import trailing_zeros
from whytree.engine import coding


def both_ways(work):
    with compiling("never"):
        uncompiled = work()
    with compiling("always"):
        return uncompiled, work()


@kernel
def _arithmetic(values, small, words):
    out = np.empty((len(values), 16))
    for at in range(len(values)):
        x, y, row = values[at], values[at - 1], out[at]
        row[0], row[1], row[2], row[3] = np.log(x), np.log2(x), np.log10(x), np.log1p(x)
        row[4], row[5], row[6], row[7] = np.exp(x), np.expm1(x), math.sqrt(x), math.erfc(x)
        row[8], row[9], row[10], row[11] = math.lgamma(abs(x) + 0.5), x**3, abs(x) ** 1.1, x / y
        row[12], row[13] = max(x, y) - min(y, np.floor(x)), np.rint(x)
        row[14] = (small[at] << 8) + small[at - 1] * small[at] + ((x > 0) + (y > 0)) + ~(x > 1)
        row[15] = (np.uint64(words[at] * words[at - 1]) >> np.uint64(40)) + trailing_zeros(words[at])
    return out


def test_arithmetic_agrees_to_the_last_bit():
    random = np.random.default_rng(0)
    edges = [1.0, 0.0, 0.0, -1.0, -0.0, np.inf, 2.5, np.nan, 1.0, 1e300, -np.inf, 5e-324]
    values = np.concatenate([edges, random.normal(size=2_000) * 10.0 ** random.integers(-3, 4, 2_000)])
    small, words = random.integers(0, 256, len(values), np.uint8), random.integers(1, 2**64, len(values), np.uint64)
    np.testing.assert_array_equal(*both_ways(lambda: _arithmetic(values, small, words)))


@kernel
def _in_lanes(real, whole):
    one, other = lanes.load(real, 0), lanes.load(real, 3)
    lanes.store(real, 11, lanes.if_above(one, other, lanes.multiply(one, other), lanes.add(one, lanes.each(0.1))))
    lanes.add_pair(real, 19, 0.5, -2.0)
    counts = lanes.count_above(lanes.each(np.uint64(7)), lanes.load(whole, 0), lanes.load(whole, 1))
    lanes.store(whole, 17, lanes.add(lanes.multiply(counts, counts), lanes.load(whole, 0)))
    return real, whole


@pytest.mark.parametrize("mode", ["never", "always"])
def test_lanes_do_what_numpy_does(mode):
    random = np.random.default_rng(0)
    real, whole = random.normal(size=21), random.integers(0, 2**14, 33, np.uint16)
    real[4] = np.nan
    with compiling(mode):
        reals, wholes = _in_lanes(real.copy(), whole.copy())
    chosen = np.where(real[:8] > real[3:11], real[:8] * real[3:11], real[:8] + 0.1)
    np.testing.assert_array_equal(reals, [*real[:11], *chosen, real[19] + 0.5, real[20] - 2])
    np.testing.assert_array_equal(wholes, [*whole[:17], *((7 + (whole[:16] > whole[1:17])) ** 2 + whole[:16])])


class Views(NamedTuple):
    whole: np.ndarray
    halves: np.ndarray


def _count_up(views, n_turns):
    for _ in range(n_turns):
        views.halves[0] += 1
        views.whole[1] = views.whole[0]


def count_up(function, n_turns):
    whole = np.zeros(2, np.int64)
    function(Views(whole, whole.view(np.uint32)), n_turns)
    return whole.tolist()


@pytest.fixture
def fresh(monkeypatch, tmp_path):
    """A kernel in a process that has done nothing yet, with an empty cache and low prices."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernels._Process, "steps", 0)
    monkeypatch.setattr(kernels, "LOADING_STEPS", 50_000)
    monkeypatch.setattr(kernels, "COMPILING_STEPS", 300)
    with compiling("auto"):
        yield Kernel(_count_up)


def test_many_small_calls_end_up_compiled(fresh):
    assert count_up(fresh, 10) == [10, 10] and "dispatcher" not in vars(fresh)
    assert all(count_up(fresh, 10) == [10, 10] for _ in range(200))
    assert fresh.dispatcher.signatures


def test_a_long_call_is_given_up_without_a_trace(fresh):
    assert count_up(fresh, 10**6) == [10**6, 10**6] and fresh.dispatcher.signatures


def test_code_on_disk_is_used_as_soon_as_numba_is_loaded(fresh):
    count_up(fresh, 10**6)
    again = Kernel(_count_up)
    assert count_up(again, 1) == [1, 1] and again.dispatcher.stats.cache_hits


def test_an_unknown_mode_is_refused(fresh):
    with compiling("sometimes"), pytest.raises(whytree.ParameterError, match="auto, always or never"):
        count_up(fresh, 1)


CLASSIFIERS = [
    ("ID3", {}),
    ("C45", {}),
    ("C50", {"trials": 2, "winnow": True}),
    ("C50", {"ruleset": True}),
    ("CART", {"prune": "cv", "cv": 3, "criterion": "entropy"}),
    ("CART", {"max_surrogates": 2}),
    ("CHAID", {"min_samples_split": 10, "min_samples_leaf": 4}),
    ("QUEST", {"cv": 2}),
    ("CRUISE", {"cv": 2}),
]
REGRESSORS = [("ID3", {}), ("CART", {}), ("CART", {"criterion": "absolute_error"}), ("CHAID", {})]
CASES = [(f"{name}Classifier", settings, n) for name, settings in CLASSIFIERS for n in (2, 3)]
CASES += [(f"{name}Regressor", settings, 0) for name, settings in REGRESSORS]
CASES += [("CARTRegressor", {"monotonic_cst": {"size": -1, "count": 1}}, 0)]


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize(("name", "settings", "n_classes"), CASES)
def test_every_algorithm_grows_the_same_tree_both_ways(name, settings, n_classes, counted, tmp_path, monkeypatch):
    monkeypatch.setattr(coding, "LEAST_ROWS", 0 if counted else sys.maxsize)
    X, y = mixed_table(n_classes, 110, n_classes)
    weights = np.random.default_rng(1).integers(1, 4, len(y)) if counted else None

    def fit():
        model = getattr(whytree, name)(**settings).fit(X, y, sample_weight=weights)
        model.save(tmp_path / "model.json")
        answers = model.predict_proba(X) if n_classes else model.predict(X)
        return (tmp_path / "model.json").read_text(), answers.tobytes()

    uncompiled, compiled = both_ways(fit)
    assert uncompiled == compiled
