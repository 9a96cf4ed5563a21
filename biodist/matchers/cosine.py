"""The cosine distance."""

import numpy as np

from biodist.kernels.products import rounded, squared_distances


def cosine(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """One minus the cosine of the angle between two feature vectors, from 0 to 2.

    A zero vector has no direction, and is at distance 1 from every vector.
    """
    left, right = rounded(probes, unit=True), rounded(gallery, unit=True)
    # Half the squared chord is 1 − cos, and keeps its precision at small angles.
    distances = np.minimum(squared_distances(left, right).astype(np.float32) / 2, 2)
    distances[left.squares == 0] = 1
    distances[:, right.squares == 0] = 1
    return distances
