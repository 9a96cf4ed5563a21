"""How steps cut their work into blocks, and where they compute what they cannot leave lazy."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, pairwise
from operator import add
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
import xarray as xr
from dask.delayed import Delayed

from biodist.methods.stopwatch import recorded

BLOCK_BYTES = 2**22
_FAN_IN = 8
AXES = "ijkl"

Sizes = tuple[int, ...]
"""The length of each block along an axis."""


@dataclass(frozen=True)
class Workplace:
    """Where a job computes. Jobs are threads of one process, so dask's own global setting would not do."""

    scheduler: Callable | None = None
    workers: int = 1
    chunk: int | None = None
    """Images for each task, if the study sets that."""
    timings: Path | None = None
    """Where tasks leave what their work cost, if the job has a cost to report."""


workplace = ContextVar("workplace", default=Workplace())  # noqa: B039 (it is frozen)


def in_a_job() -> bool:
    """Outside one, arrays in memory are worked on at once and in the caller's thread."""
    return workplace.get().scheduler is not None


def compute(*values: Any) -> tuple:
    """`dask.compute` in this job's workplace."""
    return dask.compute(*values, scheduler=workplace.get().scheduler if in_a_job() else "synchronous")


def later(function: Callable, *arguments: Any) -> Delayed:
    """A delayed call whose arguments dask does not search."""
    return dask.delayed(partial(function, *arguments), name=_new_name("call"), traverse=False)()


def on_worker(function: Callable, *arguments: Any) -> Any:
    """The result of one call, made where the data and the users' code are."""
    return compute(later(function, *arguments))[0] if in_a_job() else function(*arguments)


def spread(function: Callable, items: Sequence) -> list:
    """`map`, on the workers."""
    return list(compute(*(later(function, item) for item in items)))


def total(function: Callable, items: Sequence) -> Any:
    """The sum of `function(item)`, added up on the workers in an order that only `items` decides."""
    level = [later(function, item) for item in items]
    while len(level) > 1:
        level = [dask.delayed(reduce)(add, level[start : start + _FAN_IN]) for start in range(0, len(level), _FAN_IN)]
    return compute(level[0])[0]


def rows_in(budget: int, row_bytes: int, most: int = 2**30) -> int:
    """The most rows that fit, as a power of two so that the chunks of different stores line up."""
    return 1 << (max(1, min(budget // max(row_bytes, 1), most)).bit_length() - 1)


def row_bytes(array: Any) -> int:
    """The size of one element of the first axis."""
    return int(np.prod(array.shape[1:])) * array.dtype.itemsize


def in_steps(length: int, step: int) -> Sizes:
    """Blocks of `step`, and one for what remains."""
    return tuple(min(step, length - start) for start in range(0, length, step))


def spans(sizes: Sizes) -> list[slice]:
    """Where each block lies."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


@dataclass(frozen=True)
class Blocks:
    """An argument of `map_blocks`: one value for each block along the result's first or second axis."""

    values: Sequence | da.Array
    axis: int = 0

    @property
    def lazy(self) -> da.Array:
        """Values that are no dask array yet are boxed, one to a block."""
        if isinstance(self.values, da.Array):
            return self.values
        boxed = np.empty(len(self.values), object)
        for place, value in enumerate(self.values):
            boxed[place] = value
        return da.from_array(boxed, chunks=1, name=False, meta=boxed[:0])

    @classmethod
    def cut(cls, array: xr.DataArray | np.ndarray | Sequence, sizes: Sizes, axis: int = 0) -> "Blocks":
        """From anything that is to be cut along its own first axis.

        A stored array is read by each task that needs it, so all pairs never hold either side whole.
        """
        if isinstance(array, xr.DataArray) and array.chunks:
            return cls(array.data.rechunk((sizes, *array.shape[1:])), axis)
        whole = array.variable if isinstance(array, xr.DataArray) else array
        return cls([whole[span] for span in spans(sizes)], axis)


def map_blocks(
    function: Callable[..., Mapping[str, np.ndarray]],
    sizes: Sequence[Sizes],
    like: Mapping[str, np.ndarray],
    *arguments: Blocks,
) -> Mapping[str, Any]:
    """Arrays whose blocks `function` returns by name. Each has the type and the other axes of its `like`.

    `sizes` cuts their first axis, or their first two.
    """
    if not in_a_job() and not any(isinstance(argument.values, da.Array) for argument in arguments):
        return _at_once(function, list(map(len, sizes)), arguments)
    if timings := workplace.get().timings:
        function = partial(recorded, timings, function)
    axes, indexed = AXES[: len(sizes)], list[Any]()
    for number, argument in enumerate(arguments):
        values = argument.lazy
        indexed += values, (AXES[argument.axis], *(f"{number}.{axis}" for axis in range(1, values.ndim)))
    options: dict[str, Any] = {"align_arrays": False, "concatenate": True}
    bundles = da.blockwise(
        partial(_bundle, function),
        axes,
        *indexed,
        name=_new_name("block"),
        adjust_chunks=dict(zip(axes, sizes, strict=True)),
        meta=np.empty([0] * len(axes), object),
        **options,
    )
    return {
        name: da.blockwise(
            partial(_taken, name),
            AXES[: example.ndim],
            *(bundles, axes),
            name=_new_name(name),
            new_axes={AXES[axis]: example.shape[axis] for axis in range(len(axes), example.ndim)},
            meta=np.empty([0] * example.ndim, example.dtype),
            **options,
        )
        for name, example in like.items()
    }


def _at_once(function: Callable, counts: list[int], arguments: Sequence[Blocks]) -> Mapping[str, np.ndarray]:
    blocks = [
        _called(function, *(given.values[place[given.axis]] for given in arguments)) for place in np.ndindex(*counts)
    ]
    if len(blocks) == 1:
        return blocks[0]
    across = len(blocks) // counts[0]
    rows = [blocks[start : start + across] for start in range(0, len(blocks), across)]
    if across == 1:
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return {name: np.block([[block[name] for block in row] for row in rows]) for name in blocks[0]}


def _new_name(label: str) -> str:
    """Without one, dask would hash every argument."""
    return f"{label}-{uuid.uuid4().hex}"


def _bundle(function: Callable, *blocks: np.ndarray) -> Mapping[str, np.ndarray]:
    return _called(function, *(block[0] if block.dtype == object else block for block in blocks))


def _called(function: Callable, *values: Any) -> Mapping[str, np.ndarray]:
    return function(*(value.values if isinstance(value, xr.Variable) else value for value in values))


def _taken(name: str, bundle: Mapping[str, np.ndarray]) -> np.ndarray:
    return bundle[name]
