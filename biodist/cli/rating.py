"""The error rates of score files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import starmap, zip_longest

import numpy as np

from biodist.data.blocks import THREADS
from biodist.data.scorefiles.reading import Source, name_of, read_scores
from biodist.data.scorefiles.scoreset import Reading
from biodist.errors import BiodistError
from biodist.measures.evaluation import equal_error, evaluate_list
from biodist.measures.pieces import LabelledScores
from biodist.measures.rates import EqualError, Rates
from biodist.measures.roc import require_trials
from biodist.measures.settings import Evaluation
from biodist.measures.slicing import sharing_slices
from biodist.measures.trial_lists import from_list


@dataclass(frozen=True)
class RatedScores:
    """One set of score files and its error rates."""

    name: str
    files: list[str]
    readings: list[Reading]
    """Of each file, and of those of the development set."""
    attacks: int
    rates: Rates
    warnings: list[str]


def evaluate_sources(
    sources: Sequence[Source],
    development: Sequence[Source],
    settings: Evaluation,
    *,
    similarities: bool,
    score: str | None = None,
    label: str | None = None,
    threshold: float | None = None,
    calibrated: bool = False,
) -> list[RatedScores]:
    """Each source's rates, at the threshold of its development set if it has one."""
    if len(development) not in (0, len(sources)):
        raise BiodistError(
            f"There are {len(sources)} sets of scores and {len(development)} development sets. "
            "Give --dev once for each, in the same order."
        )
    sign = -1 if similarities else 1
    np.linalg.matrix_power(np.eye(256), 2)  # BLAS takes its buffer now. If it were refused later, it would exit.

    def read(source: Source) -> tuple[LabelledScores, list[Reading], int]:
        trials = read_scores(source, score, label, all_names=False)
        genuine = trials.genuine[~np.isnan(trials.scores)]
        with _naming(source):
            require_trials(count := int(np.count_nonzero(genuine)), len(genuine) - count)
            return from_list(trials, settings, sign), trials.readings, trials.attacks

    # Each set is read in a call of its own, so that only one is in memory at a time.
    def tune(source: Source) -> tuple[EqualError, list[Reading]]:
        scores, readings, _ = read(source)
        return equal_error(scores, settings, sign), readings

    def rate(name: str, source: Source, tuning: Source | None) -> RatedScores:
        tuned, tuning_readings = tune(tuning) if tuning else (None, [])
        scores, readings, attacks = read(source)
        with _naming(source):
            rates = evaluate_list(replace(scores, calibrated=calibrated), settings, sign, tuned, threshold)
        warnings = [_polarity(source, similarities)] if rates.auc < 0.5 else []
        if tuning and tuned and not warnings and tuned.eer > 0.5:
            warnings.append(_polarity(tuning, similarities))
        return RatedScores(name, list(map(str, source)), readings + tuning_readings, attacks, rates, warnings)

    with sharing_slices(THREADS):
        return list(starmap(rate, zip_longest(_names(sources), sources, development)))


def _names(sources: Sequence[Source]) -> list[str]:
    """Short where that tells them apart."""
    for names in ([name_of(one) for one in sources], [str(one[0]) for one in sources]):
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    try:
        yield
    except BiodistError as error:
        raise BiodistError(f"{' and '.join(map(str, source))}: {error}") from None


def _polarity(source: Source, similarities: bool) -> str:
    cause = "distances: add --distances" if similarities else "similarities: leave out --distances"
    swapped = " Or the two files are swapped." if len(source) == 2 else ""
    return (
        f"In {' and '.join(map(str, source))}, genuine trials score {'lower' if similarities else 'higher'} "
        f"than impostors, which is worse than chance. The scores are probably {cause}.{swapped}"
    )
