"""Dot products through BLAS that give the same bits whatever else is in the matrices.

BLAS adds in an order that depends on the shapes and on the processor. So each vector is rounded to
integers, on a grid of about 2⁻²⁶ of its length. No partial sum can then pass 2⁵³, and float64 is exact.
"""

import math
from typing import NamedTuple

import numpy as np

from biodist.errors import BiodistError
from biodist.kernels.jit import kernel

PRECISION = 26


class Rounded(NamedTuple):
    """The vectors `values * steps[:, None]`."""

    values: np.ndarray
    steps: np.ndarray


@kernel
def _square(vector: np.ndarray) -> float:
    """In four running sums, which do not wait for one another."""
    a = b = c = d = 0.0
    whole = vector.size // 4 * 4
    for at in range(0, whole, 4):
        four = vector[at : at + 4]
        a, b, c, d = a + four[0] ** 2, b + four[1] ** 2, c + four[2] ** 2, d + four[3] ** 2
    for value in vector[whole:]:
        a += value**2
    return (a + b) + (c + d)


@kernel
def _round(rows: np.ndarray, steps: np.ndarray) -> None:
    for index in range(len(rows)):
        row = rows[index]
        length = math.sqrt(_square(row))
        if length == 0 or not math.isfinite(length):
            steps[index] = length
            row[:] = 0.0
            continue
        step = 2.0 ** (math.frexp(length)[1] - PRECISION)
        scale = 1 / step
        for at in range(row.size):
            row[at] = np.rint(row[at] * scale)
        steps[index] = step


def rounded(cube: np.ndarray) -> Rounded:
    """Each sample as one vector. Zero vectors stay zero."""
    rows = np.array(cube, np.float64, order="C").reshape(len(cube), math.prod(cube.shape[1:]))
    steps = np.empty(len(rows))
    _round(rows, steps)
    if not np.isfinite(steps).all():
        raise BiodistError("The features hold NaN, infinity or values too large to square. Make them finite.")
    return Rounded(rows, steps)


def dots(left: Rounded, right: Rounded) -> np.ndarray:
    """The exact products `(left, right)`."""
    products = left.values @ right.values.T
    products *= left.steps[:, None]
    products *= right.steps
    return products
