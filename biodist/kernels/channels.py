"""Run a filter of grey images on colour ones too."""

from collections.abc import Callable

import numpy as np


def each_channel(function: Callable[[np.ndarray], np.ndarray], image: np.ndarray) -> np.ndarray:
    """`function` of a C-contiguous grey image, applied to the image or to each of its channels."""
    if image.ndim == 2:
        return function(np.ascontiguousarray(image))
    return np.stack([each_channel(function, plane) for plane in np.moveaxis(image, -1, 0)], axis=-1)
