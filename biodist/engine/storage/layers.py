"""A store in layers has labels, and takes each row, or each pair's distance, from the last layer that holds it.

A layer is a plain store, inside this one or another. Rows are known by their digests, and never by their places.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from xarray.backends import BackendArray
from xarray.core import indexing

LAYERS = "layers"
"""The attribute that lists them, by their paths from the store."""
Digests = dict[str, np.ndarray]
"""For a store's first dimension, or its first two: a number for each row, which is equal where the rows are."""


def places_in(held: Digests, wanted: Digests) -> list[np.ndarray]:
    """For each dimension, where each wanted row is among those held, or -1."""
    places = []
    for dimension, digests in wanted.items():
        distinct, first = np.unique(held[dimension], return_index=True)
        places.append(np.append(first, -1)[pd.Index(distinct).get_indexer(digests)])
    return places


class Layer(NamedTuple):
    """One variable of a layer, and where in it each of the store's rows and columns is."""

    read: Callable[[tuple], np.ndarray]
    places: Sequence[np.ndarray]


class LayeredArray(BackendArray):
    """One variable of a store in layers, behind xarray's interface for back ends."""

    def __init__(self, layers: Sequence[Layer], shape: tuple[int, ...], dtype: np.dtype) -> None:
        self.layers, self.shape, self.dtype = layers, shape, dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        axes = len(self.layers[0].places)
        wanted = [np.atleast_1d(np.arange(length)[chosen]) for length, chosen in zip(self.shape, key, strict=True)]
        values = np.empty([*map(len, wanted[:axes]), *self.shape[axes:]], self.dtype)
        for layer in self.layers:
            places = [own[chosen] for own, chosen in zip(layer.places, wanted, strict=False)]
            held = [own >= 0 for own in places]
            if all(marks.any() for marks in held):
                rows = layer.read((places[0][held[0]], *[slice(None)] * (len(self.shape) - 1)))
                values[np.ix_(*held)] = rows.take(places[1][held[1]], axis=1) if axes > 1 else rows
        for axis in range(axes, len(key)):
            if not np.array_equal(wanted[axis], np.arange(self.shape[axis])):
                values = values.take(wanted[axis], axis)
        return values.squeeze(tuple(axis for axis, chosen in enumerate(key) if np.isscalar(chosen)))
