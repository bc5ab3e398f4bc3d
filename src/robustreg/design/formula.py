"""Model tables from a formula and a data frame."""

import copy
import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from robustreg.design import columns, misreads
from robustreg.design.coding import Coder
from robustreg.design.columns import Role, Source
from robustreg.design.expressions import Column, Expression
from robustreg.design.factors import gaps_in, read_labels, with_absorbed
from robustreg.design.measured import measured
from robustreg.design.syntax import Side, parse
from robustreg.design.table import ModelTable, check_names, checked_prior_weights, plain
from robustreg.design.variables import Quantity, Variable
from robustreg.kernels.standardise import all_finite
from robustreg.kernels.ties import with_ties_merged
from robustreg.validation import Floats, InputError, Mask, check_no_infinity


class FormulaEncoder:
    """One side of a formula, evaluated on every row handed in, before any is dropped."""

    def __init__(self, side: Side, source: Source, scope: Mapping[str, Any], numeric: bool) -> None:
        self.side, self._headers = side, source.headers
        bare = {
            key: Column(part, source, numeric)
            for key, part in side.parts.items()
            if part.column is not None
        }
        self.dated = [name for c in bare.values() for name in c.roles if c.roles[name] is Role.DAYS]
        self.parts: dict[str, Column | Expression] = {
            key: bare.get(key) or Expression(part, source.frame, scope, self.dated)
            for key, part in side.parts.items()
        }

    @property
    def data(self) -> dict[str, Any]:
        """The columns read. Those of factors keep their own type."""
        ordered = sorted(self.parts.values(), key=lambda part: part.fitted.is_factor)
        return {name: array for part in ordered for name, array in part.data.items()}

    def linear_numbers(self) -> set[str]:
        """The labels of the numeric columns that are terms by themselves, and nothing else."""
        terms = self.side.terms.values()
        uses = [name for keys in terms for key in keys for name in self.parts[key].roles]
        alone = (self.parts[keys[0]] for keys in terms if len(keys) == 1)
        return {
            part.label
            for part in alone
            for name, role in part.roles.items()
            if isinstance(part, Column) and role is Role.NUMBER and uses.count(name) == 1
        }

    def first_matrix(self, rows: Mask) -> Sequence[Floats]:
        """The model matrix's columns in the rows used, which fix the factors' levels."""
        self._used, size = rows, int(np.count_nonzero(rows))
        used = {key: part.fitted for key, part in self.parts.items()}
        if size < len(rows):
            used = {key: values.take(rows) for key, values in used.items()}
        for key, values in used.items():
            if values.is_factor and (undefined := np.asarray(pd.isna(values.array))).any():
                raise InputError(
                    f"{self.parts[key].label!r} is undefined in {undefined.sum()} row(s), first "
                    f"at position {np.flatnonzero(rows)[undefined][0]}. Give every value a level."
                )
        self.coder = Coder(self.side, self.parts, used)
        return self.coder.first_matrix(used, size)

    def term_variables(self) -> dict[str, tuple[Variable, ...]]:
        """The variables of each term."""
        variables = {key: self._variable(key) for key in self.parts}
        return {
            label: tuple(variables[key] for key in keys) for label, keys in self.side.terms.items()
        }

    def _variable(self, key: str) -> Variable:
        part, coder = self.parts[key], self.coder
        names = tuple(part.roles)
        is_column = isinstance(part, Column) or [*part.roles.values()] == [Role.FACTOR]
        if key not in coder.levels:
            return Variable(part.label, names, is_column=is_column)
        codes = np.full(len(self._used), -1)
        codes[self._used] = coder.factors[key].codes
        reference = plain(coder.references.get(key))
        return Variable(part.label, names, coder.levels[key], reference, codes, is_column)

    def quantities(self, terms: Mapping[str, Iterable[Variable]]) -> list[Quantity]:
        codes = {v.name: v.codes for each in terms.values() for v in each if v.codes is not None}
        parts = ([self.parts[key] for key in self.side.terms[label]] for label in terms)
        return measured(parts, codes, self._headers, self._used)

    def encode(self, data: Any) -> tuple[Floats, pd.Index]:
        frame = columns.as_frame(data)
        values = {key: part.on(frame) for key, part in self.parts.items()}
        complete = np.ones(len(frame), dtype=bool)
        for each in values.values():
            complete &= ~(each.missing | np.asarray(each.is_factor and pd.isna(each.array)))
        matrix = np.full((len(frame), sum(map(len, self.coder.terms.values()))), np.nan)
        if complete.any():
            new = {key: each.take(complete) for key, each in values.items()}
            matrix[complete] = self.coder.matrix(new, int(complete.sum())).T
        check_no_infinity(matrix, "The model matrix of the new data")
        return matrix, frame.index


def table_from_formula(
    formula: str,
    data: Any,
    scope: Mapping[str, Any],
    prior_weights: Any = None,
    keep_missing: bool = False,
    absorb: Any = None,
) -> ModelTable:
    """Evaluate ``formula`` on ``data``, and then drop the rows that lack a value.

    Functions and constants in the formula are looked up in ``scope``. With ``keep_missing``, rows
    stay, with NaN, if all they lack is numeric predictors that are terms by themselves.
    """
    frame = columns.as_frame(data)
    index = frame.index
    size = len(index)
    labels = {} if absorb is None else read_labels(absorb, frame, size, index)
    source = Source(frame)
    left, right = _sides(formula, source.headers, labels)
    source.expect(len(left.parts) + len(right.parts))
    response = FormulaEncoder(left, source, scope, numeric=True)
    predictors = FormulaEncoder(right, source, scope, numeric=False)
    if isinstance(prior_weights, str):
        prior_weights = columns.get_column(frame, prior_weights)
    weights = checked_prior_weights(prior_weights, size, index)

    optional = predictors.linear_numbers() if keep_missing else set()
    parts = [*predictors.parts.values(), *response.parts.values()]
    gaps = {part.label: part.fitted.missing for part in parts if part.label not in optional}
    gaps |= gaps_in(labels)
    if weights is not None:
        gaps["prior_weights"] = np.isnan(weights)
    doubts = misreads.doubts_on_alignment(frame)
    rows = _complete(gaps, size, doubts)
    read = response.data | predictors.data
    numbers = {name: array for name, array in read.items() if isinstance(array, np.ndarray)}
    doubts += misreads.check_totals(frame, numbers, rows)
    doubts += misreads.repeated_headers(source.labels, read)
    for name in predictors.dated:
        doubts += (f"{name} is measured in days (dates from 1 January 1970).",)

    y = response.first_matrix(rows)
    if len(y) != 1 or response.coder.levels:
        found = "a factor" if response.coder.levels else len(y)
        raise InputError(f"The left of {formula!r} must be one numeric column, not {found}.")
    X = predictors.first_matrix(rows)
    terms = predictors.coder.terms
    table = ModelTable(
        with_ties_merged(np.array([*X, *y], dtype=float)),
        names=check_names([name for names in terms.values() for name in names]),
        response=next(iter(left.terms)),
        intercept=right.intercept,
        encoder=predictors,
        source_size=size,
        source_index=index,
        kept=None if len(y[0]) == size else np.flatnonzero(rows),
        formula=formula,
        terms=terms,
        term_variables=predictors.term_variables(),
        source_data=read,
        source_gaps=gaps,
        recoding=predictors.coder.recoding,
        prior_weights=None if weights is None else weights[rows],
        notes=doubts,
    )
    _check_values(table, optional)
    return with_absorbed(table, labels, frame.columns) if labels else table


def with_terms(table: ModelTable, labels: Collection[str]) -> ModelTable:
    """What the formula with only these terms gives on the same rows. Nothing is evaluated again."""
    whole = table.encoder
    assert isinstance(whole, FormulaEncoder)
    encoder = copy.copy(whole)
    encoder.side = side = whole.side.with_terms(labels)
    encoder.parts = {key: whole.parts[key] for key in side.parts}
    rows = np.zeros(table.source_size, dtype=bool)
    rows[table.positions] = True
    X, terms = encoder.first_matrix(rows), encoder.coder.terms
    [response] = parse(table.formula, whole._headers)[0].products
    right = " + ".join(side.products or ["1"]) + ("" if side.intercept else " - 1")
    return replace(
        table,
        values=with_ties_merged(np.array([*X, table.values[-1]], dtype=float)),
        names=tuple(name for names in terms.values() for name in names),
        encoder=encoder,
        formula=f"{response} ~ {right}",
        terms=terms,
        term_variables=encoder.term_variables(),
        recoding=encoder.coder.recoding,
    )


def _sides(formula: str, headers: tuple[str, ...], absorbed: Iterable[str]) -> tuple[Side, Side]:
    # The dot leaves out what is absorbed.
    unused = {
        name for name in absorbed if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", formula)
    }
    left, right = parse(formula, tuple(name for name in headers if name not in unused))
    for part in right.parts.values():
        if part.label.startswith("Unnamed: ") and part.label not in formula:
            raise InputError(
                f"The dot in the formula takes in {part.label!r}, a column with no header, such as "
                "saved row numbers. Drop it, or read the file with index_col=0 if it is the first."
            )
    return left, right


def _complete(gaps: dict[str, Mask], size: int, doubts: tuple[str, ...]) -> Mask:
    if size == 0:
        raise InputError("The data has no rows.")
    rows = ~functools.reduce(np.logical_or, gaps.values(), np.zeros(size, dtype=bool))
    if not np.count_nonzero(rows):
        counts = {name: int(missing.sum()) for name, missing in gaps.items()}
        fault = f"None of the {size} rows is complete. Missing values by column: {counts}."
        raise InputError(" ".join([fault, *doubts]))
    return rows


def _check_values(table: ModelTable, optional: set[str]) -> None:
    if table.response in table.names:
        raise InputError(f"{table.response!r} is on both sides of the formula. Remove it from one.")
    if all_finite(table.values):
        return
    undefined = np.isnan(table.values)
    undefined[[j for j, name in enumerate(table.names) if name in optional]] = False
    table.refuse(
        undefined,
        "undefined",
        "Look there for an infinite value, or one that the transformation cannot take.",
    )
