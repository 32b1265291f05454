"""Seeded mixtures of every option, on awkward tables, taken through all that a fitted model offers."""

import json
from dataclasses import fields
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

import whytree
from tests.convert.consumers import assert_agrees, run_python
from tests.explain.reading import assert_formulas_add_up
from whytree.engine import coding
from whytree.fitting.registry import ESTIMATORS

pytestmark = pytest.mark.filterwarnings("ignore::whytree.WhytreeWarning", "error::RuntimeWarning")

VALUES = {
    "alpha": [0.001, 1.0],
    "alpha_merge": [0.001, 1.0],
    "alpha_resplit": [0.04],
    "alpha_split": [0.001, 1.0],
    "binning": ["cumulative"],
    "bonferroni": [False, "pairs"],
    "ccp_alpha": [0.003],
    "class_weight": ["balanced", {"class 0": 3}],
    "confidence": [0.01, 0.5],
    "conventions": ["rpart"],
    "costs": [{"class 0": {"class 1": 4}}],
    "cp": [0.001, 0.02],
    "criterion": ["gain", "entropy", "likelihood_ratio", "absolute_error", "poisson"],
    "cv": [2, 3],
    "cv_rule": ["min", 0.5],
    "max_depth": [1, 2, 5],
    "max_features": [1, 0.6],
    "max_leaf_nodes": [2, 9],
    "max_surrogates": [0, 3],
    "min_cases": [0.5, 9],
    "min_gap": [0],
    "min_impurity_decrease": [0.004],
    "min_samples_leaf": [1, 3, 0.05],
    "min_samples_split": [2, 10, 0.1],
    "min_weight_fraction_leaf": [0.04],
    "n_intervals": [2, 30],
    "priors": ["equal"],
    "prune": ["cv", None, False],
    "selection": ["2d"],
    "splits": ["linear"],
    "thresholds": ["node", "midpoint"],
    "trials": [3],
}


def random_estimator(random, kind):
    settings = {"random_state": 0} if "random_state" in kind().get_params() else {}
    for each in fields(kind):
        values = VALUES.get(each.name, [not each.default] if isinstance(each.default, bool) else [])
        values = [value for value in values if any(allowed.accepts(value) for allowed in each.metadata["allowed"])]
        if values and random.random() < (0.9 if each.default in (50, 100) else 0.3):  # CHAID's defaults stop at once
            settings[each.name] = values[random.integers(len(values))]
    if settings.get("criterion") in ("absolute_error", "poisson"):  # which refuse these
        settings |= {"max_surrogates": None, "conventions": "sklearn"}
    return kind(**settings)


def random_column(random, n_rows):
    """The column, and its effect on the target."""
    effect, levels = (
        random.normal(size=n_rows),
        [f"it's {number}번" for number in range(random.choice([1, 2, 7, 14, 40]))],
    )
    codes = random.integers(len(levels), size=n_rows)
    numbers = [
        effect * 10.0 ** random.integers(-9, 9),
        effect.round(1),
        1.7e9 + (3 * effect).round(),
        np.where(effect > 1, np.exp(effect), 0),
        pd.array(effect > 0.5, "boolean"),
        pd.Timestamp("2024-01-01") + pd.to_timedelta((30 * effect).round(), "D"),
        effect * np.nan,
    ]
    declared = pd.Categorical.from_codes(codes, [*levels, "unused"], ordered=random.random() < 0.5)
    if random.random() < 0.6:
        return numbers[random.integers(len(numbers))], effect
    return declared if random.random() < 0.5 else np.take(levels, codes), random.normal(size=len(levels))[codes]


def random_table(random, n_rows, classifies):
    columns, effects = zip(*(random_column(random, n_rows) for _ in range(random.integers(1, 7))), strict=True)
    X = pd.DataFrame({f"column {number}": column for number, column in enumerate(columns)})
    signal = random.normal(size=len(effects)) @ effects + random.choice([0, 0.3, 2]) * random.normal(size=n_rows)
    classes = signal.argsort().argsort() * min(random.choice([2, 3, 9]), n_rows) // n_rows
    y = np.char.add("class ", classes.astype(str)) if classifies else signal - signal.min() + 1
    weights = [None, None, random.integers(0, 3, n_rows) + (np.arange(n_rows) < 3), random.random(n_rows)]
    return X.mask(random.random(X.shape) < random.choice([0, 0, 0.05, 0.5], X.shape[1])), y, weights[random.integers(4)]


def check(seed, path, monkeypatch, sizes=(4, 12, 60, 300)):
    random = np.random.default_rng(seed)
    model = random_estimator(random, getattr(whytree, list(ESTIMATORS)[seed % len(ESTIMATORS)]))
    X, y, weights = random_table(random, random.choice(sizes), is_classifier(model))
    models = [model.fit(X, y, weights)]

    with monkeypatch.context() as patch:  # the way that large tables take
        patch.setattr(coding, "LEAST_ROWS", 0)
        np.testing.assert_array_equal(clone(model).fit(X, y, weights).apply(X), model.apply(X))
    if not (getattr(model, "ruleset", False) or len(model.model_.members) > 1):
        models.append(model.cut_back(max_leaves=3).merge_leaves())
    new_rows = X.sample(40, replace=True, random_state=seed).reset_index(drop=True)
    new_rows = new_rows.mask(random.random(new_rows.shape) < 0.2)
    for fitted in models:
        fitted.save(path)
        loaded = whytree.load(path)
        np.testing.assert_array_equal(loaded.predict(new_rows), fitted.predict(new_rows))
        assert_agrees(run_python, loaded.model_, new_rows)
        assert loaded.to_text() == fitted.to_text()
        assert str(loaded.why(new_rows[:3])) == str(fitted.why(new_rows[:3]))
        assert repr(loaded.rules()) == repr(fitted.rules())
        ElementTree.fromstring(loaded.to_svg(max_depth=2))
        lesson = loaded.explain(X, y, sample_weight=weights)
        assert_formulas_add_up(json.loads(json.dumps(lesson.to_dict(), allow_nan=False)))
        assert all([str(lesson), lesson.to_html(), lesson.to_latex(), lesson.to_markdown()])


@pytest.mark.parametrize("seed", range(100))
def test_any_mixture_of_options(seed, tmp_path, monkeypatch):
    check(seed, tmp_path / "model.json", monkeypatch)


def test_a_lesson_with_both_cp_and_max_depth():
    X, y = pd.DataFrame({"x": np.arange(40.0)}), np.arange(40) // 10
    lesson = whytree.CARTClassifier(cp=0.01, max_depth=2).fit(X, y).explain(X, y)
    assert assert_formulas_add_up(lesson.to_dict())
