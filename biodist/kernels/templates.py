"""From the distances to a user's several images to the distance to that user."""

import numpy as np

from biodist.kernels.jit import kernel


@kernel
def over_images(distances: np.ndarray, columns: np.ndarray, ends: np.ndarray, is_mean: bool) -> np.ndarray:
    """The least or the mean. A user's images are the `columns` from the end of the last user's to their own `ends`."""
    result = np.empty((len(distances), len(ends)), np.float32)
    for probe, row in enumerate(distances):
        start = 0
        for user, end in enumerate(ends):
            least, total = np.float32(np.inf), 0.0
            for image in range(start, end):
                distance = row[columns[image]]
                least, total = min(least, distance), total + distance
            result[probe, user] = total / (end - start) if is_mean else least
            start = end
    return result
