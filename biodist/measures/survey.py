"""The first pass over the scores: the genuine ones, a sample of the others, and each probe's rank."""

from dataclasses import dataclass
from functools import partial
from math import gcd, isqrt

import numpy as np

from biodist.errors import BiodistError
from biodist.measures.pieces import LabelledScores, Listed, Piece, Sums
from biodist.measures.roc import require_trials
from biodist.measures.slicing import mapped, marked, slices, tally, unique_in_place


@dataclass(frozen=True)
class ScoreSurvey:
    """What one reading of a split's scores tells."""

    scores: LabelledScores
    genuine: np.ndarray
    genuine_probes: np.ndarray
    genuine_users: np.ndarray
    sample: np.ndarray
    """Of the impostor scores. It guides later passes, and no measure is estimated from it."""
    own: np.ndarray
    """Each probe's least distance to its own identity, or infinity."""
    rival: np.ndarray
    """Each probe's least distance to any other identity, or infinity."""
    rival_user: np.ndarray
    ahead: np.ndarray
    """How many other identities are at least as near to each probe as its own, where probes are ranked."""
    impostor: int
    failed_genuine: np.ndarray
    """The probe of each genuine trial that failed."""
    failed_impostor: np.ndarray
    """How many of each probe's impostor trials failed."""

    def subjects(self, attacking: np.ndarray) -> int:
        """The people in genuine trials or, if they are fewer, in these probes' impostor trials."""
        scores, impostors = self.scores, np.flatnonzero(attacking & (self.rival < np.inf))
        count = scores.subjects_among(impostors) if scores.labelled else self.impostor
        if scores.labelled and not scores.ranked:  # Neither side of a pair is the impostor more than the other.
            sides = scores.probes.subjects[impostors], scores.users.subjects[self.rival_user[impostors]]
            count = len({subject for side in sides for subject in side.tolist()})
        return min(scores.subjects_among(self.genuine_probes), count)


def survey(scores: LabelledScores) -> ScoreSurvey:
    """Read the scores once, and refuse those that can give no error rates."""
    stride = scores.pairs // (isqrt(scores.pairs) // 4 + 256) + 1
    while gcd(stride, len(scores.users.identities)) > 1:  # So that the sample visits every user.
        stride += 1
    identities = scores.reader.user_identities if scores.ranked else None
    if isinstance(scores.reader, Listed):
        surveyed = _survey_list(scores, scores.reader.piece, stride, identities)
    else:
        sums = scores.add_up(partial(_survey, stride, identities))
        for key, value in sums.items():
            sums[key] = np.concatenate(value) if isinstance(value, list) else int(value)
        surveyed = ScoreSurvey(scores, **sums)
    require_trials(len(surveyed.genuine), surveyed.impostor)
    if -np.inf in (surveyed.own.min(), surveyed.rival.min()):
        raise BiodistError("A distance is minus infinity. Check the matcher and the score normalisation.")
    return surveyed


def _survey_list(scores: LabelledScores, trials: Piece, stride: int, identities: np.ndarray | None) -> ScoreSurvey:
    """A probe's trials may lie anywhere in a list, so its least distances must be known before they are looked for."""
    distances, count = trials.distances, len(scores.strangers)
    failed, scored = np.isnan(distances), distances < np.inf
    is_genuine, is_impostor = scored & trials.genuine, scored & ~trials.genuine
    genuine, probes, users = (marked(column, is_genuine) for column in (distances, trials.probes, trials.users))
    own, rival = _least(genuine, probes, count), np.full(count, np.inf, distances.dtype)
    for part in slices(len(distances)):
        np.minimum.at(rival, trials.probes[part], np.where(is_impostor[part], distances[part], np.inf))
    rival_user = np.zeros(count, np.int64)
    for part in slices(len(distances)) if scores.labelled else ():
        nearest = is_impostor[part] & (distances[part] == rival.take(trials.probes[part]))
        rival_user[trials.probes[part][nearest]] = trials.users[part][nearest]
    return ScoreSurvey(
        scores,
        genuine,
        probes,
        users,
        sample=distances[::stride][is_impostor[::stride]],
        own=own,
        rival=rival,
        rival_user=rival_user,
        ahead=np.zeros(0, np.int32) if identities is None else _ahead_in_list(trials, is_impostor, own, identities),
        impostor=int(np.count_nonzero(is_impostor)),
        failed_genuine=trials.probes[failed & trials.genuine],
        failed_impostor=tally(trials.probes[failed & ~trials.genuine], count),
    )


def _ahead_in_list(trials: Piece, is_impostor: np.ndarray, own: np.ndarray, identities: np.ndarray) -> np.ndarray:
    """An identity with several templates counts once."""
    reach, width = np.where(own < np.inf, own, -np.inf), len(identities)
    near = mapped(lambda distances, probes: distances <= reach.take(probes), bool, trials.distances, trials.probes)
    near &= is_impostor
    sides = marked(trials.probes, near), marked(trials.users, near)
    pairs = unique_in_place(mapped(lambda probes, users: probes.astype(int) * width + identities[users], int, *sides))
    return np.diff(pairs.searchsorted(np.arange(len(own) + 1) * width))


def _survey(stride: int, identities: np.ndarray | None, piece: Piece) -> Sums:
    failed = np.isnan(piece.distances)
    others = np.where(failed | piece.genuine, np.inf, piece.distances)
    at = np.unravel_index(np.flatnonzero(piece.genuine), others.shape)
    failed_genuine = piece.probes[at][failed[at]]
    failed[at] = False
    at = tuple(axis[piece.distances[at] < np.inf] for axis in at)
    genuine, sample = piece.distances[at], others.ravel()[-piece.offset % stride :: stride]
    own, rival_user = _least(genuine, at[0], len(others)), others.argmin(1)
    rival = others[np.arange(len(others)), rival_user]
    failed_impostor = failed.sum(1) if failed.any() else np.zeros(len(own), np.int64)
    return Sums(
        {
            "genuine": [genuine],
            "genuine_probes": [piece.probes[at]],
            "genuine_users": [piece.users[at]],
            "sample": [sample[sample < np.inf]],
            "own": [own],
            "rival": [rival],
            "rival_user": [rival_user],
            "ahead": [np.zeros(0, np.int32) if identities is None else _ahead(others, own, identities)],
            "impostor": np.count_nonzero(others < np.inf),
            "failed_genuine": [failed_genuine],
            "failed_impostor": [failed_impostor],
        }
    )


def _least(distances: np.ndarray, probes: np.ndarray, count: int) -> np.ndarray:
    least = np.full(count, np.inf, distances.dtype)
    np.minimum.at(least, probes, distances)
    return least


def _ahead(others: np.ndarray, own: np.ndarray, identities: np.ndarray) -> np.ndarray:
    """An identity with several templates counts once."""
    near = others <= own[:, None]
    if identities.max() + 1 < len(identities):
        order = np.argsort(identities, kind="stable")
        starts = np.flatnonzero(np.diff(identities[order], prepend=-1))
        near = np.logical_or.reduceat(near[:, order], starts, axis=1)
    return near.sum(1, dtype=np.int32)
