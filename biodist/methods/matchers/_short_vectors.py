"""Real vectors rounded to 16-bit integers, with the squared distances below which that is too coarse.

A value is rounded up or down at random, by a fixed draw for its place in the vector. Errors then cancel even where many
values are equal, and that of a squared distance d² has a deviation of at most d times the larger of the two steps.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from biodist.errors import BiodistError
from biodist.kernels.jit import intrinsic, kernel
from biodist.kernels.lanes import HALF, if_greater, load_half, splat_half, store
from biodist.methods.matchers._aligned import aligned_singles
from biodist.methods.matchers._product_tiles import STRETCH, shift_for

TOLERANCE = 1e-4
_DEVIATIONS = 6.5
"""An error passes so many times its largest deviation with a chance of about 10⁻⁹, and a usual one far more rarely."""
_MOST_VALUE = 2**15 - 2
_MOST_LENGTH = 46_300
"""Of a stretch. Rounding adds less than 8, so the product of two stays below 2³¹."""
_LEAST_SQUARE = 1e-300
"""Of a vector's length. Below it float64 loses digits, and the vector counts as zero."""


class ShortVectors(NamedTuple):
    """The vectors `rows * factors[:, None]` in three precisions. The two copies are padded with zeros."""

    rows: np.ndarray
    factors: np.ndarray
    singles: np.ndarray
    """As float32."""
    singles_from: np.ndarray
    """The least squared distance that those give within the tolerance."""
    shorts: np.ndarray
    """As multiples of `steps`."""
    shorts_from: np.ndarray
    steps: np.ndarray
    squares: np.ndarray
    """The squared length of `shorts * steps`."""


@intrinsic
def summed(_: Any, lanes: Any) -> Any:
    """The sum of real lanes, half onto half, which is one order on every processor."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, index = arguments[0], ir.IntType(32)
        while half := values.type.count // 2:
            places = (ir.Constant(ir.VectorType(index, half), list(range(at, at + half))) for at in (0, half))
            values = builder.fadd(*(builder.shuffle_vector(values, values, own) for own in places))
        return builder.extract_element(values, index(0))

    return lanes.dtype(lanes), emit


@kernel
def _sizes(values: np.ndarray, peaks: np.ndarray) -> tuple[float, float]:
    """The squared length, and the largest factor after which the values fit their integers."""
    peak, square, longest = splat_half(0.0), 0.0, 0.0
    for start in range(0, len(values), STRETCH):
        sums = splat_half(0.0)
        for at in range(start, start + STRETCH, HALF):
            squares = load_half(values, at) * load_half(values, at)
            sums, peak = sums + squares, if_greater(squares, peak, squares, peak)
        square, longest = square + summed(sums), max(longest, summed(sums))
    store(peaks, 0, peak)
    highest = 0.0
    for own in peaks:
        highest = max(highest, own)
    return square, min(_MOST_LENGTH / math.sqrt(longest), _MOST_VALUE / math.sqrt(highest))


@kernel
def _shorten(vectors: ShortVectors, draws: np.ndarray, unit: bool) -> None:
    values, peaks, size = np.zeros(len(draws)), np.empty(HALF), vectors.rows.shape[1]
    # In squared steps. The errors' own squares do not cancel, nor do the bits that the products lose.
    for_rounding = (_DEVIATIONS / TOLERANCE / (1 if unit else 2)) ** 2 + size / (2 * TOLERANCE)
    for_shifting = 4 * (len(draws) // STRETCH << shift_for(size)) / TOLERANCE
    for index in range(len(vectors.rows)):
        row, singles, shorts = vectors.rows[index], vectors.singles[index], vectors.shorts[index]
        fractions = 0
        for at in range(size):
            values[at] = row[at]
            fractions |= row[at] != np.floor(row[at])
        square, scale = _sizes(values, peaks)
        if not _LEAST_SQUARE < square < np.inf:
            singles[:], shorts[:], vectors.factors[index] = 0, 0, not unit
            vectors.squares[index] = unit if square <= _LEAST_SQUARE else square
            continue
        is_exact = not fractions and scale >= 1
        scale = 2.0 ** (math.frexp(scale)[1] - 1) if is_exact else scale
        factor = 1 / math.sqrt(square) if unit else 1.0
        for at in range(len(values)):
            singles[at] = values[at] * factor
            shorts[at] = np.int32(np.floor(values[at] * scale + draws[at]))
        short_square = 0
        for at in range(len(values)):
            short_square += shorts[at] * shorts[at]
        step = 1 / (math.sqrt(short_square) if unit else scale)
        square = 1.0 if unit else short_square * step**2
        vectors.factors[index], vectors.steps[index], vectors.squares[index] = factor, step, square
        vectors.shorts_from[index] = (for_shifting + (0 if is_exact else for_rounding)) * step**2
        vectors.singles_from[index] = 1e-5 * square if unit or row.itemsize > 4 else 0


@lru_cache(maxsize=4)
def _draws(count: int) -> np.ndarray:
    """From 0 to below 1, and coarse enough that adding one to an integer is exact. PCG64's stream is fixed for good."""
    return (np.random.PCG64(0).random_raw(count) >> np.uint64(40)) / 2**24


def short_vectors(cube: np.ndarray, dtype: type, unit: bool) -> ShortVectors:
    """Each sample as one vector of float32 or float64, scaled to length 1 if `unit`.

    A zero vector is then at right angles to all, and has the factor 0.
    """
    rows = np.require(cube, dtype, ["C", "A", "W"]).reshape(len(cube), math.prod(cube.shape[1:]))
    count, size = len(rows), max(1, -(-rows.shape[1] // STRETCH)) * STRETCH
    singles, shorts = aligned_singles(count * size).reshape(count, size), np.empty((count, size), np.int16)
    factors, singles_from, shorts_from, steps, squares = np.zeros((5, count))
    vectors = ShortVectors(rows, factors, singles, singles_from, shorts, shorts_from, steps, squares)
    _shorten(vectors, _draws(size), unit)
    if not np.isfinite(squares).all():
        raise BiodistError("The features hold NaN, infinity or values too large to square. Make them finite.")
    return vectors
