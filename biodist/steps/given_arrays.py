"""From arrays that a user passes to the cubes and trials that steps take."""

from typing import Any

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.data.protocols.trials import Probe, Trials, User
from biodist.errors import BiodistError, some
from biodist.steps.samplewise import acquired


def by_sample(values: Any, what: str) -> xr.DataArray:
    """With `sample` as the first dimension, and only the coordinates along it."""
    labels = {}
    if isinstance(values, xr.DataArray):
        if v.SAMPLE not in values.dims and values.dims[:1] in ((v.CELL,), (v.BIN,)):
            values = values.expand_dims(v.SAMPLE)
        values = values.transpose(v.SAMPLE, ...) if v.SAMPLE in values.dims else values
        along = {name: label for name, label in values.coords.items() if label.dims == values.dims[:1]}
        labels = {v.SAMPLE if name in values.dims else name: (v.SAMPLE, label.values) for name, label in along.items()}
        values = values.data
    try:
        values = values if hasattr(values, "dask") else np.asarray(values)
    except ValueError:
        raise BiodistError(f"{what} differ in size. Resize them to one.") from None
    values = values[None] if values.ndim < 2 else values
    return xr.DataArray(values, labels, (v.SAMPLE, *(f"axis {axis}" for axis in range(1, values.ndim))))


def comparable(probes: Any, gallery: Any) -> tuple[xr.DataArray, xr.DataArray]:
    """Two cubes with samples first, and features of one shape."""
    if isinstance(probes, xr.DataArray) and isinstance(gallery, xr.DataArray) and set(probes.dims) == set(gallery.dims):
        gallery = gallery.transpose(*probes.dims)
    probes, gallery = by_sample(probes, "The probes"), by_sample(gallery, "The gallery's samples")
    if probes.shape[1:] != gallery.shape[1:]:
        raise BiodistError(
            f"The probes have features of shape {probes.shape[1:]}, and the gallery {gallery.shape[1:]}. "
            "Describe both with one method, from images of one size."
        )
    return probes, gallery


def concatenated(name: str, *cubes: xr.DataArray) -> xr.DataArray:
    """One cube of the gallery, the probes and any training samples, named by their places."""
    if not all(cube.size for cube in cubes):
        raise BiodistError("Give one probe or more, and one sample of the gallery or more.")
    values = np.concatenate([cube.data for cube in cubes])
    values = values.reshape(len(values), values.shape[1] if values.ndim > 2 else 1, -1)
    usable = np.concatenate(list(map(acquired, cubes)))
    labels = {v.SAMPLE: np.array(_places(0, len(values)), object), v.ACQUIRED: (v.SAMPLE, usable)}
    return xr.DataArray(values, labels, (v.SAMPLE, v.CELL, v.BIN), name)


def _places(first: int, count: int) -> list[str]:
    return list(map(str, range(first, first + count)))


def _people(cube: xr.DataArray, first: int) -> tuple[list[str], list[str], list[str]]:
    """The identities, the subjects and the places of the samples."""
    places = _places(first, len(cube))
    identities = list(map(str, cube[v.IDENTITY].values)) if v.IDENTITY in cube.coords else ["#" + n for n in places]
    return identities, list(map(str, cube[v.SUBJECT].values)) if v.SUBJECT in cube.coords else identities, places


def _users(cube: xr.DataArray, first: int) -> list[User]:
    identities, subjects, places = _people(cube, first)
    if v.IDENTITY not in cube.coords:
        return list(map(User, identities, identities, subjects, zip(places)))
    own: dict[tuple[str, str], list[str]] = {}
    for identity, subject, place in zip(identities, subjects, places, strict=True):
        own.setdefault((identity, subject), []).append(place)
    return [User(identity, identity, subject, tuple(places)) for (identity, subject), places in own.items()]


def trainees_in(training: xr.DataArray, first: int, *tested: xr.DataArray) -> list[User]:
    """The identities of a training cube, of whom none may be tested."""
    if v.IDENTITY not in training.coords:
        raise BiodistError("Give `training` as a DataArray with the coordinate identity along its samples.")
    for label in (v.SUBJECT, v.IDENTITY):
        ours, *others = (set(map(str, np.array(cube.coords.get(label, ())))) for cube in (training, *tested))
        if shared := ours & set().union(*others):
            raise BiodistError(
                f"`training` holds people who are tested too, which would flatter the method: {some(sorted(shared))}. "
                f"Leave them out or, if they are other people, give them another {label}."
            )
    return _users(training, first)


def trials_between(probes: xr.DataArray, gallery: xr.DataArray) -> Trials:
    """Every probe against every user, named by their places after `concatenated`."""
    are_labelled = v.IDENTITY in probes.coords and v.IDENTITY in gallery.coords
    identities, subjects, places = _people(probes, len(gallery))
    tried = list(map(Probe, places, identities, subjects, places))
    return Trials(_users(gallery, 0), tried, closed_set=not are_labelled)
