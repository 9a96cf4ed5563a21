"""Which differences in EER are more than the luck of who was in the study."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from biodist.measures.uncertainty import degrees_of_freedom

LEVEL = 0.05


class Difference(NamedTuple):
    """One EER minus another, with its own 95% interval and a p-value corrected for all the pairs."""

    eer: float
    low: float
    high: float
    p: float
    paired: bool

    @property
    def real(self) -> bool:
        return self.p < LEVEL


def compare(evaluations: Sequence[Mapping[str, Any]]) -> dict[tuple[int, int], Difference]:
    """Every ordered pair, by their places. Those on the same subjects are compared resample by resample.

    Holm's correction runs over all pairs, since which method is best is known only afterwards.
    """
    draws = [one["resampled"] for one in evaluations]
    resampled = [np.array(one["eer"]) for one in draws]
    variances = [float(one.var()) for one in resampled]
    raw = {}
    for a, first in enumerate(draws):
        for b, second in enumerate(draws[:a]):
            paired = first["key"] is not None and first["key"] == second["key"]
            variance = float((resampled[a] - resampled[b]).var()) if paired else variances[a] + variances[b]
            gap = evaluations[a]["eer"] - evaluations[b]["eer"]
            raw[a, b] = Difference(gap, *_test(gap, variance, min(first["units"], second["units"])), paired)
    differences, p = {}, 0.0
    for place, ((a, b), one) in enumerate(sorted(raw.items(), key=lambda item: item[1].p)):
        p = min(max(p, one.p * (len(raw) - place)), 1.0)
        differences[a, b] = one._replace(p=p)
        differences[b, a] = Difference(-one.eer, -one.high, -one.low, p, one.paired)
    return differences


def _test(gap: float, variance: float, subjects: int) -> tuple[float, float, float]:
    freedom = degrees_of_freedom(subjects)
    if freedom < 1:
        return -1.0, 1.0, 1.0
    error = max((variance * (freedom + 1) / freedom) ** 0.5, 1e-12)
    half = float(stdtrit(freedom, 0.975)) * error
    # Even if every subject favours one method, that happens by chance this often.
    p = max(2 * float(stdtr(freedom, -abs(gap) / error)), 2.0 ** (1 - subjects))
    return max(gap - half, -1.0), min(gap + half, 1.0), p
