"""Evaluates one part of a formula: on all the rows handed in, and later on new ones.

What it learns from the fitted rows, such as a mean or a spline's knots, is kept for new rows.
"""

import ast
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import FactorValues

from robustreg.design import columns
from robustreg.design.columns import Role
from robustreg.design.names import resolved
from robustreg.design.rewriting import compiled, function_name, used_in_place
from robustreg.design.syntax import Part
from robustreg.design.transforms import Coded, is_stateful
from robustreg.validation import Floats, InputError, Integers, Mask, RobustregError

_PROBED_ROWS = 2000


class Values(NamedTuple):
    """A part's value in each row: a vector of labels or of numbers, or a matrix with ``fields``."""

    array: Any
    missing: Mask
    fields: tuple[Any, ...] | None = None

    @property
    def is_factor(self) -> bool:
        return not (isinstance(self.array, np.ndarray) and self.array.dtype.kind == "f")

    def take(self, rows: Integers | Mask) -> "Values":
        return Values(self.array[rows], self.missing[rows], self.fields)

    def spread_over(self, rows: Mask) -> "Values":
        """The inverse of :meth:`take`, with the other rows missing."""
        spread = self.take(np.maximum(np.cumsum(rows) - 1, 0))
        return spread._replace(missing=spread.missing | ~rows)

    def agrees_with(self, other: "Values") -> bool:
        """Up to rounding."""
        if self.is_factor or other.is_factor:
            same = pd.Series(self.array, dtype=object).equals(pd.Series(other.array, dtype=object))
            return bool(same)
        if self.array.shape != other.array.shape:
            return False
        finite = np.abs(self.array[np.isfinite(self.array)])
        slack = 1e-12 * np.median(finite) if len(finite) else 0.0
        return np.allclose(self.array, other.array, rtol=1e-11, atol=slack, equal_nan=True)


class Column:
    """A part that is just a column. ``fitted`` has its values in the rows handed in."""

    coding: Coded | None = None

    def __init__(self, part: Part, source: columns.Source, numeric: bool) -> None:
        self.label, name = part.label, str(part.column)
        if (numbers := source.plain_numbers(name)) is not None:
            self.roles, self.data = {name: Role.NUMBER}, {name: numbers}
            self.fitted = Values(numbers, np.isnan(numbers))
            return
        column = columns.get_column(source.frame, name)
        name = str(column.name)
        if numeric:
            role = Role.DAYS if column.dtype.kind in "mM" else Role.NUMBER
        else:
            role = columns.infer_role(column, bare=True)
        self.roles = {name: role}
        self.fitted = self._values(column, role)
        self.data = {name: self.fitted.array if role is not Role.DAYS else column.array.copy()}

    @staticmethod
    def _values(column: pd.Series, role: Role) -> Values:
        array = columns.converted(column, role).copy()
        return Values(array, np.asarray(pd.isna(array)))

    def on(self, frame: pd.DataFrame) -> Values:
        """Its values in new rows."""
        [(name, role)] = self.roles.items()
        return self._values(columns.get_column(frame, name), role)


class Expression:
    """A part that is computed.

    Attributes
    ----------
    fitted, data
        Its values in the rows handed in, and those of the columns that it reads.
    code
        Its Python, with aliases for names.
    coding
        The options of a surrounding ``C()``.
    argument
        If it is a transform such as ``bs(x)``, the code and the values of what is transformed.
    """

    def __init__(
        self, part: Part, frame: pd.DataFrame, scope: Mapping[str, Any], dated: list[str]
    ) -> None:
        tree, self.names = resolved(part, frame, scope)
        self.label, self.code = part.label, ast.unparse(tree)
        self.roles = {
            name: _role(tree, key, columns.get_column(frame, name), name in dated)
            for key, name in self.names.columns.items()
        }
        self._needed = {self.names.columns.get(key) for key in used_in_place(tree)}
        self.coding: Coded | None = None
        self.argument: tuple[str, Floats] | None = None
        self._learnt: dict[int, Any] = {}
        self._states: dict[int, dict[str, Any]] = {}
        self._inputs = {name: array.copy() for name, array in self._read(frame).items()}
        self.data = self._inputs | {
            name: columns.get_column(frame, name).array.copy()
            for name, role in self.roles.items()
            if role is Role.DAYS
        }
        self.fitted = self._learn(len(frame))
        undefined = _undefined(self.fitted.array) & ~self.fitted.missing
        if undefined.any() and not undefined.all() and not self.is_row_wise:
            # Such as the start of a moving average.
            self.fitted = self.fitted._replace(missing=self.fitted.missing | undefined)

    def _read(self, frame: pd.DataFrame) -> dict[str, Any]:
        return {
            name: columns.converted(columns.get_column(frame, name), role)
            for name, role in self.roles.items()
        }

    def _complete(self, inputs: dict[str, Any], size: int) -> Mask:
        complete = np.ones(size, dtype=bool)
        for name in self._needed & set(inputs):
            complete &= ~np.asarray(pd.isna(inputs[str(name)]))
        return complete

    def _learn(self, size: int) -> Values:
        """On all the rows or, for a function that cannot take gaps, on those that have none."""
        complete = self._complete(self._inputs, size)
        if not complete.any():
            return Values(np.full(size, np.nan), ~complete)
        try:
            values = self._run(self._inputs, np.ones(size, dtype=bool), learning=True)
            if complete.all() or not _undefined(values.array)[complete].all():
                return values._replace(missing=values.missing | ~complete)
        except InputError:
            if complete.all():
                raise
        self._learnt, self._states = {}, {}
        values = self._run(self._inputs, complete, learning=True).spread_over(complete)
        if self.argument is not None:
            self.argument = self.argument[0], _scattered(self.argument[1], complete)
        return values

    @functools.cached_property
    def is_row_wise(self) -> bool:
        """Whether fitted rows keep their values when shuffled, thinned out, or taken alone."""
        usable = np.flatnonzero(~self.fitted.missing)
        shuffled = np.random.default_rng(0).permutation(usable)[:_PROBED_ROWS]
        half = shuffled[: len(shuffled) // 2 + 1]
        gaps = [
            np.flatnonzero(pd.isna(array) & ~self.fitted.missing) for array in self._inputs.values()
        ]
        for rows in (half, shuffled[:2], usable[:1], usable[-1:], *(gap[:1] for gap in gaps)):
            try:
                if len(rows) and not self.fitted.take(rows).agrees_with(
                    self._run(self._inputs, rows)
                ):
                    return False
            except InputError:
                if rows is half:
                    return False
        return True

    def on(self, frame: pd.DataFrame) -> Values:
        """Its values in new rows."""
        inputs = self._read(frame)
        if self.is_row_wise:
            complete = self._complete(inputs, len(frame))
            if not complete.any():
                return self.fitted.take(np.zeros(len(frame), dtype=int))._replace(missing=~complete)
            return self._run(inputs, complete).spread_over(complete)
        if len(frame) == len(self.fitted.missing) and all(
            pd.Series(inputs[name]).equals(pd.Series(self._inputs[name])) for name in inputs
        ):
            return self.fitted
        raise InputError(
            f"The value of {self.label} in one row depends on other rows, so new data cannot be "
            "coded as the fitted data was. Use a transform that remembers the fitted data: "
            "center(x), scale(x), poly(x, 2), ns(x, df=4), or pd.cut with fixed bins. For a lag, "
            "a rank or a group's mean, put it in a column of its own first, as with "
            "data.assign(before=data['x'].shift(1))."
        )

    def _run(self, inputs: dict[str, Any], rows: Integers | Mask, learning: bool = False) -> Values:
        series = {name: pd.Series(array[rows]) for name, array in inputs.items()}
        size = int(rows.sum()) if rows.dtype == bool else len(rows)
        missing = np.zeros(size, dtype=bool)

        def step(number: int, leaves_gaps: bool, compute: Callable[[], Any]) -> Any:
            if number in self._learnt:
                return self._learnt[number]
            result = compute()
            if learning and _is_summary(result, size):
                self._learnt[number] = result
            elif leaves_gaps and np.shape(result) == (size,):
                missing[np.asarray(pd.isna(result))] = True
            return result

        def with_state(number: int, argument: str, function: Any) -> Any:
            if not is_stateful(function):
                return function
            return functools.partial(self._transform, function, number, argument * learning)

        environment = self.names.environment() | {"_step": step, "_with_state": with_state}
        environment |= {key: series[name] for key, name in self.names.columns.items()}
        try:
            with np.errstate(all="ignore"):
                result = eval(compiled(self.code), environment)
            if isinstance(result, Coded):
                self.coding, result = result._replace(values=None), result.values
            return _as_values(result, missing, factor=self.coding is not None)
        except RobustregError:
            raise
        except Exception as error:  # the user's own code can raise anything
            for name in (name for name, role in self.roles.items() if role is Role.AS_IS):
                if self.coding is None and series[name].dtype.kind == "O":
                    columns.refuse_numbers_as_text(series[name].rename(name))
            reason = f"{type(error).__name__}: {error}"
            if "extend beyond" in reason:
                reason = (
                    "A value lies outside the range that a spline was fitted on. To allow that, "
                    "fit with ns(x, df=...), or with bs(x, df=..., extrapolation='extend')."
                )
            raise InputError(f"Cannot evaluate {self.label} on this data. {reason}") from error

    def _transform(
        self, function: Any, number: int, argument: str, x: Any, /, *rest: Any, **options: Any
    ) -> Any:
        """Apply a stateful transform to the finite values, since few of them can take others."""
        if np.ndim(x) == 1:
            x = pd.Series(x)
            x = columns.converted(x, Role.DAYS if x.dtype.kind in "mM" else Role.NUMBER)
            self.argument = (argument, x) if argument else self.argument
        x = np.asarray(x, dtype=float)
        finite = ~_undefined(np.where(np.isinf(x), np.nan, x))
        state = self._states.setdefault(number, {})
        result = function(x[finite], *rest, _state=state, **options)
        if isinstance(result, Mapping):
            return {field: _scattered(column, finite) for field, column in result.items()}
        if np.ndim(result) == 1:
            return pd.Series(_scattered(result, finite))
        return FactorValues(_scattered(result, finite), column_names=_fields(result))


def _fields(matrix: Any) -> Any:
    """The names that a transform gave to its columns, if any."""
    return matrix.__formulaic_metadata__.column_names if isinstance(matrix, FactorValues) else None


def _scattered(values: Any, rows: Mask) -> Floats:
    every = np.full((len(rows), *np.shape(values)[1:]), np.nan)
    every[rows] = values
    return every


def _undefined(array: Any) -> Mask:
    gaps = np.asarray(pd.isna(array))
    return np.asarray(gaps.any(axis=1)) if gaps.ndim == 2 else gaps


def _is_summary(result: Any, size: int) -> bool:
    """Whether it describes the rows as a whole, as a mean or some quantiles do."""
    if isinstance(result, np.ndarray | pd.Series):
        return size not in result.shape
    return bool(pd.api.types.is_scalar(result))


def _as_values(result: Any, missing: Mask, factor: bool) -> Values:
    if isinstance(result, Mapping) or np.ndim(result) == 2:
        if isinstance(result, np.ndarray):
            result = pd.DataFrame(np.asarray(result), columns=_fields(result))
        table = pd.DataFrame(dict(result) if isinstance(result, Mapping) else result)
        values = Values(table.to_numpy(dtype=float), missing, tuple(table.columns))
    else:
        column = pd.Series(result if np.ndim(result) else [result] * len(missing))
        role = Role.FACTOR if factor else columns.infer_role(column, bare=False)
        role = Role.DAYS if column.dtype.kind in "mM" and not factor else role
        values = Values(columns.converted(column, role), missing)
    if len(values.array) != len(missing):
        raise ValueError(f"it has {len(values.array)} values for {len(missing)} rows.")
    return values


def _role(tree: ast.expr, key: str, column: pd.Series, dated: bool) -> Role:
    """``dated`` says that another term counts this column in days."""
    uses = [
        node
        for node in ast.walk(tree)
        for child in ast.iter_child_nodes(node)
        if isinstance(child, ast.Name) and child.id == key
    ]
    if uses and all(function_name(node) == "C" for node in uses):
        return Role.FACTOR
    if dated and not any(isinstance(node, ast.Attribute | ast.Compare) for node in uses):
        return Role.DAYS
    logical = ast.Invert | ast.BitAnd | ast.BitOr
    if column.dtype.kind == "b" and any(isinstance(getattr(n, "op", None), logical) for n in uses):
        return Role.AS_IS
    role = columns.infer_role(column, bare=False)
    arithmetic = not uses or any(isinstance(node, ast.BinOp) for node in uses)
    text = role is Role.AS_IS and column.dtype.kind == "O"
    if text and arithmetic and function_name(tree) != "C":
        columns.refuse_numbers_as_text(column)  # text times 2 is longer text, and so a factor
    return role
