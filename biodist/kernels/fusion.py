"""Normalising and combining `(probe, user)` distances. NaN and infinity pass through."""

from collections.abc import Sequence

import numpy as np

# A distance that lies one deviation below a probe's mean makes its user e³ times as likely.
_SHARPNESS = 3.0


def moments(distances: np.ndarray, axis: int | None = None) -> np.ndarray:
    """The count, sum and sum of squares of the finite distances. They add up over blocks."""
    finite = np.isfinite(distances)
    values = np.where(finite, distances, 0).astype(np.float64)
    return np.array([part.sum(axis, keepdims=axis is not None) for part in (finite, values, values * values)])


def mean_and_deviation(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, squares = sums[1:] / np.maximum(sums[0], 1)
    return mean, np.sqrt(np.maximum(squares - mean**2, 0))


def standardised(distances: np.ndarray, sums: np.ndarray) -> np.ndarray:
    mean, deviation = mean_and_deviation(sums)
    return (distances - mean) / np.where(deviation > 0, deviation, 1)


def cohort_normalised(distances: np.ndarray) -> np.ndarray:
    """Each probe's distances to mean 0 and deviation 1 over the enrolled users."""
    return standardised(distances, moments(distances, axis=1))


def as_class_scores(distances: np.ndarray) -> np.ndarray:
    """-ln P(user), for a matcher that gives no probabilities."""
    return _renormalised(_SHARPNESS * cohort_normalised(distances))


def _renormalised(costs: np.ndarray) -> np.ndarray:
    """So that exp(-costs) sums to 1 for each probe, with no loss of precision near certainty."""
    known = np.where(np.isfinite(costs), costs, 1e30)
    best = np.arange(len(costs)), known.argmin(axis=1)
    least = known[best][:, None]
    others = np.exp(least - known)
    others[best] = 0
    return costs - least + np.log1p(others.sum(axis=1, keepdims=True))


def combine(parts: Sequence[np.ndarray], rule: str, weights: Sequence[float], probabilities: bool) -> np.ndarray:
    """`min` and `max` are of similarity: `min` trusts the part that is least sure of a match.

    With `probabilities`, the parts and the result are -ln P(user).
    """
    stack = np.array(parts, np.float64)
    shares = np.array(weights, np.float64)[:, None, None]
    if rule in ("min", "max"):
        fused = np.where(np.isinf(stack).any(axis=0), np.inf, stack.max(axis=0) if rule == "min" else stack.min(axis=0))
    elif probabilities and rule != "product":
        with np.errstate(invalid="ignore"):
            fused = -np.logaddexp.reduce(np.log(shares) - stack, axis=0)
        fused[np.isinf(stack).any(axis=0)] = np.inf
    else:
        fused = (shares * stack).sum(axis=0)
    return _renormalised(fused) if probabilities else fused
