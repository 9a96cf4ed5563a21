"""The exact ROC of one split, its EER and threshold, and the same rates in every resample."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from math import floor, fsum, log, sqrt
from typing import Any

import numpy as np

from biodist.measures.counting import count_all, count_by_group
from biodist.measures.matrix import total_here
from biodist.measures.pieces import Piece, Sums
from biodist.measures.roc import Crossing, ErrorCounts, Roc, window
from biodist.measures.settings import Convention
from biodist.measures.slicing import first_of_each, mapped, marked, over_slices, summed, tally, unique_in_place
from biodist.measures.survey import ScoreSurvey
from biodist.measures.uncertainty import Estimate, Resamples, where_passes_zero

BINS = 48

Drawn = tuple[ScoreSurvey, Resamples]
"""A split with the draws of its subjects."""


def allowed(rate: float, trials: int) -> int | None:
    """The errors that stay within a rate, or None where the trials are too few to show that rate."""
    errors = floor(rate * trials * (1 + 1e-12))
    return errors if errors or not rate else None


class Verification:
    """Of one split, or of several folds as if they were one. It reads the scores twice."""

    def __init__(
        self,
        splits: Sequence[Drawn],
        convention: Convention,
        fmrs: Sequence[float] = (),
        threshold: float | None = None,
        strangers_only: bool = False,
    ) -> None:
        surveys, resamples = [survey for survey, _ in splits], splits[0][1]
        attacking = [survey.scores.strangers | (not strangers_only) for survey in surveys]
        self._readers = [(*split, split[0].scores.strangers if strangers_only else None) for split in splits]
        self._calibrated = all(survey.scores.calibrated for survey in surveys)
        self.subjects = sum(map(ScoreSurvey.subjects, surveys, attacking))
        groups = [draws.probe_groups.astype(np.uint16)[survey.genuine_probes] for survey, draws in splits]
        failed = np.concatenate([draws.probe_groups[survey.failed_genuine] for survey, draws in splits])
        self.genuine, self.failed_genuine = np.concatenate([survey.genuine for survey in surveys]), len(failed)
        self.genuine.sort()
        self.failed_impostor = sum(
            int(s.failed_impostor[probes].sum()) for s, probes in zip(surveys, attacking, strict=True)
        )
        lost = tally(failed, resamples.groups)
        tried = lost + sum(tally(own, resamples.groups) for own in groups)
        self.resampled_failures = resamples.rates(lost[:, None], tried)[:, 0]
        sample = np.sort(np.concatenate([survey.sample for survey in surveys]))
        self._count(sample, threshold)

        # Real scores on both sides of the crossing. Every score between them is fetched.
        crossed = self.cuts[self.roc.crossing()]
        scores = np.unique(np.concatenate([_around(crossed, self.genuine), _around(crossed, sample)]))
        first = int(scores.searchsorted(crossed))
        start = scores[first - 1] if first else self.cuts[0]
        stop = scores[first + 1] if first + 1 < len(scores) else np.finfo(scores.dtype).max
        self._coarse = self._coarse_cuts(fmrs, threshold)
        count = partial(count_by_group, self._coarse, (start, stop), resamples.groups)
        sums = self._add_up(lambda draws, probes: partial(count, draws.probe_groups, draws.user_groups, probes))
        each = zip(surveys, groups, strict=True)
        accepted = np.sum([resamples.counts(survey.genuine, own, self._coarse) for survey, own in each], 0)
        self._fnmr = 1 - resamples.rates(accepted, accepted[:, -1])
        self._fmr = self._resampled_fmr(resamples, sums)

        crossing = Crossing([window(start, stop, self.genuine)], sums["window"], (self.roc.genuine, self.roc.impostor))
        self.equal = crossing.errors(start, convention)
        rate = crossing.roc.eer() if convention == "interpolated" else self._half_total(self.equal)
        self.eer = Estimate(rate, where_passes_zero(self._fmr - self._fnmr, self._fnmr), self.subjects)

    def _add_up(self, counter: Callable[[Resamples, np.ndarray | None], Callable[[Piece], Sums]]) -> dict[str, Any]:
        """`counter` is given each split's draws, and the probes whose impostor trials count, if not all."""
        sums = [survey.scores.add_up(counter(draws, probes), probes) for survey, draws, probes in self._readers]
        return total_here(Sums, sums).of

    def _count(self, sampled: np.ndarray, threshold: float | None) -> None:
        genuine, dtype = self.genuine, self.genuine.dtype
        sample = sampled if len(sampled) else self._readers[0][0].rival.min(keepdims=True)
        ends = [side[place] for side in (genuine, sample) for place in (len(side) // 500, ~(len(side) // 500))]
        self.edges = np.linspace(float(min(ends)), float(max(ends)), BINS + 1).astype(dtype)
        extra = np.array([-np.inf, *([] if threshold is None else [self._cut(threshold)])], dtype)
        self.cuts = _corners(genuine, np.concatenate([sampled, self.edges, extra]))
        centre = float(sample[len(sample) // 2])
        sums = self._add_up(lambda _, probes: partial(count_all, self.cuts, centre, self._calibrated, probes))
        rejected = mapped(lambda cuts: len(genuine) - genuine.searchsorted(cuts, "right"), np.int32, self.cuts)
        self.roc = Roc(sums["accepted"], rejected, len(genuine), int(sums["trials"]))
        self._moments, self._cost = (centre, sums["moments"]), sums["cost"]

    def _cut(self, threshold: float) -> Any:
        """The same threshold in the scores' own type, without rounding up past one of them."""
        limit = float(np.finfo(self.genuine.dtype).max)
        cut = self.genuine.dtype.type(min(max(threshold, -limit), limit))
        return np.nextafter(cut, -np.inf) if float(cut) > threshold else cut

    def _coarse_cuts(self, fmrs: Sequence[float], threshold: float | None) -> np.ndarray:
        """The few cuts near which a resample's EER and operating points can fall."""
        reach = 6 * sqrt((self.roc.eer() + 1 / self.subjects) / self.subjects)
        steps = np.linspace(-1, 1, 33)
        places = [self.roc.first_reaching(Roc.balance, reach * steps * np.abs(steps))]
        places += [self.roc.first_reaching(lambda roc: roc.fmr, rate * np.geomspace(1 / 3, 3, 9)) for rate in fmrs]
        after = np.concatenate(places)
        cuts = self.cuts[np.clip(np.concatenate([[0], after - 1, after]), 0, len(self.cuts) - 1)]
        return np.unique(cuts if threshold is None else np.append(cuts, self._cut(threshold)))

    def _resampled_fmr(self, resamples: Resamples, sums: dict[str, Any]) -> np.ndarray:
        """`(resample, coarse cut)`, with a last cut that accepts everything."""
        fmr = resamples.rates(sums["probes"], sums["probes"][:, -1])
        if "users" in sums:
            # A draw moves the FMR by one factor as probes and by another as claimed users.
            whole = np.maximum(sums["users"].sum(0), 1) / self.roc.impostor
            fmr *= resamples.rates(sums["users"], sums["users"][:, -1]) / whole
        return fmr

    def _half_total(self, point: ErrorCounts) -> float:
        return (point.false_matches / self.roc.impostor + point.false_non_matches / self.roc.genuine) / 2

    def at_threshold(self, threshold: float) -> tuple[ErrorCounts, Estimate]:
        """The errors and the HTER at the threshold that was given to begin with."""
        at, column = (cuts.searchsorted(self._cut(threshold)) for cuts in (self.cuts, self._coarse))
        point = ErrorCounts(threshold, int(self.roc.false_matches[at]), int(self.roc.false_non_matches[at]))
        resampled = (self._fmr[:, column] + self._fnmr[:, column]) / 2
        return point, Estimate(self._half_total(point), resampled, self.subjects)

    def at_fmr(self, rate: float) -> tuple[ErrorCounts, Estimate]:
        """The strictest threshold with the least FNMR that keeps the FMR within a rate."""
        errors = allowed(rate, self.roc.impostor) or 0
        rejected = int(self.roc.false_non_matches[bisect_right(self.roc.false_matches, errors) - 1])
        at = np.argmax(self.roc.false_non_matches == rejected)
        point = ErrorCounts(float(self.cuts[at]), int(self.roc.false_matches[at]), rejected)
        resampled = where_passes_zero(self._fmr - rate, self._fnmr)
        return point, Estimate(rejected / self.roc.genuine, resampled, self.subjects)

    def auc(self) -> float:
        """The chance that a genuine distance is below an impostor's, with ties counting half."""

        def twice_beaten(part: slice) -> float:
            roc = self.roc.at(slice(part.start, part.stop + 1))
            heights = roc.false_matches[:-1].astype(float) + roc.false_matches[1:]
            return float((heights * -np.diff(roc.false_non_matches)).sum())

        return 1 - sum(over_slices(twice_beaten, len(self.cuts))) / (2 * self.roc.genuine * self.roc.impostor)

    def cllr(self) -> float | None:
        """The cost in bits of trusting the likelihood ratios. None where the scores are not calibrated."""
        if not self._calibrated:
            return None
        genuine = summed(partial(np.logaddexp, 0, dtype=np.float64), self.genuine) / self.roc.genuine
        return (genuine + sum(self._cost) / self.roc.impostor) / (2 * log(2))

    def d_prime(self) -> float | None:
        """None where the scores do not vary, or their squares overflow."""
        centre, moments = self._moments
        if not np.isfinite(moments).all() or float(np.abs(self.genuine[[0, -1]]).max()) > 1e150:
            return None
        shift, square = (fsum(powers) / self.roc.impostor for powers in zip(*moments, strict=True))

        def mean(function: Callable[[np.ndarray], np.ndarray]) -> float:
            return summed(lambda scores: function(scores.astype(float) - centre), self.genuine) / self.roc.genuine

        least = float(self.genuine[0]) - centre
        rise = mean(lambda scores: scores - least)
        variance = (max(square - shift**2, 0) + mean(lambda scores: np.square(scores - least - rise))) / 2
        return abs(shift - mean(np.positive)) / sqrt(variance) if variance else None


def _corners(genuine: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The FNMR changes only at the sorted genuine scores, so cuts at and just below them give every corner."""
    is_new = first_of_each(genuine)
    count = 2 * np.count_nonzero(is_new)
    cuts = np.empty(count + len(others), genuine.dtype)
    np.nextafter(marked(genuine, is_new, out=cuts[1:count:2]), -np.inf, out=cuts[:count:2])
    cuts[count:] = others
    return unique_in_place(cuts, "stable")  # That sort only merges the few others into the rest.


def _around(value: float, ordered: np.ndarray) -> np.ndarray:
    """The distinct scores next to a value: the one below it, and the first two from it on."""
    first = int(ordered.searchsorted(value))
    second = int(ordered.searchsorted(ordered[first], "right")) if first < len(ordered) else first
    return np.append(ordered[max(first - 1, 0) : first + 1], ordered[second : second + 1])
