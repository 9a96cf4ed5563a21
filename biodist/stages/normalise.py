"""Scores into cohort-normalised scores."""

from functools import partial

from biodist.kernels.fusion import cohort_normalised
from biodist.storage.arrays import Draft, Store, Stored, spans
from biodist.storage.scores import create_like
from biodist.workers.tasks import Tasks


def normalise(draft: Draft, tasks: Tasks, *, scores: Store) -> None:
    target = create_like(draft, scores)
    tasks.map(partial(_write, scores["distance"], target), spans(len(target), target.chunk))
    draft.finish(template_bytes=scores.attributes["template_bytes"])


def _write(source: Stored, target: Stored, rows: slice) -> None:
    target[rows] = cohort_normalised(source[rows])
