"""Features in tables: text with any separator, and Parquet."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa

from biodist.data.blocks import MISSING
from biodist.data.columnar import read_columns
from biodist.data.delimited import SEPARATORS, Table, is_number, openings, require_table_size
from biodist.data.embeddings.choosing import (
    NamedVectors,
    choose_names,
    described,
    has_image_extension,
    is_name_heading,
)
from biodist.data.embeddings.headers import FeatureColumns, feature_columns, titles
from biodist.data.embeddings.joining import Wanted
from biodist.data.listing.folders import folded, tidy, without_extension
from biodist.errors import BiodistError

_ROWS_LOOKED_AT = 100
# What NumPy and PyTorch print around a vector's numbers, as in tensor([1., 2.], device='cuda').
_CALLS = re.compile(r",\s*\w+=[^,)]*|[A-Za-z][\w.]*\(")
_TO_SPACES = str.maketrans(dict.fromkeys("[](){};|\t\n", " ") | {"−": "-"})


def read_text(path: Path, paths: Wanted) -> NamedVectors:
    """A table with or without a header."""
    require_table_size(path)
    table = _find_features(path, paths)
    header, width = table.first if table.headed else [], len(table.first)
    columns = list(zip_longest(*(cells for _, cells in islice(table.rows(), _ROWS_LOOKED_AT)), fillvalue=""))[:width]
    numeric = [place for place, cells in enumerate(columns) if _mostly(is_number, cells)]
    lengths = {place: _vector_length(cells) for place, cells in enumerate(columns) if place not in numeric}
    vectors = {place: length for place, length in lengths.items() if length}
    features = feature_columns(path, header, width, numeric, vectors)
    in_cells = features.places[0] in vectors
    values, categories = read_columns(table, [] if in_cells else features.places)
    texts = {place: column.spelt().tolist() for place, column in categories.items() if place not in vectors}
    read = _cell_reader(path, categories[features.places[0]].spelt().tolist()) if in_cells else values.__getitem__
    return _named(path, titles(header, width), features, read, texts, paths)


def read_parquet(path: Path, paths: Wanted) -> NamedVectors:
    """A table whose vectors are columns of numbers, lists or text."""
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise BiodistError(f"Cannot read {path}: {str(error).rstrip('.')}. Save it again as Parquet.") from None
    numeric, vectors = [], {}
    for place, column in enumerate(table.columns):
        cells = column.drop_null()[:_ROWS_LOOKED_AT].to_pylist()
        if cells and isinstance(cells[0], int | float):
            numeric.append(place)
        elif cells and isinstance(cells[0], list):
            vectors[place] = max(map(np.size, cells))
        elif length := _vector_length(list(map(str, cells))):
            vectors[place] = length
    features = feature_columns(path, table.column_names, table.num_columns, numeric, vectors)
    columns = [table.column(place) for place in features.places]
    read: Callable[[int], object]
    if features.places[0] not in vectors:
        read = np.column_stack([column.cast(pa.float64(), safe=False) for column in columns]).__getitem__
    elif pa.types.is_nested(columns[0].type):
        read = [[] if cell is None else cell for cell in columns[0].to_numpy()].__getitem__
    else:
        read = _cell_reader(path, [cell or "" for cell in columns[0].to_pylist()])
    others = set(range(table.num_columns)).difference(features.places, vectors)
    texts = {place: list(map(str, table.column(place).to_pylist())) for place in sorted(others)}
    return _named(path, titles(table.column_names, table.num_columns), features, read, texts, paths)


def _named(
    path: Path,
    title: list[str],
    features: FeatureColumns,
    read: Callable[[int], object],
    texts: dict[int, list[str]],
    paths: Wanted,
) -> NamedVectors:
    lists = {title[place]: cells for place, cells in texts.items() if any(cells)}
    if not lists:
        raise BiodistError(f"{path} has no column of names, and rows are never matched by order. Add one, as `path`.")
    key = choose_names(path, lists, paths)
    others = [name for place, name in enumerate(title) if place not in features.places and name != key]
    notes = described(path, features.description, f"the column {key}", others)
    return NamedVectors(lists[key], read, notes, [title[place] for place in features.places if features.is_loose])


def _find_features(path: Path, paths: Wanted) -> Table:
    """Under the separator that sets names beside numbers, from the header above the first whole row."""
    stems = set() if callable(paths) else set(map(_stem, paths))

    def has_name(row: Table) -> bool:
        texts = (cell for cell in row.first if not is_number(cell) and not is_name_heading(cell))
        return any(has_image_extension(cell) or _stem(cell) in stems for cell in texts)

    def is_data(row: Table) -> bool:
        numbers = [float(cell.replace(",", ".").replace("−", "-")) for cell in row.first if is_number(cell)]
        counts = len(numbers) > 1 and numbers[0] in (0, 1) and all(b == a + 1 for a, b in pairwise(numbers))
        if _filled(row) < 2 or not (numbers or _vector_length(row.first)):
            return False
        return has_name(row) or not (counts or any(map(is_name_heading, row.first)))

    readings = [list(openings(path, separator)) for separator in SEPARATORS]
    rows = max(readings, key=lambda rows: max((is_data(row) and 1 + has_name(row) for row in rows), default=0))
    if not (data := list(filter(is_data, rows))):
        raise BiodistError(f"{path} has no row of a file name followed by numbers. Write one for each image.")
    width = mode(map(_filled, data))
    first = next(row for row in data if _filled(row) == width or has_name(row))
    above = [row for row in rows if row.line < first.line and _filled(row) >= max(width - 1, 2) and not has_name(row)]
    if not above:
        return replace(first, headed=False)
    header = max(above, key=lambda row: (any(map(is_name_heading, row.first)), row.line))
    # R's write.table gives the row names no heading.
    return replace(header, first=["", *header.first]) if len(header.first) == len(first.first) - 1 else header


def _stem(name: str) -> str:
    return folded(without_extension(tidy(name).rpartition("/")[2]))


def _filled(row: Table) -> int:
    return max((place for place, cell in enumerate(row.first, 1) if cell), default=0)


def _mostly(is_kind: Callable[[str], object], cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(bool(is_kind(cell)) for cell in given) > len(given)


def _pieces(cell: str) -> list[str]:
    """Of a vector in one cell. Beside spaces or semicolons, a comma marks decimals."""
    text = (_CALLS.sub("", cell) if "(" in cell else cell).translate(_TO_SPACES).replace(" ,", ", ").strip(", ")
    return text.replace(", ", " ").replace(",", ".").split() if " " in text else text.split(",")


def _length(cell: str) -> int:
    """How many numbers a cell holds, if it is a vector."""
    if is_number(cell):
        return 0
    pieces = _pieces(cell)
    return len(pieces) * (len(pieces) > 1 and all(piece == "..." or is_number(piece) for piece in pieces))


def _vector_length(cells: Sequence[str]) -> int:
    return max(map(_length, cells), default=0)


def _cell_reader(path: Path, cells: list[str]) -> Callable[[int], np.ndarray]:
    def read(row: int) -> np.ndarray:
        try:
            return np.array([] if cells[row] in (*MISSING, "[]") else _pieces(cells[row]), float)
        except ValueError:
            cause = "NumPy shortened it with '...' when it was printed" if "..." in cells[row] else "it holds text"
            raise BiodistError(
                f"{path}: the vector {cells[row][:40]!r} in row {row + 1} cannot be read, as {cause}. "
                "Write all its numbers, as vector.tolist() does."
            ) from None

    return read
