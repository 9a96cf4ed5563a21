"""The trials that score files bring with them."""

from collections.abc import Sequence

import numpy as np

from biodist.data.listing.labels import listing
from biodist.data.protocols.pairings import ListedPairs, UnlabelledPairs
from biodist.data.protocols.pairs import as_probe, as_user
from biodist.data.protocols.trials import Trials
from biodist.data.samples import Sample
from biodist.data.scorefiles.named import NamedScores, repeats_before
from biodist.errors import BiodistError


def all_trials(files: Sequence[NamedScores]) -> tuple[Trials, list[Sample], list[Sample]]:
    """Every trial that any of them has, with the samples of its probes and of its users in natural order."""
    probes, users = (_united(files, side) for side in ("probes", "users"))
    names = [[sample.path for sample in side] for side in (probes, users)]
    places = [{name: place for place, name in enumerate(side)} for side in names]
    rows, columns, genuine = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, bool)
    for scores in files:
        own = scores.trials
        down, across = (
            np.array([known[sample.path] for sample in side], np.int32)[codes]
            for known, side, codes in zip(places, (scores.probes, scores.users), (own.probes, own.users), strict=True)
        )
        kinds = np.zeros(len(down), bool) if own.genuine is None else own.genuine
        if all(map(np.array_equal, (down, across, kinds), (rows, columns, genuine))):
            continue
        new: slice | np.ndarray = slice(None)
        if len(rows):
            same = scores.rows(names[0], names[1], (rows, columns))
            if not scores.is_labelled and (wrong := (same >= 0) & (kinds[same] != genuine)).any():
                raise BiodistError(
                    f"{scores.file} and {files[0].file} disagree on whether the trial of "
                    f"{scores.names_in(same[wrong.argmax()])} is genuine. Correct one of them."
                )
            firsts = scores.rows(names[0], names[1], (down, across))
            new = repeats_before(firsts) >= np.bincount(same[same >= 0], minlength=len(down))[firsts]
        rows, columns, genuine = (
            np.concatenate([so_far, more[new]]) for so_far, more in ((rows, down), (columns, across), (genuine, kinds))
        )
    pairs = ListedPairs(rows, columns) if files[0].is_labelled else UnlabelledPairs(rows, columns, genuine=genuine)
    ranked = all(scores.has_templates or scores.trials.has_subjects for scores in files) and files[0].trials.has_names
    return Trials(list(map(as_user, users)), list(map(as_probe, probes)), pairs, ranked=ranked), probes, users


def _united(files: Sequence[NamedScores], side: str) -> list[Sample]:
    samples: dict[str, Sample] = {}
    for scores in files:
        for sample in getattr(scores, side):
            first = samples.setdefault(sample.path, sample)
            if first is not sample and first.identity != sample.identity:
                raise BiodistError(
                    f"{sample.path} is of '{sample.identity}' in {scores.file}, and of '{first.identity}' in another "
                    "method's file. Correct one of them, or give each file a dataset of its own."
                )
    return listing(list(samples.values()), [], []).samples
