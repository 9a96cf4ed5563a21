"""The separator, header and first line of a score file, whose header may have any names or be absent."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from biodist.data.blocks import MISSING
from biodist.data.delimited import (
    FAILED_FORMULA,
    SEPARATORS,
    SPACES,
    Table,
    column_name,
    find_table,
    is_number,
    openings,
    unpacked,
)
from biodist.errors import BiodistError

_WHOLE = re.compile(r"[+−-]?\d+|nan", re.IGNORECASE)


def has_decimals(cell: str) -> bool:
    """Whether a cell is a number written otherwise than in digits alone."""
    return is_number(cell) and not _WHOLE.fullmatch(cell)


def locate(path: Path, *, one_kind: bool, score: str | None) -> Table:
    """The file's table. A file of `one_kind` of trial may have a single column."""
    if table := find_table(
        path, lambda cells: {"score", "probe_subject_id"} <= set(map(column_name, cells)), any_size=True
    ):
        return table
    # Spaces go with any row, so they are chosen only where they reveal more numbers.
    heads = {
        separator: [row for row in openings(path, separator, headed=False) if len(row.first) > (separator != SPACES)]
        for separator in SEPARATORS
    }
    data = {
        separator: [row for row in rows if any(map(is_number, row.first)) and not row.is_comment(row.first[0])]
        for separator, rows in heads.items()
    }
    separator = max(SEPARATORS, key=lambda separator: _fit(data[separator]))
    if not data[separator]:
        raise BiodistError(f"{path} holds no scores. Give a file with a trial on each line.")
    widths = {len(row.first) for row in data[SPACES]}
    if separator == "\t" and widths in ({4}, {5}) and len(data["\t"][0].first) == 2:
        separator = SPACES  # bob's fields, with a tab before the score.
    elif separator == SPACES and widths == {1} and data[","]:
        pairs = _start(heads[","], data[","])
        if _commas_divide(pairs, [row.first for row in data[","]], one_kind, score):
            return pairs
    table = _start(heads[separator], data[separator])
    rest = [row.first for row in data[separator][1:]]
    if table.first == ["0"] and unpacked(path).suffix.lower() == ".csv" and rest and all("." in row[0] for row in rest):
        raise table.fault(table.line, "the 0 could be a score or pandas' header. Write 0.0, or name the column.")
    return table


def _fit(rows: list[Table]) -> tuple[int, int, int]:
    """How many rows have numbers, have decimals, and have the commonest width."""
    widths = Counter(len(row.first) for row in rows)
    return len(rows), sum(any(map(has_decimals, row.first)) for row in rows), max(widths.values(), default=0)


def _commas_divide(pairs: Table, rows: list[list[str]], one_kind: bool, score: str | None) -> bool:
    """`0,53` is one number, but `1,45` on every line may be a label or a name, and a score."""
    if pairs.headed or score == "2":
        return True
    if not all(len(row) == 2 and re.fullmatch(r"0|[1-9]\d*", row[1]) for row in rows):
        return False
    if not one_kind:
        return True
    # Only a sign, or a 0 before every comma, shows that the first number is no name.
    wholes = {whole for whole, _ in rows}
    is_unclear = wholes == {"-1"} or not (wholes == {"0"} or any(whole[:1] in "+-−" for whole in wholes))
    is_unclear |= len(rows) > 1 and {decimals for _, decimals in rows} in ({"1"}, {"0"})
    if is_unclear and not score:
        raise pairs.fault(
            pairs.line,
            "the comma could mark decimals or divide two columns. If it marks decimals, write points. If not, give "
            "the score's column with --score.",
        )
    return is_unclear


def _start(rows: list[Table], data: list[Table]) -> Table:
    """From the header, or else from the first row of data. Text above that is a title."""
    patterns = [tuple(map(is_number, row.first)) for row in data]
    typical = data[patterns.index(Counter(reversed(patterns)).most_common(1)[0][0])]
    rows = [row for row in rows if not (row.separator == SPACES and row.is_comment(row.first[0]))]
    above = [row for row in rows if row.line <= typical.line]
    headers: list[Table] = []
    for row in above:
        below = [later.first for later in data if later.line > row.line]
        model = below[0] if row is typical and below else typical.first
        # R, and pandas between spaces, write nothing above the rows' names.
        cells = [""] * (len(row.first) == len(model) - 1) + row.first
        if below and _filled(model) <= _filled(cells) <= len(model) and _is_header(cells, below):
            # Below a header, a row that shares a cell with the data is one whose score is at fault.
            is_shared = any(
                cell and cell == value for later in below for cell, value in zip(cells, later, strict=False)
            )
            headers += [replace(row, first=cells, headed=True)] * (not (headers and is_shared))
    if headers:
        return headers[-1]
    # The first row may lack its score.
    return next(
        row
        for row in above
        if row is data[0] or _has_gap(row.first) or 1 < _filled(row.first) == len(typical.first) - 1 < len(row.first)
    )


def _has_gap(cells: list[str]) -> bool:
    return any(cell in MISSING or FAILED_FORMULA.match(cell) for cell in cells if cell)


def _filled(cells: list[str]) -> int:
    return max(place for place, cell in enumerate(cells, 1) if cell)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    if not any(map(is_number, cells)):
        return not _has_gap(cells) or len(cells) > 5
    # Numbers as names: a matrix's subjects, or pandas' 0, 1, 2.
    if len(cells) < 2 or any(map(has_decimals, cells)):
        return False
    names = [row[0] for row in below]
    if not cells[0]:
        return all(names) and not any(map(has_decimals, names))
    decimals = min(sum(map(has_decimals, row)) for row in below)
    if cells == list(map(str, range(len(cells)))):
        return decimals > 0 or len(cells) > 5
    return not is_number(cells[0]) and not set(names).isdisjoint(cells[1:]) and (decimals > 1 or len(cells) > 5)
