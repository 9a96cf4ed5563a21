"""A store from an earlier one and the rows that it lacks."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.engine.reuse.lenders import Lender
from biodist.engine.reuse.remainders import Work
from biodist.engine.storage.arrays import attributes_of, digests_of, layers_of, open_store, save_store
from biodist.engine.storage.layers import LAYERS, Digests, places_in
from biodist.engine.storage.receipts import read_receipt
from biodist.engine.storage.stored_model import MODEL
from biodist.errors import StartAgain

MOST_LAYERS = 32
LEAST_BYTES = 2**18


def patch(work: Work, lender: Lender, draft: Path) -> None:
    """Fill an empty draft. New rows that do not go with the earlier ones raise `StartAgain`."""
    if not work.digests:
        shutil.copyfile(lender.store / MODEL, draft / MODEL)
        return
    earlier = open_store(lender.store)
    layers = {
        f"../{layer.relative_to(lender.store.parent).as_posix()}": layer
        for layer in layers_of(lender.store)
        if all((places >= 0).any() for places in places_in(digests_of(layer), work.digests))
    }
    for number, (values, chosen) in enumerate(work.remainders(earlier, lender.places)):
        variables = values.data_vars if isinstance(values, xr.Dataset) else {values.name: values}
        if any(_row(own, work.digests) != _row(earlier[name], work.digests) for name, own in variables.items()):
            raise StartAgain({})
        digests = {side: own[marks] for (side, own), marks in zip(work.digests.items(), chosen, strict=True)}
        save_store(values, layers.setdefault(f"layer{number}", draft / f"layer{number}"), digests)
    labels = work.labels(partial(_held_labels, list(layers.values()), work.digests))
    save_store(labels.assign_attrs({LAYERS: list(layers)}), draft, work.digests)


def _row(variable: xr.DataArray, digests: Digests) -> tuple:
    return variable.shape[len(digests) :], variable.dtype


def _held_labels(layers: list[Path], digests: Digests) -> xr.Dataset:
    labels = xr.concat([open_store(layer).coords.to_dataset() for layer in layers], v.SAMPLE, join="exact")
    held = np.concatenate([digests_of(layer)[v.SAMPLE] for layer in layers])
    return labels.isel({v.SAMPLE: places_in({v.SAMPLE: held}, digests)[0]})


def stores_under(draft: Path, store: Path) -> dict[str, float]:
    """The other stores that a draft has layers in, each with the time at which it was finished."""
    layers = attributes_of(draft).get(LAYERS, []) if store.suffix == ".zarr" else []
    names = {layer.split("/")[1] for layer in layers if layer.startswith("../")}
    return {name: (read_receipt(store.with_name(name)) or {}).get("finished", 0) for name in sorted(names)}


def is_better_whole(store: Path) -> bool:
    """Whether a store in layers has so many, or is so small, that they do not repay their reading."""
    size = sum(array.nbytes for array in open_store(store).values())
    return len(layers_of(store)) > MOST_LAYERS or size < LEAST_BYTES
