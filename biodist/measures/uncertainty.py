"""Resamples of subjects, and the 95% intervals that follow from them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import cos, pi, sin, sqrt, tan
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from biodist.measures.pieces import LabelledScores
from biodist.measures.settings import Evaluation, Intervals
from biodist.measures.slicing import over_slices

GROUPS = 512
"""More subjects than this are dealt at random into as many groups, which are resampled whole."""


@dataclass(frozen=True)
class Resamples:
    """Draws of the subjects, with the group of each probe and user of one split."""

    weights: np.ndarray
    """`(resample, group)`: how often each group was drawn."""
    probe_groups: np.ndarray
    user_groups: np.ndarray | None
    key: str | None
    """Equal wherever the same people were drawn alike, so that results can be paired."""

    @property
    def groups(self) -> int:
        """How many there are."""
        return self.weights.shape[1]

    def rates(self, counts: np.ndarray, trials: np.ndarray) -> np.ndarray:
        """`(group, k)` counts among each group's trials, as `(resample, k)` rates."""
        # Sums of whole numbers are exact in float64, however BLAS orders them.
        drawn = (self.weights @ trials.astype(float))[:, None]
        rates = self.weights @ counts.astype(float) / np.maximum(drawn, 1)
        rates[drawn[:, 0] == 0] = counts.sum(0) / trials.sum()
        return rates

    def rate(self, marked: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The share of trials from these groups that is marked, in each resample."""
        counts = np.bincount(groups[marked], minlength=self.groups)
        return self.rates(counts[:, None], np.bincount(groups, minlength=self.groups))[:, 0]

    def counts(self, distances: np.ndarray, groups: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """`(group, cut)`: how many trials from these groups are accepted, with a last cut for all."""
        width = len(cuts) + 1

        def count(part: slice) -> np.ndarray:
            places = groups[part].astype(int) * width + cuts.searchsorted(distances[part])
            return np.bincount(places, minlength=self.groups * width)

        counts = sum(over_slices(count, len(groups)), np.zeros(self.groups * width, np.int64))
        return counts.reshape(-1, width).cumsum(1)

    def accepted(self, distances: np.ndarray, groups: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        """`(resample, cut)`: the same as shares."""
        counts = self.counts(distances, groups, cuts)
        return self.rates(counts, counts[:, -1])


def where_passes_zero(rising: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Each resample's rate at the cut where a quantity that rises with the cut passes zero."""
    rows, after = np.arange(len(rising)), np.argmax(rising > 0, axis=1)
    short, over = -rising[rows, after - 1], rising[rows, after]
    return (rates[rows, after - 1] * over + rates[rows, after] * short) / (short + over)


def draw(splits: Sequence[LabelledScores], settings: Evaluation) -> list[Resamples]:
    """One set of draws for all splits. It depends on the subjects' names, not on their order."""
    sides = [side.subjects.tolist() for split in splits if split.labelled for side in (split.probes, split.users)]
    names = sorted({name for side in sides for name in side}, key=str)
    picks, _ = _picks(len(names) or splits[0].pairs, settings)
    groups = picks.shape[1]
    picks += groups * np.arange(settings.resamples)[:, None]
    weights = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape).astype(float)
    if not names:
        return [Resamples(weights, np.arange(groups), None, None)]
    key = hashlib.sha256(json.dumps([names, settings.seed, settings.resamples]).encode()).hexdigest()[:16]
    group_of = dict(zip(names, deal(len(names), settings).tolist(), strict=True))
    places = [np.array([group_of[name] for name in side]) for side in sides]
    return [Resamples(weights, *pair, key) for pair in zip(places[::2], places[1::2], strict=True)]


def deal(count: int, settings: Evaluation) -> np.ndarray:
    """The group of each of so many subjects, or of trials whose subjects are not known."""
    picks, random = _picks(count, settings)
    dealt = np.tile(np.arange(picks.shape[1], dtype=np.uint16), count // GROUPS + 1)[:count]
    random.shuffle(dealt)
    return dealt


def _picks(count: int, settings: Evaluation) -> tuple[np.ndarray, np.random.Generator]:
    """`(resample, draw)` groups, and the generator that goes on to deal."""
    random, groups = np.random.default_rng(settings.seed), min(count, GROUPS)
    return random.integers(groups, size=(settings.resamples, groups)), random


class Bounds(NamedTuple):
    """A 95% interval of an error rate."""

    low: float
    high: float
    high_is_floor: bool
    """Whether the number of subjects sets the upper bound, and not how their errors vary."""


class Estimate(NamedTuple):
    """An error rate, its value in each resample, and the number of subjects that it rests on."""

    rate: float
    resampled: np.ndarray
    subjects: int


@dataclass(frozen=True)
class Averaging:
    """How the estimates of several splits become one rate with an interval."""

    intervals: Intervals
    disjoint: bool = False
    """Whether the splits are folds of different people."""

    def pools(self, scores: LabelledScores) -> bool:
        """Whether such splits are on one scale and of different people, and so are counted as one."""
        return self.disjoint and scores.calibrated

    def mean(self, estimates: Sequence[Estimate]) -> Estimate:
        """Splits share their draws, so more splits of the same people never stand in for more people."""
        rates, resampled, subjects = zip(*estimates, strict=True)
        return Estimate(fmean(rates), np.mean(resampled, axis=0), sum(subjects) if self.disjoint else min(subjects))

    def interval(self, estimates: Sequence[Estimate]) -> Bounds:
        """That of their mean."""
        mean = self.mean(estimates)
        if self.intervals == "cautious":
            return cautious_interval(mean)
        low, high = np.quantile(mean.resampled, [0.025, 0.975]).tolist()
        return Bounds(min(low, mean.rate), max(high, mean.rate), False)

    def bounded(self, name: str, estimates: Sequence[Estimate]) -> dict[str, Any]:
        """The mean and its interval as the fields of a record, such as `eer` and `eer_low`."""
        bounds = {f"{name}_{end}": value for end, value in self.interval(estimates)._asdict().items()}
        return {name: fmean(estimate.rate for estimate in estimates), **bounds}


def degrees_of_freedom(subjects: int) -> int:
    """Of a variance that resampling so many subjects estimates."""
    return min(subjects, GROUPS) - 1


@cache
def critical_t(freedom: int) -> float:
    """Student's t for a 95% interval. Importing SciPy for it would add a tenth to evaluating five million scores."""

    def area(angle: float) -> float:
        # The angle whose tangent is t / √freedom has the density cos^(freedom - 1), which is integrated by parts.
        total = angle if freedom % 2 else sin(angle)
        for power in range(3 - freedom % 2, freedom, 2):
            total = (cos(angle) ** (power - 1) * sin(angle) + (power - 1) * total) / power
        return total

    angle, wanted = 0.0, 0.95 * area(pi / 2)
    for _ in range(12):  # Newton's steps, which rise to the root since the area is concave.
        angle += (wanted - area(angle)) / cos(angle) ** (freedom - 1)
    return sqrt(freedom) * tan(angle)


def least_upper_bound(subjects: int) -> float:
    """The largest share of always failing people that so many subjects could all have missed."""
    return 1 - 0.025 ** (1 / subjects)


def cautious_interval(estimate: Estimate) -> Bounds:
    """Wilson's interval, for as many independent trials as would vary like the resamples do.

    Resamples cannot show a kind of subject that the study missed. So the interval also reaches the
    largest share of always failing, or never failing, subjects that so many could all have missed.
    """
    rate, resampled, subjects = estimate
    freedom = degrees_of_freedom(subjects)
    if freedom < 1:
        return Bounds(0.0, 1.0, True)
    missed = least_upper_bound(subjects)
    variance = float(resampled.var()) * (freedom + 1) / freedom
    if not 0 < rate < 1 or variance < 1e-24:
        return Bounds(rate * (1 - missed), rate + (1 - rate) * missed, rate < 1)
    spread = critical_t(freedom) ** 2 * variance / (rate * (1 - rate))
    centre = (rate + spread / 2) / (1 + spread)
    half = sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    low, high = max(min(centre - half, 1 - missed), 0.0), min(max(centre + half, missed), 1.0)
    return Bounds(low, high, high == missed)
