"""Cllr, the cost in bits of taking scores for likelihood ratios, at its least over all monotonic calibrations."""

from math import log

import numpy as np

from biodist.measures.roc import Roc
from biodist.measures.slicing import over_slices


def min_cllr(roc: Roc) -> float:
    """From the ROC's convex hull, whose slopes are the best likelihood ratios. The ROC must have all its corners.

    Its first point accepts nothing.
    """
    # The hull's corners are among those of its parts' hulls.
    corners = list(over_slices(lambda part: part.start + _hull(roc.at(part)), len(roc.false_matches)))
    whole = roc.at(np.concatenate(corners)).closed()
    hull = whole.at(_hull(whole))
    shares = np.array([-np.diff(hull.false_non_matches) / roc.genuine, np.diff(hull.false_matches) / roc.impostor])
    posteriors = np.where(shares > 0, shares / shares.sum(0), 1)
    return abs(float((shares * np.log(posteriors)).sum())) / (2 * log(2))


def _hull(roc: Roc) -> np.ndarray:
    """The places of its corners, with both ends."""
    # Adjacent violators are pooled here because importing scipy.optimize takes longer than a study's evaluations.
    places = np.flatnonzero(np.append(True, np.diff(roc.false_matches) != np.diff(roc.false_non_matches)))
    while True:
        genuine, impostor = -np.diff(roc.false_non_matches[places]).astype(float), np.diff(roc.false_matches[places])
        falling = genuine[:-1] * impostor[1:] > genuine[1:] * impostor[:-1]
        if falling.all():
            return places
        places = places[np.r_[True, falling, True]]
