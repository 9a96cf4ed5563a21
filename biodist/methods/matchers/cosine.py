"""The cosine distance."""

from functools import partial

import numpy as np

from biodist.methods.contracts import matcher_of_lists
from biodist.methods.matchers._chords import all_chords, listed_chords


@matcher_of_lists(partial(listed_chords, unit=True))
def cosine(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """One minus the cosine of the angle between two feature vectors, from 0 to 2.

    A zero vector has no direction, and is at distance 1 from every vector. It is as precise as `euclidean`.
    """
    return all_chords(probes, gallery, unit=True)
