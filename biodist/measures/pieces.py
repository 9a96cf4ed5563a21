"""Score matrices and lists of trials, read through one interface in pieces of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from biodist.errors import BiodistError
from biodist.measures.matrix import ScoreMatrix, Total, total_here
from biodist.measures.slicing import tally

PIECE = 1 << 21
"""About how many scores of a block are worked on at a time."""


@dataclass(frozen=True)
class Labels:
    """One element for each probe, or for each user. Lists without names leave `names` out."""

    names: np.ndarray | None
    identities: np.ndarray
    subjects: np.ndarray
    usable: np.ndarray | None = None
    """Whether each was acquired, or enrolled, where that is known."""


class Piece(NamedTuple):
    """Some trials, with the index of the probe and of the user of each, all in one shape."""

    distances: np.ndarray
    genuine: np.ndarray
    probes: np.ndarray
    users: np.ndarray
    offset: int

    def at(self, part: slice) -> "Piece":
        """Some trials of a list."""
        return Piece(self.distances[part], self.genuine[part], self.probes[part], self.users[part], part.start)


@dataclass(frozen=True)
class Sums:
    """A summary of some trials. Adding two adds their counts and joins their lists."""

    of: dict[str, Any]

    def __add__(self, other: "Sums") -> "Sums":
        return Sums({key: value + other.of[key] for key, value in self.of.items()})


@dataclass(frozen=True)
class Rows:
    """What a worker needs to read a matrix: identities are numbers here."""

    distances: Any
    block: int
    probe_identities: np.ndarray
    user_identities: np.ndarray

    def pieces(self, start: int) -> Iterator[Piece]:
        """Those of the block that begins at this row."""
        block = _floats(self.distances[start : min(start + self.block, len(self.probe_identities))])
        width = len(self.user_identities)
        for first in range(0, len(block), height := max(PIECE // width, 1)):
            distances = block[first : first + height]
            rows = start + first + np.arange(len(distances))[:, None]
            probes, users = np.broadcast_arrays(rows, np.arange(width))
            genuine = self.probe_identities[rows] == self.user_identities
            yield Piece(distances, genuine, probes, users, (start + first) * width)


@dataclass(frozen=True)
class Listed:
    """A list of trials is in memory already, and is one piece."""

    piece: Piece
    user_identities: np.ndarray

    def pieces(self, start: int) -> Iterator[Piece]:
        """The only one."""
        yield self.piece


@dataclass(frozen=True)
class LabelledScores:
    """One split's scores, with whose they are and the means to read them."""

    reader: Rows | Listed
    total: Total
    pairs: int
    probes: Labels
    users: Labels
    strangers: np.ndarray
    """Whether each probe's identity was never enrolled."""
    labelled: bool = True
    """Whether the subjects are known. If not, the probes are the groups into which the trials were dealt."""
    ranked: bool = True
    """Whether probes are searched for in a gallery."""
    calibrated: bool = False
    pair_folds: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    closed_set: "LabelledScores | None" = None

    def subjects_among(self, probes: np.ndarray) -> int:
        """How many people these probes are of. Where that is not known, each trial counts as one."""
        if not self.labelled:
            return len(probes)
        return len(set(self.probes.subjects[tally(probes, len(self.strangers)) > 0].tolist()))

    def add_up(self, function: Callable[[Piece], Sums], probes: np.ndarray | None = None) -> dict[str, Any]:
        """The sum of a function over all pieces, or over the blocks that hold the marked probes."""
        starts = [0]
        if isinstance(self.reader, Rows):
            rows = np.arange(len(self.strangers)) if probes is None else np.flatnonzero(probes)
            starts = (np.unique(rows // self.reader.block) * self.reader.block).tolist()
        return self.total(partial(_add_block, function, self.reader), starts).of


def _add_block(function: Callable[[Piece], Sums], reader: Any, start: int) -> Sums:
    return total_here(function, reader.pieces(start))


def _floats(distances: Any) -> np.ndarray:
    array = np.asarray(distances)
    return array.astype(np.result_type(array.dtype, np.float32), copy=False)


def numbered(labels: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each label's place among the distinct ones, and those in order of appearance."""
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    return np.fromiter(map(places.__getitem__, labels), np.int32, len(labels)), list(places)


def from_matrix(matrix: ScoreMatrix, total: Total) -> LabelledScores:
    """A matrix, to be read in blocks through `total`."""

    def labels(names: Any, identities: Any, subjects: Any, usable: np.ndarray | None) -> Labels:
        return Labels(np.asarray(names), np.asarray(identities), np.asarray(subjects), usable)

    probes = labels(matrix.probes, matrix.probe_identities, matrix.probe_subjects, matrix.probe_acquired)
    users = labels(matrix.users, matrix.user_identities, matrix.user_subjects, matrix.user_enrolled)
    height, width = len(probes.identities), len(users.identities)
    if not height * width:
        raise BiodistError("There are no genuine trials: error rates need probes and enrolled users.")
    codes, _ = numbered(users.identities.tolist() + probes.identities.tolist())
    probe_codes, user_codes, listed = codes[width:], codes[:width], matrix.listed

    def reader(distances: Any) -> Rows | Listed:
        if listed is None:
            return Rows(distances, matrix.block, probe_codes, user_codes)
        rows, columns = np.asarray(listed.probes, np.int64), np.asarray(listed.users, np.int64)
        return Listed(Piece(_floats(distances), probe_codes[rows] == user_codes[columns], rows, columns, 0), user_codes)

    scores = LabelledScores(
        reader(listed.distances if listed else matrix.distances),
        total_here if listed else total,
        len(listed.distances) if listed else height * width,
        probes,
        users,
        strangers=(probe_codes > user_codes.max()) & matrix.ranked,
        ranked=matrix.ranked,
        pair_folds=matrix.pair_folds,
    )
    has_own_scale = matrix.ranked and matrix.closed_set is not None
    closed_set = replace(scores, reader=reader(matrix.closed_set)) if has_own_scale else None
    return replace(scores, calibrated=matrix.calibrated, closed_set=closed_set)
