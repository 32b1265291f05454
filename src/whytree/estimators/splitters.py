"""scikit-learn's splitters as plain values, so that a model file can say how its folds were made."""

from inspect import signature
from typing import Any

from sklearn import model_selection

# A file can name these and nothing else.
_KINDS = (
    "KFold", "LeaveOneOut", "LeavePOut", "PredefinedSplit", "RepeatedKFold", "RepeatedStratifiedKFold", "ShuffleSplit",
    "StratifiedKFold", "StratifiedShuffleSplit", "TimeSeriesSplit",
)  # fmt: skip


def describe_splitter(splitter: Any) -> dict[str, Any]:
    """Its kind and arguments. Raises TypeError for anything but one of scikit-learn's own."""
    kind = type(splitter)
    if kind.__name__ not in _KINDS or kind is not getattr(model_selection, kind.__name__):
        raise TypeError(f"{kind.__name__} is not a splitter of scikit-learn")
    held = vars(splitter) | getattr(splitter, "cvargs", {})
    return {"kind": kind.__name__} | {name: held[name] for name in signature(kind).parameters}


def rebuild_splitter(description: dict[str, Any]) -> Any:
    """Raises ValueError, TypeError or KeyError if the description makes no sense."""
    arguments = dict(description)
    kind = arguments.pop("kind")
    if kind not in _KINDS:
        raise ValueError(f"there is no splitter called {kind!r}")
    return getattr(model_selection, kind)(**arguments)
