"""Loaded scores under the names and labels of a dataset, to be looked up pair by pair."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biodist.data.listing.sample_names import SampleNames
from biodist.data.samples import Sample
from biodist.data.scorefiles.scorefile import FileTrials, ScoreFile
from biodist.errors import BiodistError, some
from biodist.sources import fingerprint

_Side = list[Sample]


@dataclass(frozen=True, eq=False)
class NamedScores:
    """A file's trials. A sample whose subject is not known has an empty one."""

    file: ScoreFile
    trials: FileTrials
    probes: _Side
    users: _Side
    """For each of the trials' labels."""
    has_templates: bool
    """Whether the users are models of an identity, and no samples. Such a pair cannot be turned round."""

    @cached_property
    def recipe(self) -> str:
        """What decides the result of a look-up."""
        return fingerprint([self.trials.content, self.has_templates, list(self.probe_places), list(self.user_places)])

    @cached_property
    def probe_places(self) -> dict[str, int]:
        """By name."""
        return {sample.path: place for place, sample in enumerate(self.probes)}

    @cached_property
    def user_places(self) -> dict[str, int]:
        """By name."""
        return {sample.path: place for place, sample in enumerate(self.users)}

    @cached_property
    def is_labelled(self) -> bool:
        """Whether every subject is known."""
        return all(sample.subject for sample in (*self.probes, *self.users))

    def _keys(self, probes: np.ndarray, users: np.ndarray) -> np.ndarray:
        return probes.astype(np.int64) * len(self.users) + users

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self._keys(self.trials.probes, self.trials.users)
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    @cached_property
    def _has_repeats(self) -> bool:
        keys = np.sort(self._keys(self.trials.probes, self.trials.users))
        return bool((keys[1:] == keys[:-1]).any())

    @cached_property
    def is_joinable(self) -> bool:
        """Whether two names tell which score is meant."""
        if not self.trials.has_names or not self._has_repeats:
            return self.trials.has_names
        keys, order = self._sorted
        again = np.flatnonzero(keys[1:] == keys[:-1])
        first, second = (self.trials.distances[order[places]] for places in (again, again + 1))
        return np.array_equal(first, second, equal_nan=True)

    def rows(self, probes: Sequence[str], users: Sequence[str], pairs: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        """The trial of each pair of places in these names, or -1.

        Where names do not tell trials apart, the pairs must be the file's own, and repeats come in its order.
        """
        rows = self._rows(_places(self.probe_places, probes)[pairs[0]], _places(self.user_places, users)[pairs[1]])
        if not self.has_templates and (lacking := rows < 0).any():
            turned = _places(self.probe_places, users)[pairs[1]], _places(self.user_places, probes)[pairs[0]]
            rows[lacking] = self._rows(*(side[lacking] for side in turned))
        return rows

    def _rows(self, probes: np.ndarray, users: np.ndarray) -> np.ndarray:
        is_own = np.array_equal(probes, self.trials.probes) and np.array_equal(users, self.trials.users)
        if is_own and not (self._has_repeats and self.is_joinable):
            return np.arange(len(probes))
        keys, order = self._sorted
        wanted = np.where((probes < 0) | (users < 0), -1, self._keys(probes, users))
        places, rising = np.empty(len(wanted), np.int64), np.argsort(wanted)
        places[rising] = keys.searchsorted(wanted[rising])  # In order, the search stays in the processor's cache.
        places += 0 if self.is_joinable else repeats_before(wanted)
        places = places.clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, order[places], -1)

    def identity_numbers(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each trial's probe and user, or -1 where it is not known."""
        probes, users = self._identities
        return probes[self.trials.probes], users[self.trials.users]

    @cached_property
    def _identities(self) -> tuple[np.ndarray, np.ndarray]:
        numbers: dict[str, int] = {"": -1}
        probes, users = (
            np.array([numbers.setdefault(sample.identity, len(numbers)) for sample in side], np.int32)
            for side in (self.probes, self.users)
        )
        return probes, users

    @property
    def notes(self) -> list[str]:
        """How the file was read, and whether its scores seem to point the wrong way."""
        probes, users = self.identity_numbers()
        labels, distances = self.trials.genuine, self.trials.distances
        known = ~np.isnan(distances) & ((probes >= 0) & (users >= 0) | (labels is not None))
        genuine = probes == users if labels is None else labels
        own, others = np.sort(distances[known & genuine]), np.sort(distances[known & ~genuine])
        beaten = others.searchsorted(own).sum() + others.searchsorted(own, "right").sum()
        if beaten <= len(own) * len(others):
            return self.trials.notes
        cause = "similarities: remove" if self.file.distances else "distances: add"
        warning = f"{self.file} does worse than chance. Its scores are probably {cause} `distances: true`."
        return [*self.trials.notes, warning]

    def names_in(self, row: int) -> str:
        """A trial, in words."""
        return f"{self.users[self.trials.users[row]].path} and {self.probes[self.trials.probes[row]].path}"


def repeats_before(keys: np.ndarray) -> np.ndarray:
    """How often each has come before."""
    order, repeats = np.argsort(keys, kind="stable"), np.empty(len(keys), np.int64)
    repeats[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return repeats


def _places(known: Mapping[str, int], names: Sequence[str]) -> np.ndarray:
    return np.array([known.get(name, -1) for name in names], np.int64)


def named(files: Mapping[ScoreFile, FileTrials], samples: Sequence[Sample]) -> dict[ScoreFile, NamedScores]:
    """A name that fits one of the samples takes its path and labels. Any other keeps the file's own subject."""
    names = SampleNames(samples)
    # Two subjects may each have a probe 1.
    shared = {
        name
        for trials in files.values()
        for name, count in Counter(name for name, _ in {*map(tuple, trials.probe_labels + trials.user_labels)}).items()
        if count > 1
    }
    return {file: _checked(_named(file, trials, names, shared)) for file, trials in files.items()}


def _named(file: ScoreFile, trials: FileTrials, names: SampleNames, shared: set[str]) -> NamedScores:
    def fitting(labels: list[list[str]]) -> list[Sample | None]:
        each = (
            names.fitting(f"{subject}/{name}" if name in shared else name) if name else [] for name, subject in labels
        )
        return [samples[0] if len(samples) == 1 else None for samples in each]

    probes, users = fitting(trials.probe_labels), fitting(trials.user_labels)
    if any(users) and not any(probes) and not trials.has_subjects:
        sides = {"probes": trials.users, "users": trials.probes}
        trials = replace(trials, **sides, probe_labels=trials.user_labels, user_labels=trials.probe_labels)  # type: ignore[arg-type]
        probes, users = users, probes
    # What the file calls a subject may be one of a person's hands.
    people = {sample.identity: sample for sample in probes if sample}
    people |= {own[1]: sample for own, sample in zip(trials.probe_labels, probes, strict=True) if sample and own[1]}
    has_templates = not any(users) if any(probes) else trials.has_subjects
    is_one_each = has_templates and len({subject for _, subject in trials.user_labels}) == len(users)

    def unlisted(label: list[str], is_template: bool) -> Sample:
        name, subject = label
        person = people.get(subject or name * is_template) or Sample("", subject)
        if not name or (is_template and is_one_each and subject):
            name = person.identity
        elif name in shared:
            name = f"{subject}/{name}"
        return Sample(name, person.subject, person.side)

    return NamedScores(
        file,
        trials,
        [sample or unlisted(own, False) for own, sample in zip(trials.probe_labels, probes, strict=True)],
        [sample or unlisted(own, has_templates) for own, sample in zip(trials.user_labels, users, strict=True)],
        has_templates,
    )


def _checked(scores: NamedScores) -> NamedScores:
    for side, places in ((scores.probes, scores.probe_places), (scores.users, scores.user_places)):
        if len(places) < len(side):
            twice = [name for name, count in Counter(sample.path for sample in side).items() if count > 1]
            raise BiodistError(f"{scores.file} has several names or subjects for {some(twice, 3)}. Keep one for each.")
    probes, users = scores.identity_numbers()
    genuine = scores.trials.genuine
    if genuine is not None and (wrong := (probes >= 0) & (users >= 0) & ((probes == users) != genuine)).any():
        row = int(wrong.argmax())
        raise BiodistError(
            f"{scores.file} labels the trial of {scores.names_in(row)} {'genuine' if genuine[row] else 'impostor'}"
            ", but the dataset's identities say otherwise. Correct the file, or how the dataset's names are read."
        )
    return scores
