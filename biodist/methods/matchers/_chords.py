"""Distances between real vectors, each in the cheapest of three precisions that is right to 1e-4 of it.

Most come from products of 16-bit integers. Near pairs are subtracted in float32, and the nearest in float64.
The pair alone decides which, and every sum is exact or has one order, so a pair has the same bits wherever it is met.
"""

import math

import numpy as np

from biodist.errors import BiodistError
from biodist.kernels.jit import inlined, kernel
from biodist.kernels.lanes import LANES, load, splat
from biodist.methods.matchers._product_tiles import COLUMNS, ROWS, in_panels, multiply_pair, multiply_panels, shift_for
from biodist.methods.matchers._short_vectors import ShortVectors, short_vectors, summed

BLOCK_VALUES = 2**23
_SINGLE_TERMS = 2**11
"""So many are added up in float32."""
_LEAST_SINGLE = 1e-25
"""A smaller sum may have lost terms to underflow."""


@inlined
def _distance(square: float, unit: bool) -> float:
    # Half the squared chord is 1 − cos, and keeps its precision at small angles.
    return (2.0 if square > 4 else square / 2) if unit else math.sqrt(square)


@inlined
def _in_singles(left: np.ndarray, row: int, right: np.ndarray, column: int) -> float:
    size, square = left.shape[1], 0.0
    for start in range(0, size, _SINGLE_TERMS):
        sums = splat(np.float32(0))
        for at in range(start, min(start + _SINGLE_TERMS, size), LANES):
            differences = load(left, row * size + at) - load(right, column * size + at)
            sums = sums + differences * differences
        square += summed(sums)
    return square


@inlined
def _subtracted(left: ShortVectors, row: int, right: ShortVectors, column: int) -> float:
    """The squared distance of a pair that is too near for the integers."""
    mine, theirs = left.factors[row], right.factors[column]
    square = _in_singles(left.singles, row, right.singles, column)
    if not max(left.singles_from[row], right.singles_from[column], _LEAST_SINGLE) < square < np.inf:
        square = 0.0
        for at in range(left.rows.shape[1]):
            square += (left.rows[row, at] * mine - right.rows[column, at] * theirs) ** 2
    return square if mine and theirs else 2.0


@inlined
def _multiplied(left: ShortVectors, row: int, right: ShortVectors, column: int, product: int, weight: float) -> tuple:
    """The squared distance from the integers' product, and whether it is too small to be right."""
    step = 2 * weight * left.steps[row]
    square = (left.squares[row] + right.squares[column]) - product * (step * right.steps[column])
    return square, square < max(left.shorts_from[row], right.shorts_from[column])


@kernel
def _fill(left: ShortVectors, right: ShortVectors, unit: bool, distances: np.ndarray, top: int, first: int) -> None:
    """The block of `distances` whose corner is at the row `top` and the column `first`."""
    probes, gallery = in_panels(left.shorts, np.intp(ROWS)), in_panels(right.shorts, np.intp(LANES))
    height, width, products = len(left.rows), len(right.rows), np.empty((ROWS, COLUMNS), np.int32)
    weight, near_rows = 2.0 ** shift_for(left.shorts.shape[1]), np.empty(ROWS, np.intp)
    for start in range(0, width, COLUMNS):
        panels, count = gallery[start // LANES : (start + COLUMNS) // LANES], min(COLUMNS, width - start)
        for rows in range(0, height, ROWS):
            multiply_panels(probes[rows // ROWS], panels, products)
            doubtful = 0
            for row in range(rows, min(rows + ROWS, height)):
                any_near = False
                for at in range(count):
                    column = np.uintp(start + at)  # It cannot wrap around, so this loop becomes vector code.
                    square, is_near = _multiplied(left, row, right, column, products[row - rows, at], weight)
                    distances[top + row, np.uintp(first + start + at)] = _distance(square, unit)
                    any_near |= is_near
                near_rows[doubtful] = row
                doubtful += any_near
            for at in range(count if doubtful else 0):
                for place in range(doubtful):
                    row = near_rows[place]
                    if _multiplied(left, row, right, start + at, products[row - rows, at], weight)[1]:
                        square = _subtracted(left, row, right, start + at)
                        distances[top + row, first + start + at] = _distance(square, unit)


@kernel
def _listed(left: ShortVectors, right: ShortVectors, unit: bool, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    distances, weight = np.empty(len(rows), np.float32), 2.0 ** shift_for(left.shorts.shape[1])
    for pair in range(len(rows)):
        row, column = rows[pair], columns[pair]
        product = multiply_pair(left.shorts, row, right.shorts, column)
        square, is_near = _multiplied(left, row, right, column, product, weight)
        distances[pair] = _distance(_subtracted(left, row, right, column) if is_near else square, unit)
    return distances


def _common_type(probes: np.ndarray, gallery: np.ndarray) -> type:
    """The real type that holds the values of both, which must be equally many."""
    mine, theirs = (math.prod(cube.shape[1:]) for cube in (probes, gallery))
    if mine != theirs:
        raise BiodistError(
            f"Features of {mine:,} values cannot be compared with features of {theirs:,}. "
            "Describe images of one size with one method."
        )
    return np.float32 if np.result_type(probes, gallery, np.float32) == np.float32 else np.float64


def all_chords(probes: np.ndarray, gallery: np.ndarray, unit: bool) -> np.ndarray:
    """Float32 `(probe, gallery)`: Euclidean distances or, if `unit`, half their squares at length 1."""
    dtype, distances = _common_type(probes, gallery), np.empty((len(probes), len(gallery)), np.float32)
    side = max(1, BLOCK_VALUES // max(1, math.prod(gallery.shape[1:])))  # The copies of long vectors stay small.
    for column in range(0, len(gallery), side):
        right = short_vectors(gallery[column : column + side], dtype, unit)
        for row in range(0, len(probes), side):
            _fill(short_vectors(probes[row : row + side], dtype, unit), right, unit, distances, row, column)
    return distances


def listed_chords(
    probes: np.ndarray, gallery: np.ndarray, rows: np.ndarray, columns: np.ndarray, unit: bool
) -> np.ndarray:
    """`all_chords(probes, gallery, unit)[rows, columns]`, at the cost of the list."""
    dtype = _common_type(probes, gallery)
    return _listed(short_vectors(probes, dtype, unit), short_vectors(gallery, dtype, unit), unit, rows, columns)
