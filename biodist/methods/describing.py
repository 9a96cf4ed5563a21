"""From images to a cube, for any descriptor."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from biodist.errors import BiodistError
from biodist.kernels.bitplanes import MASKED
from biodist.kernels.grey import to_grey
from biodist.kernels.histograms import Grid, count_codes
from biodist.methods.contracts import Codes, Features
from biodist.methods.learners import KeptModel
from biodist.methods.outputs import WrongOutput, finite, understood
from biodist.methods.part import Part

MOST_VALUES = 2**27
_BATCH_PIXELS = 2**20  # Few calls from Python, and the codes are still cached when they are counted.
_SMALL_IMAGE = 2**16
"""Pixels. Up to here, threads that take turns image by image lose more than they gain by counting meanwhile."""


@dataclass(frozen=True)
class Description:
    """A descriptor with the way that its codes are counted."""

    descriptor: Part
    grid: Grid
    bins: int | None = None
    expects_codes: bool = False
    """Whether the method itself says how to count, which a feature vector would silently ignore."""

    @property
    def recipe(self) -> dict[str, Any]:
        return self.descriptor.recipe | {"grid": self.grid, "bins": self.bins}

    @property
    def in_colour(self) -> bool:
        return takes_colour(self.descriptor)

    def with_model(self, model: KeptModel | None) -> "Description":
        """For a descriptor that has learnt."""
        return replace(self, descriptor=replace(self.descriptor, model=model))

    def code_image(self, image: np.ndarray, name: str) -> np.ndarray | None:
        """Its bit codes, or the bins of its first layer, with NaN where there is none. Other features give None."""
        result = self._result(self.descriptor.function, image[None], name, self.in_colour)
        if isinstance(result, Features):
            codes, needs = result.values[0], self.descriptor.needs
            if needs.shown:
                return needs.shown(codes)
            return np.where(codes & MASKED, np.nan, codes) if needs.bits else None
        assert result.table is not None
        inner = slice(result.border, -result.border or None)
        bins = result.table[result.layers[0][0, inner, inner]]
        return np.where(bins < result.bins, bins, np.nan)

    def _result(self, function: Callable, pixels: np.ndarray, name: str, in_colour: bool) -> Codes | Features:
        part = self.descriptor
        pixels = to_grey(pixels) if pixels.ndim == 4 and not in_colour else pixels
        pixels = pixels if part.is_built_in else pixels.copy()  # It may draw on its input.
        returned = part.guard(function, pixels if part.needs.stack else pixels[0], on=name)
        return understood(returned, pixels.shape[:3], part.needs, self.bins)

    def cube(
        self, images: np.ndarray, names: Sequence[str], compact: bool = False, like: np.ndarray | None = None
    ) -> np.ndarray:
        """`(sample, cell, bin)`, which must be laid out `like` another cube if one is given.

        Counts are int32 or, if `compact` and they cannot overflow, uint16.
        """
        part, in_colour, needs = self.descriptor, self.in_colour, self.descriptor.needs
        if in_colour and images.ndim == 3 and needs.colour != "optional":
            raise BiodistError(
                f"The descriptor {part.name} is set to use colour, but {names[0]} and the other images are grey. "
                "Choose a method for grey images."
            )
        function, cube = part.function, None
        batch = max(1, _BATCH_PIXELS // images[0].size) if needs.stack else 1
        try:
            with part.turn if batch == 1 and images[0].size <= _SMALL_IMAGE else nullcontext():
                for start in range(0, len(images), batch):
                    name, others = names[start], min(batch, len(images) - start) - 1
                    on = f"{name} and the {others:,} after it" if others else name
                    result = self._result(function, images[start : start + batch], on, in_colour)
                    blank = self._blank(result, images.shape[1:3], compact)
                    if cube is None:
                        cube = np.zeros((len(images), *blank.shape[1:]), blank.dtype)
                    _expect(blank, cube)
                    self._fill(cube[start : start + batch], result, images.shape[1:3])
            assert cube is not None
            if isinstance(result, Codes) and result.finish:
                cube = finite(part.guard(result.finish, cube.astype(np.int32, copy=False)))
            name = names[0]
            _expect(cube, cube if like is None else like)
        except WrongOutput as fault:
            raise BiodistError(f"For {name}, the descriptor {part.name} returned {fault}") from None
        return cube

    def _blank(self, result: Codes | Features, shape: tuple[int, ...], compact: bool) -> np.ndarray:
        if isinstance(result, Features):
            if self.expects_codes:
                raise WrongOutput(
                    "features that need no counting, so `cells`, `blocks` and `bins` do nothing. Remove them."
                )
            return result.values[:0]
        rows, columns = _edges(self.grid, shape, shape, 0)
        cells, bins = (rows.size - 1) * (columns.size - 1), result.bins * len(result.layers)
        if cells * bins > MOST_VALUES:
            raise WrongOutput(
                f"{bins:,} bins for each of {cells:,} cells, and the limit is {MOST_VALUES:,} values. "
                "Use larger `cells`, or `resize` the images."
            )
        fits = compact and (rows[1] + 1) * (columns[1] + 1) < 2**16
        return np.empty((0, cells, bins), np.uint16 if fits else np.int32)

    def _fill(self, cube: np.ndarray, result: Codes | Features, shape: tuple[int, ...]) -> None:
        if isinstance(result, Features):
            cube[:] = result.values
            return
        for number, layer in enumerate(result.layers):
            rows, columns = _edges(self.grid, shape, layer.shape[1:], result.border)
            count_codes(layer, result.table, result.bins, rows, columns, number * result.bins, cube)


def takes_colour(descriptor: Part) -> bool:
    """Whether it is given colour images, with these settings."""
    colour = descriptor.needs.colour
    return colour(**descriptor.settings) if callable(colour) else bool(colour)


@lru_cache(maxsize=64)
def _edges(grid: Grid, image: tuple[int, ...], layer: tuple[int, ...], border: int) -> list[np.ndarray]:
    """Where the cells of the image begin and end, among the voting pixels of a layer at its centre."""
    return [
        (edges - (whole - part) // 2).clip(border, part - border)
        for edges, whole, part in zip(grid.edges(image), image, layer, strict=True)
    ]


def _expect(cube: np.ndarray, like: np.ndarray) -> None:
    if cube.shape[1:] != like.shape[1:] or cube.dtype != like.dtype:
        raise WrongOutput(
            f"{cube.dtype} features of shape {cube.shape[1:]}, but {like.dtype} of shape {like.shape[1:]} "
            "for other images. Every image must give the same number of values."
        )
