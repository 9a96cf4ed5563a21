"""Scores as the measures take them, and the means to work through them in blocks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np

Total = Callable[[Callable[[Any], Any], Sequence[Any]], Any]
"""`total(function, items)` adds up `function(item)` over the items with `+`, keeping their order.

On a cluster the function and its results are pickled, and only the sum comes back.
"""


def total_here(function: Callable[[Any], Any], items: Iterable[Any]) -> Any:
    """A `Total` that works in this thread."""
    return reduce(add, map(function, items))


@dataclass(frozen=True)
class ListedScores:
    """Only some pairs of a matrix, in memory. Each array has one element for each trial."""

    probes: np.ndarray
    users: np.ndarray
    """Places in the matrix's labels."""
    distances: np.ndarray


@dataclass(frozen=True)
class ScoreMatrix:
    """The distance of every probe to every user. A trial is genuine where the identities agree."""

    distances: Any
    """`(probe, user)`: an array, or a picklable object that reads `[start:stop]` rows from disk.

    They are verification scores: each impostor is a stranger to whatever was learnt. NaN is a trial that
    failed, and infinity a pair that is no trial. None where they are `listed`.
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
    closed_set: Any = None
    """Read like `distances`, where the one system that enrolled everyone scores otherwise, on a scale of its own.

    It gives the ranks, the open-set figures and the EER against those who were never enrolled. Beside
    `listed`, it is an array of the same trials.
    """
    probe_acquired: np.ndarray | None = None
    user_enrolled: np.ndarray | None = None
    """Whether each probe, and each user, has features. Without these, every NaN is a failure to acquire."""
    _: KW_ONLY
    listed: ListedScores | None = None
    ranked: bool = True
    """False for pairs, where there is no gallery: nobody is identified, and nobody is left out of enrolment."""
    pair_folds: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    """The place of the probe and of the user, and the fold, of every pair that counts. They give LFW's accuracy."""
    calibrated: bool = False
    """Whether the distances are minus the natural logarithms of likelihood ratios."""
