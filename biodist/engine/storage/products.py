"""Saving and opening whatever a step returns: labelled arrays, a model or error rates."""

import pickle
from functools import lru_cache
from pathlib import Path
from typing import Any

import cloudpickle
import dask
import xarray as xr
from dask.delayed import Delayed

from biodist import variables as v
from biodist.engine.storage.arrays import open_store, save_store
from biodist.engine.storage.layers import Digests
from biodist.engine.storage.receipts import receipt_of
from biodist.engine.storage.stored_model import MODEL, StoredModel
from biodist.errors import BiodistError
from biodist.measures.breakdown import Breakdown
from biodist.measures.rates import Measured, Rates
from biodist.steps.lazy import compute

_RECORDS: dict[type[Measured], str] = {Rates: "evaluation.json", Breakdown: "breakdown.json"}


def save_product(product: xr.Dataset | xr.DataArray | Delayed | Measured, folder: Path, digests: Digests) -> None:
    """Compute it and fill an empty folder. Arrays are saved with the `digests` of their rows."""
    if isinstance(product, Measured):
        (folder / _RECORDS[type(product)]).write_text(product.model_dump_json(), encoding="utf-8")
    elif isinstance(product, Delayed):
        compute(dask.delayed(_write_model)(product, folder / MODEL))
    else:
        save_store(product, folder, digests)


def open_product(store: Path, is_read_often: bool = False) -> Any:
    """As the next step takes it: scores as a dataset, and other arrays as their one main variable."""
    if store.suffix != ".zarr":
        if (store / MODEL).exists():
            return StoredModel(store)
        kind = Breakdown if (store / _RECORDS[Breakdown]).exists() else Rates
        return kind.model_validate_json((store / _RECORDS[kind]).read_bytes())
    arrays = _opened(store, receipt_of(store).stat().st_ctime_ns, is_read_often)
    return next((arrays[name] for name in (v.IMAGE, v.CUBE, v.KEY, v.WEIGHT) if name in arrays), arrays)


@lru_cache(maxsize=16)
def _opened(store: Path, sealed: int, is_read_often: bool) -> xr.Dataset:
    """Several jobs read most stores. One that was `sealed` at another time is another."""
    return open_store(store, sealed if is_read_often else None)


def _write_model(model: Any, path: Path) -> None:
    try:
        with path.open("wb") as file:
            cloudpickle.dump(model, file)
    except (TypeError, pickle.PicklingError) as error:
        raise BiodistError(
            f"The function that it returned cannot be stored ({error}). Let it hold only what can be pickled."
        ) from None
