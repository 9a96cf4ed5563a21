"""What a report draws and lists beside the rates. Its size does not grow with the study."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from biodist.measures.rates import HardIdentity, RocCurve, ScoreHistogram, WorstErrors, WrongDecision
from biodist.measures.roc import Roc
from biodist.measures.slicing import extremes, tally
from biodist.measures.survey import ScoreSurvey
from biodist.measures.verification import Verification

POINTS = 160
LISTED = 10

Decided = tuple[ScoreSurvey, float]
"""A split with the threshold that decides its errors."""


def curve(rocs: Sequence[Roc]) -> RocCurve:
    """The ROC, thinned evenly along its length on logit axes. Splits are averaged at equal FMR − FNMR."""
    knots = [np.array([-1.0, 0.0, 1.0])]
    for roc in rocs:
        first, last = _length(_closed(roc, np.array([0])))
        marks = roc.first_reaching(_length, np.linspace(first, last, POINTS // len(rocs) + 2)[1:-1])
        # Both ends of a long step are kept, or thinning would cut its corner.
        knots.append(_closed(roc, np.append(marks - 1, marks)).balance())
    balance = np.unique(np.concatenate(knots))
    after = [roc.first_reaching(Roc.balance, balance) for roc in rocs]
    near = [_closed(roc, np.unique([places - 1, places])) for roc, places in zip(rocs, after, strict=True)]
    means = np.mean([[np.interp(balance, roc.balance(), rate) for rate in (roc.fmr, roc.fnmr)] for roc in near], 0)
    return RocCurve(fmr=means[0].round(12).tolist(), fnmr=means[1].round(8).tolist())


def _closed(roc: Roc, places: np.ndarray) -> Roc:
    """Those of these points that it has, and then the one that accepts everything."""
    return roc.at(places[(places >= 0) & (places < len(roc.false_matches))]).closed()


def _length(roc: Roc) -> np.ndarray:
    return _logit(roc.fmr, roc.impostor) - _logit(roc.fnmr, roc.genuine)


def _logit(rate: np.ndarray, trials: int) -> np.ndarray:
    return np.log((rate * trials + 0.5) / ((1 - rate) * trials + 0.5))


def histogram(split: Verification, threshold: float, sign: int) -> ScoreHistogram:
    """On the scores' own scale, which is that of the distances times `sign`."""
    roc, inner = split.roc, split.cuts.searchsorted(split.edges[1:-1])
    return ScoreHistogram(
        edges=(sign * split.edges)[::sign].tolist(),
        genuine=np.diff(roc.genuine - roc.false_non_matches[inner], prepend=0, append=roc.genuine)[::sign].tolist(),
        impostor=np.diff(roc.false_matches[inner], prepend=0, append=roc.impostor)[::sign].tolist(),
        threshold=sign * threshold,
    )


def hardest(splits: Sequence[Decided]) -> tuple[HardIdentity, ...]:
    """The identities whose genuine trials are most often refused."""
    tried: Counter[str] = Counter()
    refused: Counter[str] = Counter()
    for survey, threshold in splits:
        if survey.scores.labelled:
            identities, probes = survey.scores.probes.identities, survey.genuine_probes
            for counter, trials in ((tried, probes), (refused, probes[survey.genuine > np.float64(threshold)])):
                counts = tally(trials, len(identities))
                for identity, count in zip(identities[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True):
                    counter[identity] += count
    names = sorted(refused, key=lambda name: (-refused[name] / tried[name], -refused[name], str(name)))
    return tuple(HardIdentity(identity=str(name), count=refused[name], of=tried[name]) for name in names[:LISTED])


def worst(splits: Sequence[Decided], sign: int) -> WorstErrors:
    """The errors farthest from the threshold. A probe appears with its nearest wrong user only."""
    return WorstErrors(false_non_matches=_worst(splits, sign, True), false_matches=_worst(splits, sign, False))


def _worst(splits: Sequence[Decided], sign: int, genuine: bool) -> tuple[WrongDecision, ...]:
    errors, side = [], -1 if genuine else 1
    for survey, threshold in splits:
        probe_names, user_names = survey.scores.probes.names, survey.scores.users.names
        if probe_names is None or user_names is None:
            continue
        distances, probes, users = survey.rival, np.arange(len(survey.rival)), survey.rival_user
        if genuine:
            distances, probes, users = survey.genuine, survey.genuine_probes, survey.genuine_users
        for at in extremes(distances, side, LISTED):
            if ((distance := float(distances[at])) > threshold) == genuine:
                names = str(probe_names[probes[at]]), str(user_names[users[at]])
                errors.append((side * (distance - threshold), names, sign * distance))
    distinct: dict[tuple[str, str], WrongDecision] = {}
    for _, names, score in sorted(errors):
        distinct.setdefault(names, WrongDecision(probe=names[0], user=names[1], score=score))
    return tuple(distinct.values())[:LISTED]
