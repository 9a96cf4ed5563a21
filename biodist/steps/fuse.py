"""Several methods' scores into one, joined by their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
import xarray as xr

from biodist import variables as v
from biodist.errors import BiodistError
from biodist.methods.fusion import Scale, as_class_scores, combine, moments, standardised
from biodist.steps.counted import Counted, is_listed
from biodist.steps.lazy import total
from biodist.steps.views import Views, identity_numbers, map_views, precision

_PLACES = (v.PROBE, v.USER, v.PAIR_PROBE, v.PAIR_USER)


def fuse(
    components: Sequence[xr.Dataset],
    rule: str,
    scales: Sequence[Scale] = (),
    references: Sequence[xr.Dataset] = (),
    weights: Sequence[float] | xr.DataArray = (),
    fold_weights: Sequence[tuple[xr.DataArray, Sequence[str], Sequence[str]]] = (),
    model: Callable[[np.ndarray], np.ndarray] | None = None,
    strangers: bool = True,
) -> xr.Dataset:
    """By a trained rule's `model`; or else by the rule, after standardising distances as those of `references`.

    Each of `fold_weights` was learnt without some subjects. It holds the weights, those subjects, and the
    subjects whose genuine trials it weighs. Without `strangers` only the closed set is scored.
    """
    components = aligned(components)
    first, differ = components[0], any(v.CLOSED_SET in scores for scores in components)
    fusion: Callable[[list[Views], np.ndarray], Views]
    if model:
        fusion = partial(_by_model, model)
    else:
        probabilities = rule == "product" or set(scales) == {"probability"}
        sums = [
            None if probabilities or scale == "cohort" else _moments(reference)
            for scale, reference in zip(scales, references, strict=True)
        ]
        by_view = np.tile(np.asarray(weights, float), (3, first.sizes[v.PROBE], 1))
        for learnt, left_out, members in fold_weights:
            for view, subjects in zip(by_view[1:], (members, left_out), strict=True):
                view[first[v.PROBE_SUBJECT].to_index().isin(subjects)] = learnt.values
        fusion = _FixedRule(scales, sums, rule, probabilities, by_view, identity_numbers(first)[1])
        differ |= probabilities or bool(fold_weights)
    if is_listed(first):
        columns = [Views(scores[v.DISTANCE].values[:, None]) for scores in components]
        distances = fusion(columns, first[v.PAIR_PROBE].values).closed_set[:, 0]
        fused = first.assign({v.DISTANCE: (v.PAIR, distances.astype(precision(components)))})
    else:
        fused = map_views(fusion, components, strangers and differ)
    succeeded = {
        name: (first[name].dims, np.all([scores[name].values for scores in components], axis=0))
        for name in (v.PROBE_ACQUIRED, v.USER_ENROLLED)
        if all(name in scores.coords for scores in components)
    }
    sizes = [scores.attrs.get(v.TEMPLATE_BYTES) for scores in components]
    facts = {v.TEMPLATE_BYTES: None if None in sizes else sum(sizes), v.CALIBRATED: model is not None}  # type: ignore[arg-type]
    fused = fused.drop_vars([v.PROBE_ACQUIRED, v.USER_ENROLLED], errors="ignore").assign_coords(succeeded)
    return fused.assign_attrs(facts, weights=np.asarray(weights, float).tolist())


def aligned(components: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """Each in the first one's order, whatever its own."""
    first = components[0]

    def keys(scores: xr.Dataset) -> dict[str, pd.Index]:
        if not is_listed(scores):
            return {side: scores.indexes[side] for side in (v.PROBE, v.USER)}
        names = [
            scores[side].values[scores[places].values]
            for side, places in ((v.PROBE, v.PAIR_PROBE), (v.USER, v.PAIR_USER))
        ]
        pairs = pd.DataFrame(dict(enumerate(names)))
        return {v.PAIR: pd.MultiIndex.from_arrays([*names, pairs.groupby([0, 1]).cumcount()])}

    def in_order(scores: xr.Dataset) -> xr.Dataset:
        if all(first.variables[name].equals(scores.variables.get(name)) for name in _PLACES if name in first.variables):
            return scores
        places = {side: own.get_indexer(wanted()[side]) for side, own in keys(scores).items()}
        if any((own < 0).any() or len(own) != scores.sizes[side] for side, own in places.items()):
            raise BiodistError("The methods have scored different trials. Fuse those that scored the same pairs.")
        labels = [side for side in (v.PROBE, v.USER) if side not in places]
        moved = scores.isel(places).sel({side: first.indexes[side] for side in labels})
        return moved.assign_coords({name: first[name] for name in (v.PAIR_PROBE, v.PAIR_USER) if name in first.coords})

    wanted = cache(lambda: keys(first))
    return [first, *map(in_order, components[1:])]


def _moments(scores: xr.Dataset) -> np.ndarray:
    counted = Counted.closed_set(scores)
    return total(lambda block: moments(counted.trials(block)[0]), counted.blocks)


def _by_model(model: Callable, inputs: list[Views], places: np.ndarray) -> Views:
    fused = []
    for matrices in zip(*inputs, strict=True):
        if matrices[0] is not None:
            distances = np.stack(matrices, axis=-1).astype(float)
            result = distances.sum(axis=-1)  # NaN and infinity pass through.
            if (scored := np.isfinite(result)).any():
                result[scored] = -model(distances[scored])
            fused.append(result)
    return Views(*fused)


@dataclass(frozen=True)
class _FixedRule:
    scales: Sequence[Scale]
    sums: Sequence[np.ndarray | None]
    rule: str
    probabilities: bool
    weights: np.ndarray
    """`(view, probe, component)`."""
    identities: np.ndarray

    def __call__(self, inputs: list[Views], places: np.ndarray) -> Views:
        fused = []
        for view, matrices in enumerate(zip(*inputs, strict=True)):
            if matrices[0] is not None:
                each = zip(matrices, self.scales, self.sums, strict=True)
                scaled = [self._scaled(*component, self.identities if view else None) for component in each]
                fused.append(combine(scaled, self.rule, self.weights[view, places].T, self.probabilities))
        return Views(*fused)

    def _scaled(
        self, distances: np.ndarray, scale: Scale, sums: np.ndarray | None, identities: np.ndarray | None
    ) -> np.ndarray:
        if self.probabilities and scale != "probability":
            return as_class_scores(distances, identities)
        return distances if sums is None else standardised(distances, sums)
