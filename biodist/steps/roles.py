"""A cube's samples in the roles that trials give them."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.data.protocols.pairings import EveryPair, ListedPairs, UnlabelledPairs
from biodist.data.protocols.trials import Trials, User, samples_of
from biodist.errors import BiodistError
from biodist.steps.samplewise import acquired, labelled_array


def probes_of(cube: xr.DataArray, trials: Trials) -> xr.DataArray:
    """`(probe, cell, bin)`, labelled as the trials label each probe."""
    if v.CONTENT in cube.coords:
        trials.refuse_leaks(dict(zip(cube[v.SAMPLE].values.tolist(), cube[v.CONTENT].values.tolist(), strict=True)))
    *labels, samples = _columns(trials.probes, 4)
    return _relabelled(
        cube, samples, v.PROBE, dict(zip((v.PROBE, v.PROBE_IDENTITY, v.PROBE_SUBJECT), labels, strict=True))
    )


def gallery_of(cube: xr.DataArray, users: Sequence[User]) -> xr.DataArray:
    """`(sample, cell, bin)` user by user, with the `user`, `user_identity` and `user_subject` of each sample."""
    owners = _columns([user for user in users for _ in user.samples], 3)
    labels = dict(zip((v.USER, v.USER_IDENTITY, v.USER_SUBJECT), owners, strict=True))
    gallery = _relabelled(cube, samples_of(users), v.SAMPLE, labels)
    if len(set(gallery[v.USER].values[acquired(gallery)])) < min(2, len(users)):
        raise BiodistError("Fewer than two users have an enrolment image that could be acquired.")
    return gallery


def samples_in(cube: xr.DataArray, samples: Sequence[str]) -> xr.DataArray:
    """Only these samples, in the cube's own order."""
    return cube.isel({v.SAMPLE: np.unique(_places(cube, samples))})


def _columns(people: Sequence[tuple], count: int) -> list[list]:
    """The first fields. `zip` would make an iterator for each person, and so wake the garbage collector."""
    return [list(map(itemgetter(field), people)) for field in range(count)]


def _places(cube: xr.DataArray, samples: Sequence[str]) -> np.ndarray:
    places = cube.indexes[v.SAMPLE].get_indexer(np.array(samples, object))
    assert (places >= 0).all(), "the trials name a sample that the cube lacks"
    return places


def _relabelled(cube: xr.DataArray, samples: Sequence[str], dimension: str, labels: dict[str, list]) -> xr.DataArray:
    places = _places(cube, samples)
    coordinates = {name: (dimension, np.array(values, object)) for name, values in labels.items()}
    coordinates[v.ACQUIRED] = dimension, acquired(cube)[places]
    if v.CONTENT in cube.coords:
        coordinates[v.CONTENT] = dimension, cube[v.CONTENT].values[places]
    is_run = len(places) and (np.diff(places) == 1).all()  # Then nothing is copied.
    chosen = cube.variable[slice(places[0], places[-1] + 1) if is_run else places]
    chosen.dims = (dimension, *cube.dims[1:])
    return labelled_array(chosen, coordinates, v.CUBE)


def user_numbers(gallery: xr.DataArray) -> np.ndarray:
    """The user of each sample, counted from 0."""
    names = gallery[v.USER].values
    return np.cumsum(np.append(False, names[1:] != names[:-1]))


def user_labels(gallery: xr.DataArray) -> dict[str, tuple]:
    """The coordinates along `user`."""
    firsts = np.unique(user_numbers(gallery), return_index=True)[1]
    return {name: (v.USER, gallery[name].values[firsts]) for name in (v.USER, v.USER_IDENTITY, v.USER_SUBJECT)}


def are_image_pairs(probes: xr.DataArray, gallery: xr.DataArray, trials: Trials) -> bool:
    """Whether single images are compared, so that two of equal content are no trial."""
    return not trials.ranked and v.CONTENT in probes.coords and len(gallery) == int(user_numbers(gallery)[-1]) + 1


def labelled_scores(
    probes: xr.DataArray, gallery: xr.DataArray, probing: np.ndarray, enrolled: np.ndarray, trials: Trials
) -> xr.Dataset:
    """Scores but for their distances: who is who, who was acquired and enrolled, and which pairs count."""
    labels = {name: (v.PROBE, probes[name].values) for name in (v.PROBE, v.PROBE_IDENTITY, v.PROBE_SUBJECT)}
    labels |= user_labels(gallery) | {v.PROBE_ACQUIRED: (v.PROBE, probing), v.USER_ENROLLED: (v.USER, enrolled)}
    if are_image_pairs(probes, gallery, trials):
        labels[v.PROBE_CONTENT], labels[v.USER_CONTENT] = (
            (v.PROBE, probes[v.CONTENT].values),
            (v.USER, gallery[v.CONTENT].values),
        )
    return xr.Dataset(coords=labels | pair_labels(trials), attrs=pair_attributes(trials))


def pair_labels(trials: Trials) -> dict[str, tuple]:
    """The coordinates that say which pairs count."""
    pairs = trials.pairs
    if isinstance(pairs, ListedPairs):
        columns = {v.PAIR_PROBE: pairs.probes, v.PAIR_USER: pairs.users, v.PAIR_FOLD: pairs.folds}
        columns[v.PAIR_GENUINE] = pairs.genuine if isinstance(pairs, UnlabelledPairs) else None
        return {name: (v.PAIR, column) for name, column in columns.items() if column is not None}
    if pairs and pairs.sessions is not None:
        return {v.PROBE_SESSION: (v.PROBE, pairs.sessions), v.USER_SESSION: (v.USER, pairs.sessions)}
    return {}


def pair_attributes(trials: Trials) -> dict[str, bool]:
    """The attributes that do."""
    return {v.RANKED: trials.ranked, v.EVERY_PAIR: isinstance(trials.pairs, EveryPair)}
