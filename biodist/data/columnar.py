"""Large tables as arrays. pyarrow parses them; a block that it refuses is read by line, to say where it is wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import count, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from biodist.data.delimited import SPACES, Numbers, Table, open_text
from biodist.measures.categories import Categories

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")
"""How pandas, R, spreadsheets and databases write a missing number."""
_BLOCK = 2**22
_TEXT = pa.dictionary(pa.int32(), pa.string())

_Block = tuple[np.ndarray, list[Categories]]


def read_columns(table: Table, numeric: Sequence[int]) -> tuple[np.ndarray, dict[int, Categories]]:
    """The columns at the places `numeric` as `(row, column)` float64, and each other column by its place.

    A missing number is NaN. Every row must have as many cells as the first.
    """
    textual = sorted(set(range(len(table.first))) - set(numeric))
    known: list[dict[str, int]] = [defaultdict(count().__next__) for _ in textual]
    codes: list[list[np.ndarray]] = [[np.empty(0, np.uint8)] for _ in textual]
    values, numbers = [np.empty((0, len(numeric)))], Numbers(table.path)
    for line, text in _blocks(table):
        block, columns = _parsed(table, text, numeric, textual) or _by_line(
            table, line, text, numeric, textual, numbers
        )
        values.append(block)
        for column, texts, pieces in zip(columns, known, codes, strict=True):
            places = list(map(texts.__getitem__, column.texts))
            pieces.append(np.array(places, np.min_scalar_type(len(texts)))[column.codes])
    numbers.finish()
    pa.default_memory_pool().release_unused()
    return np.concatenate(values), {
        place: Categories(np.concatenate(pieces), list(texts))
        for place, pieces, texts in zip(textual, codes, known, strict=True)
    }


def _blocks(table: Table) -> Iterator[tuple[int, str]]:
    """Whole rows below the header, with the line of the first."""
    line = table.line + table.headed
    with open_text(table.path) as file:
        for _ in islice(file, line - 1):
            pass
        while text := file.read(_BLOCK):
            text += file.readline()
            if '"' in text and text.count('"') % 2:
                text += "".join(_rest_of_cell(file))
            yield line, text
            line += text.count("\n")


def _rest_of_cell(file: TextIO) -> Iterator[str]:
    for text in file:
        yield text
        if text.count('"') % 2:
            return


def _parsed(table: Table, text: str, numeric: Sequence[int], textual: list[int]) -> _Block | None:
    if table.separator == SPACES:
        text = text.replace("\t", " ").strip()
        while "  " in text:
            text = text.replace("  ", " ")
        text = text.replace("\n ", "\n").replace(" \n", "\n")
    types = {str(place): pa.float64() for place in numeric} | {str(place): _TEXT for place in textual}
    # Its threads may let go of a buffer of Python's while Python exits, which aborts. So it gets its own.
    buffer = pa.BufferOutputStream()
    buffer.write(text.encode())
    try:
        parsed = csv.read_csv(
            buffer.getvalue(),
            csv.ReadOptions(column_names=sorted(types, key=int)),
            csv.ParseOptions(delimiter=table.separator, newlines_in_values='"' in text),
            csv.ConvertOptions(column_types=types, null_values=[]),
        ).combine_chunks()
    except pa.ArrowInvalid:
        return None
    if not parsed.num_rows:
        return None
    columns = [_categories(parsed.column(place).chunk(0)) for place in textual]
    for place, column in zip(textual, columns, strict=True):
        texts, joined = column.texts, "\0" + "\0".join(column.texts)
        # Odd quotation marks, comments, empty rows and repeated headers are left to `Table`.
        if '\0"' in joined or "\n" in joined or (place == 0 and "\0#" in joined and any(map(table.is_comment, texts))):
            return None
        if place == 0 and (("" in texts and not numeric) or (table.headed and table.first[0] in texts)):
            return None
    values = np.array([_array(parsed.column(place).chunk(0)) for place in numeric])
    return values.reshape(len(numeric), parsed.num_rows).T, columns


def _by_line(
    table: Table, start: int, text: str, numeric: Sequence[int], textual: list[int], numbers: Numbers
) -> _Block:
    width, filled = len(table.first), max(place for place, cell in enumerate(table.first, 1) if cell)
    values, rows = [], []
    for line, cells in table.rows_in(StringIO(text), start):
        if len(cells) < filled or any(cells[width:]):
            raise table.fault(
                line, f"{len(cells)} fields, where line {table.line} has {width}. Correct the line or remove it."
            )
        cells += [""] * (width - len(cells))
        values.append([np.nan if cells[place] in MISSING else numbers.read(cells[place], line) for place in numeric])
        rows.append(cells)
    columns = [Categories(np.arange(len(rows)), [cells[place] for cells in rows]) for place in textual]
    return np.array(values).reshape(len(rows), len(numeric)), columns


def _categories(column: pa.DictionaryArray) -> Categories:
    return Categories(_array(column.indices), list(map(str.strip, column.dictionary.to_pylist())))


def _array(column: pa.Array) -> np.ndarray:
    return np.from_dlpack(column)  # `to_numpy` would import pandas.
