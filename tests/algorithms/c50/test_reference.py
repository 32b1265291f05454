"""C5.0 beside R's C50 on real tables: whole models, and scores on the given folds."""

import numpy as np
import pytest
from scipy.stats import entropy

from tests.explain.reading import table
from tests.support import reference_sets
from whytree import C50Classifier

OPTIONS = {"c50": {}, "c50-rules": {"ruleset": True}, "c50-boost10": {"trials": 10}}
# Where boosting parts from the reference, and why. The first trial that differs is held to this.
BOOSTING_MISSES = {
    "credit-g": "tied prices",
    "letter": "tied prices",
    "mushroom": "empty branch",
    "soybean": "empty branch",
}


def assert_same_answers(model, X, expected):
    assert model.predict(X).tolist() == expected["predictions"]
    assert model.get_n_leaves() == (expected["n_leaves"] or expected["n_rules"])
    if expected.get("probabilities"):
        np.testing.assert_allclose(model.predict_proba(X), expected["probabilities"], atol=2e-5)


def branches(node):
    def key(child):
        is_level = child["test"] in ("=", "in")
        return frozenset(np.atleast_1d(child["value"])) if is_level else (child["test"], np.float32(child["value"]))

    return {(node["feature"], key(child)): child["node"] for child in node.get("children", ())}


def leaves(node):
    below = [leaf for child in branches(node).values() for leaf in leaves(child)]
    return below or [node] * (node["n"] > 0)


def errors_saved(node):
    own, *below = (each["n"] - max(each["distribution"]) for each in (node, *leaves(node)))
    return own - sum(below)


def gain_ratio(node):
    counts = np.array([child["distribution"] for child in branches(node).values() if child["n"]])
    sizes = counts.sum(axis=1)
    return (entropy(counts.sum(axis=0)) - sizes @ entropy(counts, axis=1) / sizes.sum()) / entropy(sizes)


def differences(ours, theirs, last_round=None):
    """The kinds of difference between two trees. Anything that rounding does not explain fails.

    `last_round` gives the last round of our global pruning.
    """
    kinds, cut_by_them, pending = set(), [], [(ours, theirs)]
    while pending:
        one, other = pending.pop()
        np.testing.assert_allclose(one["distribution"], other["distribution"], rtol=1e-4, atol=1e-3)
        mine, yours = branches(one), branches(other)
        if mine.keys() == yours.keys():
            pending += [(mine[key], yours[key]) for key in mine]
        elif not yours:
            cut_by_them.append(one)
        elif one["feature"] == other["feature"] and abs(len(mine) - len(yours)) == 1:
            # One merged an empty branch with a leaf. The other gave it another class, and kept it apart.
            fewer, more = sorted(([each["n"] for each in side.values()] for side in (mine, yours)), key=len)
            assert sorted(more) == pytest.approx([0, *sorted(fewer)], rel=1e-4)
            kinds.add("empty branch")
        else:
            assert gain_ratio(one) == pytest.approx(gain_ratio(other), abs=1e-5)
            kinds.add("tied tests")
    if cut_by_them:
        # The cheapest subtrees cost too much together, and so stay. In single precision they do not quite tie.
        tied = last_round()
        assert tied["outcome"] == "too dear, so kept" and tied["subtrees"] > len(cut_by_them)
        n_saved = np.array(list(map(errors_saved, cut_by_them))) / tied["price"]
        np.testing.assert_allclose(n_saved, n_saved.round())
        kinds.add("tied prices")
    return kinds


@pytest.mark.parametrize("name", reference_sets("c50"))
def test_the_tree(reference, name):
    (X, y), expected = reference.data(name), reference.expected("c50", name)
    model = C50Classifier().fit(X, y)
    assert_same_answers(model, X, expected)
    assert differences(model.to_dict(), expected["tree"]) <= {"tied tests"}


@pytest.mark.parametrize("name", reference_sets("c50-rules"))
def test_the_ruleset(reference, name):
    (X, y), expected = reference.data(name), reference.expected("c50-rules", name)
    model = C50Classifier(ruleset=True).fit(X, y)
    assert_same_answers(model, X, expected)
    found = model.to_dict()
    assert found["default"] == expected["default"]
    ours, theirs = (
        sorted((rule["prediction"], rule["cover"], rule["correct"], rule["lift"]) for rule in each["rules"])
        for each in (found, expected)
    )
    assert [rule[:3] for rule in ours] == [rule[:3] for rule in theirs]
    assert [rule[3] for rule in ours] == pytest.approx([rule[3] for rule in theirs], rel=1e-4)


@pytest.mark.parametrize("name", reference_sets("c50-boost10"))
def test_boosting(reference, name):
    (X, y), expected = reference.data(name), reference.expected("c50-boost10", name)
    model = C50Classifier(trials=10).fit(X, y)
    assert len(model.model_.members) == expected["n_trials"]
    if name not in BOOSTING_MISSES:
        assert_same_answers(model, X, expected)
        return
    if BOOSTING_MISSES[name] == "empty branch":
        assert model.predict(X).tolist() == expected["predictions"]
    for trial, trees in enumerate(zip(model.to_dict()["trees"], expected["trees"], strict=True)):

        def last_round(trial=trial):
            return table(model.explain(X, y, tree=trial, max_depth=0).to_dict()["ending"], "price")[-1]

        if kinds := differences(*trees, last_round) - {"tied tests"}:
            break
    assert kinds == {BOOSTING_MISSES[name]}


@pytest.mark.parametrize("peer", OPTIONS)
def test_accuracy_and_size_on_the_folds(reference, peer):
    """Of the sets above 100 rows, without the two that would take minutes."""
    scores, model = reference.scores().loc[peer], C50Classifier(**OPTIONS[peer])
    names = [name for name in reference.large_sets("classification") if reference.datasets[name]["rows"] < 10_000]
    found = [reference.cross_validate(model, name) for name in names]
    accuracy, size = (np.array([each[key] for each in found]) for key in ("score", "mean_leaves"))
    assert accuracy.mean() == pytest.approx(scores["score"][names].mean(), abs=0.005)
    np.testing.assert_allclose(size, scores["mean_leaves"].fillna(scores["mean_rules"])[names], rtol=0.1)
