"""QUEST and CRUISE at one node, as the papers describe them: slowly, and with none of the project's code."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import linalg, optimize, stats


def is_nominal(x):
    return not pd.api.types.is_numeric_dtype(x)


def by_class(x, y):
    return [part.to_numpy() for _, part in x.dropna().groupby(y)]


def chi_square(cells, y):
    return stats.chi2_contingency(pd.crosstab(cells, y), correction=False)


def select_by_tests(X, y, alpha=0.05):
    """The column, its p-value, and whether Levene's test chose it."""
    first = {
        name: (chi_square(x, y) if is_nominal(x) else stats.f_oneway(*by_class(x, y))).pvalue for name, x in X.items()
    }
    second = {name: stats.levene(*by_class(x, y), center="mean").pvalue for name, x in X.items() if not is_nominal(x)}
    first, second = pd.Series(first), pd.Series(second)
    by_spread = first.min() >= alpha / len(first) and second.min() < alpha / (len(first) + len(second))
    deciding = second if by_spread else first
    return deciding.idxmin(), deciding.min(), by_spread


def normal_score(cells, y):
    statistic, _, freedom, _ = chi_square(cells, y)
    if freedom == 1:
        return np.sqrt(statistic)
    excess = statistic - freedom + 1
    return (excess - 1 / 3) / abs(excess) * np.sqrt((freedom - 1) * np.log((freedom - 1) / statistic) + excess)


def select_by_pairs(X, y):
    """The column and the winning normal score, for columns that are all of one kind, so that no factor applies."""

    def cells(x, quantiles):
        return x if is_nominal(x) else sum(x > cut for cut in x.quantile(quantiles)).mask(x.isna())

    single = {name: normal_score(cells(x, [0.25, 0.5, 0.75]), y) for name, x in X.items()}
    tables = {(name,): score for name, score in single.items()}
    for pair in combinations(X, 2):
        halves = pd.concat([cells(X[name], [0.5]) for name in pair], axis=1).dropna()
        tables[pair] = normal_score(halves.apply(tuple, axis=1).map(str), y)
    winner = max(tables, key=tables.get)
    return max(winner, key=single.get), tables[winner]


def crimcoords(x, y):
    """The levels' scores: the direction among their indicators with most between-class for total sum of squares."""
    indicators = pd.get_dummies(x.dropna().astype(str), dtype=float)
    centred = (indicators - indicators.mean()).iloc[:, 1:]
    means = centred.groupby(y).transform("mean")
    direction = linalg.eigh(means.T @ means, centred.T @ centred)[1][:, -1]
    scores = x.map(pd.Series([0, *direction], indicators.columns)).astype(float)
    scores = (scores - scores.mean()) / scores.std(ddof=0)
    return scores * -np.sign(scores[x == indicators.columns[0]].iloc[0])


def quadratic_cut(x, y, factors=None):
    """`factors` multiply each class's rows, for priors and costs."""
    y, x = y[x.notna()], x.dropna()
    means = x.groupby(y).mean()
    low, high = means.min(), means.max()
    for _ in means:
        upper = (means - high).abs() < (means - low).abs()
        low, high = means[~upper].mean(), means[upper].mean()
    in_b, mass = y.map(upper).astype(bool), y.map(factors) if factors else pd.Series(1, y.index)
    (mean_a, mean_b), (var_a, var_b), (p_a, p_b) = (
        x.groupby(in_b).mean(),
        x.groupby(in_b).var(),
        mass.groupby(in_b).sum(),
    )
    odds = np.log(p_a * np.sqrt(var_b) / (p_b * np.sqrt(var_a)))
    c = mean_b**2 * var_a - mean_a**2 * var_b + 2 * var_a * var_b * odds
    roots = np.roots([var_a - var_b, 2 * (mean_a * var_b - mean_b * var_a), c])
    cut = roots[np.abs(roots - mean_a).argmin()]
    return [cut if np.isreal(cut) and x.min() <= cut < x.max() else (mean_a + mean_b) / 2]


def multiway_cuts(x, y):
    y, x = y[x.notna()], x.dropna()
    lowest, second = np.unique(x)[:2]
    shifted = x - (theta := 0 if lowest > 0 else 2 * lowest - second)

    def squares(power):
        values = (shifted**power - 1) / power
        return ((values - values.groupby(y).transform("mean")) ** 2).sum()

    power = optimize.minimize_scalar(
        lambda power: np.log(squares(power)) - 2 * power * np.log(shifted).mean(),
        bounds=(-2, 2),
        options={"xatol": 1e-9},
    ).x
    values, variance = (shifted**power - 1) / power, squares(power) / (len(x) - y.nunique())
    means = values.groupby(y).mean()
    for priors in y.value_counts()[means.index], means * 0 + 1:
        slopes, intercepts = means / variance, np.log(priors) - means**2 / (2 * variance)
        grid = np.linspace(values.min(), values.max(), 100_001)
        winners = pd.unique((np.outer(grid, slopes) + intercepts.to_numpy()).argmax(axis=1))
        if len(winners) > 1:
            break
    meets = [
        (intercepts.iloc[a] - intercepts.iloc[b]) / (slopes.iloc[b] - slopes.iloc[a]) for a, b in pairwise(winners)
    ]
    cuts = [(1 + power * meeting) ** (1 / power) + theta for meeting in meets]
    for empty in reversed(range(len(cuts) - 1)):
        if not x.between(cuts[empty], cuts[empty + 1]).any():
            cuts[empty : empty + 2] = [(cuts[empty] + cuts[empty + 1]) / 2]
    return cuts
