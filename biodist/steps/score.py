"""A probe cube and a gallery cube into the distance of every probe to every user, tile by tile."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.data.protocols.trials import Trials, samples_of
from biodist.methods.matching import Matching
from biodist.steps.lazy import Blocks, in_a_job, in_steps, map_blocks, row_bytes, spans
from biodist.steps.roles import labelled_scores, user_labels, user_numbers
from biodist.steps.samplewise import acquired
from biodist.steps.views import block_rows

_SIDE_BYTES = 2**28
_LEAST_SIDE, _MOST_SIDE = 512, 4096
_ROUND = 64
"""A tile's height is a multiple of this, so that a store can cut it into chunks."""
Compare = Callable[..., np.ndarray]
"""As a `Matching` is called."""


class _Side(NamedTuple):
    """A tile's probes or users: their places, and their contents where an image may be on both sides."""

    places: slice
    contents: np.ndarray | None


def score(
    probes: xr.DataArray,
    gallery: xr.DataArray,
    matching: Matching,
    trials: Trials,
    keys: xr.DataArray | None = None,
    stolen: bool = False,
    whole: bool = True,
    shortcut: xr.Dataset | None = None,
) -> xr.Dataset:
    """With `keys`, a probe is cut by its own user's key or, if `stolen`, by the claimed user's.

    Unless the matrix is wanted `whole`, tiles that mirror others are skipped where every pair counts once.
    A `shortcut` has the distances of single images already, by their names.
    """
    users, usable = user_numbers(gallery), acquired(gallery)
    counts = np.bincount(users, usable).astype(int)
    probing, enrolled, keyed, images = acquired(probes), counts > 0, [], max(int(counts.max()), 1)
    compare: Compare = matching
    features: tuple[Any, Any] = probes, gallery
    if shortcut is None:
        # Work that is not spread gains nothing from small tiles, unless a user's matcher needs much memory.
        is_spread = in_a_job() or probes.chunks or gallery.chunks
        least = _LEAST_SIDE if is_spread or not matching.matcher.is_built_in else _MOST_SIDE
        height, width = _tiling(len(probes), len(counts), images, row_bytes(probes) * (1 if keys is None else 4), least)
    else:
        compare, features = matching.by_user, _rows_and_columns(shortcut, trials)
        height, width = block_rows(shortcut.sizes[v.USER]), len(counts)
    rows, columns = in_steps(len(probes), height), in_steps(len(counts), width)
    template_bytes = matching.template_bytes(math.prod(gallery.shape[1:]), gallery.dtype.itemsize)
    tried, has_key = probing, np.ones(len(probes), bool)
    if keys is not None:
        is_keyed, claimed = keys.variable[:, 0, 0].values >= 0, keys.indexes[v.USER].get_indexer
        places = claimed(user_labels(gallery)[v.USER][1])
        enrolled &= is_keyed[places]
        keyed = [Blocks.cut(keys[places], columns, axis=1)]
        template_bytes = round(template_bytes * keys.sizes[v.RANK] / gallery.shape[2])
        if not stolen:
            name_of = {user.identity: user.name for user in trials.users}
            own = claimed([name_of.get(identity) for identity in probes[v.PROBE_IDENTITY].values])
            has_key, tried = own >= 0, probing & (own >= 0) & is_keyed[own]
            keyed.append(Blocks.cut(keys[own.clip(0)], rows))
    samples = tuple(int(np.bincount(users)[span].sum()) for span in spans(columns))
    scores = labelled_scores(probes, gallery, probing, enrolled, trials)
    sides = (v.PROBE_CONTENT, rows), (v.USER_CONTENT, columns)
    marks = [
        [_Side(span, scores[name].values[span] if name in scores else None) for span in spans(sizes)]
        for name, sizes in sides
    ]
    distances = map_blocks(
        partial(_counted_tile, compare, scores.attrs[v.EVERY_PAIR] and not whole),
        [rows, columns],
        {v.DISTANCE: np.empty((0, 0), np.float32)},
        *map(Blocks, marks, (0, 1)),
        *(Blocks.cut(values, rows) for values in (features[0], tried, has_key)),
        *(Blocks.cut(values, samples, axis=1) for values in (features[1], users, usable & enrolled[users])),
        *keyed,
    )
    scores.attrs[v.TEMPLATE_BYTES] = template_bytes
    return scores.assign({v.DISTANCE: ((v.PROBE, v.USER), distances[v.DISTANCE])})


def _rows_and_columns(distances: xr.Dataset, trials: Trials) -> tuple[Any, np.ndarray]:
    """In place of features: each probe's row of the distances, and the number of each enrolled image's column."""
    sides = (v.PROBE, [probe.sample for probe in trials.probes]), (v.USER, samples_of(trials.users))
    rows, columns = (distances.indexes[side].get_indexer(np.array(names, object)) for side, names in sides)
    return distances[v.DISTANCE].variable[rows], columns


def _tiling(probes: int, users: int, images: int, sample_bytes: int, least: int) -> tuple[int, int]:
    """The probes and users in a tile: enough to repay their reading, and decided by the data alone."""
    side = min(max(least, math.isqrt(probes * users * images // 32)), _MOST_SIDE, max(1, _SIDE_BYTES // sample_bytes))

    def even(length: int, most: int) -> int:
        return math.ceil(length / math.ceil(length / max(most, 1)))

    height = even(probes, side)
    return height + (-height % _ROUND if side > _ROUND else 0), even(
        users, min(2 * side, _SIDE_BYTES // sample_bytes, _MOST_SIDE) // images
    )


def _counted_tile(compare: Compare, lower_only: bool, probes: _Side, users: _Side, *blocks: np.ndarray) -> dict:
    if lower_only and users.places.start >= probes.places.stop:
        shape = [side.places.stop - side.places.start for side in (probes, users)]
        return {v.DISTANCE: np.full(shape, np.inf, np.float32)}
    distances = _tile(compare, *blocks)
    if probes.contents is not None:  # Not even a cohort may hold the probe itself.
        distances[(probes.contents[:, None] == users.contents) & (users.contents != 0)] = np.inf
    return {v.DISTANCE: distances}


def _tile(
    compare: Compare,
    probes: np.ndarray,
    tried: np.ndarray,
    has_key: np.ndarray,
    gallery: np.ndarray,
    users: np.ndarray,
    usable: np.ndarray,
    *keys: np.ndarray,
) -> np.ndarray:
    def only(kept: np.ndarray, values: np.ndarray) -> np.ndarray:
        return values if kept.all() else values[kept]

    enrolled = np.bincount(users - users[0], usable) > 0
    if tried.all() and usable.all():
        return compare(probes, gallery, users - users[0], *keys).astype(np.float32, copy=False)
    distances = np.full((len(probes), len(enrolled)), np.nan, np.float32)
    distances[~has_key] = np.inf  # Who was never enrolled has no key to try.
    if tried.any() and usable.any():
        numbers = np.unique(users[usable], return_inverse=True)[1]
        found = compare(only(tried, probes), only(usable, gallery), numbers, *map(only, (enrolled, tried), keys))
        distances[np.ix_(tried, enrolled)] = found
    return distances
