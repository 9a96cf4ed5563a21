"""A score file of text or of arrays, as a sheet of columns."""

import array as packed
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from biodist.data.arrayfiles import ARRAY_SUFFIXES, load_arrays
from biodist.data.columnar import Excerpt, read_columns
from biodist.data.delimited import Numbers, Table, is_number
from biodist.data.scorefiles.locating import has_decimals, locate
from biodist.data.scorefiles.scoreset import says_genuine
from biodist.data.scorefiles.sheets import HEAD, Column, Sheet, are_numbers, is_meant
from biodist.errors import BiodistError
from biodist.measures.categories import Categories, coded

_WIDEST_LIST = 20
_MOST_TEXT_BYTES = 2**22
"""Of a column's distinct texts, until it is known to matter. Rows' numbers and pairs' names may all differ."""
_SUMMARY = re.compile(r"(total|sum|mean|average|std|eer)\W*", re.IGNORECASE)


def load_sheet(path: Path, score: str | None, genuine: bool | None = None) -> Sheet:
    """`genuine` is given for a file of one kind of trial."""
    if path.exists() and not path.is_file():
        raise BiodistError(f"{path} is a folder or a pipe. Give a file of scores.")
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return _from_arrays(path, score, genuine)
    table = locate(path, one_kind=genuine is not None, score=score)
    try:
        return _from_text(table, score)
    except BiodistError:
        if genuine is not None and not table.headed and not score and (sheet := _last_fields(table)):
            return sheet
        raise


def _from_arrays(path: Path, score: str | None, genuine: bool | None) -> Sheet:
    """One matrix has its columns. Of several arrays, each is a column."""
    arrays: dict[str, np.ndarray] = {}
    for name, array in load_arrays(path).items():
        arrays |= {field: array[field] for field in array.dtype.names} if array.dtype.names else {name: array.squeeze()}
    arrays = {name: array for name, array in arrays.items() if array.size > 1 and array.dtype.kind in "biufU"}
    if genuine is not None and not score:
        arrays = {name: array for name, array in arrays.items() if says_genuine(name) is genuine} or arrays
    if not arrays:
        raise BiodistError(f"{path} holds no scores. Save them as a plain vector or matrix of numbers.")
    name, matrix = next(iter(arrays.items()))
    if len(arrays) > 1 or matrix.ndim != 2 or name == score:
        columns = [(name, array.ravel()) for name, array in arrays.items()]
    else:
        columns = [("", column) for column in (matrix if len(matrix) == 2 < matrix.shape[1] else matrix.T)]
    return Sheet(path, [Column(place, name, _cells(array)) for place, (name, array) in enumerate(columns)])


def _cells(array: np.ndarray) -> np.ndarray | Categories:
    if array.dtype.kind != "U":
        return array
    codes, padded = coded(array)
    places, texts = coded(np.char.strip(padded))
    return Categories(places[codes], texts.tolist())


def _from_text(table: Table, score: str | None) -> Sheet:
    """Only what may be scores is read as numbers, so that other columns may hold anything."""
    head = [cells for _, cells in islice(table.rows(), HEAD)]
    if not head:
        raise BiodistError(f"{table.path} holds no scores. Give a file with a trial on each line.")
    headers = table.first if table.headed else [""] * len(table.first)
    places = range(len(headers))
    wanted = [place for place in places if is_meant(score or "score", place, headers[place])]
    numeric = [
        place
        for place in wanted or places
        if are_numbers(cells := [row[place] for row in head if place < len(row)])
        and (any(map(has_decimals, cells)) or (place and len(headers) > _WIDEST_LIST))
    ]
    for place in numeric:
        _refuse_thousands(table, [row[place] for row in head if place < len(row)])
    numbers, texts = read_columns(table, numeric, most_bytes=_MOST_TEXT_BYTES)
    if 0 in texts:
        _refuse_summary(table, texts[0])
    by_place = dict(zip(numeric, numbers.T, strict=True)) | {
        place: column for place, column in texts.items() if headers[place] or any(column.texts)
    }
    return Sheet(table.path, _unnumbered([Column(n, headers[n], by_place[n], table) for n in sorted(by_place)]), table)


def _refuse_summary(table: Table, names: Categories) -> None:
    if _SUMMARY.fullmatch(last := names.last if isinstance(names, Excerpt) else names.texts[-1]):
        line = table.line_of(names.length - 1 if isinstance(names, Excerpt) else int(names.codes.argmax()))
        raise table.fault(line, f"the row '{last}' looks like a summary, and not like a trial. Remove it.")


def _refuse_thousands(table: Table, cells: list[str]) -> None:
    """Where semicolons separate, 873 beside 1.204 is less than it."""
    are_grouped = table.separator == ";" and all(re.fullmatch(r"0|[1-9]\d{0,2}(\.\d{3})*", cell) for cell in cells)
    if are_grouped and any(len(cell) == 3 for cell in cells) and (grouped := [cell for cell in cells if "." in cell]):
        raise table.fault(
            table.line_of(cells.index(grouped[0])),
            f"the point in {grouped[0]!r} could mark decimals or thousands. Write the numbers without grouping.",
        )


def _unnumbered(columns: list[Column]) -> list[Column]:
    """Without the numbers that pandas gives to nameless rows and columns. Those of a square may be subjects."""
    has_index = not columns[0].header and columns[0].is_row_count
    rest = columns[has_index:]
    if [column.header for column in rest] != list(map(str, range(len(rest)))) or not rest:
        return columns
    is_square = has_index and columns[0].length == len(rest)
    return columns if is_square else [replace(column, header="") for column in rest]


def _last_fields(table: Table) -> Sheet | None:
    """The last field of each line, if the lines differ only in how many names come before it, as pyeer's may."""
    numbers, scores, shapes = Numbers(table.path), packed.array("d"), Counter[tuple[int, bool]]()
    for line, cells in table.rows():
        if any(map(has_decimals, cells[:-1])) or not is_number(cells[-1]) or _SUMMARY.fullmatch(cells[0]):
            return None
        scores.append(numbers.read(cells[-1], line))
        shapes[len(cells), has_decimals(cells[-1])] += 1
    numbers.finish()
    width, decimals = shapes.most_common(1)[0][0]
    column = Column(width - 1, "", np.frombuffer(scores))
    # A title or a line cut short ends in a whole number, and a label is constant.
    if not column.varies or (decimals and any(other != width and not has for other, has in shapes)):
        return None
    return Sheet(table.path, [column], table)
