"""Names that repeat from trial to trial, held as small numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biodist.measures.pieces import numbered
from biodist.measures.slicing import mapped, over_slices, slices, unique_in_place


@dataclass(frozen=True)
class Categories:
    """A column of text, as each row's place among the distinct texts."""

    codes: np.ndarray
    """Often of the narrowest type that holds them, so widen them before any arithmetic."""
    texts: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Categories":
        """With the texts in order of appearance."""
        return cls(*numbered(cells))

    def spelt(self) -> np.ndarray:
        """Each row's text."""
        return np.array(self.texts, object)[self.codes]


def coded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's place among the distinct ones, and those in order."""
    distinct = np.unique(np.concatenate([np.unique(values[part]) for part in slices(len(values))]))
    return mapped(distinct.searchsorted, np.min_scalar_type(len(distinct)), values), distinct


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's place among the distinct pairs of two columns of codes, and the two codes of those pairs, in order."""
    partners = np.full(int(first.max(initial=0)) + 1, -1)
    for part in slices(len(first)):
        partners[first[part]] = second[part]
    # As a rule the first decides the second, as a sample's name does its subject, and nothing need be sorted.
    if all(over_slices(lambda part: np.array_equal(partners.take(first[part]), second[part]), len(first))):
        is_used = partners >= 0
        places = first if is_used.all() else (is_used.cumsum() - 1).astype(first.dtype)[first]
        return places, np.flatnonzero(is_used), partners[is_used]
    width = int(second.max()) + 1

    def keys(major: np.ndarray, minor: np.ndarray) -> np.ndarray:
        return major.astype(np.int64) * width + minor

    pairs = unique_in_place(mapped(keys, np.int64, first, second)).copy()
    places = mapped(lambda *codes: pairs.searchsorted(keys(*codes)), np.min_scalar_type(len(pairs)), first, second)
    return places, *np.divmod(pairs, width)
