"""The Euclidean distance."""

import numpy as np

from biodist.kernels.products import rounded, squared_distances


def euclidean(probes: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    """√Σ (a − b)² over all cells and bins."""
    squares = squared_distances(rounded(probes), rounded(gallery))
    return np.sqrt(squares, out=squares).astype(np.float32)
