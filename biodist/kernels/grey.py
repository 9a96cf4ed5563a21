"""Colour to grey."""

import numpy as np

from biodist.kernels.jit import kernel


@kernel
def _luma(colour: np.ndarray, rounding: float, grey: np.ndarray) -> None:
    for pixel in range(grey.size):
        red, green, blue = colour[3 * pixel], colour[3 * pixel + 1], colour[3 * pixel + 2]
        grey[pixel] = (19595.0 * red + 38470.0 * green + 7471.0 * blue) / 65536.0 + rounding


def to_grey(colour: np.ndarray) -> np.ndarray:
    """ITU-R 601 luma of `(..., 3)` pixels, in their own type. Equal channels keep their value."""
    grey = np.empty(colour.shape[:-1], colour.dtype)
    _luma(colour.ravel(), 0.0 if colour.dtype.kind == "f" else 0.5, grey.reshape(-1))
    return grey
