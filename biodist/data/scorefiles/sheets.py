"""A score file as columns of numbers or of text, before anything is known of what they mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, filterfalse
from pathlib import Path

import numpy as np

from biodist.data.blocks import MISSING
from biodist.data.columnar import Excerpt, equal_cells, read_columns
from biodist.data.delimited import Numbers, Table, column_name, is_number
from biodist.data.scorefiles.locating import has_decimals
from biodist.errors import BiodistError, some
from biodist.measures.categories import Categories, coded
from biodist.measures.slicing import mapped, slices

HEAD = 100
"""The rows that show what sort a column is."""
_OPENING = 2**16
_SCORE_NAME = re.compile(r"(?<![a-z])(scores?|similarity|sim|distances?|dist|llr|cosine)(?![a-z])")


@dataclass(frozen=True, eq=False)
class Column:
    """One column, as it was read: names such as `007` must stay text, and scores need not."""

    place: int
    header: str
    cells: np.ndarray | Categories
    """An `Excerpt` shows what sort the column is, and the file is read again if all of it is wanted."""
    table: Table | None = None

    def __str__(self) -> str:
        return f"column {self.place + 1}" + f" ({self.header})" * bool(self.header)

    @property
    def name(self) -> str:
        """The header in lower case, with underscores."""
        return column_name(self.header)

    @property
    def length(self) -> int:
        """The number of rows."""
        if isinstance(self.cells, Excerpt):
            return self.cells.length
        return len(self.cells.codes if isinstance(self.cells, Categories) else self.cells)

    @property
    def _lacks_texts(self) -> bool:
        """Whether only the file has them. As names, 1.1 and 1.10 differ."""
        return isinstance(self.cells, Excerpt) if isinstance(self.cells, Categories) else self.is_fractional

    @cached_property
    def categories(self) -> Categories:
        """The cells as text."""
        if self.table and self._lacks_texts:
            return read_columns(self.table, [], [self.place])[1][self.place]
        return self.cells if isinstance(self.cells, Categories) else _as_text(self.cells)

    @cached_property
    def first_texts(self) -> list[str]:
        """The distinct ones of as many rows as is cheap."""
        return (self.cells if isinstance(self.cells, Categories) else _as_text(self.cells[:_OPENING])).texts

    def head(self) -> "Column":
        """Its first rows."""
        if isinstance(self.cells, Categories):
            return replace(self, cells=Categories.of([self.cells.texts[code] for code in self.cells.codes[:HEAD]]))
        return replace(self, cells=self.cells[:HEAD])

    def equals(self, other: "Column") -> np.ndarray:
        """Whether each row has the same text in both."""
        if self.table and other is not self and (self._lacks_texts or other._lacks_texts):
            return equal_cells(self.table, self.place, other.place)
        if isinstance(self.cells, np.ndarray) and isinstance(other.cells, np.ndarray):
            return (self.cells == other.cells) | (np.isnan(self.cells) & np.isnan(other.cells))
        own, others = self.categories, other.categories
        place_of = {text: place for place, text in enumerate(own.texts)}
        places = np.array([place_of.get(text, -1) for text in others.texts], np.int32)
        return mapped(lambda codes, their_codes: places.take(their_codes) == codes, bool, own.codes, others.codes)

    @cached_property
    def is_numeric(self) -> bool:
        """A stray word among numbers is a fault to report, and does not make them names."""
        if not isinstance(self.cells, Categories):
            return True
        texts = [self.cells.texts[code] for code in self.cells.codes[:HEAD]]
        return are_numbers(texts or [""]) or (not any(texts) and are_numbers(self.cells.texts[:HEAD]))

    @cached_property
    def is_fractional(self) -> bool:
        """Whether it holds numbers, and not only whole ones."""
        if isinstance(self.cells, Categories):
            decimals = filter(has_decimals, filterfalse(str.isdecimal, self.cells.texts) if self.is_numeric else ())
            return any(not re.search(r"[.,]0*\Z", text) for text in decimals)
        parts = (self.cells[part] for part in chain([slice(HEAD)], slices(self.length)))
        return self.cells.dtype.kind == "f" and any((np.floor(part) < part).any() for part in parts)

    @cached_property
    def varies(self) -> bool:
        """Whether it has two different values, apart from missing ones."""
        if isinstance(self.cells, Categories):
            return len({text for text in self.cells.texts[:HEAD] if not is_missing(text)}) > 1
        return bool(np.fmin.reduce(self.cells) < np.fmax.reduce(self.cells))

    @cached_property
    def is_row_count(self) -> bool:
        """Whether it counts the rows, from 0 or 1."""
        if self.length > HEAD and not self.head().is_row_count:
            return False
        values = self.cells
        if isinstance(values, Categories):
            if len(values.texts) < len(values.codes) or not "".join(values.texts).isdecimal() or "" in values.texts:
                return False
            values = np.array(values.texts, float)[values.codes]
        steps = (np.diff(values[part.start : part.stop + 1].astype(float)) for part in slices(len(values)))
        return len(values) > 1 and values[0] in (0, 1) and all((step == 1).all() for step in steps)

    def numbers(self) -> np.ndarray:
        """The cells as float64, with NaN for a missing one."""
        if not isinstance(self.cells, Categories):
            return self.cells.astype(np.float64, copy=False)
        if self.table is None:
            raise BiodistError(f"{self} holds text. Give a column of numbers with --score.")
        if isinstance(self.cells, Excerpt):
            return read_columns(self.table, [self.place], [])[0][:, 0]
        texts, numbers = self.cells.texts, Numbers(self.table.path)
        try:
            values = np.array([np.nan if text in MISSING else numbers.read(text, 0) for text in texts])
            numbers.finish()
        except BiodistError:
            read_columns(self.table, [self.place], [])  # The same fault, with its line.
            raise
        return values[self.cells.codes]


@dataclass(frozen=True)
class Sheet:
    """The columns of a file that are not empty."""

    path: Path
    columns: list[Column]
    table: Table | None = None
    """None for a file of arrays."""

    def fault(self, row: int, problem: str) -> BiodistError:
        """An error at a row of data, counted from 0."""
        place = f"line {self.table.line_of(row)}" if self.table else f"row {row + 1}"
        return BiodistError(f"{self.path}, {place}: {problem}")

    def question(self, what: str, columns: Iterable[Column], remedy: str) -> BiodistError:
        """An error that lists the columns that could be something."""
        return BiodistError(f"{self.path}: {what} could be {some(columns).replace(', col', ' or col')}. {remedy}")

    def column(self, wanted: str) -> Column:
        """By its number, from 1, or by its header."""
        for column in self.columns:
            if is_meant(wanted, column.place, column.header):
                return column
        raise BiodistError(f"{self.path} has no column '{wanted}'. It has {some(self.columns, 12)}.")

    def require_one_length(self, columns: Sequence[Column]) -> None:
        """The arrays of one file need not be."""
        if len({column.length for column in columns}) > 1:
            lengths = some(f"{column.header} has {column.length:,}" for column in columns)
            raise BiodistError(f"{self.path}: its arrays differ in length: {lengths}. Save one value for each trial.")

    def scores(self, columns: Sequence[Column]) -> np.ndarray:
        """`(row, column)`, all finite or NaN."""
        self.require_one_length(columns)
        numbers = [column.numbers() for column in columns]
        values = numbers[0][:, None] if len(numbers) == 1 else np.column_stack(numbers)
        if np.isinf(values).any():
            raise self.fault(
                int(np.isinf(values).any(axis=1).argmax()),
                "the score is infinite; a failure to acquire is written nan. Correct the line or remove it.",
            )
        return values


def _as_text(values: np.ndarray) -> Categories:
    codes, distinct = coded(values)
    return Categories(codes, [repr(value).removesuffix(".0") for value in distinct.astype(float).tolist()])


def is_missing(text: str) -> bool:
    """Whether a cell says that it has no value."""
    return text in MISSING or text.lower() == "nan"


def is_meant(wanted: str, place: int, header: str) -> bool:
    """Whether an option gives this column."""
    return int(wanted) == place + 1 if wanted.isdecimal() else column_name(wanted) == column_name(header)


def score_choices(columns: Sequence[Column]) -> list[Column]:
    """The columns of numbers that vary, if any do; of those, the ones that a header calls scores, if any."""
    numeric = [column for column in columns if column.is_numeric]
    choices = [column for column in numeric if column.varies] or numeric
    called = [column for column in choices if _SCORE_NAME.search(column.name)]
    return [column for column in called if column.name == "score"] or called or choices


def are_numbers(cells: list[str]) -> bool:
    """Whether most of those that are filled in are."""
    given = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(is_number, given)) > len(given)
