"""The second and third passes: impostor scores counted against cuts, in all and for each subject.

A cut accepts the distances at or below it.
"""

from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from biodist.measures import slicing
from biodist.measures.pieces import Piece, Sums
from biodist.measures.roc import window
from biodist.measures.slicing import mapped, marked, over_slices, summed


def _ignored(piece: Piece, probes: np.ndarray | None) -> np.ndarray:
    """The trials that are not of these probes' impostor trials."""
    return piece.genuine if probes is None else piece.genuine | ~probes[piece.probes]


def count_all(cuts: np.ndarray, centre: float, calibrated: bool, probes: np.ndarray | None, piece: Piece) -> Sums:
    """How many each cut accepts, their sums of powers about a centre near their mean, and their cost for Cllr."""
    counted = ~_ignored(piece, probes)
    ordered = marked(piece.distances, counted) if counted.ndim == 1 else piece.distances[counted]
    ordered.sort()
    ordered = ordered[: ordered.searchsorted(ordered.dtype.type(np.inf))]
    centred = partial(np.add, -centre, dtype=np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        moments = [(summed(centred, ordered), summed(lambda scores: np.square(centred(scores)), ordered))]
    cost = [summed(lambda scores: np.logaddexp(0, -scores, dtype=np.float64), ordered)] if calibrated else []
    # A list may have as many cuts as trials. It is one piece, so its counts are added to those of a few folds at most.
    is_short_list = piece.distances.ndim == 1 and len(ordered) < 2**25
    accepted = mapped(partial(ordered.searchsorted, side="right"), np.int32 if is_short_list else np.int64, cuts)
    return Sums({"accepted": accepted, "trials": len(ordered), "moments": moments, "cost": cost})


def count_by_group(
    cuts: np.ndarray,
    bracket: tuple[float, float],
    groups: int,
    probe_groups: np.ndarray,
    user_groups: np.ndarray | None,
    probes: np.ndarray | None,
    piece: Piece,
) -> Sums:
    """`(group, cut)` counts in each role, with all trials in a last column, and the scores in a bracket."""
    if piece.distances.ndim == 1 and len(piece.distances) > slicing.SLICE:
        count = partial(count_by_group, cuts, bracket, groups, probe_groups, user_groups, probes)
        return reduce(add, over_slices(lambda part: count(piece.at(part)), len(piece.distances)))
    distances = np.where(_ignored(piece, probes), np.inf, piece.distances)
    scored = distances < np.inf
    at = np.unravel_index(np.flatnonzero(distances <= max(cuts[-1], bracket[1])), distances.shape)
    low = distances[at]
    steps, width = cuts.searchsorted(low), len(cuts) + 1
    sums: dict[str, Any] = {"window": [window(*bracket, low)]}
    for axis, group_of, places in ((0, probe_groups, piece.probes), (1, user_groups, piece.users)):
        if group_of is None:
            continue
        counts = np.bincount(group_of[places[at]] * width + steps, minlength=groups * width)
        counts = counts.reshape(groups, width).cumsum(1)
        trials = scored
        if scored.ndim == 2:
            places, trials = places[0] if axis else places[:, 0], scored.sum(1 - axis, dtype=np.int32)
        counts[:, -1] = np.bincount(group_of[places], trials, groups)
        sums["users" if axis else "probes"] = counts
    return Sums(sums)
