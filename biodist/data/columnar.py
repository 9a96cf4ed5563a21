"""Large tables as arrays: eight bytes for a number, and one to four for a text."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import inf

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biodist.data.blocks import TEXT, THREADS, as_numpy, read_blocks
from biodist.data.delimited import Table
from biodist.headroom import require_headroom
from biodist.measures.categories import Categories


@dataclass(frozen=True)
class Excerpt(Categories):
    """The first rows of a column that has too many distinct texts to keep in case they are wanted."""

    length: int
    """Of the whole column."""
    last: str
    """Its last cell."""


def read_columns(
    table: Table, numeric: Sequence[int], textual: Sequence[int] | None = None, most_bytes: float = inf
) -> tuple[np.ndarray, dict[int, Categories]]:
    """The columns at the places `numeric` as `(row, column)` float64, and those of text, by default all the others.

    A missing number is NaN. Texts are in order of appearance. A column whose distinct texts take more than
    `most_bytes` is an `Excerpt`. Every row must have as many cells as the first.
    """
    textual = sorted(set(range(len(table.first))) - set(numeric)) if textual is None else textual
    # A bytearray grows where it is. Joining the blocks at the end would hold everything twice.
    numbers, length, encoders = bytearray(), 0, [_Encoder(most_bytes) for _ in textual]
    encoding: Iterable[None] = ()
    with ThreadPoolExecutor(THREADS) as pool:
        for block in read_blocks(table, numeric, textual):
            numbers += block.numbers.ravel().data
            length += len(block.numbers)
            list(encoding)  # An encoder takes one block at a time.
            encoding = pool.map(_Encoder.add, encoders, block.texts)
        list(encoding)
    columns = {place: encoder.finish(length) for place, encoder in zip(textual, encoders, strict=True)}
    pa.default_memory_pool().release_unused()
    return np.frombuffer(numbers).reshape(length, len(numeric)), columns


def equal_cells(table: Table, first: int, second: int) -> np.ndarray:
    """Whether each row has the same text at these two places. Neither column is kept."""
    blocks = read_blocks(table, [], [first, second])
    return np.concatenate([as_numpy(pc.equal(*block.texts).cast(pa.uint8())).astype(bool) for block in blocks])


class _Encoder:
    """Numbers a column's texts. pyarrow must hash the known ones again each time, so cells wait until that pays."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes, self._is_whole = most_bytes, True
        self._known = self._last = pa.nulls(0, TEXT)
        self._codes, self._type = bytearray(), np.dtype(np.uint8)
        self._waiting: list[pa.Array] = []
        self._waiting_bytes = 0

    def add(self, cells: pa.Array) -> None:
        self._last = cells if len(cells) else self._last
        self._is_whole &= self._known.nbytes <= self._most_bytes
        if self._is_whole:
            self._waiting.append(cells)
            self._waiting_bytes += cells.nbytes
            if self._waiting_bytes >= self._known.nbytes + min(7 * self._known.nbytes, 2**23):
                self._encode()

    def _encode(self) -> None:
        require_headroom(8 * self._known.nbytes)
        encoded = pa.chunked_array([self._known, *self._waiting]).dictionary_encode()
        if not len(encoded):
            return
        codes = np.concatenate([as_numpy(chunk.indices) for chunk in encoded.chunks if len(chunk)])[len(self._known) :]
        self._known, self._waiting, self._waiting_bytes = encoded.chunks[-1].dictionary, [], 0
        if (wider := np.min_scalar_type(len(self._known))) != self._type:
            self._codes, self._type = bytearray(np.frombuffer(self._codes, self._type).astype(wider).data), wider
        self._codes += codes.astype(self._type).data

    def finish(self, length: int) -> Categories:
        if self._waiting:
            self._encode()
        codes, texts = np.frombuffer(self._codes, self._type), self._known.to_pylist()
        return Categories(codes, texts) if self._is_whole else Excerpt(codes, texts, length, self._last[-1].as_py())
