"""For each kind of step: what tells its rows apart, and how to compute those that an earlier store lacks."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.engine.storage.arrays import open_store
from biodist.engine.storage.layers import Digests
from biodist.steps.acquire import form_of, sample_labels
from biodist.steps.roles import are_image_pairs, user_labels, user_numbers
from biodist.steps.samplewise import acquired, labels_along


class Remainder(NamedTuple):
    """Some rows of a step's result, or some rows and columns, still lazy."""

    values: xr.Dataset | xr.DataArray
    chosen: Sequence[np.ndarray]
    """Which they are, along each dimension that has digests."""


@dataclass(frozen=True)
class Work:
    """A step with its opened arguments."""

    step: Callable[..., Any]
    arguments: dict[str, Any]

    @cached_property
    def result(self) -> Any:
        """All of it, still lazy."""
        return self._on()

    @property
    def circumstances(self) -> Any:
        """What decides a row, beside the settings, the inputs' kin and the row's own digest."""
        return None

    @cached_property
    def digests(self) -> Digests:
        """A result without any is reused whole, or not at all."""
        return {}

    def can_use(self, earlier: Path, places: Sequence[np.ndarray]) -> bool:
        """Whether the rows at these places are what a fresh run would make."""
        return False

    def remainders(self, earlier: xr.Dataset, places: Sequence[np.ndarray]) -> list[Remainder]:
        """Between them, they hold whatever has no place in the earlier store."""
        raise NotImplementedError

    def labels(self, held: Callable[[], xr.Dataset]) -> xr.Dataset:
        """The whole result without its variables. `held` gives the labels that its rows have in their layers."""
        raise NotImplementedError

    def _on(self, **changes: Any) -> Any:
        return self.step(**self.arguments | changes)


def _digests(rows: Iterable) -> np.ndarray:
    hashes = (hashlib.blake2b(repr(row).encode(), digest_size=8).digest() for row in rows)
    return np.frombuffer(b"".join(hashes), "<u8")


def _form(samples: xr.DataArray) -> list:
    """One image in colour, or of 16 bits, makes all of them so."""
    return [samples.shape[1:], samples.dtype.name]


class Acquiring(Work):
    """A row goes by its file's name and content."""

    @cached_property
    def digests(self) -> Digests:
        return {v.SAMPLE: _digests(self.arguments["samples"].contents.items())}

    def can_use(self, earlier: Path, places: Sequence[np.ndarray]) -> bool:
        """Only an image that has the dataset's depth and colour by itself shows that those still hold."""
        kept = open_store(earlier)[[v.WIDENED]].isel({v.SAMPLE: places[0][places[0] >= 0]})
        return bool((kept[v.ACQUIRED].values & ~kept[v.WIDENED].values).any())

    def remainders(self, earlier: xr.Dataset, places: Sequence[np.ndarray]) -> list[Remainder]:
        samples, new = self.arguments["samples"], places[0] < 0
        if not new.any():
            return []
        names = np.array(samples.names, object)[new]
        return [Remainder(self._on(samples=samples.only(names), form=form_of(earlier, places[0][~new])), [new])]

    def labels(self, held: Callable[[], xr.Dataset]) -> xr.Dataset:
        return held().assign_coords(sample_labels(self.arguments["samples"]))


class Describing(Work):
    """A row goes by its image's pixels."""

    @property
    def circumstances(self) -> Any:
        return _form(self.arguments["images"])

    @cached_property
    def digests(self) -> Digests:
        return {v.SAMPLE: self.arguments["images"][v.CONTENT].values}

    def can_use(self, earlier: Path, places: Sequence[np.ndarray]) -> bool:
        return True

    def remainders(self, earlier: xr.Dataset, places: Sequence[np.ndarray]) -> list[Remainder]:
        images, new = self.arguments["images"], places[0] < 0
        if not new.any():
            return []
        if not (new & acquired(images)).any():  # Only an image that was acquired shows the result's shape.
            new[acquired(images).argmax()] = True
        return [Remainder(self._on(images=images[new]), [new])]

    def labels(self, held: Callable[[], xr.Dataset]) -> xr.Dataset:
        return labels_along(self.arguments["images"], v.SAMPLE).to_dataset()


class Scoring(Work):
    """A probe goes by its name and its pixels, and a user by those of all the enrolled images."""

    @property
    def circumstances(self) -> Any:
        """Whether an image is kept from meeting itself."""
        return are_image_pairs(self.arguments["probes"], self.arguments["gallery"], self.arguments["trials"])

    @cached_property
    def digests(self) -> Digests:
        probes, gallery = self.arguments["probes"], self.arguments["gallery"]
        labels, ends = user_labels(gallery), np.flatnonzero(np.diff(user_numbers(gallery))) + 1
        enrolled = [contents.tolist() for contents in np.split(gallery[v.CONTENT].values, ends)]
        rows = [probes[v.PROBE].values, probes[v.CONTENT].values.tolist()]
        if "keys" in self.arguments and not self.arguments["stolen"]:  # Then a probe is cut by its own user's key.
            own = dict(zip(labels[v.USER_IDENTITY][1], enrolled, strict=True))
            rows.append(list(map(own.get, probes[v.PROBE_IDENTITY].values)))
        sides = {v.PROBE: rows, v.USER: [labels[v.USER][1], enrolled]}
        return {side: _digests(zip(*columns, strict=True)) for side, columns in sides.items()}

    def can_use(self, earlier: Path, places: Sequence[np.ndarray]) -> bool:
        """Where only pairs below the diagonal were scored, they must still lie below it."""
        return self.arguments["whole"] or all((np.diff(own[own >= 0]) > 0).all() for own in places)

    def remainders(self, earlier: xr.Dataset, places: Sequence[np.ndarray]) -> list[Remainder]:
        probes, gallery, trials = (self.arguments[key] for key in ("probes", "gallery", "trials"))
        new_probes, new_users, users = places[0] < 0, places[1] < 0, user_numbers(gallery)
        any_pair = replace(trials, pairs=None, ranked=not self.circumstances)
        return [
            Remainder(self._on(probes=probes[rows], gallery=gallery[columns[users]], trials=any_pair), [rows, columns])
            for rows, columns in ((new_probes, np.ones_like(new_users)), (~new_probes, new_users))
            if rows.any() and columns.any()
        ]

    def labels(self, held: Callable[[], xr.Dataset]) -> xr.Dataset:
        return self.result.drop_vars(v.DISTANCE)


class Fitting(Work):
    """A model is the same for as long as the images that it learns from are, whatever becomes of the others."""

    @property
    def circumstances(self) -> Any:
        labels = v.CONTENT, v.USER, v.USER_IDENTITY
        return [[_form(own), *(own[name].values.tolist() for name in labels)] for own in self.arguments["galleries"]]

    def can_use(self, earlier: Path, places: Sequence[np.ndarray]) -> bool:
        return True


WORK: dict[str, type[Work]] = {"acquire": Acquiring, "score": Scoring, "fit": Fitting, "select": Work}
WORK |= dict.fromkeys(("enhance", "describe", "degrade", "assess"), Describing)
"""The stages whose stores have kin. Keys are cheap, and have it only so that their scores may."""
