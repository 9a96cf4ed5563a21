"""A large table, block by block. pyarrow parses each; one that it refuses is read by line, to say where it is wrong."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from io import StringIO
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from biodist.data.delimited import SPACES, Numbers, Table, is_number, open_text
from biodist.headroom import require_headroom

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")
"""How pandas, R, spreadsheets and databases write a missing number."""
TEXT = pa.large_string()
_BLOCK = 3 << 20
"""Characters, for every 400 columns: each column costs some time in each block."""
THREADS = min(os.cpu_count() or 1, 3)
_SPACE, _NEWLINE = b" \n"


class Block(NamedTuple):
    """Some consecutive rows."""

    numbers: np.ndarray
    """`(row, column)`, with NaN for a missing one."""
    texts: list[pa.Array]
    """Each column's cells, without spaces around them."""


def read_blocks(table: Table, numeric: Sequence[int], textual: Sequence[int]) -> Iterator[Block]:
    """The columns at these places, of rows that must all have as many cells as the first."""
    parser, line = _BlockParser(table, numeric, textual), table.line + table.headed
    under_way: deque[tuple[str, Future]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        texts = _texts(table)
        while True:
            for text in islice(texts, 2 * THREADS - len(under_way)):
                require_headroom(8 * len(text))
                under_way.append((text, pool.submit(parser.at_once, text)))
            if not under_way:
                break
            text, parsing = under_way.popleft()
            block, lines = parsing.result()
            yield block or parser.by_line(text, line)
            line += lines
    parser.numbers.finish()


def as_numpy(column: pa.Array) -> np.ndarray:
    """Of numbers without nulls. `to_numpy` would import pandas."""
    return np.from_dlpack(column)


def _texts(table: Table) -> Iterator[str]:
    """Whole rows below the header."""
    size = _BLOCK * min(1 + len(table.first) // 400, 4)
    with open_text(table.path) as file:
        for _ in islice(file, table.line + table.headed - 1):
            pass
        while text := file.read(size):
            text += file.readline()
            if '"' in text and text.count('"') % 2:
                text += "".join(_rest_of_cell(file))
            yield text


def _rest_of_cell(file: TextIO) -> Iterator[str]:
    """No cell is longer than `csv` allows, so a stray quotation mark does not draw in the rest of the file."""
    length = 0
    for text in file:
        yield text
        length += len(text)
        if text.count('"') % 2 or length > 2**17:
            return


class _BlockParser:
    def __init__(self, table: Table, numeric: Sequence[int], textual: Sequence[int]) -> None:
        self.numbers, self._table, self._numeric, self._textual = Numbers(table.path), table, numeric, textual
        self._names = list(map(str, range(len(table.first))))
        # The first column shows comments, empty rows and repeated headers.
        self._texts = [place for place in dict.fromkeys([*textual, 0]) if place not in numeric]
        types = {str(place): pa.float64() for place in numeric} | {str(place): TEXT for place in self._texts}
        self._conversions = [
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=MISSING,
                check_utf8=False,
                decimal_point=point,
            )
            for point in ".,"
        ]
        self._header_would_pass = table.headed and all(
            is_number(table.first[place]) or table.first[place] in MISSING for place in numeric
        )

    def at_once(self, text: str) -> tuple[Block | None, int]:
        """The block, unless it has anything odd, and its number of lines."""
        is_spaced = self._table.separator == SPACES
        content = np.frombuffer((text.replace("\t", " ") if is_spaced else text).encode(), np.uint8)
        lines = int(np.count_nonzero(content == _NEWLINE))
        return self._parsed(text, _single_spaced(content) if is_spaced else content), lines

    def _parsed(self, text: str, content: np.ndarray) -> Block | None:
        separator, width, is_quoted = self._table.separator, len(self._numeric), '"' in text
        # Its threads may let go of a buffer of Python's while Python exits, which aborts. So it gets its own.
        buffer = pa.allocate_buffer(len(content))
        np.frombuffer(buffer, np.uint8)[:] = content
        try:
            parsed = csv.read_csv(
                buffer,
                csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=self._names),
                csv.ParseOptions(delimiter=separator, quote_char=is_quoted and '"', newlines_in_values=is_quoted),
                self._conversions[self.numbers.has_decimal_commas],
            )
        except pa.ArrowInvalid:
            return None
        if not parsed.num_rows:
            return None
        (rows,) = parsed.combine_chunks().to_batches()
        numbers = np.empty((len(rows), 0))
        if width:
            numbers = rows.select(range(width)).to_tensor(null_to_nan=True).to_numpy()
        columns = [rows.column(place) for place in range(width, rows.num_columns)]
        if not text.isascii() or any(blank in text for blank in " \t\v\f" if blank != separator):
            columns = list(map(pc.utf8_trim_whitespace, columns))
        first = columns[self._texts.index(0)] if 0 in self._texts else None
        if (is_quoted and any(map(_is_oddly_quoted, columns))) or self._may_lack_data(text, numbers, first):
            return None
        return Block(numbers, columns[: len(self._textual)])

    def _may_lack_data(self, text: str, numbers: np.ndarray, first: pa.Array | None) -> bool:
        """Whether any row could be empty, a comment or the header again."""
        lacks_numbers = np.isnan(numbers).all(axis=1)
        if first is None:
            return self._table.separator != SPACES and bool(lacks_numbers.any())
        lengths, header = as_numpy(pc.binary_length(first)), self._table.first[0]
        if (lacks_numbers & (lengths == 0)).any():
            return True
        if "#" in text and self._table.is_comment("#") and pc.starts_with(first, "#").true_count:
            return True
        if not self._header_would_pass:
            return False
        return bool(((lengths == len(header.encode())) & (as_numpy(pc.find_substring(first, header)) == 0)).any())

    def by_line(self, text: str, start: int) -> Block:
        """The block that starts at this line, or its first fault."""
        table, read = self._table, self.numbers.read
        width, filled = len(table.first), max(place for place, cell in enumerate(table.first, 1) if cell)
        values, rows = [], []
        for line, cells in table.rows_in(StringIO(text), start):
            if len(cells) < filled or any(cells[width:]):
                raise table.fault(
                    line, f"{len(cells)} fields, where line {table.line} has {width}. Correct the line or remove it."
                )
            cells += [""] * (width - len(cells))
            values.append([np.nan if cells[place] in MISSING else read(cells[place], line) for place in self._numeric])
            rows.append(cells)
        columns = [_as_arrow([cells[place] for cells in rows]) for place in self._textual]
        return Block(np.array(values, float).reshape(len(rows), len(self._numeric)), columns)


def _single_spaced(content: np.ndarray) -> np.ndarray:
    """With one space between two cells, and none at either end of a line."""
    is_blank = np.concatenate([[True], content <= _SPACE, [True]])
    if not (is_blank[:-2] & is_blank[1:-1]).any() and content[-1] != _SPACE:
        return content
    is_space = content == _SPACE
    content = content[~(is_space & np.append(is_space[1:] | (content[1:] == _NEWLINE), True))]
    return content[~((content == _SPACE) & np.append(True, content[:-1] == _NEWLINE))]


def _is_oddly_quoted(column: pa.Array) -> bool:
    return bool(pc.starts_with(column, '"').true_count or pc.match_substring(column, "\n").true_count)


def _as_arrow(cells: list[str]) -> pa.Array:
    """`pa.array` would import pandas."""
    encoded = list(map(str.encode, cells))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.Array.from_buffers(TEXT, len(cells), [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))])
