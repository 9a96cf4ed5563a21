"""From a matcher's distances between images to distances between probes and users."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from biodist.errors import BiodistError
from biodist.kernels.ranking import selected_bins
from biodist.kernels.templates import over_images
from biodist.methods.part import Part
from biodist.methods.stopwatch import is_cold, lap

_TERMS_OF_A_CALL = 2**21
"""A call of a built-in matcher costs about so much arithmetic, so pairs are matched in small matrices of that size."""


def features_for(part: Part, values: np.ndarray) -> np.ndarray:
    """Counts are stored unsigned, where a user's `a - b` would wrap around unseen. Bit codes stay bytes."""
    return values if part.is_built_in or values.dtype == np.uint8 else values.astype(np.float32)


def checked(distances: Any, shape: tuple[int, int], matcher: Part) -> np.ndarray:
    """What a matcher or a classifier returned, as float32."""
    distances = np.array(distances, np.float32, copy=None if matcher.is_built_in else True)  # It may reuse a buffer.
    if distances.shape != shape or not np.isfinite(distances).all():
        raise BiodistError(
            f"The matcher {matcher.name} must return finite distances of shape {shape}, but returned "
            + ("NaN or infinity." if distances.shape == shape else f"the shape {distances.shape}.")
        )
    return distances


@dataclass(frozen=True)
class Matching:
    """A matcher with the way that it treats a user's several images."""

    matcher: Part
    templates: str
    """The `min` or `mean` distance over a user's images, or the distance to their `centroid`."""
    bits: int = 0
    """Those that count in each byte of a bit code."""

    @property
    def recipe(self) -> dict[str, Any]:
        return self.matcher.recipe | {"templates": self.templates, "bits": self.bits}

    def template_bytes(self, values: int, itemsize: int) -> int:
        """Of one template of so many values, with the bits of a code packed."""
        return -(-values * self.bits // 8) if self.bits else values * (4 if self.templates == "centroid" else itemsize)

    def __call__(
        self,
        probes: np.ndarray,
        gallery: np.ndarray,
        users: np.ndarray,
        user_keys: np.ndarray | None = None,
        probe_keys: np.ndarray | None = None,
    ) -> np.ndarray:
        """`(probe, user)`, where `users` numbers the gallery in ascending order.

        Templates are cut by their user's key, and probes by their own keys or else by that one.
        """
        probes, (gallery, users) = features_for(self.matcher, probes), self._templates(gallery, users)
        if user_keys is None:
            distances = self._match(probes, gallery)
        elif probe_keys is not None:
            own = np.take_along_axis(probes, probe_keys, axis=2)
            distances = self._match(own, np.take_along_axis(gallery, user_keys[users], axis=2))
        elif self.matcher.needs.masks:
            kept = np.zeros((len(user_keys), *gallery.shape[1:]), bool)
            np.put_along_axis(kept, user_keys, True, axis=2)
            distances = self._match(probes, gallery, kept[users])
        else:
            each = [
                self._match(selected_bins(probes, key), selected_bins(gallery[users == n], key))
                for n, key in enumerate(user_keys)
            ]
            distances = np.hstack(each)
        return self._over_images(distances, users)

    def by_user(self, distances: np.ndarray, columns: np.ndarray, users: np.ndarray) -> np.ndarray:
        """From the distances to the users' images, which are in these `columns`."""
        ends = np.unique(users, return_counts=True)[1].cumsum()
        return over_images(np.ascontiguousarray(distances), columns, ends, self.templates == "mean")

    def listed(
        self, probes: np.ndarray, gallery: np.ndarray, users: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """`self(probes, gallery, users)[rows, columns]`, at the cost of the list."""
        probes, (gallery, users) = features_for(self.matcher, probes), self._templates(gallery, users)
        images = np.bincount(users)
        counts = images[columns]
        pairs = np.repeat(np.arange(len(rows)), counts)
        samples = np.arange(len(pairs)) + (images.cumsum()[columns] - counts.cumsum())[pairs]
        if match := self.matcher.needs.listed:
            with lap(len(pairs)):
                distances = match(probes, gallery, rows[pairs], samples)
        else:
            distances = self._in_strips(probes, gallery, rows[pairs], samples)
        return self._over_images(checked(distances[None], (1, len(pairs)), self.matcher), pairs)[0]

    def _over_images(self, distances: np.ndarray, users: np.ndarray) -> np.ndarray:
        is_one_each = np.diff(users).all()
        return distances if is_one_each else self.by_user(distances, np.arange(len(users)), users)

    def _in_strips(self, probes: np.ndarray, gallery: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A few probes at a time, against all that any of them meets. A user's matcher gets no pair in vain."""
        height = np.clip(math.isqrt(_TERMS_OF_A_CALL // gallery[0].size), 16, 128) if self.matcher.is_built_in else 1
        distances, order = np.empty(len(rows), np.float32), np.argsort(rows, kind="stable")
        for strip in np.split(order, np.flatnonzero(np.diff(rows[order] // height)) + 1):
            (own, down), (met, across) = (np.unique(places[strip], return_inverse=True) for places in (rows, columns))
            distances[strip] = self._match(probes[own], gallery[met])[down, across]
        return distances

    def _templates(self, gallery: np.ndarray, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the matcher is given of the gallery, and whose each is."""
        gallery = features_for(self.matcher, gallery)
        if self.templates != "centroid":
            return gallery, users
        _, starts, counts = np.unique(users, return_index=True, return_counts=True)
        sums = np.add.reduceat(gallery, starts, dtype=np.float32)
        return sums / counts.astype(np.float32)[:, None, None], np.arange(len(starts))

    def _match(self, probes: np.ndarray, gallery: np.ndarray, *kept: np.ndarray) -> np.ndarray:
        if self.matcher.is_built_in and is_cold((self.matcher.name, probes.dtype, len(kept))):
            self.matcher(probes[:1], gallery[:1], *(mask[:1] for mask in kept))
        with lap(len(probes) * len(gallery)):
            distances = self.matcher(probes, gallery, *kept)
        return checked(distances, (len(probes), len(gallery)), self.matcher)
