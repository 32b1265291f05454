"""The options of the command line become an estimator."""

import ast
import json
from collections.abc import Sequence
from typing import Any

from whytree.algorithms.settings import check_settings
from whytree.cli.options import Method
from whytree.data.schema import level_text
from whytree.data.table import suggest
from whytree.errors import ParameterError
from whytree.estimators.registry import ALGORITHMS, Task

_WORDS = {"none": None, "null": None, "true": True, "false": False}


def algorithm_name(method: Method) -> str:
    """The algorithm that was named, or that the other options imply."""
    return method.algorithm or ("c4.5" if method.textbook else "cart")


def is_default(method: Method) -> bool:
    """Whether the choice of tree is left to whytree."""
    return method.algorithm is None and algorithm_name(method) == "cart"


def only_task(method: Method) -> Task | None:
    return None if ALGORITHMS[algorithm_name(method)].supports("regression") else "classification"


def build_estimator(method: Method, task: Task, n_rows: int, classes: Sequence[Any] = ()) -> Any:
    """An unfitted estimator. `classes` lets `--set` name them in a dict, whose keys JSON makes text."""
    name = algorithm_name(method)
    kind = ALGORITHMS[name].estimator_class(task)
    if method.textbook and name not in ("c4.5", "id3", "cart"):  # the last two are plain already
        raise ParameterError(f"--textbook is for id3, c4.5 and cart; {name} has no plain version.")
    estimator = kind.textbook() if method.textbook and name == "c4.5" else kind()
    if method.max_depth is not None:
        estimator.set_params(max_depth=method.max_depth)
    labels = {level_text(label): label for label in classes}
    for setting in method.set:
        estimator.set_params(**_parse_setting(setting, estimator, labels))
    check_settings(estimator)
    return estimator


def _parse_setting(setting: str, estimator: Any, labels: dict[str, Any]) -> dict[str, Any]:
    name, equals, text = (part.strip() for part in setting.partition("="))
    name, known = name.replace("-", "_"), list(estimator.get_params())
    if not equals:
        raise ParameterError(f'--set takes NAME=VALUE, as in --set max_depth=3, but was given "{setting}".')
    if name not in known:
        hint = suggest(name, known, "parameters")
        hint = hint if hint.startswith("Did") else f"Its parameters are {', '.join(known)}."
        raise ParameterError(f'{type(estimator).__name__} has no parameter "{name}". {hint}')
    value = parse_value(text)
    return {name: _with_labels(value, labels)}


def _with_labels(value: Any, labels: dict[str, Any]) -> Any:
    if not isinstance(value, dict):
        return value
    folded = {text.casefold(): label for text, label in labels.items() if isinstance(label, bool)} | labels
    return {folded.get(key, key): _with_labels(item, labels) for key, item in value.items()}


def parse_value(text: str) -> Any:
    """None, a boolean, a number, or a list or dict in JSON or Python's notation. Anything else is text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    if text.startswith(("[", "{")):
        raise ParameterError(
            f"""{text} is not JSON. Quote it for the shell, as in --set 'class_weight={{"yes": 5}}'."""
        )
    return text
