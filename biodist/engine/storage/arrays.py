"""Saving and opening labelled arrays as zarr stores, with a checksum on every chunk."""

import os
import uuid
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
import zarr
from xarray.backends import BackendArray
from xarray.core import indexing
from zarr.api import asynchronous
from zarr.buffer import default_buffer_prototype
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.storage import LocalStore, MemoryStore, StorePath

from biodist import variables as v
from biodist.engine.storage.inline import awaited
from biodist.engine.storage.layers import LAYERS, Digests, Layer, LayeredArray, places_in
from biodist.engine.storage.receipts import FORMAT, check_format
from biodist.errors import DamagedStore
from biodist.steps.lazy import AXES, BLOCK_BYTES, Blocks, compute, row_bytes, rows_in, spans

_DIGEST = "_digest"
_CHECKED = Crc32cCodec()
_SPARSE: Any = [BloscCodec(cname="lz4", shuffle="noshuffle"), _CHECKED]
_WRITE_ALL: Any = {"write_empty_chunks": True}
warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")  # xarray expects it all the same.


def save_store(values: xr.Dataset | xr.DataArray, path: Path, digests: Digests | None = None) -> None:
    """Compute and write a step's result, each block by the task that made it.

    With `digests` for its rows, it can serve as a layer of a later store.
    """
    dataset = values.to_dataset() if isinstance(values, xr.DataArray) else values
    dataset = dataset.assign_coords({side + _DIGEST: (side, own) for side, own in (digests or {}).items()})
    lazy = {str(name): variable.data for name, variable in dataset.variables.items() if variable.chunks}
    for name, array in dataset.data_vars.items():
        is_sparse = name == v.OUTLINE or (name != v.IMAGE and array.dtype.kind != "f")
        _put(path / str(name), _encoded(array.dims, array.shape, _chunks(array), array.dtype.str, is_sparse))
        if not array.chunks:
            awaited(_StoredArray(path / str(name)).zarr.setitem(..., array.values))
    labels = dataset.coords.to_dataset()
    if lazy:
        labels = labels.assign_coords(_write_blocks(lazy, set(labels.coords), path))
    for name, label in labels.variables.items():
        is_text = label.dtype.kind in "OU"
        content = tuple(label.values.tolist()) if is_text else label.values.tobytes()
        dtype = "str" if is_text else label.dtype.str
        _put(path / str(name), _encoded(label.dims, label.shape, label.shape, dtype, True, content))
    attributes = {"biodist_format": FORMAT, "coordinates": " ".join(map(str, labels.coords)), **dataset.attrs}
    awaited(asynchronous.create_group(store=str(path), attributes=attributes))
    awaited(asynchronous.consolidate_metadata(str(path), zarr_format=3))


def open_store(path: Path, kept_as: Hashable = None) -> xr.Dataset:
    """With its labels in memory. Its variables read only what is asked of them, and pickle as their path.

    Given a key that they are `kept_as`, each worker keeps the last chunks that it has read, for later jobs.
    """
    attributes, arrays = _contents(path)
    coordinates, is_layered = attributes.pop("coordinates").split(), attributes.pop(LAYERS, None)
    labels = {
        name: (arrays[name].metadata.dimension_names, label_of(path, name).copy())
        for name in sorted(coordinates)
        if not name.endswith(_DIGEST)
    }
    if is_layered:
        return xr.Dataset(_layered_variables(path, kept_as), labels, attributes)
    variables = {
        name: _variable(array, _StoredArray(path / name, array.shape, array.dtype, kept_as))
        for name, array in arrays.items()
        if name not in coordinates
    }
    return xr.Dataset(variables, labels, attributes)


def _contents(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with _reading(path, "zarr.json"):
        group = awaited(asynchronous.open_group(_WholeStore(path, read_only=True), mode="r", zarr_format=3))
    attributes: dict[str, Any] = dict(group.attrs)
    check_format(attributes.pop("biodist_format"), path)
    return attributes, dict(sorted(awaited(_arrays_in(group))))


async def _arrays_in(group: zarr.AsyncGroup) -> list[tuple[str, Any]]:
    return [named async for named in group.arrays()]


def _variable(like: Any, values: BackendArray) -> xr.Variable:
    dimensions = like.metadata.dimension_names
    chunks = (like.chunks[0], *values.shape[1:]) if isinstance(values, LayeredArray) else like.chunks
    encoding = {"preferred_chunks": dict(zip(dimensions, chunks, strict=True))}
    return xr.Variable(dimensions, indexing.LazilyIndexedArray(values), encoding=encoding)


def _layered_variables(path: Path, kept_as: Hashable) -> dict[str, xr.Variable]:
    digests, layers, variables = digests_of(path), layers_of(path), {}
    places = [places_in(digests_of(layer), digests) for layer in layers]
    attributes, arrays = _contents(layers[0])
    for name in sorted(arrays.keys() - attributes["coordinates"].split()):
        first = arrays[name]
        parts = [_StoredArray(layer / name, dtype=first.dtype, kept_as=kept_as).read for layer in layers]
        shape = (*map(len, digests.values()), *first.shape[len(digests) :])
        variables[name] = _variable(first, LayeredArray(list(map(Layer, parts, places)), shape, first.dtype))
    return variables


def layers_of(path: Path) -> list[Path]:
    """The plain stores that hold a store's values: its layers, or else itself."""
    return [Path(os.path.normpath(path / layer)) for layer in attributes_of(path).get(LAYERS, ["."])]


def digests_of(path: Path) -> Digests:
    """Those that it was saved with."""
    names = [name for name in attributes_of(path)["coordinates"].split() if name.endswith(_DIGEST)]
    return {name.removesuffix(_DIGEST): label_of(path, name) for name in names}


def label_of(path: Path, name: str) -> np.ndarray:
    """One coordinate's values, which must not be changed."""
    with _reading(path, name):
        files = tuple((key, (path / name / key).read_bytes()) for key in ("zarr.json", "c/0"))
        return _decoded(files)


@lru_cache(maxsize=32)
def _decoded(files: tuple[tuple[str, bytes], ...]) -> np.ndarray:
    """Most stores of a study have the same labels, which are decoded once."""
    buffer = default_buffer_prototype().buffer
    store = MemoryStore({key: buffer.from_bytes(content) for key, content in files})
    array = awaited(asynchronous.open_array(store=store, mode="r", zarr_format=3))
    values = np.asarray(awaited(array.getitem(...)))
    # Much of xarray and pandas cannot yet handle NumPy's variable-length strings.
    return values.astype(object) if values.dtype.kind == "T" else values


def attributes_of(path: Path) -> dict[str, Any]:
    """Without opening the store's arrays."""
    with _reading(path, "zarr.json"):
        return dict(awaited(asynchronous.open_group(str(path), mode="r", zarr_format=3, use_consolidated=False)).attrs)


def on_dask(stored: xr.Dataset) -> xr.Dataset:
    """An opened store as dask arrays, in its own chunks."""
    chunked = {name: array.variable.chunk(array.encoding["preferred_chunks"]) for name, array in stored.items()}
    return stored.assign(chunked)


def _chunks(array: xr.DataArray) -> tuple[int, ...]:
    """Two tasks that wrote one chunk would lose each other's rows, so chunks divide the blocks."""
    most = min(len(array), rows_in(BLOCK_BYTES * (4 if v.USER in array.dims[1:] else 1), row_bytes(array)))
    if not array.chunks:
        return most, *array.shape[1:]
    first, *others = (blocks[0] for blocks in array.chunks)
    return most if first == len(array) else next(rows for rows in range(most, 0, -1) if first % rows == 0), *others


def _write_blocks(arrays: dict[str, da.Array], labels: set, path: Path) -> dict[str, tuple]:
    """One task writes a block of every variable, so that dask fuses it with the step. It returns the labels."""
    widest = max(arrays.values(), key=lambda array: array.ndim)
    axes = 2 if widest.numblocks[1:2] > (1,) else 1
    places = [(Blocks(spans(sizes)).lazy, AXES[axis]) for axis, sizes in enumerate(widest.chunks[:axes])]
    indexed = [*places, *((array, AXES[: array.ndim]) for array in arrays.values())]
    targets = {name: None if name in labels else _StoredArray(path / name) for name in arrays}
    written = da.blockwise(
        partial(_write_block, targets, axes),
        AXES[: widest.ndim],
        *(part for pair in indexed for part in pair),
        name=f"save-{uuid.uuid4().hex}",
        align_arrays=False,
        meta=np.empty([0] * widest.ndim, object),
    )
    blocks = compute(*written.to_delayed().ravel())
    return {name: (v.SAMPLE, np.concatenate([block[name] for block in blocks])) for name in labels & arrays.keys()}


def _write_block(targets: dict[str, "_StoredArray | None"], axes: int, *blocks: np.ndarray) -> dict[str, np.ndarray]:
    place, labels = tuple(span[0] for span in blocks[:axes]), {}
    for (name, target), block in zip(targets.items(), blocks[axes:], strict=True):
        if target is None:
            labels[name] = block
        else:
            awaited(target.zarr.setitem(place, block))
    return labels


class _WholeStore(LocalStore):
    """zarr reads a missing chunk as zeros. biodist writes every chunk, so a missing one is damage."""

    async def get(self, key: str, *arguments: Any, **keywords: Any) -> Any:
        value = await super().get(key, *arguments, **keywords)
        if value is None and "c" in key.split("/")[:2]:
            raise FileNotFoundError(f"{key} is missing")
        return value


@contextmanager
def _reading(store: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise DamagedStore(store, f"{name}: {error}") from None


class _StoredArray(BackendArray):
    """One array of a store, behind xarray's interface for back ends."""

    def __init__(self, path: Path, shape: tuple[int, ...] = (), dtype: Any = None, kept_as: Hashable = None) -> None:
        self.path, self.shape, self.dtype, self.kept_as = path, shape, dtype, kept_as

    def __reduce__(self) -> tuple:
        return _StoredArray, (self.path, self.shape, self.dtype, self.kept_as)

    @cached_property
    def zarr(self) -> zarr.AsyncArray:
        reader = _WholeStore(self.path, read_only=True)
        opened: Any = awaited(asynchronous.open_array(store=reader, mode="r", zarr_format=3))
        store = awaited(_WholeStore.open(self.path))  # Two threads must not open it on their first use.
        return zarr.AsyncArray(opened.metadata, StorePath(store), config=_WRITE_ALL)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self.read)

    def read(self, key: tuple) -> np.ndarray:
        with _reading(self.path.parent, self.path.name):
            return self._read(key)

    def _read(self, key: tuple) -> np.ndarray:
        rows, *others = key
        if not isinstance(rows, np.ndarray) or not len(rows) or any(not isinstance(k, slice | int) for k in others):
            return np.asarray(awaited(self.zarr.get_orthogonal_selection(key)))
        # zarr's `oindex` would pick the values one by one, along every axis.
        values, chunks = None, rows // self.zarr.chunks[0]
        for chunk in np.unique(chunks).tolist():
            places = np.flatnonzero(chunks == chunk)
            first, last = int(rows[places].min()), int(rows[places].max())
            if self.kept_as:
                first = chunk * self.zarr.chunks[0]
                span = _kept_rows(self.path, self.kept_as, first)[:, *others]
            else:
                span = np.asarray(awaited(self.zarr.getitem((slice(first, last + 1), *others))))
            values = np.empty((len(rows), *span.shape[1:]), self.dtype) if values is None else values
            if places[-1] - places[0] == len(places) - 1:
                span.take(rows[places] - first, axis=0, out=values[places[0] : places[-1] + 1], mode="clip")
            else:
                values[places] = span[rows[places] - first]
        assert values is not None
        return values


@lru_cache(maxsize=16)
def _kept_rows(path: Path, kept_as: Hashable, first: int) -> np.ndarray:
    array = _StoredArray(path).zarr
    return np.asarray(awaited(array.getitem(slice(first, first + array.chunks[0]))))


@lru_cache(maxsize=32)
def _encoded(
    dimensions: tuple[str, ...],
    shape: tuple[int, ...],
    chunks: tuple[int, ...],
    dtype: str,
    compress: bool,
    content: tuple[str, ...] | bytes | None = None,
) -> dict[str, bytes]:
    """The files that zarr writes for an array. Most stores of a study have the same labels, which are encoded once."""
    files: dict[str, Any] = {}
    creating = asynchronous.create_array(
        MemoryStore(files),
        shape=shape,
        chunks=chunks,
        dtype=dtype,
        dimension_names=dimensions,
        compressors=_SPARSE if compress else [_CHECKED],
        fill_value=np.nan if np.dtype(dtype).kind == "f" else None,
        config=_WRITE_ALL,
    )
    array = awaited(creating)
    if content is not None:
        values = np.frombuffer(content, dtype) if isinstance(content, bytes) else np.array(content, object)
        awaited(array.setitem(..., values))
    return {key: buffer.to_bytes() for key, buffer in files.items()}


def _put(folder: Path, files: dict[str, bytes]) -> None:
    for key, content in files.items():
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(content)
