"""The rpart preset against what rpart 4.1.27 gives."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tests.algorithms import brute_force
from tests.support import reference_sets
from whytree import CARTClassifier, CARTRegressor

pytestmark = pytest.mark.filterwarnings("ignore::whytree.WhytreeWarning")

# Where rounding led rpart to a later column than the first of several equally good ones. Each is shown to be a tie.
TIED_SPLITS = {"soybean": 1, "soybean-complete": 2}
TIED_IN_A_FOLD = {"iris"}


def plain(side):
    """A set of one level is written as "=" here and as "in" there."""
    return ("in", [side["value"]]) if side["test"] == "=" else (side["test"], side["value"])


def children(node):
    return [child["node"] for child in node.get("children", [])]


def count_ties(ours, theirs, nodes):
    """Asserts that two subtrees are the same, but for splits that gain the same."""
    assert (ours["n"], ours.get("distribution")) == (theirs["n"], theirs.get("distribution"))
    assert ours["prediction"] == pytest.approx(theirs["prediction"])
    assert ("children" in ours) == ("children" in theirs)
    if "children" not in ours:
        return 0
    node = nodes[ours["id"]]
    assert node.gain == pytest.approx(theirs["improve"] * (theirs["deviance"] if "mean" in theirs else 1), rel=1e-9)
    assert node.complexity == pytest.approx(theirs["complexity"], rel=1e-9)
    if ours["feature"] != theirs["feature"]:
        (rival,) = (each for each in theirs["competitors"] if each["feature"] == ours["feature"])
        assert rival["improve"] == pytest.approx(theirs["improve"], rel=1e-12)
        assert list(map(plain, ours["children"])) == [plain(rival["left"]), plain(rival["right"])]
        return 1 + sum(count_ties(*pair, nodes) for pair in where_they_meet_again(ours, theirs))

    assert list(map(plain, ours["children"])) == list(map(plain, theirs["children"]))
    for mine, other in zip(ours.get("surrogates", []), theirs["surrogates"], strict=True):
        assert mine["feature"] == other["feature"]
        assert (mine["agree"], mine["adj"]) == pytest.approx((other["agree"], other["adj"]))
        assert list(map(plain, mine["children"])) == [plain(other["left"]), plain(other["right"])]
    return sum(count_ties(*pair, nodes) for pair in zip(children(ours), children(theirs), strict=True))


def where_they_meet_again(ours, theirs):
    """Below a tie, the highest pairs of nodes with the same counts. Every leaf of ours must be in one."""
    below, pending = children(theirs), children(ours)
    for node in below:
        below += children(node)
    for node in pending:
        if twin := next((each for each in below if each["distribution"] == node["distribution"]), None):
            yield node, twin
        else:
            assert children(node)
            pending += children(node)


def errors_under_other_ties(estimator, X, y, folds):
    """Every cross-validated error of the largest tree when each fold settles ties by the first column or the last."""
    choices = []
    for fold in np.unique(folds):
        one_fold = clone(estimator).set_params(cv=[(folds != fold, folds == fold)])
        errors = {one_fold.fit(each, y).cp_table_["cv_error"].iloc[-1] for each in (X, X.iloc[:, ::-1])}
        choices.append([error * np.mean(folds == fold) for error in errors])
    return np.array([sum(choice) for choice in product(*choices)])


@pytest.mark.parametrize("name", reference_sets("rpart"))
def test_the_reference_sets(reference, name):
    (X, y), folds, expected = reference.data(name), reference.folds(name), reference.expected("rpart", name)
    classes = reference.datasets[name]["task"] == "classification"
    model = (CARTClassifier if classes else CARTRegressor).rpart(cv=folds).fit(X, y)

    assert count_ties(model.to_dict(), expected["tree"], model.model_.tree().nodes) == TIED_SPLITS.get(name, 0)
    assert model.predict(X).tolist() == (expected["predictions"] if classes else pytest.approx(expected["predictions"]))
    if expected.get("probabilities"):
        np.testing.assert_allclose(model.predict_proba(X), expected["probabilities"], atol=1e-6)
    if name not in TIED_SPLITS:
        earned = pd.Series(expected["variable_importance"] or {}, dtype=float).reindex(X.columns, fill_value=0)
        np.testing.assert_allclose(model.feature_importances_, earned / (earned.sum() or 1))

    ours, theirs = model.cp_table_.drop(columns="n_leaves").to_numpy(), pd.DataFrame(expected["cptable"]).to_numpy()
    np.testing.assert_allclose(ours[:, :3], theirs[:, :3])
    if model.get_n_leaves() == 1:  # rpart does not cross-validate a lone root, and reports an error of 0
        held_out = [y[folds == fold] != y[folds != fold].mode()[0] for fold in np.unique(folds)]
        assert ours[0, 3] == pytest.approx(pd.concat(held_out).sum() / (y != y.mode()[0]).sum())
    elif name in TIED_IN_A_FOLD:
        np.testing.assert_allclose(ours[:-1], theirs[:-1])
        assert np.isclose(errors_under_other_ties(model, X, y, folds), theirs[-1, 3]).any()
    else:
        np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("options", "weighted", "cps", "cv_errors", "importances", "first_survives", "n_survive"),
    [
        (
            {"priors": [0.3, 0.7]}, False,
            [0.1152451586, 0.0804169757, 0.0169023486, 0.0112501030, 0.01],
            [1, 0.800662546, 0.691564895, 0.718884219, 0.709550886],
            [125.5997821, 34.0132153, 16.7150699], 0.909726635, 677,
        ),
        (
            {"criterion": "entropy", "cp": 0.005}, False,
            [0.424, 0.014, 0.009, 0.0085, 0.005],
            [1, 0.576, 0.602, 0.590, 0.554],
            [186.4606662, 30.3813873, 71.1582926], 0.932, 418,
        ),
        (
            {}, True,
            [0.4331395349, 0.0213178295, 0.0106589147, 0.01],
            [1, 0.566860465, 0.584302326, 0.576550388],
            [346.4695760, 53.6610499, 91.9994414], 0.937864078, 453,
        ),
        (  # These errors score xpred.rpart's predictions. Its own table transposes the costs, and starts from 3.
            {"costs": {"yes": {"no": 3}}}, False,
            [0.2459826947, 0.0803461063, 0.0593325093, 0.0197775031, 0.01],
            [1, 0.754017305, 0.710754017, 0.616810878, 0.608158220],
            [147.2826616, 24.6888386, 17.2088818], 0.727467811, 657,
        ),
    ],
)  # fmt: skip
def test_options_on_the_titanic(reference, options, weighted, cps, cv_errors, importances, first_survives, n_survive):
    X, y = reference.data("titanic")
    weights = 1 + np.arange(len(X)) % 3 if weighted else None
    model = CARTClassifier.rpart(cv=reference.folds("titanic"), **options).fit(X, y, weights)
    assert model.cp_table_["cp"].tolist() == pytest.approx(cps)
    assert model.cp_table_["cv_error"].tolist() == pytest.approx(cv_errors)
    found = pd.Series(model.feature_importances_, X.columns)[["sex", "age", "passengerClass"]]
    assert found.tolist() == pytest.approx(importances / np.sum(importances))
    assert (model.predict_proba(X)[0, 1], sum(model.predict(X) == "yes")) == (pytest.approx(first_survives), n_survive)


def test_one_size_limit_sets_the_other():
    for given, expected in ({}, (20, 7)), ({"min_samples_leaf": 4}, (12, 4)), ({"min_samples_split": 9}, (9, 3)):
        model = CARTRegressor.rpart(**given)
        assert (model.min_samples_split, model.min_samples_leaf) == expected


def test_a_perfect_surrogate_on_levels_is_passed_over_only_as_rpart():
    X = pd.DataFrame({"colour": list("aabb") * 10, "copy": list("xxyy") * 10})
    y = X["colour"] == "a"
    assert CARTClassifier.rpart().fit(X, y).feature_importances_.tolist() == [1, 0]
    assert CARTClassifier(max_surrogates=5).fit(X, y).feature_importances_.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("n_rows", [150, 2500])  # few-valued columns are counted in a large table, and not sorted
@pytest.mark.parametrize("seed", range(3))
def test_surrogates_agree_as_much_as_any_split_can(n_rows, seed):
    random = np.random.default_rng(seed)
    main, weights = random.normal(size=n_rows), random.uniform(0.5, 2, n_rows)
    near = main[:, None] * [1, -1, 1] + random.normal(size=(n_rows, 3))
    X = pd.DataFrame({"main": main, "fine": near[:, 0].round(2), "coarse": near[:, 1].round()})
    X = X.assign(level=near[:, 2].round().astype(str)).mask(random.random((n_rows, 4)) < 0.1)
    model = CARTClassifier(max_depth=1, max_surrogates=3).fit(X, main > 0.2, weights)

    root, placed = model.to_dict(), X["main"].notna().to_numpy()
    left, weights = main[placed] <= root["children"][0]["value"], weights[placed]
    majority, credit = max(weights @ left, weights @ ~left) / weights.sum(), {"main": 1}
    expected = {}
    for name, column in X[placed].drop(columns="main").items():
        known = weights * column.notna().to_numpy() / weights.sum()
        best = max(max(known @ (side == left), known @ (side != left)) for side in brute_force.divisions(column))
        credit[name] = max(best - majority, 0) / (1 - majority)
        expected |= {name: pytest.approx((best, credit[name]))} if credit[name] else {}
    assert {each["feature"]: (each["agree"], each["adj"]) for each in root["surrogates"]} == expected
    assert [each["feature"] for each in root["surrogates"]] == sorted(expected, key=credit.get, reverse=True)
    assert model.feature_importances_ == pytest.approx([credit[name] / sum(credit.values()) for name in X])
