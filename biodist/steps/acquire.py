"""Photos into images of one size and type."""

import hashlib
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.data.sample_table import SampleTable
from biodist.errors import AcquisitionError, BiodistError, StartAgain
from biodist.methods.acquisition import Acquisition
from biodist.methods.contracts import Region
from biodist.steps.lazy import (
    BLOCK_BYTES,
    Blocks,
    in_steps,
    map_blocks,
    on_worker,
    row_bytes,
    rows_in,
    spans,
    workplace,
)
from biodist.turns import map_in_turns

_OUTLINE_POINTS = 512
_MOST_TRIED = 1000
_WHITE = {"uint8": 255, "uint16": 65535, "float32": 1.0}
_DEPTHS = list(_WHITE)
_DIMENSIONS = {
    v.IMAGE: (v.SAMPLE, v.ROW, v.COLUMN, v.CHANNEL),
    v.OUTLINE: (v.SAMPLE, v.POINT, v.AXIS),
    v.GEOMETRY: (v.SAMPLE, v.MEASURE),
    v.WIDENED: (v.SAMPLE,),
}


class Form(NamedTuple):
    """What all images of a dataset have in common."""

    first: str
    size: tuple[int, ...]
    depth: str
    colour: bool
    geometry: tuple[str, ...]

    def widened(self, pixels: np.ndarray) -> "Form":
        """So that it holds these pixels too without loss."""
        depth = max(self.depth, pixels.dtype.name, key=_DEPTHS.index)
        return self._replace(depth=depth, colour=self.colour or pixels.ndim == 3)


def acquire(samples: SampleTable, acquisition: Acquisition, form: Form | None = None) -> xr.Dataset:
    """Each photo decoded, cut and resized, with its labels and whether it could be acquired.

    The first photo gives the `form`. A deeper or coloured one is rare, so it raises `StartAgain`.
    """
    form = form or on_worker(_first_form, opening(samples), acquisition)
    like, place = _blank(0, form, acquisition), workplace.get()
    most = max(16, len(samples.names) // (4 * place.workers))
    sizes = in_steps(len(samples.names), place.chunk or rows_in(BLOCK_BYTES, row_bytes(like[v.IMAGE]), most))
    tables = Blocks([samples.only(samples.names[span]) for span in spans(sizes)])
    arrays = map_blocks(partial(_acquire, acquisition, form), [sizes], like, tables)
    variables = {name: (_DIMENSIONS[name][: arrays[name].ndim], arrays[name]) for name in _DIMENSIONS if name in like}
    labels = sample_labels(samples, **{name: arrays[name] for name in like if name not in variables})
    return xr.Dataset(variables, labels | ({v.MEASURE: np.array(form.geometry, object)} if form.geometry else {}))


def form_of(acquired: xr.Dataset, rows: np.ndarray) -> Form:
    """That of images which have been acquired. The first of these rows stands for them."""
    images, first = acquired[v.IMAGE], acquired[v.SAMPLE].values[rows][acquired[v.ACQUIRED].values[rows]][0]
    geometry = tuple(acquired[v.MEASURE].values) if v.MEASURE in acquired.coords else ()
    return Form(first, images.shape[1:3], images.dtype.name, images.ndim == 4, geometry)


def sample_labels(samples: SampleTable, **more: Any) -> dict[str, Any]:
    """The coordinates along `sample`."""
    columns = {
        name: np.array([getattr(sample, name) for sample in samples.samples], object)
        for name in (v.IDENTITY, v.SUBJECT, v.SESSION)
    }
    columns[v.SAMPLE] = np.array(samples.names, object)
    return {name: (v.SAMPLE, values) for name, values in (columns | more).items()}


def content_of(values: np.ndarray) -> int:
    """A digest that is never 0."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(values).data).digest()[:8]) | 1


def refuse_failures(failures: Iterable[str]) -> None:
    """For a dataset that does not count its failures to acquire."""
    if failed := list(filter(None, failures)):
        more = [f"... and {len(failed) - 10:,} more"] if len(failed) > 10 else []
        raise BiodistError(
            "\n  ".join(["These samples cannot be used:", *failed[:10], *more])
            + "\nReplace them, list them under `exclude:`, or set `on_failure: count` in the dataset "
            "to count them as failures to acquire."
        )


def opening(samples: SampleTable) -> SampleTable:
    """Enough samples to find a usable one among."""
    return samples.only(samples.names[:_MOST_TRIED])


def first_region(samples: SampleTable, acquisition: Acquisition) -> tuple[str, Region]:
    """The first image that can be acquired, with its name."""
    failures = []
    for name in samples.names:
        try:
            return name, acquisition(samples.read(name), name)
        except AcquisitionError as error:
            failures.append(str(error))
    raise BiodistError(f"None of the first {len(failures)} images can be used. Check `region`.\n  {failures[0]}")


def _first_form(samples: SampleTable, acquisition: Acquisition) -> Form:
    name, region = first_region(samples, acquisition)
    return Form(name, region.pixels.shape[:2], _DEPTHS[0], False, tuple(region.geometry)).widened(region.pixels)


def _blank(count: int, form: Form, acquisition: Acquisition) -> dict[str, np.ndarray]:
    arrays = {
        v.IMAGE: np.zeros((count, *form.size, *[3] * form.colour), form.depth),
        v.ACQUIRED: np.zeros(count, bool),
        v.WIDENED: np.zeros(count, bool),
        v.CONTENT: np.zeros(count, np.uint64),
        v.FAILURE: np.full(count, "", object),
    }
    if acquisition.region:
        arrays[v.OUTLINE] = np.full((count, _OUTLINE_POINTS, 2), np.nan, np.float32)
        arrays[v.CONFIDENCE] = np.zeros(count)
    if form.geometry:
        arrays[v.GEOMETRY] = np.full((count, len(form.geometry)), np.nan, np.float32)
    return arrays


def _acquire(acquisition: Acquisition, form: Form, samples: SampleTable) -> dict[str, np.ndarray]:
    arrays = _blank(len(samples.names), form, acquisition)

    def fill(row: int) -> None:
        name = samples.names[row]
        try:
            region = acquisition(samples.read(name), name)
        except AcquisitionError as error:
            arrays[v.FAILURE][row] = str(error)
            return
        arrays[v.ACQUIRED][row], arrays[v.CONTENT][row] = True, content_of(region.pixels)
        images, pixels = arrays[v.IMAGE], region.pixels
        fits = pixels.shape == images.shape[1:] and pixels.dtype == images.dtype
        images[row], arrays[v.WIDENED][row] = pixels if fits else _in_form(pixels, name, form), not fits
        if acquisition.region:
            arrays[v.CONFIDENCE][row] = region.confidence
        if region.outline:
            line = _as_one_line(region.outline)
            arrays[v.OUTLINE][row, : len(line)] = line
        if form.geometry:
            arrays[v.GEOMETRY][row] = [region.geometry[key] for key in form.geometry]

    map_in_turns(fill, range(len(samples.names)))
    return arrays


def _in_form(pixels: np.ndarray, name: str, form: Form) -> np.ndarray:
    if pixels.shape[:2] != form.size:
        raise BiodistError(
            f"{name} has {pixels.shape[0]} rows and {pixels.shape[1]} columns, but {form.first} has "
            f"{form.size[0]} and {form.size[1]}. Replace the odd one, or set `resize: [rows, columns]` in the dataset."
        )
    if form.widened(pixels) != form:
        raise StartAgain({"form": form.widened(pixels)})
    scaled = pixels * (_WHITE[form.depth] / _WHITE[pixels.dtype.name])
    return scaled[..., None] if form.colour and scaled.ndim == 2 else scaled


def _as_one_line(lines: list[np.ndarray]) -> np.ndarray:
    """With NaN between the lines, and long ones thinned to fit."""
    most, gap = max(2, _OUTLINE_POINTS // len(lines) - 1), np.full((1, 2), np.nan)
    thinned = [line[np.linspace(0, len(line) - 1, min(len(line), most)).astype(int)] for line in lines]
    return np.vstack([piece for line in thinned for piece in (line, gap)])[:_OUTLINE_POINTS]
