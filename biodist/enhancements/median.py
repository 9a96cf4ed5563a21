from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from biodist.errors import BiodistError
from biodist.kernels.local_features import mirrored
from biodist.kernels.order import local_median


def _odd(window: int) -> int:
    if window % 2 == 0:
        raise ValueError("the window needs a centre pixel, so give an odd number")
    return window


def median(
    image: np.ndarray, *, window: Annotated[int, Field(ge=3, le=31), AfterValidator(_odd)] = 5
) -> np.ndarray:
    """The median of the square `window` around each pixel, with mirrored edges."""
    if min(image.shape[:2]) < window:
        raise BiodistError(
            f"The median's window of {window} does not fit in {image.shape[0]}×{image.shape[1]} pixels. "
            "Use a smaller `window`."
        )
    return local_median(mirrored(image[None], window), window)[0]
