"""A probe cube and a gallery cube into the distances of listed pairs, at the cost of the list."""

import math
from functools import partial

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.data.protocols.trials import Trials, renumbered
from biodist.methods.matching import Matching
from biodist.steps.lazy import Blocks, compute, map_blocks, row_bytes, spans
from biodist.steps.roles import labelled_scores, user_numbers
from biodist.steps.samplewise import acquired

_SIDE_BYTES = 2**26
_MOST_STRIPS = 8
_LEAST_PAIRS = 1024


def score_pairs(probes: xr.DataArray, gallery: xr.DataArray, matching: Matching, trials: Trials) -> xr.Dataset:
    """Scores along `pair`, in the order of the trials' list. They are computed at once, tile by tile."""
    users, usable, probing = user_numbers(gallery), acquired(gallery), acquired(probes)
    counts = np.bincount(users, usable).astype(int)
    scores = labelled_scores(probes, gallery, probing, counts > 0, trials)
    rows, columns = scores[v.PAIR_PROBE].values, scores[v.PAIR_USER].values
    tried = np.flatnonzero(probing[rows] & (counts[columns] > 0))
    height, width = _tiling(probes, gallery, int(counts.max()), len(tried), matching)
    tiles = rows[tried] // height * -(-len(counts) // width) + columns[tried] // width
    order = tried[np.argsort(tiles.astype(np.min_scalar_type(tiles.max(initial=0))), kind="stable")]
    sizes, arguments = tuple(filter(None, np.bincount(tiles).tolist())), []
    for span in spans(sizes):
        (needed, down), (claimed, across) = renumbered(rows[order[span]]), renumbered(columns[order[span]])
        samples = np.flatnonzero(usable & np.isin(users, claimed))
        own = renumbered(users[samples])[1]
        arguments.append((probes.variable[needed], gallery.variable[samples], own, down, across))
    distances = np.full(len(rows), np.nan, np.float32)
    if sizes:
        like, blocks = {v.DISTANCE: distances[:0]}, map(Blocks, zip(*arguments, strict=True))
        (distances[order],) = compute(map_blocks(partial(_tile, matching), [sizes], like, *blocks)[v.DISTANCE])
    template_bytes = matching.template_bytes(math.prod(gallery.shape[1:]), gallery.dtype.itemsize)
    return scores.assign({v.DISTANCE: (v.PAIR, distances)}).assign_attrs({v.TEMPLATE_BYTES: template_bytes})


def _tiling(
    probes: xr.DataArray, gallery: xr.DataArray, images: int, pairs: int, matching: Matching
) -> tuple[int, int]:
    """The probes and users in a tile. Each strip of probes reads the gallery again, which its pairs must repay."""
    side = max(1, _SIDE_BYTES // row_bytes(gallery))
    least = max(_LEAST_PAIRS, len(gallery) * (8 if matching.matcher.needs.listed else matching.matcher.is_built_in))
    strips = max(min(pairs // least, _MOST_STRIPS), -(-len(probes) // side))
    return -(-len(probes) // strips), max(1, side // images)


def _tile(matching: Matching, *blocks: np.ndarray) -> dict[str, np.ndarray]:
    return {v.DISTANCE: matching.listed(*blocks).astype(np.float32)}
