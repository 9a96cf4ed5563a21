"""From one method's scores to all its measures."""

from collections.abc import Callable, Sequence
from functools import cache
from math import isfinite
from statistics import fmean, stdev

import numpy as np

from biodist.errors import BiodistError
from biodist.measures import details
from biodist.measures.calibration import min_cllr
from biodist.measures.identification import Identification, rank_accuracies
from biodist.measures.matrix import ScoreMatrix, Total, total_here
from biodist.measures.open_set import open_set
from biodist.measures.pair_accuracy import pair_accuracy
from biodist.measures.pieces import LabelledScores, from_matrix
from biodist.measures.rates import (
    BoundedShare,
    EqualError,
    ErrorsAtThreshold,
    Failures,
    HalfTotalError,
    OperatingPoint,
    Rates,
    ResampledRates,
    TooFewImpostors,
    share_of,
)
from biodist.measures.roc import ErrorCounts
from biodist.measures.settings import Evaluation
from biodist.measures.survey import survey
from biodist.measures.uncertainty import Averaging, Estimate, draw
from biodist.measures.verification import Verification, allowed

_LEAST_FALSE_MATCHES = 3
"""In a fold, for it to have its own threshold. One set to pass a single impostor passes twice that share of others."""


def evaluate(
    matrices: Sequence[ScoreMatrix],
    settings: Evaluation,
    total: Total = total_here,
    development: Sequence[ScoreMatrix] = (),
    disjoint: bool = False,
    *,
    similarities: bool = False,
) -> Rates:
    """Evaluate one matrix, or several random splits of the same people, reading them through `total`.

    `development` has a matrix of other people for each, whose EER threshold is applied to it. With `disjoint`,
    the matrices are folds of different people. With `similarities`, thresholds and scores are reported negated.
    """
    if not matrices or len(development) not in (0, len(matrices)):
        raise BiodistError("Give one score matrix or more, and a development matrix for each or for none.")
    splits, developing = ([from_matrix(matrix, total) for matrix in side] for side in (matrices, development))
    return _evaluate(splits, developing, settings, -1 if similarities else 1, None, disjoint and len(splits) > 1)


def evaluate_list(
    scores: LabelledScores,
    settings: Evaluation,
    sign: int,
    development: EqualError | None = None,
    threshold: float | None = None,
) -> Rates:
    """Evaluate a list of trials. Thresholds and scores, given or returned, are distances times `sign`.

    The threshold of the `development` set is applied, or else the one that is given.
    """
    if threshold is not None and not isfinite(threshold):
        raise BiodistError(f"The threshold is {threshold}. Give a finite number.")
    threshold = development.threshold if development else threshold
    rates = _evaluate([scores], [], settings, sign, None if threshold is None else sign * threshold, False)
    return rates.model_copy(update={"development": development})


def equal_error(scores: LabelledScores, settings: Evaluation, sign: int) -> EqualError:
    """All that `evaluate_list` needs of a development set, so that the two need not be in memory together."""
    return _equal_error([_on_its_own(scores, settings)], sign, Averaging(settings.intervals))


def _on_its_own(scores: LabelledScores, settings: Evaluation) -> Verification:
    return Verification([(survey(scores), draw([scores], settings)[0])], settings.convention)


def _evaluate(
    splits: list[LabelledScores],
    developing: list[LabelledScores],
    settings: Evaluation,
    sign: int,
    given: float | None,
    disjoint: bool,
) -> Rates:
    averaging = Averaging(settings.intervals, disjoint)
    tuned = [_on_its_own(scores, settings) for scores in developing]
    fixed = [given] if given is not None else [split.equal.threshold for split in tuned]
    surveys, draws = [survey(scores) for scores in splits], draw(splits, settings)
    drawn = list(zip(surveys, draws, strict=True))
    each = [
        Verification([split], settings.convention, settings.fmr, fixed[place] if fixed else None)
        for place, split in enumerate(drawn)
    ]
    together = cache(lambda: Verification(drawn, settings.convention, settings.fmr))
    pooled = averaging.pools(splits[0])
    verified = [together()] if pooled else each
    thresholds = fixed or [(together() if pooled else split).equal.threshold for split in each]
    decided = list(zip(surveys, thresholds, strict=True))

    closed = [(survey(first.scores.closed_set) if first.scores.closed_set else first, own) for first, own in drawn]
    identified = [Identification(*split) for split in closed]
    unenrolled, alarm_thresholds = [], list(thresholds)
    if all(len(split.strangers) for split in identified):
        counted = [closed] if averaging.pools(closed[0][0].scores) else [[split] for split in closed]
        unenrolled = [Verification(folds, settings.convention, strangers_only=True) for folds in counted]
        for place, scores in enumerate(splits):
            if scores.closed_set:  # It has a scale of its own.
                tuning = developing[place].closed_set if developing else None
                source = _on_its_own(tuning, settings) if tuning else (tuned or unenrolled)[place]
                alarm_thresholds[place] = source.equal.threshold

    eer, failures = averaging.mean([split.eer for split in verified]), _failures(splits, each)
    with_failures = _with_failures(verified, averaging).resampled.round(9).tolist() if failures.genuine else ()
    return Rates(
        **dict(_equal_error(verified, sign, averaging)),
        convention=settings.convention,
        intervals=settings.intervals,
        similarities=sign < 0,
        splits=len(splits),
        disjoint=disjoint,
        pooled=pooled,
        eer_splits=tuple(split.eer.rate for split in each),
        eer_sd=stdev(split.eer.rate for split in each) if len(splits) > 1 else None,
        subjects=eer.subjects if splits[0].labelled else None,
        failures=failures,
        auc=fmean(split.auc() for split in verified),
        d_prime=_mean_if_all([split.d_prime() for split in verified]),
        min_cllr=fmean(min_cllr(split.roc) for split in verified),
        cllr=_mean_if_all([split.cllr() for split in verified]),
        **pair_accuracy(splits, disjoint),
        fnmr_at=tuple(_at_fmr(verified, together, rate, sign, averaging) for rate in dict.fromkeys(settings.fmr)),
        **rank_accuracies(identified, settings.ranks, averaging),
        # The development sets of different folds may share people.
        development=_equal_error(tuned, sign, Averaging(settings.intervals)) if tuned else None,
        applied=_half_total_error(each, fixed, sign, averaging) if fixed else None,
        unenrolled=_equal_error(unenrolled, sign, averaging) if unenrolled else None,
        open_set=open_set(identified, alarm_thresholds, averaging),
        curve=details.curve([split.roc for split in verified]),
        histogram=details.histogram(verified[0], thresholds[0], sign),
        hardest=details.hardest(decided),
        worst=details.worst(decided, sign),
        resampled=ResampledRates(
            key=draws[0].key, units=eer.subjects, eer=eer.resampled.round(9).tolist(), eer_with_failures=with_failures
        ),
    )


def _mean_if_all(values: Sequence[float | None]) -> float | None:
    return None if None in values else fmean(value or 0 for value in values)


def _failures(splits: Sequence[LabelledScores], verified: Sequence[Verification]) -> Failures:
    def failed(masks: list[np.ndarray | None]) -> list[tuple[int, int]]:
        return [(len(mask) - int(np.count_nonzero(mask)), len(mask)) for mask in masks if mask is not None]

    users, probes = failed([split.users.usable for split in splits]), failed([split.probes.usable for split in splits])
    lost = [split.failed_genuine + split.failed_impostor for split in verified]
    trials = [count + split.roc.genuine + split.roc.impostor for count, split in zip(lost, verified, strict=True)]
    return Failures(
        genuine=sum(split.failed_genuine for split in verified),
        impostor=sum(split.failed_impostor for split in verified),
        rate=sum(lost) / sum(trials),
        to_enrol=share_of(users) if users else None,
        to_acquire=share_of(probes or list(zip(lost, trials, strict=True))),
    )


def _errors(splits: Sequence[Verification], points: Sequence[ErrorCounts], sign: int) -> ErrorsAtThreshold:
    fmr, fnmr, far, frr = [], [], [], []
    for split, point in zip(splits, points, strict=True):
        fmr.append((point.false_matches, split.roc.impostor))
        fnmr.append((point.false_non_matches, split.roc.genuine))
        far.append((point.false_matches, split.roc.impostor + split.failed_impostor))
        frr.append((point.false_non_matches + split.failed_genuine, split.roc.genuine + split.failed_genuine))
    threshold = fmean(point.threshold for point in points)
    return ErrorsAtThreshold(
        threshold=sign * threshold + 0.0 if isfinite(threshold) else None,
        fmr=share_of(fmr),
        fnmr=share_of(fnmr),
        far=share_of(far),
        frr=share_of(frr),
    )


def _with_failures(splits: Sequence[Verification], averaging: Averaging) -> Estimate:
    """The EER, with the genuine trials that failed added as rejections."""
    eer, lost = averaging.mean([split.eer for split in splits]), sum(split.failed_genuine for split in splits)
    share = lost / (lost + sum(split.roc.genuine for split in splits))
    drawn = np.mean([split.resampled_failures for split in splits], axis=0)
    return Estimate(share + (1 - share) * eer.rate, drawn + (1 - drawn) * eer.resampled, eer.subjects)


def _equal_error(splits: Sequence[Verification], sign: int, averaging: Averaging) -> EqualError:
    errors = _errors(splits, [split.equal for split in splits], sign)
    return EqualError(
        **dict(errors),
        **averaging.bounded("eer", [split.eer for split in splits]),
        **averaging.bounded("eer_with_failures", [_with_failures(splits, averaging)]),
        genuine=errors.fnmr.of,
        impostor=errors.fmr.of,
    )


def _half_total_error(
    splits: Sequence[Verification], thresholds: Sequence[float], sign: int, averaging: Averaging
) -> HalfTotalError:
    points, estimates = zip(*map(Verification.at_threshold, splits, thresholds), strict=True)
    return HalfTotalError(**dict(_errors(splits, points, sign)), **averaging.bounded("hter", estimates))


def _at_fmr(
    splits: Sequence[Verification], together: Callable[[], Verification], rate: float, sign: int, averaging: Averaging
) -> OperatingPoint | TooFewImpostors:
    trials = [split.roc.impostor for split in splits]
    if allowed(rate, sum(trials) if averaging.disjoint else min(trials)) is None:
        return TooFewImpostors(target=rate)
    if rate and averaging.disjoint and (allowed(rate, min(trials)) or 0) < _LEAST_FALSE_MATCHES:
        splits = [together()]
    points, estimates = zip(*(split.at_fmr(rate) for split in splits), strict=True)
    errors = _errors(splits, points, sign)
    # No false match at all is a property of these trials, not a rate that others would repeat.
    low, high, is_floor = averaging.interval(estimates) if rate else (None, None, False)
    fields = dict(errors)
    fields["fnmr"] = BoundedShare(**dict(errors.fnmr), low=low, high=high, high_is_floor=is_floor)
    return OperatingPoint(**fields, target=rate, pooled=averaging.disjoint and len(splits) == 1)
