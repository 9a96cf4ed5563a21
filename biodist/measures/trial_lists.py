"""Trials as a score file lists them."""

from dataclasses import dataclass

import numpy as np

from biodist.errors import BiodistError
from biodist.measures.categories import Categories, distinct_pairs
from biodist.measures.matrix import total_here
from biodist.measures.pieces import LabelledScores, Labels, Listed, Piece, numbered
from biodist.measures.settings import Evaluation
from biodist.measures.slicing import marked, tally
from biodist.measures.uncertainty import GROUPS, deal


@dataclass(frozen=True)
class TrialList:
    """Each array, and each column of names, has one element for each trial."""

    scores: np.ndarray
    """NaN is a failure to acquire."""
    genuine: np.ndarray
    probes: Categories | None = None
    """Names. Identification needs them, and both kinds of subject."""
    probe_subjects: Categories | None = None
    """Without both kinds of subject, the intervals resample trials."""
    users: Categories | None = None
    """The templates' names, where they are not those of their subjects."""
    user_subjects: Categories | None = None


def from_list(listed: TrialList, settings: Evaluation, sign: int) -> LabelledScores:
    """A list, whose scores times `sign` are distances. The result does not keep the list alive."""
    distances, genuine = sign * np.asarray(listed.scores, np.float64), np.asarray(listed.genuine, bool)
    count = len(distances)
    names = listed.probes, listed.probe_subjects, listed.users, listed.user_subjects
    if len(genuine) != count or any(column and len(column.codes) != count for column in names):
        raise BiodistError("Scores and their labels differ in length. Give one of each for every trial.")
    if np.isinf(distances).any():
        raise BiodistError("A score is infinite. Give a finite one, or NaN for a failure to acquire.")
    if listed.probe_subjects is None or listed.user_subjects is None:
        groups, nobody = np.arange(min(count, GROUPS)), np.zeros(1, np.uint8)
        reader = Listed(Piece(distances, genuine, deal(count, settings), np.broadcast_to(nobody, count), 0), nobody)
        sides = Labels(None, groups, groups), Labels(None, nobody, nobody)
        return LabelledScores(reader, total_here, count, *sides, groups < 0, labelled=False, ranked=False)
    probe_places, probes = _distinct(listed.probes, listed.probe_subjects)
    user_places, users = _distinct(listed.users or listed.user_subjects, listed.user_subjects)
    codes, enrolled = numbered(users.identities.tolist())
    known = {*enrolled, *probes.identities[tally(marked(probe_places, genuine), len(probes.identities)) > 0].tolist()}
    strangers = np.array([identity not in known for identity in probes.identities.tolist()], bool)
    reader = Listed(Piece(distances, genuine, probe_places, user_places, 0), codes)
    return LabelledScores(reader, total_here, count, probes, users, strangers, ranked=probes.names is not None)


def _distinct(names: Categories | None, subjects: Categories) -> tuple[np.ndarray, Labels]:
    """Two subjects may use one name, so the pair tells probes, or users, apart."""
    places, name_codes, subject_codes = distinct_pairs((names or subjects).codes, subjects.codes)
    owners = Categories(subject_codes, subjects.texts).spelt()
    return places, Labels(Categories(name_codes, names.texts).spelt() if names else None, owners, owners)
