"""Scores into error rates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import xarray as xr

from biodist import variables as v
from biodist.measures import evaluation
from biodist.measures.matrix import ListedScores, ScoreMatrix, total_here
from biodist.measures.rates import Rates
from biodist.measures.settings import Evaluation
from biodist.measures.trial_lists import TrialList, from_list
from biodist.steps.counted import Counted
from biodist.steps.lazy import in_a_job, on_worker, total
from biodist.steps.views import block_rows

_FEW_SCORES = 10**6
Result = TypeVar("Result")


def evaluate(
    scores: Sequence[xr.Dataset],
    settings: Evaluation,
    development: Sequence[xr.Dataset] = (),
    disjoint: bool = False,
    similarities: bool = False,
) -> Rates:
    """Every measure of one split, or of several: of the same people, or `disjoint` folds of them.

    With `similarities`, thresholds and scores are reported as minus the distances.
    """
    if v.PAIR_GENUINE in (first := scores[0]).coords:
        trials = from_list(TrialList(first[v.DISTANCE].values, first[v.PAIR_GENUINE].values), settings, 1)
        return evaluation.evaluate_list(trials, settings, -1 if similarities else 1)
    measure = partial(evaluation.evaluate, settings=settings, disjoint=disjoint, similarities=similarities)
    return measured(measure, matrices=scores, development=development)


def measured(measure: Callable[..., Result], **sets: Sequence[xr.Dataset]) -> Result:
    """Call a measure with a `total`, and with each set of splits as a list of matrices."""
    if in_a_job() and sum(split[v.DISTANCE].size for splits in sets.values() for split in splits) < _FEW_SCORES:
        return on_worker(_at_once, measure, sets)
    return measure(total=total, **{name: list(map(score_matrix, splits)) for name, splits in sets.items()})


def _at_once(measure: Callable[..., Result], sets: dict[str, Sequence[xr.Dataset]]) -> Result:
    """So few scores cost less to evaluate than to spread, and are read only once."""
    matrices = {name: [score_matrix(split.compute()) for split in splits] for name, splits in sets.items()}
    return measure(total=total_here, **matrices)


def _by_kind(distances: np.ndarray, genuine: np.ndarray) -> ScoreMatrix:
    """Trials of unknown people, as those of one impostor and one genuine probe."""
    kinds, order = np.array(["impostor", "genuine"]), np.argsort(genuine, kind="stable")
    listed = ListedScores(genuine[order].astype(int), np.zeros(len(order), int), distances[order])
    return ScoreMatrix(None, 1, kinds, kinds, kinds, kinds[1:], kinds[1:], kinds[1:], listed=listed, ranked=False)


def score_matrix(scores: xr.Dataset) -> ScoreMatrix:
    """As the measures and the exports read them: a matrix block by block, and a list at once."""
    if v.PAIR_GENUINE in scores.coords:
        return _by_kind(scores[v.DISTANCE].values, scores[v.PAIR_GENUINE].values)
    labels = {name: variable.values for name, variable in scores.coords.variables.items()}
    distances, closed_set = Counted(scores), Counted(scores, v.CLOSED_SET) if v.CLOSED_SET in scores else None
    matrix = ScoreMatrix(
        distances,
        block_rows(scores.sizes[v.USER]),
        probes=scores[v.PROBE].values,
        probe_identities=labels[v.PROBE_IDENTITY],
        probe_subjects=labels[v.PROBE_SUBJECT],
        users=scores[v.USER].values,
        user_identities=labels[v.USER_IDENTITY],
        user_subjects=labels[v.USER_SUBJECT],
        closed_set=closed_set if scores.attrs.get(v.RANKED, True) else None,
        probe_acquired=labels.get(v.PROBE_ACQUIRED),
        user_enrolled=labels.get(v.USER_ENROLLED),
        ranked=scores.attrs.get(v.RANKED, True),
        calibrated=scores.attrs.get(v.CALIBRATED, False),
    )
    if v.PAIR not in scores.dims or matrix.closed_set is not None:
        return matrix
    values = distances.listed()
    probes, users, folds = (
        labels.get(name, values)[values != np.inf] for name in (v.PAIR_PROBE, v.PAIR_USER, v.PAIR_FOLD)
    )
    listed = ListedScores(probes, users, values[values != np.inf])
    return replace(
        matrix, distances=None, listed=listed, pair_folds=(probes, users, folds) if v.PAIR_FOLD in labels else None
    )
