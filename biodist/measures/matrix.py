"""Scores as the measures take them, and the means to work through them in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

Total = Callable[[Callable[[Any], Any], Sequence[Any]], Any]
"""`total(function, items)` adds up `function(item)` over the items with `+`, keeping their order.

On a cluster the function and its results are pickled, and only the sum comes back.
"""


def total_here(function: Callable[[Any], Any], items: Sequence[Any]) -> Any:
    return reduce(add, map(function, items))


@dataclass(frozen=True)
class ScoreMatrix:
    """The distance of every probe to every user. A trial is genuine where the identities agree."""

    distances: Any
    """`(probe, user)`: an array, or a picklable object that reads `[start:stop]` rows from disk.

    NaN is a failure to acquire, and infinity a pair that the protocol does not compare.
    """
    block: int
    """How many rows to read at a time."""
    probes: np.ndarray
    """Each probe's file name."""
    probe_identities: np.ndarray
    """Those that no user has are impostors who were never enrolled."""
    probe_subjects: np.ndarray
    users: np.ndarray
    """Each template's name, which is its identity unless an identity has several templates."""
    user_identities: np.ndarray
    user_subjects: np.ndarray
