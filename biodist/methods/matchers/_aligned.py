"""Arrays that start at a cache line, so that no vector's load spans two."""

import numpy as np


def aligned_singles(count: int) -> np.ndarray:
    """An empty float32 array."""
    spare = np.empty(count + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:count]
