"""Checks and conversions for the columns of a user's table."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from robustreg.design.misreads import why_absent
from robustreg.design.table import check_width, plain
from robustreg.kernels.ties import with_ties_merged
from robustreg.validation import Floats, InputError, InputTypeError, suggest

_STARTS_LIKE_A_NUMBER = re.compile(r"""\s*['"<>~≈(]*\s*[-+−–]?\s*[$€£¥]?\s*[-+−]?[.,]?\d""")
_NUMBER = re.compile(r"[-+−–]?[.,]?\d+(?:[.,]\d+|[ '\xa0\u202f]\d{3})*(?:[eE][-+]?\d+)?")
_DATE = re.compile(r"\s*\d+[-/.]\d+[-/.]\d+")
_MOST_LABELS = 20
_NARROW = 3  # columns, which are quicker to walk through than to look up
_CELLS_PER_LOOKUP = 4000  # roughly what can be copied while pandas finds one column
_NUMBER_STYLES = (  # the unambiguous ones first
    (r"[-+]?\d{1,3}(,\d{3})+(\.\d+|,\d{3})", "thousands=','"),
    (r"[-+]?\d{1,3}(\.\d{3})+(,\d+|\.\d{3})", "thousands='.' and decimal=','"),
    (r"[-+]?\d{1,3}(?:([ '])\d{3})+([.,]\d+)?", "thousands={0!r}, and decimal=',' if it has those"),
    (r"[-+]?\d*,(\d\d?|\d{4,})([eE][-+]?\d+)?", "decimal=','"),
    (r"[-+]?\d+,\d+", "decimal=',' for decimal commas, or else with thousands=','"),
)
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_TIME_OBJECTS = {"datetime", "datetime64", "date"}
_DAY = pd.Timedelta(days=1)


class Role(Enum):
    """How a formula uses a column."""

    NUMBER = auto()
    FACTOR = auto()
    DAYS = auto()
    """Dates count days since 1970, and durations count days."""
    AS_IS = auto()
    """Text or dates that only the user's own expression reads."""


def as_frame(data: Any) -> pd.DataFrame:
    """Any table as a pandas one."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        return data.to_pandas()
    if isinstance(data, str | os.PathLike):
        raise InputTypeError(f"data must be a table. Read {data!r} first, with pandas.read_csv.")
    if isinstance(data, pd.Series) and data.index.inferred_type == "string":
        data = data.to_dict()
    if isinstance(data, Mapping) and data and all(map(pd.api.types.is_scalar, data.values())):
        data = [data]  # a single row
    records = isinstance(data, list) and all(isinstance(row, Mapping) for row in data)
    if isinstance(data, Mapping) or records or getattr(getattr(data, "dtype", None), "names", None):
        try:
            return pd.DataFrame(data)
        except ValueError as error:
            raise InputError(f"data is not a table: {error}.") from error
    raise InputTypeError(
        f"A formula needs a table with named columns, not {type(data).__name__}. "
        "For arrays, call fit(X, y)."
    )


class Source:
    """A user's table with its ``headers`` as text, from which plain numbers are quick to read."""

    def __init__(self, frame: pd.DataFrame) -> None:
        walked = list(frame.items()) if len(frame.columns) <= _NARROW else []
        labels = [label for label, _ in walked] or frame.columns.tolist()
        self.frame, self.headers = frame, tuple(map(str, labels))
        self.labels = dict(zip(self.headers, labels, strict=True))
        self._columns = dict(walked) or frame
        self._copied: dict[str, Floats] = {}

    def expect(self, count: int) -> None:
        """Note that so many columns will be read, which may make it quicker to copy them all."""
        frame, width = self.frame, len(self.headers)
        worth_it = count > 2 and len(frame) * width <= count * _CELLS_PER_LOOKUP
        if worth_it and width > _NARROW and all(map(_is_plain, frame.dtypes.values)):
            matrix = np.array(frame.to_numpy(np.float64).T, order="C")
            self._copied = dict(zip(self.headers, matrix, strict=True))

    def plain_numbers(self, name: str) -> Floats | None:
        """Our own copy of a column of NumPy's numbers. None if it needs :func:`get_column`."""
        if len(self.labels) < len(self.headers) or name not in self.labels:
            return None
        if name in self._copied:
            return self._copied[name]
        column = self._columns[self.labels[name]]
        usable = column.ndim == 1 and _is_plain(column.dtype)
        return column.values.astype(np.float64) if usable else None


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


def get_column(frame: pd.DataFrame, name: str) -> pd.Series:
    """One column, or an error that gives the likely reason for its absence."""
    header = name if name in frame.columns else _header_like(frame, name)
    column = frame[header]
    if isinstance(column, pd.DataFrame):
        raise InputError(f"The data has {column.shape[1]} columns named {name!r}. Rename them.")
    return column


def _header_like(frame: pd.DataFrame, name: str) -> Any:
    """The header that prints as ``name``: a number, or the same letters stored in another way."""
    wanted = unicodedata.normalize("NFKC", name)
    found = [each for each in frame.columns if unicodedata.normalize("NFKC", str(each)) == wanted]
    if len(found) != 1:
        raise InputError(f"The data has no column {name!r}. {why_absent(frame, name)}")
    return found[0]


def infer_role(column: pd.Series, bare: bool) -> Role:
    """The role of a column that the formula does not wrap in ``C()``.

    ``bare`` says that it is a term by itself, rather than only part of an expression.
    """
    kind = column.dtype.kind
    if kind in "fiub":
        return Role.NUMBER
    if isinstance(column.dtype, pd.CategoricalDtype):
        return Role.FACTOR if bare else Role.AS_IS
    content = pd.api.types.infer_dtype(column.astype(object))
    if kind in "mM" or content in _TIME_OBJECTS:
        return Role.DAYS if bare else Role.AS_IS
    if content in _NUMERIC_OBJECTS:
        return Role.NUMBER
    if not bare:
        return Role.AS_IS
    refuse_numbers_as_text(column)
    levels = column.nunique()
    if levels > max(_MOST_LABELS, column.count() / 2):
        raise InputError(
            f"Column {column.name!r} is text with {levels} different values, such as "
            f"{column.dropna().iloc[0]!r}. If they are numbers or dates, convert them; if they "
            f"label rows, leave the column out; for a factor, write C({column.name}), "
            f"or pass absorb={column.name!r}."
        )
    return Role.FACTOR


def refuse_numbers_as_text(column: pd.Series) -> None:
    """Raise if most of a text column's different values, or most of its cells, are numbers."""
    counts = column.value_counts()
    counts = counts[counts > 0]
    numeric = _are_numbers([str(value) for value in counts.index])
    if numeric.any() and max(numeric.mean(), counts[numeric].sum() / counts.sum()) >= 0.5:
        _refuse_text(column, f" If it really is a factor, write C({column.name}).")


def _are_numbers(texts: list[str]) -> np.ndarray:
    """Which texts are dates, or one number that is bare or has the same unit as others.

    So "1. Primary", "2nd" and "18-24" are labels, unless there are too many for that.
    """
    numeric = [bool(_STARTS_LIKE_A_NUMBER.match(text)) for text in texts]
    if sum(numeric) > _MOST_LABELS:
        return np.array(numeric)
    forms = [_NUMBER.sub("#", text).strip(" '\"") for text in texts]
    shared = Counter(forms)
    most = {form for form, count in shared.items() if count > max(1, sum(numeric) / 2)}
    return np.array(
        [
            starts and (bool(_DATE.match(text)) or (form.count("#") == 1 and form in {"#", *most}))
            for starts, text, form in zip(numeric, texts, forms, strict=True)
        ],
        dtype=bool,
    )


def _refuse_text(column: pd.Series, alternative: str = "") -> NoReturn:
    present = column.dropna().astype(object)
    unreadable = present[pd.to_numeric(present, errors="coerce").isna()]
    value = (unreadable if len(unreadable) else present).iloc[0]
    text = str(value).strip()
    place = column.index[column.astype(object).isin([value]).argmax()]
    words = len(unreadable) > 0 and not _STARTS_LIKE_A_NUMBER.match(text)
    if separators := _separators(present.astype(str).str.strip()):
        remedy = f"Read the file with {separators}."
    elif text == column.name:
        remedy = "The header is repeated inside the table: drop that row."
    elif _DATE.match(text):
        remedy = "Convert dates with pandas.to_datetime."
    elif not alternative and len(unreadable) == len(present) and words:
        remedy = "The response of a linear regression cannot be a factor."
    elif words:
        remedy = f"If that marks a missing value, read the file with na_values=[{value!r}]."
        if len(unreadable) < 4 and place in column.index[:2]:
            remedy += " If the row gives units, skip it with skiprows=[1]."
        elif len(unreadable) < 4 and place in column.index[-4:]:
            remedy += " If the row is a footer or holds totals, drop it with skipfooter=."
    else:
        remedy = "Remove any units, signs or spaces, and convert it with pandas.to_numeric."
        if present.astype(str).str.fullmatch(r"\d{1,3}\.\d{3}").any() and not len(unreadable):
            remedy += " But if 1.234 means 1234, read the file with thousands='.'."
    raise InputError(
        f"Column {column.name!r} should hold numbers but holds text, such as {value!r} in row "
        f"{plain(place)!r}. {remedy}{alternative}"
    )


def _separators(texts: pd.Series) -> str:
    """The options of ``read_csv`` that numbers written in this way need, if any."""
    sample = texts.unique()[:1000]
    for pattern, options in _NUMBER_STYLES:
        if found := next(filter(None, (re.fullmatch(pattern, text) for text in sample)), None):
            return options.format(*found.groups())
    return ""


def converted(column: pd.Series, role: Role) -> Any:
    """The column's values in the form that its role needs. Numbers become floats."""
    if role is Role.NUMBER:
        if _is_plain(column.dtype):
            return column.to_numpy(dtype=np.float64)  # without a search for pandas' own NA
        if column.dtype.kind not in "fiub" and infer_role(column, bare=False) is not Role.NUMBER:
            _refuse_text(column)
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    if role is Role.DAYS:
        return _days(column)
    return column.array


def _days(column: pd.Series) -> Any:
    if column.dtype.kind in "fiub":
        raise InputError(f"Column {column.name!r} held dates when fitted, but now holds numbers.")
    if column.dtype.kind != "m":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    return (column / _DAY).to_numpy(dtype=np.float64, na_value=np.nan)


def as_factor(values: Any, name: str, absorbed: bool = False) -> pd.Categorical:
    """Complete values as a factor with only the levels that occur, each checked."""
    if values.dtype.kind == "f":
        values = with_ties_merged(np.asarray(values, dtype=float)[None])[0]
    factor = pd.Categorical(values).remove_unused_categories()
    levels = factor.categories.tolist()
    if not absorbed and len(levels) < max(len(factor), 2):
        remedy = (
            f"For an effect of each level, take it out of the formula and pass absorb={name!r}. "
            "Or merge rare levels."
        )
        check_width(len(levels), f"The factor {name!r}", len(factor), remedy)
    if len(levels) >= len(factor) > 1:
        raise InputError(
            f"The factor {name!r} has a level for each of the {len(factor)} rows, which leaves "
            "nothing to estimate from. Leave it out, merge levels, or use it as a number."
        )
    texts = [level for level in levels if isinstance(level, str)]
    _refuse_twins(texts, name, declared=isinstance(values, pd.Categorical))
    return factor


def _refuse_twins(levels: list[str], name: str, declared: bool) -> None:
    """Raise if two levels are one word typed in two ways, or if a level is blank."""
    column = f"data[{name!r}]"
    checks: list[tuple[Callable[[str], str], str]] = [
        (str.strip, f"Remove stray spaces and blanks with {column}.str.strip().replace('', None)."),
        (
            lambda level: " ".join(unicodedata.normalize("NFC", level).split()),
            "They differ only in their spaces, or in how accents are stored. Merge them with "
            f"{column}.str.normalize('NFC').str.split().str.join(' ').",
        ),
        (  # short codes, such as the genotypes Aa and AA, often do differ only in case
            lambda level: level if declared or len(level) < 3 else _loosely(level),
            f"Merge them with {column}.str.normalize('NFKC').str.lower().str.rstrip('.,;') or, "
            f"if they do differ, keep them with {column}.astype('category').",
        ),
    ]
    for tidy, remedy in checks:
        seen: dict[str, str] = {}
        for level in levels:
            twin = seen.setdefault(tidy(level), level)
            if twin != level or not level.strip():
                fault = f"the levels {twin!r} and {level!r}" if twin != level else "a blank level"
                raise InputError(f"The factor {name!r} has {fault}. {remedy}")


def _loosely(level: str) -> str:
    return unicodedata.normalize("NFKC", level).casefold().rstrip(".,;")


def with_levels(values: Any, name: str, levels: pd.Index) -> pd.Categorical:
    """New complete values as a factor with the levels that the model was fitted on."""
    codes = levels.get_indexer(pd.Index(np.asarray(values, dtype=object)))
    if (codes < 0).any() and levels.dtype.kind in "fi" and values.dtype.kind == "f":
        order = levels.argsort()  # a number matches its level up to rounding error
        slack = 1e-6 * np.diff(levels[order]).min(initial=np.abs(levels).max())
        nearest = levels[order].astype(float).get_indexer(values, "nearest", tolerance=slack)
        codes = np.where(nearest < 0, -1, order[nearest])
    if (codes < 0).any():
        unseen = plain(values[np.argmax(codes < 0)])
        raise InputError(
            f"{name!r} has the level {unseen!r}, which the fitted data did not have. "
            f"{suggest(unseen, levels)}"
        )
    return pd.Categorical.from_codes(codes, levels)
