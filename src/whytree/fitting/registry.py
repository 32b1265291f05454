"""The one table of algorithms. It imports none of them until asked, so the command line can list them quickly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from whytree._base.errors import ParameterError
from whytree._base.messages import tr

if TYPE_CHECKING:
    from whytree.algorithms.common.learned import Learned

Task = Literal["classification", "regression"]


class Variant(NamedTuple):
    """An algorithm for one task."""

    estimator: str  # the name of the class, which model files keep
    settings: str  # where its dataclass is, within `whytree.algorithms`


@dataclass(frozen=True)
class Algorithm:
    title: str
    module: str  # `whytree.algorithms` has its `learn` under this name, and `whytree.estimators` its estimators
    classification: Variant
    regression: Variant | None = None

    @property
    def variants(self) -> dict[Task, Variant]:
        if self.regression is None:
            return {"classification": self.classification}
        return {"classification": self.classification, "regression": self.regression}

    def supports(self, task: Task) -> bool:
        return task in self.variants

    def variant(self, task: Task) -> Variant:
        if not self.supports(task):
            others = ", ".join(key for key, each in ALGORITHMS.items() if each.regression)
            raise ParameterError(
                tr(
                    "{algorithm} predicts only classes. For a numeric target, use one of: {others}.",
                    algorithm=self.title,
                    others=others,
                )
            )
        return self.variants[task]

    def settings(self, task: Task, **parameters: Any) -> Any:
        """The algorithm's defaults, with `parameters` in their place."""
        return resolve_name(f"whytree.algorithms.{self.variant(task).settings}")(**parameters)

    @cached_property
    def learn(self) -> Callable[..., "Learned"]:
        return resolve_name(f"whytree.algorithms.{self.module}:learn")


# By their names on the command line.
ALGORITHMS = {
    "small": Algorithm(
        "SmallTree",
        "small",
        Variant("SmallTreeClassifier", "small.settings:SmallTreeClassifierSettings"),
        Variant("SmallTreeRegressor", "small.settings:SmallTreeSettings"),
    ),
    "id3": Algorithm(
        "ID3", "id3", Variant("ID3Classifier", "id3:ID3Settings"), Variant("ID3Regressor", "id3:ID3Settings")
    ),
    "c4.5": Algorithm("C4.5", "c45", Variant("C45Classifier", "c45.settings:C45Settings")),
    "c5.0": Algorithm("C5.0", "c50", Variant("C50Classifier", "c50.settings:C50Settings")),
    "cart": Algorithm(
        "CART",
        "cart",
        Variant("CARTClassifier", "cart.settings:CARTClassifierSettings"),
        Variant("CARTRegressor", "cart.settings:CARTRegressorSettings"),
    ),
    "chaid": Algorithm(
        "CHAID",
        "chaid",
        Variant("CHAIDClassifier", "chaid.settings:CHAIDClassifierSettings"),
        Variant("CHAIDRegressor", "chaid.settings:CHAIDSettings"),
    ),
    "quest": Algorithm("QUEST", "quest", Variant("QUESTClassifier", "quest.settings:QUESTSettings")),
    "cruise": Algorithm("CRUISE", "cruise", Variant("CRUISEClassifier", "cruise.settings:CRUISESettings")),
}

# Each estimator's algorithm and task, by the name of its class.
ESTIMATORS: dict[str, tuple[Algorithm, Task]] = {
    variant.estimator: (each, task) for each in ALGORITHMS.values() for task, variant in each.variants.items()
}


def algorithm_of(settings: object) -> Algorithm:
    """The algorithm that takes these settings. An estimator is a subclass of its settings, and so is a user's own."""
    return _algorithm_of(type(settings).__mro__)


@lru_cache
def _algorithm_of(bases: tuple[type, ...]) -> Algorithm:
    classes = {f"{base.__module__}:{base.__name__}" for base in bases}
    return next(
        each
        for each in ALGORITHMS.values()
        if any(f"whytree.algorithms.{variant.settings}" in classes for variant in each.variants.values())
    )
