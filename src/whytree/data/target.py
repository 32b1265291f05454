"""The target and the weights: labels of any type become class numbers, and come back in their own type."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whytree._base import limits
from whytree._base.dtypes import Floats
from whytree._base.errors import DataError
from whytree._base.messages import tr
from whytree.data.columns import descriptions
from whytree.data.raw import Coded, as_array, coded_narwhals, coded_pandas, factorize, is_pandas, open_table
from whytree.data.schema import DECLARED_ORDER, UNDESCRIBED, WRITTEN, Described, level_text


@dataclass(frozen=True, eq=False)
class Target:
    """What is predicted. `classes` is None for a number."""

    name: str
    classes: NDArray[Any] | None = None
    described: Described = UNDESCRIBED  # how the training file wrote it

    @property
    def n_classes(self) -> int:
        """Zero for a number."""
        return 0 if self.classes is None else len(self.classes)

    @cached_property
    def labels(self) -> list[Any]:
        """The classes as Python values."""
        if self.classes is None:
            return []
        return (self.classes.astype("datetime64[us]") if self.classes.dtype.kind == "M" else self.classes).tolist()

    @cached_property
    def sorted_order(self) -> NDArray[np.int64]:
        """The classes' numbers in sorted order, which is that of an estimator's `classes_`.

        They are numbered in the order in which they were declared, if they were, since displays and ties follow that.
        """
        labels, numbers = self.labels, range(self.n_classes)
        try:
            return np.array(sorted(numbers, key=labels.__getitem__), np.int64)
        except TypeError:
            return np.array(numbers, np.int64)

    def in_sorted_order(self, answers: Floats) -> Floats:
        """Rows × classes, with the columns as in `classes_`."""
        order = self.sorted_order
        return answers if (order[1:] > order[:-1]).all() else answers[:, order]

    @cached_property
    def class_names(self) -> list[str]:
        """Text that would look like another class, as "1" would beside 1, is put in quotes."""
        names = [level_text(label) for label in self.labels]
        if len(set(names)) == len(names):
            return names
        pairs = zip(self.labels, names, strict=True)
        return [f'"{name}"' if isinstance(label, str) and names.count(name) > 1 else name for label, name in pairs]


def learn_classes(y: Any) -> tuple[Target, Floats]:
    """The classes, and each row's class number."""
    name, y = _one_column(y)
    if isinstance(y.dtype, np.dtype) and y.dtype.kind in "biu" and len(y):
        # Small whole numbers are the usual labels of big tables, and need neither hashing nor pandas.
        whole = np.asarray(y)
        if (lowest := int(whole.min())) >= 0 and (highest := int(whole.max())) < limits.MAX_CLASSES:
            found = np.arange(lowest, highest + 1)
            if len(found) > 2:
                found = np.flatnonzero(np.bincount(whole.astype(np.intp, copy=False)))
            numbers = whole if len(found) > highest else found.searchsorted(range(highest + 1))[whole.astype(int)]
            return Target(name, found.astype(y.dtype), _described(name, y)), numbers.astype(np.float64)

    column, dtype = _coded_labels(y)
    _refuse_missing(name, column.codes < 0)
    present = np.flatnonzero(np.bincount(column.codes, minlength=len(column.distinct))).tolist()
    labels = column.distinct
    if column.order == "values" and any(isinstance(label, float | complex) and not _whole(label) for label in labels):
        raise DataError(
            tr(
                'Unknown label type: continuous. The target "{name}" holds numbers that are not whole. Use a '
                "regressor, or turn them into text if they are classes.",
                name=name,
            )
        )
    remedy = tr("If it is a quantity, use a regressor.")
    limits.check_limit(len(present), limits.MAX_CLASSES, tr('The target "{name}" has {{}} classes', name=name), remedy)
    if column.order in ("values", "sorted"):
        try:
            present.sort(key=labels.__getitem__)
        except TypeError:
            present.sort(key=lambda code: (type(labels[code]).__name__, str(labels[code])))
    numbers = np.zeros(len(labels))
    numbers[present] = np.arange(len(present))
    return Target(name, label_array([labels[code] for code in present], dtype), _described(name, y)), numbers[
        column.codes
    ]


def _described(name: str, y: Any) -> Described:
    return descriptions(y.attrs.get(WRITTEN, "{}"), [name])[0] if is_pandas(y, "Series") else UNDESCRIBED


def _whole(number: float | complex) -> bool:
    return isinstance(number, float) and number.is_integer()


def _coded_labels(y: Any) -> tuple[Coded, np.dtype[Any] | None]:
    """The labels, and their NumPy type if they have one."""
    if isinstance(y, np.ndarray):
        return factorize(y), None if y.dtype.kind == "O" else y.dtype
    if is_pandas(y, "Series"):
        dtype = y.dtype if isinstance(y.dtype, np.dtype) and y.dtype.kind != "O" else None
        return coded_pandas(y, y.name in y.attrs.get(DECLARED_ORDER, ())), dtype
    return coded_narwhals(y), y.head(1).to_numpy().dtype if y.dtype.is_integer() else None


def label_array(labels: list[Any], dtype: np.dtype[Any] | None = None) -> NDArray[Any]:
    if dtype is None and {type(label) for label in labels} in ({bool}, {int}, {float}):
        return np.array(labels)
    # Filled one by one, since NumPy would unpack labels that are tuples.
    array = np.fromiter(labels, dtype=object, count=len(labels))
    return array if dtype is None else array.astype(dtype)


def learn_numbers(y: Any) -> tuple[Target, Floats]:
    """The target of a regression."""
    name, y = _one_column(y)
    values = _as_floats(y, tr('The target "{name}"', name=name), tr("Use a classifier if it holds classes."))
    _refuse_missing(name, np.isnan(values))
    if len(values) and np.abs(values).max() > limits.MAX_TARGET:
        raise DataError(
            tr(
                'The target "{name}" holds infinity or a value past ±{max_target:g}. Rescale it.',
                name=name,
                max_target=limits.MAX_TARGET,
            )
        )
    return Target(name, None, _described(name, y)), values


def read_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, int | float):
        sample_weight = np.full(n_rows, sample_weight)
    weights = _as_floats(sample_weight, "sample_weight", tr("Weights are numbers, zero or more."))
    if weights.shape != (n_rows,):
        raise DataError(
            tr(
                "sample_weight has the shape {shape}; expected one weight a row: ({n_rows},).",
                shape=weights.shape,
                n_rows=n_rows,
            )
        )
    unusable = np.flatnonzero(~((weights >= 0) & (weights <= limits.MAX_WEIGHT)))
    if len(unusable):
        raise DataError(
            tr(
                "sample_weight is {value} at position {row}. Weights are numbers from 0 to {max_weight:g}.",
                value=weights[unusable[0]],
                row=unusable[0],
                max_weight=limits.MAX_WEIGHT,
            )
        )
    return weights


def _as_floats(values: Any, subject: str, remedy: str) -> Floats:
    if is_pandas(values, "Series"):
        values = values.to_numpy() if isinstance(values.dtype, np.dtype) else values.to_numpy(object, na_value=np.nan)
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise DataError(tr("Complex data not supported."))
    if array.dtype.kind in "Mm":
        raise DataError(tr("{subject} holds dates or durations. Turn it into a number, such as days.", subject=subject))
    try:
        return np.array(array, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(
            tr("{subject} must hold numbers ({error}). {remedy}", subject=subject, error=error, remedy=remedy)
        ) from None


def _one_column(y: Any) -> tuple[str, Any]:
    """The target's name, and the target as a 1D array, a pandas series or a narwhals series."""
    if y is None:
        raise DataError(tr("A tree requires y to be passed, but the target y is None."))
    if hasattr(y, "tocsr"):
        raise DataError(tr("A sparse target is not supported. Pass one label for each row."))
    if hasattr(y, "columns"):
        _refuse_many_outputs(open_table(y).n_columns)
        y = y.iloc[:, 0] if is_pandas(y, "DataFrame") else y[getattr(y, "column_names", y.columns)[0]]
    if is_pandas(y, "Categorical", "Index"):
        import pandas as pd

        y = pd.Series(y)
    name = getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "y"
    if is_pandas(y, "Series"):
        return name, y
    if hasattr(y, "null_count"):
        import narwhals as nw
        import pyarrow as pa

        return name, nw.from_native(pa.chunked_array([y]) if isinstance(y, pa.Array) else y, series_only=True)
    array = as_array(y)
    if array.ndim == 2:
        from sklearn.exceptions import DataConversionWarning

        _refuse_many_outputs(array.shape[1])
        message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        array = array[:, 0]
    if array.ndim != 1:
        raise DataError(
            tr("y should be a 1d array with one label for each row, got the shape {shape}.", shape=array.shape)
        )
    return name, array


def _refuse_many_outputs(n_outputs: int) -> None:
    if n_outputs != 1:
        raise DataError(
            tr(
                "y has {n_outputs} columns, and multi-output trees are not supported. Fit a tree for each column, for "
                "instance with scikit-learn's MultiOutputClassifier or MultiOutputRegressor.",
                n_outputs=n_outputs,
            )
        )


def _refuse_missing(name: str, missing: NDArray[np.bool_]) -> None:
    if missing.any():
        raise DataError(
            tr(
                'The target "{name}" is missing (NaN) in {n:,} row(s), the first at position {row}. Drop those rows.',
                name=name,
                n=int(missing.sum()),
                row=int(missing.argmax()),
            )
        )
