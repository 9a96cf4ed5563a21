"""Where the neighbours on a circle lie, as whole-number bilinear weights.

In floating point a neighbour that ties with the centre falls to either side of it by rounding.
Whole numbers keep ties. Each neighbour's weights are put over the denominator that fits them
best, which leaves them within about 1e-9 of their true values and keeps the exact relations
between them, such as two being equal.
"""

import math
from functools import cache

import numpy as np

from biodist.kernels.jit import kernel

# 256 grey levels times this still fit a signed 32-bit lane.
_LARGEST_DENOMINATOR = 2**23 - 2


@kernel
def _best_denominator(first: float, second: float, third: float) -> int:
    best, least = 1, 1.0
    for denominator in range(1, _LARGEST_DENOMINATOR):
        error = abs(first * denominator - np.rint(first * denominator))
        if error < least:
            error = max(error, abs(second * denominator - np.rint(second * denominator)))
            error = max(error, abs(third * denominator - np.rint(third * denominator)))
            if error < least:
                best, least = denominator, error
                if error < 1e-6:
                    break
    return best


@cache
def _whole_weights(small: float, large: float) -> tuple[int, int, int, int]:
    """Weights of the nearest corner, the one along `small`, along `large`, and the farthest."""
    shares = small * (1 - large), large * (1 - small), small * large
    denominator = _best_denominator(*shares)
    along_small, along_large, farthest = (round(share * denominator) for share in shares)
    return denominator - along_small - along_large - farthest, along_small, along_large, farthest


@cache
def ring(points: int, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Each neighbour's four pixels as `(point, 4, 2)` row and column offsets, and their weights."""
    corners, weights = [], []
    for point in range(points):
        angle = 2 * math.pi * point / points
        # Rounded, so that mirror-image neighbours get the very same weights.
        place = np.round([-radius * math.sin(angle), radius * math.cos(angle)], 14)
        place = np.where(abs(place - np.rint(place)) < 1e-9, np.rint(place), place)
        nearest = np.trunc(place)
        fractions = abs(place - nearest)
        small, large = np.argsort(fractions)
        steps = np.diag(np.sign(place - nearest))
        corners.append([nearest, nearest + steps[small], nearest + steps[large], nearest + steps.sum(0)])
        weights.append(_whole_weights(round(fractions[small], 13), round(fractions[large], 13)))
    return np.array(corners, np.int64), np.array(weights, np.int64)
