"""Tables as spreadsheets save them: any separator, title rows, empty rows and untidy headers.

Rows come from `csv`, as every rerun reads its manifests and must start quickly. `columnar` reads large tables.
"""

import bz2
import csv
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from biodist.errors import BiodistError

MOST_TABLE_BYTES = 2**32
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MOST_TITLE_LINES = 50
_MOST_COMMENT_LINES = 1000
_MOST_LINE = 2**24
SPACES = " "
"""The separator that stands for any run of spaces and tabs."""
SEPARATORS = "\t;,|" + SPACES
FAILED_FORMULA = re.compile(r"#(N/A|[A-Z/0]+[!?])\Z")
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')

Row = tuple[int, list[str]]
"""A line's number and its cells."""
Record = tuple[int, dict[str, str]]
"""A line's number and its cells by column."""


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file, perhaps compressed, whose faults are `BiodistError`s."""
    try:
        with COMPRESSIONS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if reason := getattr(error, "strerror", None):
            raise BiodistError(f"Cannot read {path}: {reason}. Check the path.") from None
        raise BiodistError(f"Cannot unpack {path}: {error}. Copy it again, or name it as what it is.") from None
    except UnicodeDecodeError:
        raise BiodistError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as UTF-8 text.") from None


def require_table_size(path: Path) -> None:
    """Of a table that will be held whole. Score files are not."""
    with suppress(OSError):  # Opening it will say what is wrong.
        if path.stat().st_size > MOST_TABLE_BYTES:
            raise BiodistError(f"{path} is larger than 4 GiB, the limit for a table. Use a part of it.")


def unpacked(path: Path) -> Path:
    """Without the ending that says how it is compressed."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def column_name(cell: str) -> str:
    """A header's cell in lower case, with underscores between its words."""
    return re.sub(r"[\s_-]+", "_", cell.lstrip("#").strip().lower())


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row."""
    if separator == SPACES:
        return (list(map("".join, _WORD.findall(text))) if '"' in text else text.split() for text in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@dataclass(frozen=True)
class Table:
    """Where a table starts in a text file, and how its cells are separated."""

    path: Path
    separator: str
    line: int
    """Of the first row, from 1."""
    first: list[str]
    """The header, or the first row of a table that has none."""
    headed: bool = True

    def rows(self) -> Iterator[Row]:
        """Each row of data, without the header, empty rows and comments."""
        line = self.line + self.headed
        with open_text(self.path) as file:
            yield from self.rows_in(islice(file, line - 1, None), line)

    def rows_in(self, lines: Iterable[str], line: int) -> Iterator[Row]:
        """The rows of data in a part of the file that starts at `line`."""
        try:
            for row in _split(lines, self.separator):
                cells = [cell.strip() for cell in row]
                if any(cells) and not self.is_comment(cells[0]) and not (self.headed and cells == self.first):
                    yield line, cells
                line += 1 + "".join(row).count("\n")
        except csv.Error as error:
            raise self.fault(line, f"{error}. Check its quotation marks.") from None

    def is_comment(self, start: str) -> bool:
        """Below a spreadsheet's header, `#1` is a cell."""
        return start[:1] == "#" and (self.separator == SPACES or not self.headed) and not FAILED_FORMULA.match(start)

    def line_of(self, row: int) -> int:
        """The line of a row of data, counted from 0. It reads the file again, so it is for messages."""
        return next(islice(self.rows(), row, None))[0]

    def fault(self, line: int, problem: str) -> BiodistError:
        """An error that gives the file and the line."""
        return BiodistError(f"{self.path}, line {line}: {problem}")

    def columns(self, names: Sequence[str]) -> dict[str, int]:
        """The place of each of these columns that the header has."""
        header = [column_name(cell) for cell in self.first]
        if repeated := [name for name in names if header.count(name) > 1]:
            raise self.fault(self.line, f"two columns are named '{repeated[0]}'. Keep one.")
        return {name: header.index(name) for name in names if name in header}

    def records(self, required: Sequence[str], optional: Sequence[str] = ()) -> list[Record]:
        """The rows below the header. These columns have these names, and the others their header's text."""
        columns, width = self.columns([*required, *optional]), len(self.first)
        others = {cell: place for place, cell in enumerate(self.first) if cell and place not in columns.values()}
        # A misspelt column would be ignored, and two sessions or two hands would silently become one.
        absent = [name for name in optional if name not in columns]
        for cell in others:
            if near := get_close_matches(column_name(cell), absent, 1, 0.8):
                raise self.fault(
                    self.line, f"there is a column '{cell}'. Did you mean '{near[0]}'? Name it so, or quite unlike it."
                )
        records, places = [], columns | others
        for line, cells in self.rows():
            if any(cells[width:]):
                raise self.fault(
                    line,
                    f"more cells than the header's {width}. "
                    f"Put quotation marks around text that holds {self.separator!r}.",
                )
            cells += [""] * (width - len(cells))
            if any("\n" in cells[place] for place in columns.values()):
                raise self.fault(line, "a cell spans lines. Check its quotation marks.")
            for name in required:
                if not cells[columns[name]]:
                    raise self.fault(line, f"the {name} is empty. Fill it in on every row.")
            records.append((line, {name: cells[place] for name, place in places.items()}))
        if not records:
            raise BiodistError(f"{self.path} has no rows below its header on line {self.line}. Add one for each file.")
        return records


def openings(path: Path, separator: str, headed: bool = True) -> Iterator[Table]:
    """The table that would start at each of the first lines that are not empty."""
    with open_text(path) as file:
        titles = 0
        for line in range(1, _MOST_COMMENT_LINES):
            text = file.readline(_MOST_LINE)
            titles += not text.startswith("#")
            if titles > MOST_TITLE_LINES + 1:
                return
            with suppress(csv.Error):
                if any(cells := [cell.strip() for cell in next(_split([text], separator))]):
                    yield Table(path, separator, line, cells, headed)


def find_table(
    path: Path, starts: Callable[[list[str]], bool], headed: bool = True, any_size: bool = False
) -> Table | None:
    """The table from the first row that `starts` accepts, under whichever separator makes it so."""
    if not any_size:
        require_table_size(path)
    tables = [table for separator in SEPARATORS for table in openings(path, separator, headed) if starts(table.first)]
    # Any title has spaces, so they come last.
    return min(tables, key=lambda table: (table.separator == SPACES, table.line), default=None)


def find_header(path: Path, required: Sequence[str]) -> Table | None:
    """The table whose header has these columns."""
    return find_table(path, lambda cells: set(required) <= set(map(column_name, cells)))


def no_header(path: Path, required: Sequence[str]) -> BiodistError:
    """The error for a file in which `find_header` finds nothing."""
    with open_text(path) as file:
        start = file.readline(100).strip()
    return BiodistError(
        f"{path} has no header row with the columns {' and '.join(required)}; it starts with {start!r}. "
        "Name the columns so."
    )


def is_number(cell: str) -> bool:
    """With a decimal point or comma."""
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def _number(cell: str) -> float:
    if "_" in cell:  # Python alone takes 1_2 for twelve.
        raise ValueError(cell)
    return float(cell.replace(",", ".").replace("−", "-"))


class Numbers:
    """Reads one file's numbers, with a decimal point or comma. A comma that may mark thousands is refused."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._comma: tuple[int, str] | None = None
        self._point = self.has_decimal_commas = False

    def read(self, cell: str, line: int) -> float:
        if "," in cell and not self.has_decimal_commas:
            self._comma = self._comma or (line, cell)
            self.has_decimal_commas = not re.fullmatch(r"\D?[1-9]\d{0,2},\d{3}", cell)
        elif "." in cell:
            self._point = True
        try:
            return _number(cell)
        except ValueError:
            raise BiodistError(
                f"{self._path}, line {line}: {cell[:60]!r} is not a number. Correct the line or remove it."
            ) from None

    def finish(self) -> None:
        if self._comma and (self._point or not self.has_decimal_commas):
            raise BiodistError(
                f"{self._path}, line {self._comma[0]}: the comma in {self._comma[1]!r} could mark decimals "
                "or thousands. Write all numbers with a decimal point, and without grouping."
            )
