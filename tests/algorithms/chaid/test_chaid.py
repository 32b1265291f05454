import json
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import mixed_table, textbook
from whytree import CHAIDClassifier, CHAIDRegressor, WhytreeWarning
from whytree.algorithms.chaid.grouping import find_breaks, multiplier

pytestmark = pytest.mark.filterwarnings("ignore::whytree.WhytreeWarning")
ANY_SIZE = {"min_samples_split": 2, "min_samples_leaf": 1}


def from_counts(counts, ordered=False):
    """X, y and weights for one column, from each level's count of each class."""
    rows = [(level, label, count) for level, row in counts.items() for label, count in enumerate(row)]
    levels, y, weights = zip(*rows, strict=True)
    return pd.DataFrame({"x": pd.Categorical(levels, ordered=ordered)}), np.array(y), np.array(weights)


def root_groups(model):
    """The levels of each of the root's branches, with None for missing."""
    tree, levels = model.model_.tree(), model.model_.schema.columns[0].levels
    if (question := tree.routes.question(0)) is None:
        return []
    groups = [[] for _ in range(question.n_branches)]
    for code, branch in zip(question.split.codes, question.split.branches, strict=True):
        groups[branch].append(levels[code])
    groups[question.missing] += [None] * bool(tree.missing_weight[0])
    return groups


def test_the_thirteen_trees_reported_to_agree_with_spss(reference):
    tables = json.loads((reference.folder / "chaid-spss-cases.json").read_text())["tables"].values()
    assert sum(len(table["cases"]) for table in tables) == 13
    for table in tables:
        frame = pd.DataFrame(table["counts"], columns=table["columns"])
        frame = frame.assign(**{name: pd.Categorical(frame[name], ordered=True) for name in table["ordinal"]})
        for case in table["cases"]:
            model = CHAIDClassifier(max_depth=None, min_samples_split=20, min_samples_leaf=7)
            model.fit(frame[case["predictors"]], frame[table["target"]], frame["count"])
            pending = [(model.to_dict(), case["tree"], frame)]
            for ours, theirs, rows in pending:
                assert (ours["distribution"], ours.get("feature")) == (theirs["distribution"], theirs.get("feature"))
                assert ours.get("adjusted_p", 1) == pytest.approx(theirs.get("adjusted_p", 1), rel=1e-8, abs=0)
                for one, other in zip(ours.get("children", []), theirs.get("children", []), strict=True):
                    here = rows[rows[theirs["feature"]].isin(other["value"])]
                    assert here.equals(rows[rows[theirs["feature"]].isin(np.atleast_1d(one["value"]))])
                    pending.append((one["node"], other["node"], here))


def test_two_alike_levels_merge_and_the_p_value_is_tripled():
    model = CHAIDClassifier(**ANY_SIZE).fit(*from_counts({"A": (30, 10), "B": (29, 11), "C": (10, 30)}))
    assert root_groups(model) == [["A", "B"], ["C"]]
    assert model.to_dict()["adjusted_p"] == pytest.approx(1.06e-6, rel=2e-3)


@pytest.mark.parametrize(
    ("binning", "cuts", "adjusted_p"),
    [("cumulative", (190, 196, 202, 214), 2.484e-63), ("rank", (190, 196, 202, 210), 7.457e-65)],
)
def test_the_penguins_flippers_with_their_floating_category(reference, binning, cuts, adjusted_p):
    X, y = reference.data("penguins")
    X = X.drop(columns="island")  # whose p of 1.35e-63 lies between the two
    model = CHAIDClassifier(min_samples_split=30, min_samples_leaf=10, binning=binning).fit(X, y)
    question = model.model_.tree().routes.question(0)
    assert (X.columns[question.split.column], question.split.cuts, question.missing) == ("flipper_length_mm", cuts, 3)
    assert model.to_dict()["adjusted_p"] == pytest.approx(adjusted_p, rel=1e-3, abs=0)


def test_the_adjustment_decides_the_split_of_the_titanics_men(reference):
    X, y = reference.data("titanic-nominal")
    women, men = (child["node"] for child in CHAIDClassifier().fit(X, y).to_dict()["children"])
    assert (women["feature"], men["feature"]) == ("Class", "Age")
    assert (women["adjusted_p"], men["adjusted_p"]) == pytest.approx((2.512e-28, 1.518e-6), rel=1e-3, abs=0)
    assert CHAIDClassifier(bonferroni=False).fit(X, y).to_dict()["children"][1]["node"]["feature"] == "Class"


def test_multipliers():
    shapes = [("ordinal", 10, 4), ("nominal", 4, 3), ("nominal", 5, 2), ("nominal", 10, 4), ("floating", 11, 5)]
    assert [multiplier(*shape, False) for shape in shapes] == [84, 6, 15, 34105, 714]
    assert [multiplier(kind, 5, 3, True) for kind in ("ordinal", "floating", "nominal")] == [10, 10, 60]
    assert multiplier("nominal", 5, 3, True, "pairs") == 20
    assert multiplier("nominal", 300, 2, False) == 2**299 - 1


def test_intervals_hold_equal_shares_and_never_part_equal_values():
    assert find_breaks(np.arange(1.0, 101), np.ones(100), 4, "rank").tolist() == [25, 50, 75]
    assert find_breaks(np.arange(4.0), np.array([97.0, 1, 1, 1]), 10, "rank").tolist() == [0]


def slow_grouping(x, y, ordinal, settings):
    """CHAID's merging for one column, written as the method reads, with SciPy's tests. Missing is -1."""

    def p(groups):
        samples = [y[np.isin(x, group)] for group in groups]
        if len(samples) < 2 or y.dtype.kind == "f":
            return stats.f_oneway(*samples).pvalue if len(samples) > 1 else 1.0
        counts = np.array([np.bincount(sample, minlength=3) for sample in samples])
        power = "log-likelihood" if settings.get("criterion") else None
        return stats.chi2_contingency(counts[:, counts.any(axis=0)], correction=False, lambda_=power).pvalue

    def permitted(groups):
        if not ordinal:
            return list(combinations(groups, 2))
        known = [group for group in groups if group != [99]]
        return list(pairwise(known)) + [(group, [99]) for group in known if [99] in groups]

    def joined(groups, pair):
        return sorted([sorted(pair[0] + pair[1]), *(group for group in groups if group not in pair)])

    groups = [[level] for level in np.unique(x).tolist() if not (ordinal and level == 99)]
    path = [groups]
    while len(groups) > 2:
        pair = max(permitted(groups), key=lambda pair: round(p(pair), 12))
        if p(pair) <= 0.05 and not settings.get("exhaustive"):
            break
        groups, new = joined(groups, pair), sorted(pair[0] + pair[1])
        path.append(groups)
        if settings.get("alpha_resplit") and len(new) > 2:
            parts = [part for size in range(1, len(new)) for part in combinations(new[1:], size)]
            parts = [list(part) for part in parts if not ordinal or list(part) == new[-len(part) :]]
            halves = min((([each for each in new if each not in part], part) for part in parts), key=p)
            divided = sorted([*halves, *(group for group in groups if group != new)])
            if p(halves) <= settings["alpha_resplit"] and divided not in path:
                path.append(groups := divided)
    groups = min(path, key=p) if settings.get("exhaustive") else groups
    if ordinal and 99 in x:
        apart = [*groups, [99]]
        groups = min(joined(apart, (max(groups, key=lambda group: p([group, [99]])), [99])), apart, key=p)
    tested = p(groups)
    while len(groups) > 1 and np.isin(x, small := min(groups, key=lambda group: np.isin(x, group).sum())).sum() < 45:
        groups = joined(groups, max((pair for pair in permitted(groups) if small in pair), key=p))
    return [[None if level == 99 else level for level in group] for group in groups if len(groups) > 1], tested


@pytest.mark.parametrize("ordinal", [False, True])
@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"exhaustive": True}, {"alpha_resplit": 0.3}, {"criterion": "likelihood_ratio"}], ids=str
)
def test_merging_equals_the_slow_way(ordinal, numeric, settings):
    settings = {name: value for name, value in settings.items() if not (numeric and name == "criterion")}
    for seed in range(6):
        random = np.random.default_rng(seed)
        x = random.choice([*range(6), 99][: 6 + seed % 2], 400)
        y = random.normal(scale=0.4, size=100)[x] + random.normal(size=400)
        y = y if numeric else np.digitize(y, [-0.5, 0.5])
        X = pd.DataFrame({"x": pd.Series(x).where(x < 99).astype(pd.CategoricalDtype(range(6), ordinal))})
        model = (CHAIDRegressor if numeric else CHAIDClassifier)(
            max_depth=1, min_samples_leaf=45, alpha_split=1, bonferroni=False, **settings
        ).fit(X, y)
        groups, p = slow_grouping(x, y, ordinal, settings)
        assert root_groups(model) == groups
        assert model.to_dict()["adjusted_p"] == pytest.approx(p, rel=1e-7, abs=0)


def test_a_small_group_joins_its_most_alike_neighbour():
    counts = {"a": (90, 10), "b": (10, 90), "c": (20, 0), "d": (50, 50)}
    assert root_groups(CHAIDClassifier(alpha_merge=1).fit(*from_counts(counts))) == [["a", "c"], ["b"], ["d"]]
    assert root_groups(CHAIDClassifier().fit(*from_counts(counts, ordered=True))) == [["a"], ["b"], ["c", "d"]]


def test_large_tables_do_not_tie_at_zero():
    X = pd.DataFrame({"good": list("aabbab"), "better": list("aabbba")})
    model = CHAIDClassifier(max_depth=1).fit(X, [0, 1, 0, 1, 1, 0], [9e5, 1e5, 1e5, 9e5, 1e4, 1e4])
    assert model.to_dict()["feature"] == "better"
    assert 1e5 < model.model_.tree().rival_scores[0, 0] < model.model_.tree().score[0] < np.inf


@pytest.mark.parametrize("estimator", [CHAIDClassifier, CHAIDRegressor])
def test_weights_are_repeats_and_small_weights_are_scaled_up(estimator):
    X, y = mixed_table(1, 500, 3 if estimator is CHAIDClassifier else 0)
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    repeated = estimator().fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    assert repeated.get_n_leaves() > 4
    np.testing.assert_array_equal(estimator().fit(X, y, weights).apply(X), repeated.apply(X))
    np.testing.assert_array_equal(estimator().fit(X, y, np.full(500, 1 / 500)).apply(X), estimator().fit(X, y).apply(X))


def test_a_table_too_small_for_the_defaults_is_told_what_to_change():
    with pytest.warns(WhytreeWarning, match="14 rows are too few for min_samples_split=100 and min_samples_leaf=50"):
        assert "min_samples_split" in CHAIDClassifier().fit(*textbook("tennis")).to_text()
    with pytest.warns(WhytreeWarning, match="above alpha_split=0.05"):
        CHAIDClassifier(**ANY_SIZE).fit(*textbook("tennis"))
    with pytest.warns(WhytreeWarning, match="a child below min_samples_leaf=50"):
        CHAIDClassifier().fit(*from_counts({"a": (100, 0), "b": (0, 20)}))


def test_costs_change_the_labels_and_no_split():
    data = from_counts({"a": (90, 10), "b": (70, 30)})
    plain, costly = CHAIDClassifier().fit(*data), CHAIDClassifier(costs={1: {0: 5}}).fit(*data)
    assert root_groups(plain) == root_groups(costly) == [["a"], ["b"]]
    assert (plain.predict(data[0]).tolist(), costly.predict(data[0]).tolist()) == ([0, 0, 0, 0], [0, 0, 1, 1])


def test_an_unseen_level_goes_to_the_largest_child():
    model = CHAIDClassifier().fit(*from_counts({"a": (60, 0), "b": (0, 90)}))
    assert model.predict(pd.DataFrame({"x": ["purple", None]})).tolist() == [1, 1]


def test_a_column_that_names_each_row_is_passed_over():
    X, y = mixed_table(0, 2500)
    with pytest.warns(WhytreeWarning, match='over 2,000 levels were passed over: "name"'):
        model = CHAIDClassifier().fit(X.assign(name=X.index.astype(str)), y)
    assert model.to_dict() == CHAIDClassifier().fit(X, y).to_dict()


def test_the_segment_table_gives_response_index_and_cumulative_gain():
    model = CHAIDClassifier().fit(*from_counts({"a": (90, 10), "b": (40, 60), "c": (170, 30), "d": (60, 40)}))
    segments = list(model.rules(target_class=1))
    assert [each.response for each in segments] == pytest.approx([0.6, 0.4, 40 / 300])
    assert [each.index for each in segments] == pytest.approx(100 * np.array([0.6, 0.4, 40 / 300]) / 0.28)
    assert [each.cumulative_gain for each in segments] == pytest.approx([60 / 140, 100 / 140, 1])
