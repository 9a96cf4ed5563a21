"""What enhancing, describing and projecting share: one result for each sample, whatever the blocks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.methods.stopwatch import lap
from biodist.steps.lazy import BLOCK_BYTES, Blocks, in_steps, map_blocks, on_worker, row_bytes, rows_in, workplace

Transform = Callable[[np.ndarray, Sequence[str], np.ndarray | None], np.ndarray]
"""From samples, their names and an empty array like the other results, to one row for each sample."""


def acquired(samples: xr.DataArray) -> np.ndarray:
    """Which rows mean anything. Arrays from a user have no failures."""
    return samples[v.ACQUIRED].values if v.ACQUIRED in samples.coords else np.ones(len(samples), bool)


def labels_along(array: xr.DataArray, dimension: str) -> xr.Coordinates:
    """The coordinates that have this dimension alone."""
    others = [name for name, label in array.coords.variables.items() if label.dims != (dimension,)]
    return array.coords.to_dataset().drop_vars(others).coords


def labelled_array(values: xr.Variable | tuple, labels: Mapping, name: str) -> xr.DataArray:
    """DataArray's own constructor would copy text labels one by one."""
    return xr.Dataset({name: values}, labels)[name]


def map_samples(
    samples: xr.DataArray, transform: Transform, name: str, dimensions: Sequence[str], rows: int | None = None
) -> xr.DataArray:
    """Samples that were not acquired give zeros. `rows` fixes the size of the blocks."""
    names = samples[v.SAMPLE].values if v.SAMPLE in samples.coords else np.arange(len(samples))
    names = names if names.dtype.kind in "OU" else np.char.add("image ", names.astype(str))
    usable = acquired(samples)
    first = slice(start := int(usable.argmax()), start + 1)
    if samples.chunks and not rows:  # Made-up pixels tell the result's shape, so nothing is computed yet.
        made_up = np.random.default_rng(0).integers(1, 256, (1, *samples.shape[1:])).astype(samples.dtype)
        like, sizes = _empty_result(transform, made_up, names[first]), tuple(filter(None, samples.chunks[0]))
    else:
        like = on_worker(_empty_result, transform, samples.variable[first], names[first])
        stored = samples.encoding.get("preferred_chunks", {}).get(v.SAMPLE)
        rows = rows or workplace.get().chunk or (stored and rows_in(4 * BLOCK_BYTES, row_bytes(like), stored))
        sizes = in_steps(len(samples), rows or len(samples))
    blocks = (Blocks.cut(values, sizes) for values in (samples, names, usable))
    values = map_blocks(partial(_transformed, transform, name, like), [sizes], {name: like}, *blocks)[name]
    return labelled_array(((v.SAMPLE, *dimensions)[: like.ndim], values), labels_along(samples, v.SAMPLE), name)


def _empty_result(transform: Transform, sample: xr.Variable | np.ndarray, names: np.ndarray) -> np.ndarray:
    return transform(np.asarray(sample), names.tolist(), None)[:0].copy()


def _transformed(
    transform: Transform, name: str, like: np.ndarray, samples: np.ndarray, names: np.ndarray, usable: np.ndarray
) -> dict[str, np.ndarray]:
    if usable.all():
        with lap(len(samples)):
            return {name: transform(samples, names.tolist(), like)}
    results = np.zeros((len(samples), *like.shape[1:]), like.dtype)
    if usable.any():
        with lap(int(usable.sum())):
            results[usable] = transform(samples[usable], names[usable].tolist(), like)
    return {name: results}
