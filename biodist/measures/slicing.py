"""Work on arrays with one element for each trial, without temporary arrays of that length."""

from collections.abc import Callable, Iterator

import numpy as np

SLICE = 1 << 18


def slices(length: int) -> Iterator[slice]:
    """Consecutive ones that cover so many elements."""
    return (slice(start, start + SLICE) for start in range(0, length, SLICE))


def mapped(function: Callable[..., np.ndarray], dtype: np.typing.DTypeLike, *arrays: np.ndarray) -> np.ndarray:
    """An elementwise function's values."""
    values = np.empty(len(arrays[0]), dtype)
    for part in slices(len(values)):
        values[part] = function(*(array[part] for array in arrays))
    return values


def summed(function: Callable[[np.ndarray], np.ndarray], array: np.ndarray) -> float:
    """The sum of an elementwise function's values."""
    return sum(float(function(array[part]).sum(dtype=float)) for part in slices(len(array)))


def tally(places: np.ndarray, count: int) -> np.ndarray:
    """How often each of so many places occurs."""
    counts = np.zeros(count, np.int64)
    for part in slices(len(places)):
        np.add.at(counts, places[part], 1)
    return counts


def unique_in_place(values: np.ndarray) -> np.ndarray:
    """The distinct values in order, which take the place of the array's first elements. It must not hold NaN."""
    values.sort()
    is_new, count = np.append(True, values[1:] != values[:-1])[: len(values)], 0
    for part in slices(len(values)):
        new = values[part][is_new[part]]
        values[count : count + len(new)] = new
        count += len(new)
    return values[:count]
