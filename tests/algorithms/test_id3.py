"""ID3 against the textbook and Weka."""

import numpy as np
import pandas as pd
import pytest

from tests.algorithms import brute_force
from tests.support import mixed_table, reference_sets, textbook
from whytree import ID3Classifier, ID3Regressor

TENNIS = {
    "outlook": {
        "overcast": "yes",
        "rainy": {"windy": {"FALSE": "yes", "TRUE": "no"}},
        "sunny": {"humidity": {"high": "no", "normal": "yes"}},
    }
}


def test_tennis_in_either_column_order():
    X, y = textbook("tennis")
    for columns in X.columns, X.columns[::-1]:
        model = ID3Classifier().fit(X[columns], y)
        assert model.to_nested() == TENNIS
    root = model.model_.tree().node(0)
    gains = [root.impurity, root.score, *(rival.score for rival in root.rivals)]
    assert gains == pytest.approx([0.9403, 0.2467, 0.1518, 0.0481, 0.0292], abs=5e-5)


def test_vegetation_cuts_a_number_twice_and_gives_a_tie_to_the_earlier_column():
    below = {"Stream": {"false": "chaparral", "true": {"Elevation": {"<= 2250": "riparian", "> 2250": "chaparral"}}}}
    nested = ID3Classifier().fit(*textbook("vegetation")).to_nested()
    assert nested == {"Elevation": {"<= 4175": below, "> 4175": "conifer"}}


def test_bikes_are_scored_by_sample_variance():
    model = ID3Regressor().fit(*textbook("bikes"))
    means = {"autumn": (2895, 2820), "spring": (2100, 4820), "summer": (3000, 6000), "winter": (813, 900)}
    assert model.to_nested() == {"Season": {key: {"WorkDay": {"false": a, "true": b}} for key, (a, b) in means.items()}}
    root = model.model_.tree().node(0)
    variances = [root.impurity, root.impurity - root.score, root.impurity - root.rivals[0].score]
    assert variances == pytest.approx([3_569_590.42, 1_379_331.33, 2_551_813.33], abs=0.005)


def test_weights_that_add_up_to_one_do_not_upset_the_sample_variance():
    X, y = textbook("bikes")
    scaled = ID3Regressor().fit(X, y, np.full(len(y), 1 / len(y)))
    np.testing.assert_allclose(scaled.predict(X), ID3Regressor().fit(X, y).predict(X))


@pytest.mark.parametrize("name", reference_sets("id3"))
def test_the_tree_is_wekas(reference, name):
    X, y = reference.data(name)
    expected, model = reference.expected("id3", name), ID3Classifier().fit(X, y)
    pending = [(model.to_dict(), expected["tree"], None)]
    while pending:
        ours, theirs, parents_class = pending.pop()
        assert (ours.get("feature"), ours["distribution"]) == (theirs.get("feature"), theirs["distribution"])
        assert ours["prediction"] == (theirs["prediction"] if theirs["n"] else parents_class)
        for one, other in zip(ours.get("children", []), theirs.get("children", []), strict=True):
            assert (one["test"], one["value"]) == (other["test"], other["value"])
            pending.append((one["node"], other["node"], ours["prediction"]))
    assert model.predict(X).tolist() == expected["predictions"]


def test_an_empty_branch_a_new_level_and_a_new_gap_answer_as_their_node():
    X = pd.DataFrame({"a": list("xxxxxyyyyyy"), "b": list("ppqqqppqqqr")})
    model = ID3Classifier().fit(X, [1, 1, 0, 0, 0, 2, 2, 2, 2, 2, 2])
    rows = pd.DataFrame({"a": ["x"] * 3, "b": ["r", "new", None]})
    np.testing.assert_allclose(model.predict_proba(rows), [[0.6, 0.4, 0]] * 3)


def test_missing_is_a_branch_of_its_own():
    model = ID3Classifier().fit(pd.DataFrame({"a": ["x", "y", None] * 3}), ["one", "two", "gap"] * 3)
    assert model.to_nested() == {"a": {"x": "one", "y": "two", "missing": "gap"}}


@pytest.mark.parametrize("seed", range(4))
def test_each_split_has_the_highest_gain_with_gaps_and_weights(seed):
    X, y = mixed_table(seed, 80)
    y, weights = y.to_numpy(), np.random.default_rng(seed).random(80) + 0.1
    model = ID3Classifier(max_depth=3).fit(X, y, weights)
    tree, passes = model.model_.tree(), model.decision_path(X).toarray().astype(bool)

    def gain(parts, rows):
        remainder = sum(brute_force.cost("entropy", y[part], weights[part]) for part in parts if part.any())
        return brute_force.cost("entropy", y[rows], weights[rows]) - remainder

    for node in np.flatnonzero(~tree.is_leaf):
        rows = passes[:, node]
        best = brute_force.best_gain("entropy", X.select_dtypes("number")[rows], y[rows], weights[rows])
        for name in "colour", "shape":
            levels = X[name].fillna("gap")
            best = max(best, gain([rows & (levels == level).to_numpy() for level in set(levels)], rows))
        assert gain([passes[:, child] for child in tree.children(node)], rows) == pytest.approx(best)
