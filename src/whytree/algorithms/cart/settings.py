"""CART's parameters. Those that scikit-learn has keep its names, defaults and meanings."""

from dataclasses import dataclass
from typing import Any

from whytree.algorithms.settings import (
    FRACTION,
    NONE,
    CountingSettings,
    between,
    of_type,
    one_of,
    parameter,
    seed_parameter,
    whole,
)


@dataclass(kw_only=True, repr=False, eq=False)
class CARTSettings(CountingSettings):
    criterion: str
    min_samples_split: int | float = parameter(
        2, "The fewest rows that a node needs to be split, or their part of all rows.", whole(2), FRACTION
    )
    min_samples_leaf: int | float = parameter(
        1, "The fewest rows in any leaf, or their part of all rows.", whole(1), FRACTION
    )
    min_weight_fraction_leaf: float = parameter(0.0, "The least part of all weight in any leaf.", between(0, 0.5))
    max_features: int | float | str | None = parameter(
        None,
        "How many columns each node chooses from, drawn at random from those that can split it.",
        whole(1),
        FRACTION,
        one_of("sqrt", "log2"),
        NONE,
    )
    max_leaf_nodes: int | None = parameter(
        None, "The most leaves. The splits that gain most are made first.", whole(2), NONE
    )
    min_impurity_decrease: float = parameter(
        0.0, "The least that a split must lower the impurity of the whole tree.", between(0)
    )
    ccp_alpha: float = parameter(0.0, "The price of a leaf in cost-complexity pruning on impurity.", between(0))
    random_state: Any = seed_parameter("Seeds what is drawn at random. Ties are not: they go to the earlier column.")
    splitter: str = parameter("best", "Splits are always the best; random ones are not supported.", one_of("best"))
    monotonic_cst: None = parameter(None, "Monotonic constraints are not supported.", NONE)

    def _uses_chance(self) -> bool:
        return self.max_features is not None


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifierSettings(CARTSettings):
    criterion: str = parameter(
        "gini", 'The impurity. "log_loss" is another name for entropy, in bits.', one_of("gini", "entropy", "log_loss")
    )
    class_weight: Any = parameter(
        None,
        'Multiplies the weight of each class\'s rows. "balanced" gives every class the same total.',
        of_type("a dict from class to weight", dict),
        one_of("balanced"),
        NONE,
    )


@dataclass(kw_only=True, repr=False, eq=False)
class CARTRegressorSettings(CARTSettings):
    criterion: str = parameter(
        "squared_error",
        "The impurity. A leaf predicts its mean, or its median for absolute error.",
        one_of("squared_error", "absolute_error", "poisson"),
    )
