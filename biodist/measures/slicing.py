"""Work on arrays with one element for each trial, without temporary arrays of that length."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, Literal

import numpy as np

SLICE = 1 << 18
_pool: ContextVar[Executor | None] = ContextVar("pool", default=None)


def slices(length: int) -> Iterator[slice]:
    """Consecutive ones that cover so many elements."""
    return (slice(start, start + SLICE) for start in range(0, length, SLICE))


@contextmanager
def sharing_slices(threads: int) -> Iterator[None]:
    """Have several threads work on them. A study does not, as it has its own workers."""
    with ThreadPoolExecutor(threads) as pool:
        before = _pool.set(pool)
        try:
            yield
        finally:
            _pool.reset(before)


def over_slices(function: Callable[[slice], Any], length: int) -> Iterator[Any]:
    """The result for each slice, in order. The function must not itself work on more than a slice."""
    if (pool := _pool.get()) is None or length <= SLICE:
        return map(function, slices(length))
    context = copy_context()  # It holds `np.errstate`.
    return pool.map(lambda part: context.copy().run(function, part), slices(length))


def mapped(function: Callable[..., Any], dtype: np.typing.DTypeLike, *arrays: np.ndarray) -> np.ndarray:
    """An elementwise function's values."""
    values = np.empty(len(arrays[0]), dtype)

    def fill(part: slice) -> None:
        values[part] = function(*(array[part] for array in arrays))

    list(over_slices(fill, len(values)))
    return values


def summed(function: Callable[[np.ndarray], np.ndarray], array: np.ndarray) -> float:
    """The sum of an elementwise function's values."""
    return sum(over_slices(lambda part: float(function(array[part]).sum(dtype=float)), len(array)))


def tally(places: np.ndarray, count: int) -> np.ndarray:
    """How often each of so many places occurs."""
    counts = np.zeros(count, np.int64)
    for part in slices(len(places)):
        np.add.at(counts, places[part], 1)
    return counts


def extremes(array: np.ndarray, side: int, count: int) -> np.ndarray:
    """The places of so many values that are least once they are multiplied by `side`. Ties go to the earlier."""
    places = np.zeros(0, int)
    for part in slices(len(array)):
        values = side * array[part]
        bound = np.partition(values, last := min(count, len(values)) - 1)[last]
        places = np.append(places, part.start + np.flatnonzero(values <= bound))
        places = places[np.argsort(side * array[places], kind="stable")[:count]]
    return places


def marked(array: np.ndarray, marks: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`array[marks]`, which is slow where marks come at random. `out` may be the array itself."""
    out, count = np.empty(np.count_nonzero(marks), array.dtype) if out is None else out, 0
    for part in slices(len(marks)):
        values = array[part].compress(marks[part])
        out[count : count + len(values)] = values
        count += len(values)
    return out[:count]


def first_of_each(ordered: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it."""
    return np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]


def unique_in_place(values: np.ndarray, kind: Literal["stable"] | None = None) -> np.ndarray:
    """The distinct values in order, which take the place of the array's first elements. It must not hold NaN."""
    values.sort(kind=kind)
    return marked(values, first_of_each(values), out=values)
