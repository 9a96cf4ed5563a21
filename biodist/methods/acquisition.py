"""From a photo to the image that descriptors see."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biodist.data.images import decoding
from biodist.errors import AcquisitionError, BiodistError
from biodist.methods.contracts import Region
from biodist.methods.enhancing import as_pixels
from biodist.methods.part import Part


@dataclass(frozen=True)
class Acquisition:
    """How a photo becomes the image that methods see: crop, region, then size."""

    crop: tuple[int, int, int, int] | None
    region: Part | None
    resize: tuple[int, int] | None

    @property
    def recipe(self) -> dict[str, Any]:
        return {"crop": self.crop, "region": self.region and self.region.recipe, "resize": self.resize}

    def cropped(self, photo: np.ndarray) -> np.ndarray:
        return decoding.crop(photo, self.crop) if self.crop else photo

    def __call__(self, photo: np.ndarray, name: str) -> Region:
        try:
            photo = self.cropped(photo)
            found = self.region(photo, on=name) if self.region else Region(photo, {}, 1.0, [])
            if self.region and not self.region.is_built_in:
                found = _checked(found)
            if self.resize:
                found = replace(found, pixels=decoding.resize(found.pixels, self.resize))
            if _is_flat(found.pixels):
                raise AcquisitionError("it is one flat colour, and so holds no biometric.")
        except BiodistError as error:
            raise type(error)(f"{name}: {error}") from None
        return found


def _is_flat(pixels: np.ndarray) -> bool:
    """Two pixels nearly always tell."""
    corner, middle = pixels[0, 0], pixels[len(pixels) // 2, pixels.shape[1] // 2]
    return corner.tolist() == middle.tolist() and bool((pixels == corner).all())


def _checked(found: Any) -> Region:
    pixels = as_pixels(np.asarray(found.pixels)) if isinstance(found, Region) else np.empty(0)
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)) or not pixels.size or not np.isfinite(pixels).all():
        raise BiodistError("A region must return a `biodist.Region` whose pixels are a finite image.")
    return replace(found, pixels=pixels)
