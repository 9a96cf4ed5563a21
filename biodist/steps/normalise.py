"""Scores into scores that are normalised by a cohort: for each probe, for each user, or both."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.methods.fusion import cohort_normalised, mean_and_deviation
from biodist.steps.counted import is_listed
from biodist.steps.views import Views, identity_numbers, map_views


def normalise(
    scores: xr.Dataset, by_probe: bool = True, cohort: xr.Dataset | None = None, strangers: bool = True
) -> xr.Dataset:
    """Each distance less the mean, over the deviation, of some impostor distances. Two such results are averaged.

    `by_probe` takes the probe's distances to the enrolled users. `cohort` holds other images' distances to
    the same users. For `strangers`, neither includes the claimed identity or the probe's own.
    """
    by_user = None if cohort is None else _UserCohort.of(scores, cohort)
    if by_user and is_listed(scores):
        assert strangers and not by_probe
        distances = by_user.normalised(*(scores[name].values for name in (v.DISTANCE, v.PAIR_PROBE, v.PAIR_USER)))
        return scores.assign({v.DISTANCE: (v.PAIR, distances)}).assign_attrs({v.CALIBRATED: False})
    return map_views(_Normalisation(identity_numbers(scores)[1], by_probe, by_user), [scores], strangers)


@dataclass(frozen=True)
class _UserCohort:
    distances: xr.Variable
    identities: np.ndarray
    user_identities: np.ndarray
    probe_identities: np.ndarray

    @classmethod
    def of(cls, scores: xr.Dataset, cohort: xr.Dataset) -> "_UserCohort":
        cohort = cohort.sel({v.USER: scores.indexes[v.USER]})
        labels = cohort[v.PROBE_IDENTITY], scores[v.USER_IDENTITY], scores[v.PROBE_IDENTITY]
        numbers = np.unique(np.concatenate([label.values for label in labels]), return_inverse=True)[1]
        return cls(cohort[v.DISTANCE].variable, *np.split(numbers, np.cumsum([len(label) for label in labels[:2]])))

    @cached_property
    def _impostors(self) -> np.ndarray:
        """With NaN for all that is no impostor's distance."""
        distances = self.distances.values
        return np.where(np.isfinite(distances) & (self.identities[:, None] != self.user_identities), distances, np.nan)

    def _sums(self, rows: np.ndarray | slice) -> np.ndarray:
        values = self._impostors[rows].astype(float)
        return np.array([np.isfinite(values).sum(0), np.nansum(values, 0), np.nansum(values**2, 0)])

    def normalised(
        self, distances: np.ndarray, probes: np.ndarray | None, users: np.ndarray | None = None
    ) -> np.ndarray:
        """Given the places of the `probes`, each one's identity is left out. Listed pairs also have `users`."""
        whole, result = self._sums(slice(None)), np.empty_like(distances)
        owners = np.full(len(distances), -1) if probes is None else self.probe_identities[probes]
        for owner in np.unique(owners):
            sums, values = whole - self._sums(self.identities == owner), distances[owners == owner]
            sums = sums if users is None else sums[:, users[owners == owner]]
            mean, deviation = mean_and_deviation(sums)
            scored = (values - mean) / np.where(deviation > 0, deviation, 1)
            result[owners == owner] = np.where((sums[0] > 1) | np.isinf(values), scored, np.nan)
        return result


@dataclass(frozen=True)
class _Normalisation:
    identities: np.ndarray
    by_probe: bool
    by_user: _UserCohort | None

    def __call__(self, inputs: list[Views], places: np.ndarray) -> Views:
        normalised = []
        for view, distances in enumerate(inputs[0]):
            if distances is not None:
                results = [cohort_normalised(distances, self.identities if view else None)] if self.by_probe else []
                results += [self.by_user.normalised(distances, places if view else None)] if self.by_user else []
                normalised.append(results[0] if len(results) == 1 else (results[0] + results[1]) / 2)
        return Views(*normalised)
