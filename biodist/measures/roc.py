"""The empirical ROC as counts of errors, and the search for where its two rates cross.

The search never sorts all the scores together. Counts at a few cuts give a bracket, `window` fetches the scores
within it piece by piece, and `Crossing` is exact from those alone.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

import numpy as np

from biodist.errors import BiodistError
from biodist.measures.settings import Convention

_SEARCHED = 1 << 13


def require_trials(genuine: int, impostor: int) -> None:
    """Refuse counts from which no error rate follows."""
    for kind, count in (("genuine", genuine), ("impostor", impostor)):
        if not count:
            raise BiodistError(
                f"There are no {kind} trials with a score, and error rates need both genuine and impostor "
                "trials. Check the labels, and whether every score is NaN (a failure to acquire)."
            )


class ErrorCounts(NamedTuple):
    """One split's errors at a threshold."""

    threshold: float
    false_matches: int
    false_non_matches: int


@dataclass(frozen=True)
class Roc:
    """Points from the strictest threshold to the most lenient, joined by straight lines."""

    false_matches: np.ndarray
    false_non_matches: np.ndarray
    genuine: int
    impostor: int

    @property
    def fmr(self) -> np.ndarray:
        """The false match rate at each point."""
        return self.false_matches / self.impostor

    @property
    def fnmr(self) -> np.ndarray:
        """The false non-match rate at each point."""
        return self.false_non_matches / self.genuine

    def balance(self) -> np.ndarray:
        """FMR − FNMR, which rises from point to point and is 0 at the EER."""
        return self.fmr - self.fnmr

    def at(self, places: np.ndarray | slice) -> "Roc":
        """Only these points."""
        return Roc(self.false_matches[places], self.false_non_matches[places], self.genuine, self.impostor)

    def closed(self) -> "Roc":
        """With a last point that accepts everything."""
        counts = np.append(self.false_matches, self.impostor), np.append(self.false_non_matches, 0)
        return Roc(*counts, self.genuine, self.impostor)

    def first_reaching(self, quantity: Callable[["Roc"], np.ndarray], targets: np.ndarray) -> np.ndarray:
        """Where a quantity that rises from point to point first reaches each target. It is not computed for all."""
        stride = len(self.false_matches) // _SEARCHED + 1
        starts = np.unique(quantity(self.at(slice(0, None, stride))).searchsorted(targets) - 1).clip(0) * stride
        places = np.unique(starts[:, None] + np.arange(stride + 1))
        places = places[places < len(self.false_matches)]
        return np.append(places, len(self.false_matches))[quantity(self.at(places)).searchsorted(targets)]

    def crossing(self) -> int:
        """The first point whose FMR has reached its FNMR. It is 0 only where the points do not enclose the crossing."""
        fm, fnm, places = self.false_matches, self.false_non_matches, range(len(self.false_matches))
        return bisect_left(places, True, key=lambda at: fm[at] / self.impostor >= fnm[at] / self.genuine) % len(places)

    def _around_crossing(self) -> tuple[int, int, int, int, int]:
        # Python's integers neither round nor overflow.
        after = self.crossing()
        f0, f1 = self.false_matches[after - 1 : after + 1].tolist()
        m0, m1 = self.false_non_matches[after - 1 : after + 1].tolist()
        return after, f0, f1, m0, m1

    def eer(self) -> float:
        """Where the line between the two points around the crossing has FMR = FNMR."""
        _, f0, f1, m0, m1 = self._around_crossing()
        return (m0 * f1 - f0 * m1) / ((f1 - f0) * self.genuine + (m0 - m1) * self.impostor)

    def equal_point(self, convention: Convention) -> int:
        """Which of the two points around the crossing stands for it."""
        after, f0, f1, m0, m1 = self._around_crossing()
        f0, f1, m0, m1 = f0 * self.genuine, f1 * self.genuine, m0 * self.impostor, m1 * self.impostor
        if convention == "fvc2000":
            return after if f1 == m1 or f1 + m1 <= f0 + m0 else after - 1
        return after if f1 - m1 < m0 - f0 else after - 1


class ScoreWindow(NamedTuple):
    """How many of some scores are below a bracket, and how often each distinct one within it occurs."""

    below: int
    scores: np.ndarray
    counts: np.ndarray


def window(start: float, stop: float, scores: np.ndarray) -> ScoreWindow:
    """Both ends are included, and NaN is nowhere."""
    below = scores < start
    inside = scores[np.flatnonzero((scores <= stop) & ~below)]
    return ScoreWindow(int(np.count_nonzero(below)), *np.unique(inside, return_counts=True))


class Crossing:
    """The ROC at every score of a bracket, from the windows of all pieces of each kind and the totals of trials."""

    def __init__(
        self, genuine: Sequence[ScoreWindow], impostor: Sequence[ScoreWindow], totals: tuple[int, int]
    ) -> None:
        inside = np.unique(np.concatenate([piece.scores for piece in (*genuine, *impostor)]))

        def accepted(pieces: Sequence[ScoreWindow]) -> np.ndarray:
            below, scores, counts = zip(*pieces, strict=True)
            steps = np.bincount(
                inside.searchsorted(np.concatenate(scores)) + 1, np.concatenate(counts), len(inside) + 1
            )
            return sum(below) + steps.astype(np.int64).cumsum()

        self._inside = inside
        self.roc = Roc(accepted(impostor), totals[0] - accepted(genuine), *totals)

    def errors(self, start: float, convention: Convention) -> ErrorCounts:
        """At a threshold midway between the last score accepted, or the bracket's start, and the first refused."""
        at, scores = self.roc.equal_point(convention), np.append(start, self._inside)
        last, following = float(scores[at]), float(scores[min(at + 1, len(scores) - 1)])
        middle = last / 2 + following / 2 if isfinite(last) else float(np.nextafter(following, -np.inf))
        threshold = middle if middle < following else last
        return ErrorCounts(threshold, int(self.roc.false_matches[at]), int(self.roc.false_non_matches[at]))
