"""A list of trials as users get it: one distance for each pair, with the labels of its probe and its user."""

import numpy as np
import pandas as pd
import xarray as xr

from biodist import variables as v
from biodist.errors import BiodistError
from biodist.measures.categories import distinct_pairs
from biodist.steps.counted import Counted

_SIDES = {
    v.PAIR_PROBE: (v.PROBE, v.PROBE_IDENTITY, v.PROBE_SUBJECT, v.PROBE_ACQUIRED),
    v.PAIR_USER: (v.USER, v.USER_IDENTITY, v.USER_SUBJECT, v.USER_ENROLLED),
}


def as_pairs(counted: Counted) -> xr.DataArray:
    """The trials of scores whose protocol or file lists them, in its order."""
    scores = counted.scores
    if v.PAIR not in scores.dims:
        raise BiodistError("These scores are a matrix, and no list of pairs. Leave out `listed`.")
    # Without `fastpath`, pandas would examine every text, and `DataArray` itself would copy each.
    labels = {
        name: xr.Variable(v.PAIR, scores[name].values[scores[places].values], fastpath=True)
        for places, names in _SIDES.items()
        for name in names
        if name in scores.coords
    }
    labels |= {v.PAIR_FOLD: scores[v.PAIR_FOLD].variable} if v.PAIR_FOLD in scores.coords else {}
    facts = {name: scores.attrs[name] for name in (v.RANKED, v.CALIBRATED) if name in scores.attrs}
    return xr.Dataset({v.DISTANCE: (v.PAIR, counted.listed(), facts)}, xr.Coordinates(labels, {}))[v.DISTANCE]


def from_pairs(scores: xr.DataArray) -> xr.Dataset:
    """The reverse, for pairs that may come from anywhere. Without subjects, each identity is one."""
    distances = {v.DISTANCE: (v.PAIR, scores.values)}
    if {v.PROBE, v.PROBE_IDENTITY, v.USER, v.USER_IDENTITY} - set(scores.coords):
        raise BiodistError(
            "Scores along `pair` need the coordinates probe, probe_identity, user and user_identity. "
            "`biodist.eer` takes genuine and impostor distances without any."
        )
    labels = {v.PAIR_FOLD: (v.PAIR, scores[v.PAIR_FOLD].values)} if v.PAIR_FOLD in scores.coords else {}
    for key, (side, identity, subject, _) in _SIDES.items():
        own = {
            name: np.broadcast_to(scores[name].values, scores.shape) for name in _SIDES[key] if name in scores.coords
        }
        own.setdefault(subject, own[identity])
        # Two identities may use one name.
        places, distinct, _ = distinct_pairs(
            *(pd.factorize(own[name], use_na_sentinel=False)[0] for name in (side, identity))
        )
        rows = np.empty(len(distinct), int)
        rows[places] = np.arange(len(places))
        labels |= {name: (side, values[rows]) for name, values in own.items()} | {key: (v.PAIR, places)}
    return xr.Dataset(distances, labels, scores.attrs)
