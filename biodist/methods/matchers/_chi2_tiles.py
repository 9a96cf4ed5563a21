"""All-pairs chi-square distance.

Σ(a − b)²/(a + b) = Σa + Σb − 4·Σ 1/(1/a + 1/b), and the last sum has no term where a is empty.
So one side is listed by its occupied bins, the other's reciprocals lie in tiles that fit the
first-level cache, and four terms share one division. A pair's terms are always added in the same
order, whatever else is in the arrays.
"""

from typing import Any

import numpy as np

from biodist.kernels.jit import inlined, kernel
from biodist.kernels.lanes import HALF, LANES, load_half, splat_half, store
from biodist.methods.matchers._aligned import aligned_singles

_TILE_BINS = 192
_MOST_LISTED = 1024
# Stands for an empty bin. Four such reciprocals can still be multiplied in single precision.
_TINY = np.float32(2.0**-30)


@kernel
def _list_occupied(rows: np.ndarray, start: int, places: np.ndarray, reciprocals: np.ndarray, ends: np.ndarray) -> None:
    """Each row's occupied bins in one tile, padded to fours with terms that vanish."""
    end = np.uint64(0)
    for row in range(len(rows)):
        values = rows[row, start : start + _TILE_BINS]
        for index in range(values.size):
            places[end], reciprocals[end] = index * LANES, values[index]
            end += np.uint64(values[index] > 0)
        while end % np.uint64(4):
            places[end], reciprocals[end] = 0, 0
            end += np.uint64(1)
        ends[row + 1] = end
    for entry in range(end):
        reciprocals[entry] = np.float32(1) / max(reciprocals[entry], _TINY)


@kernel
def _fill_tile(rows: np.ndarray, start: int, tile: np.ndarray) -> None:
    for lane in range(len(rows)):
        values = rows[lane, start : start + _TILE_BINS]
        for index in range(values.size):
            tile[np.uint64(index * LANES + lane)] = values[index]
    for entry in range(tile.size):
        tile[entry] = np.float32(1) / max(tile[entry], _TINY)


@inlined
def _four_terms(tile: np.ndarray, bins: tuple, own: tuple, lane: int) -> Any:
    w = load_half(tile, bins[0] + lane) + splat_half(own[0])
    x = load_half(tile, bins[1] + lane) + splat_half(own[1])
    y = load_half(tile, bins[2] + lane) + splat_half(own[2])
    z = load_half(tile, bins[3] + lane) + splat_half(own[3])
    wx, yz = w * x, y * z
    return ((w + x) * yz + (y + z) * wx) / (wx * yz)


@kernel
def _harmonic_sums(listed: np.ndarray, tiled: np.ndarray, tile: np.ndarray, sums: np.ndarray) -> None:
    """Σ 1/(1/a + 1/b), added to `sums` of `(tile, listed row, lane)`."""
    places = np.empty(len(listed) * _TILE_BINS + 1, np.uint32)
    reciprocals = np.empty(places.size, np.float32)
    ends = np.zeros(len(listed) + 1, np.int64)
    for start in range(0, listed.shape[1], _TILE_BINS):
        _list_occupied(listed, start, places, reciprocals, ends)
        for group in range(len(sums)):
            tile[:] = 0
            _fill_tile(tiled[group * LANES : (group + 1) * LANES], start, tile)
            for row in range(len(listed)):
                left = right = splat_half(np.float32(0))
                for at in range(ends[row], ends[row + 1], 4):
                    a, b, c, d = np.uint64(at), np.uint64(at + 1), np.uint64(at + 2), np.uint64(at + 3)
                    bins = places[a], places[b], places[c], places[d]
                    own = reciprocals[a], reciprocals[b], reciprocals[c], reciprocals[d]
                    left = left + _four_terms(tile, bins, own, 0)
                    right = right + _four_terms(tile, bins, own, HALF)
                place = (group * len(listed) + row) * LANES
                store(sums, place, load_half(sums, place) + left)
                store(sums, place + HALF, load_half(sums, place + HALF) + right)


@kernel
def _term_by_term(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(first.size):
        a, b = np.float64(first[index]), np.float64(second[index])
        total += (a - b) * ((a - b) / max(a + b, 1e-300))
    return total


@kernel
def _finish(
    listed: np.ndarray,
    tiled: np.ndarray,
    listed_totals: np.ndarray,
    tiled_totals: np.ndarray,
    sums: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Subtract, and compute anew the rare pairs for which that would cost too much precision."""
    floor = listed.shape[1] * 2.0**-13
    for group in range(len(sums)):
        for row in range(len(listed)):
            for lane in range(min(LANES, len(tiled) - group * LANES)):
                column = np.uint64(group * LANES + lane)
                total = listed_totals[row] + tiled_totals[column]
                distance = total - 4 * sums[group, row, lane]
                if not (distance > total * 2.0**-9 + floor and total < 2.0**30):
                    distance = _term_by_term(listed[row], tiled[column])
                distances[row, column] = distance


def all_pairs(listed: np.ndarray, tiled: np.ndarray) -> np.ndarray:
    """Distances between the rows of two C-contiguous arrays of finite values, none negative."""
    distances = np.empty((len(listed), len(tiled)), np.float32)
    tiled_totals = tiled.sum(axis=1, dtype=np.float64)
    for start in range(0, len(listed), _MOST_LISTED):
        rows = listed[start : start + _MOST_LISTED]
        sums = np.zeros((-(-len(tiled) // LANES), len(rows), LANES), np.float32)
        _harmonic_sums(rows, tiled, aligned_singles(_TILE_BINS * LANES), sums)
        _finish(rows, tiled, rows.sum(axis=1, dtype=np.float64), tiled_totals, sums, distances[start:])
    return distances
