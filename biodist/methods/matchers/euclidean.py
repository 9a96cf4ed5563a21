"""The Euclidean distance."""

from functools import partial

import numpy as np

from biodist.methods.contracts import matcher_of_lists
from biodist.methods.matchers._chords import all_chords, listed_chords


@matcher_of_lists(partial(listed_chords, unit=False))
def euclidean(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """√Σ (a − b)² over all cells and bins.

    A distance is right to 1e-4 of itself, however small it is, and equal vectors are at 0. It has the same bits in any
    tile, in a list of pairs and on any processor. Far pairs are matched as 16-bit integers, and near ones, which take
    several times as long, as real numbers.
    """
    return all_chords(probes, gallery, unit=False)
