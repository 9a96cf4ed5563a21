"""The exact equal error rate of two sets of distances, in memory or in dask's chunks."""

import warnings
from bisect import bisect_left
from typing import Any

import numpy as np

from biodist.errors import BiodistError
from biodist.measures.roc import Roc, require_trials

SAMPLE = 1 << 14
"""Scores of each kind that say roughly where the rates cross."""
MARGIN = 0.03
"""Over five standard errors of FMR − FNMR in such a sample."""
STEPS = 1 << 17
"""Genuine scores held at a time when the input is lazy."""


def eer(genuine: Any, impostor: Any) -> float:
    """The equal error rate, as a fraction, of distances: lists, arrays or DataArrays of any shape.

    It is where the straight lines between successive points of the empirical ROC cross FMR = FNMR,
    tied scores forming one step. Negate similarities first. NaN is a failure to acquire, which is
    left out and counted in a warning. Dask-backed input is read chunk by chunk.

    >>> eer([0, 0, 0, 0], [0, 1, 1, 1])
    0.2
    """
    sides = _numbers(genuine, "genuine"), _numbers(impostor, "impostor")
    dtype = np.result_type(*(side.dtype for side in sides), np.float32)
    genuine, impostor = (side if side.dtype == dtype else side.astype(dtype) for side in sides)
    if isinstance(genuine, np.ndarray) and isinstance(impostor, np.ndarray):
        roc, failures = _in_memory(genuine.ravel(), impostor.ravel())
    else:
        roc, failures = _in_chunks(genuine, impostor)
    if failures:
        warnings.warn(f"Failures to acquire (NaN) left out of the EER: {failures:,}.", stacklevel=2)
    return roc.eer()


def _numbers(scores: Any, kind: str) -> Any:
    if getattr(scores, "chunks", None) is not None and hasattr(scores, "__dask_graph__"):
        array = scores.data if hasattr(scores, "dims") else scores
    elif np.ma.isMaskedArray(scores):
        array = scores.compressed()
    else:
        array = np.asarray(scores)
    if array.dtype.kind not in "biuf":
        raise BiodistError(f"The {kind} distances must be real numbers, not {array.dtype}.")
    return array


def _in_memory(genuine: np.ndarray, impostor: np.ndarray) -> tuple[Roc, int]:
    """Sort only the scores near the crossing, or all of them where a sample misleads."""
    sides = genuine, impostor
    failures = [int(np.count_nonzero(np.isnan(side))) for side in sides]
    counts = len(genuine) - failures[0], len(impostor) - failures[1]
    require_trials(*counts)
    roc = _between(sides, counts, *_bracket(sides)) or _between(sides, counts, -np.inf, np.inf)
    assert roc
    return roc, sum(failures)


def _bracket(sides: tuple[np.ndarray, np.ndarray]) -> tuple[float, float]:
    genuine, impostor = (np.sort(side[:: len(side) // SAMPLE | 1]) for side in sides)
    values = np.sort(np.concatenate([genuine, impostor]))
    balance = sum(side.searchsorted(values, "right") / len(side) for side in (genuine, impostor)) - 1
    low, high = np.searchsorted(balance, [-MARGIN, MARGIN])
    return values[low - 1] if low else -np.inf, values[high] if high < len(values) else np.inf


def _between(sides: tuple[np.ndarray, ...], counts: tuple[int, int], low: float, high: float) -> Roc | None:
    """The two points around the crossing, if it lies between these distances."""
    below, inside = [], []
    for side in sides:
        lower = side < low
        below.append(int(np.count_nonzero(lower)))
        inside.append(np.sort(side[np.flatnonzero((side <= high) & ~lower)]))

    def errors(value: float, side: Any) -> tuple[int, int]:
        accepted = [n + int(part.searchsorted(value, side)) for n, part in zip(below, inside, strict=True)]
        return accepted[1], counts[0] - accepted[0]

    def reached(value: float, side: str = "right") -> bool:
        false_matches, false_non_matches = errors(value, side)
        return false_matches * counts[0] >= false_non_matches * counts[1]

    firsts = [part[at] for part in inside if (at := bisect_left(part, True, key=reached)) < len(part)]
    if not firsts or reached(min(firsts), "left"):
        return None
    points = np.array([errors(min(firsts), side) for side in ("left", "right")])
    return Roc(points[:, 0], points[:, 1], *counts)


def _in_chunks(genuine: Any, impostor: Any) -> tuple[Roc, int]:
    """Count both kinds at some genuine scores, and close in until none is left out at the crossing."""
    import dask
    import dask.array as da

    chunks = [list(da.asarray(side).to_delayed().ravel()) for side in (genuine, impostor)]
    share = max(STEPS // len(chunks[0]), 16)
    low: Any = None
    high: Any = None
    while True:
        picks = dask.compute(*(dask.delayed(_pick)(chunk, low, high, share) for chunk in chunks[0]))
        ends = np.array([end for end in (low, high) if end is not None], genuine.dtype)
        values = np.unique(np.concatenate([*picks, ends]))
        shared, shape = dask.delayed(values), (2 * len(values) + 3,)
        counted = [[dask.delayed(_count)(chunk, shared) for chunk in side] for side in chunks]
        own, other = dask.compute(
            *(da.stack([da.from_delayed(one, shape, np.int64) for one in side]).sum(0) for side in counted)
        )
        require_trials(own[-2], other[-2])
        roc = Roc(other[:-1], own[-2] - own[:-1], int(own[-2]), int(other[-2]))
        after = roc.crossing()
        if after % 2 == 0 or own[after] == own[after - 1]:
            return roc, int(own[-1] + other[-1])
        low = values[after // 2 - 1] if after > 1 else None
        high = values[after // 2] if after // 2 < len(values) else None


def _pick(chunk: np.ndarray, low: float | None, high: float | None, count: int) -> np.ndarray:
    keep = ~np.isnan(chunk) if low is None else chunk > low
    values = np.unique(chunk[keep if high is None else keep & (chunk < high)])
    return values[:: len(values) // count + 1].copy()


def _count(chunk: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Zero; the scores below, and up to, each value; all scores; the NaNs."""
    ordered = np.sort(chunk, axis=None)
    steps = np.column_stack([ordered.searchsorted(values), ordered.searchsorted(values, "right")])
    failures = np.count_nonzero(np.isnan(ordered))
    return np.concatenate([[0], steps.ravel(), [len(ordered) - failures, failures]], dtype=np.int64)
