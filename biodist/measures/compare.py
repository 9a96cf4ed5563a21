"""Which differences in EER are more than the luck of who was in the study."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from biodist.measures.rates import Rates
from biodist.measures.uncertainty import critical_t, degrees_of_freedom

LEVEL = 0.05
LEAST_VARIANCE = 1e-14
"""Of a difference. Below it, that of two equal methods would be rounding error."""
DRAWS = 10_000


class Difference(NamedTuple):
    """One EER minus another, with its own 95% interval and a p-value corrected for all the comparisons."""

    eer: float
    low: float
    high: float
    p: float
    paired: bool

    @property
    def real(self) -> bool:
        """Whether it is more than chance."""
        return self.p < LEVEL


def fail_unequally(methods: Sequence[Rates]) -> bool:
    """Whether one could have the lowest EER by failing on more trials. If so, failures count in comparisons."""
    return len({rates.genuine / rates.frr.of for rates in methods}) > 1


def merit(rates: Rates) -> tuple[float, ...]:
    """What ranks methods, the best first. Among those that fail equally, the order is that of the EER."""
    return rates.eer_with_failures, -(rates.rank1 or 0), -(rates.d_prime or 0)


def against(methods: Sequence[Rates], reference: int, picked: bool) -> dict[int, Difference]:
    """Each of the others minus the reference, by their places. It was `picked` if these rates chose it."""
    others = [place for place in range(len(methods)) if place != reference]
    return dict(zip(others, compare(methods, [(place, reference) for place in others], picked), strict=True))


def compare(methods: Sequence[Rates], pairs: Sequence[tuple[int, int]], picked: bool = False) -> list[Difference]:
    """The first of each pair of places minus the second, with p-values that step down by max-T.

    A difference is set against the largest that luck gives among itself and the weaker ones, so a method that is
    plainly worse costs the others nothing. Where the pairs share a second method that was `picked` for having the
    lowest rate, each draw of luck picks its own best.
    """
    if not pairs:
        return []
    from scipy.special import ndtri

    unequal, draws = fail_unequally(methods), [rates.resampled for rates in methods]
    eers = [rates.eer_with_failures if unequal else rates.eer for rates in methods]
    keys = [draw.key or place for place, draw in enumerate(draws)]
    paired = np.array([[a == b for b in keys] for a in keys])
    covariance = paired * np.cov([(unequal and draw.eer_with_failures) or draw.eer for draw in draws], bias=True)
    variances = np.maximum(covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance, LEAST_VARIANCE)
    differences = []
    for a, b in pairs:
        gap, subjects = eers[a] - eers[b], min(draws[a].units, draws[b].units)
        differences.append(Difference(gap, *_test(gap, float(variances[a, b]), subjects), bool(paired[a, b])))
    weakest_first = sorted(range(len(pairs)), key=lambda place: -differences[place].p)
    luck = _largest_by_luck(_luck(covariance), np.sqrt(variances), [pairs[place] for place in weakest_first], picked)
    corrected = []
    for place, (largest, tests) in zip(weakest_first, luck, strict=True):
        p = differences[place].p
        share = (np.count_nonzero(largest >= -ndtri(p / 2)) + 1) / (DRAWS + 1)
        corrected.append(min(max(share, p), tests * p))  # Bonferroni's bound goes lower than the draws can.
    for place, p in zip(weakest_first[::-1], accumulate(corrected[::-1], max), strict=True):
        differences[place] = differences[place]._replace(p=p)
    return differences


def _luck(covariance: np.ndarray) -> np.ndarray:
    """`(method, draw)`: normal errors that vary together as the resamples do.

    The resamples themselves have long tails wherever few subjects decide a difference. Its t statistic has none,
    since those subjects also raise its standard error.
    """
    values, vectors = np.linalg.eigh(covariance)
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    return root @ np.random.default_rng(0).normal(size=(len(root), DRAWS))


def _largest_by_luck(
    luck: np.ndarray, errors: np.ndarray, pairs: Sequence[tuple[int, int]], picked: bool
) -> Iterator[tuple[np.ndarray, int]]:
    """Each draw's largest statistic among the pairs so far, and the number of pairs that it could come from."""
    largest, among = np.zeros(DRAWS), [pairs[0][1]]
    best, lowest = np.full(DRAWS, among[0]), luck[among[0]].copy()
    for count, (a, b) in enumerate(pairs, 1):
        if not picked:
            largest = np.maximum(largest, np.abs(luck[a] - luck[b]) / errors[a, b])
            yield largest, count
            continue
        among.append(a)
        wins = np.flatnonzero(luck[a] < lowest)
        best[wins], lowest[wins] = a, luck[a, wins]
        largest = np.maximum(largest, (luck[a] - lowest) / errors[a, best])
        largest[wins] = ((luck[:, wins][among] - lowest[wins]) / errors[among, a, None]).max(0)
        yield largest, count * (count + 1) // 2


def _test(gap: float, variance: float, subjects: int) -> tuple[float, float, float]:
    from scipy.special import stdtr

    freedom = degrees_of_freedom(subjects)
    if freedom < 1:
        return -1.0, 1.0, 1.0
    error = (variance * (freedom + 1) / freedom) ** 0.5
    half = critical_t(freedom) * error
    # Even if every subject favours one method, that happens by chance this often.
    p = max(2 * float(stdtr(freedom, -abs(gap) / error)), 2.0 ** (1 - subjects))
    return max(gap - half, -1.0), min(gap + half, 1.0), p
