"""Who trains, who enrols, who probes, and which pairs count. Samples go by their names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from biodist.data.protocols.pairings import ListedPairs, Pairs
from biodist.data.samples import Sample
from biodist.errors import BiodistError
from biodist.sources import fingerprint

FOLDS = 5
"""Into how many folds subjects are dealt, to be strangers in turn."""
MOST_IN_A_COHORT = 1000


class User(NamedTuple):
    """A template. Its name is its identity, unless an identity has several."""

    name: str
    identity: str
    subject: str
    samples: tuple[str, ...]


class Probe(NamedTuple):
    """An attempt to be recognised. Its name is its sample's, unless it joins several traits."""

    name: str
    identity: str
    subject: str
    sample: str


@dataclass(frozen=True, eq=False)
class Trials:
    """One split of a dataset into roles."""

    users: Sequence[User]
    probes: Sequence[Probe]
    pairs: Pairs | None = None
    """Those that count, where not all do."""
    training: Sequence[User] = ()
    """Other people to learn from, with all their samples. Without them, projections learn from the users."""
    tuning: "Trials | None" = None
    """The same protocol's trials among those people, on which a fusion learns."""
    ranked: bool = True
    """False where images are compared in pairs, so that one may be on both sides and nobody is identified."""
    closed_set: bool = False
    """Whether the scores of the system that enrols all these users are all that is wanted."""

    @cached_property
    def recipe(self) -> str:
        return fingerprint([self.users, self.probes, self.pairs and self.pairs.recipe, self.ranked])

    @property
    def samples(self) -> list[str]:
        """The names of those that enrol or probe, each once."""
        return list(dict.fromkeys([*samples_of(self.users), *(probe.sample for probe in self.probes)]))

    @property
    def subjects(self) -> set[str]:
        """Those who enrol or probe."""
        return {user.subject for user in self.users} | {probe.subject for probe in self.probes}

    @property
    def listed(self) -> ListedPairs:
        """The pairs, where they are known to be a list."""
        assert isinstance(self.pairs, ListedPairs)
        return self.pairs

    def as_matrix(self) -> "Trials":
        """Without their list of pairs, if it has each probe with each user, once."""
        pairs, cells = self.pairs, len(self.probes) * len(self.users)
        if not (self.ranked and isinstance(pairs, ListedPairs) and len(pairs.probes) == cells):
            return self
        is_full = np.bincount(pairs.probes * len(self.users) + pairs.users, minlength=cells).all()
        return replace(self, pairs=None) if is_full else self

    def only(self, probes: Sequence[bool], users: Sequence[bool]) -> "Trials":
        """The listed pairs of the marked probes and users, with those of them who are in any."""
        pairs = self.listed
        kept = pairs.where(np.array(probes, bool)[pairs.probes] & np.array(users, bool)[pairs.users])
        (rows, down), (columns, across) = renumbered(kept.probes), renumbered(kept.users)
        people = [self.users[n] for n in columns], [self.probes[n] for n in rows]
        return Trials(*people, ListedPairs(down, across, kept.folds), ranked=self.ranked)

    def among(self, identities: Iterable[str], strangers: Iterable[str] = ()) -> "Trials":
        """The listed pairs of these identities, and those in which the strangers probe them."""
        enrolled = set(identities)
        probing = enrolled.union(strangers)
        return self.only([p.identity in probing for p in self.probes], [u.identity in enrolled for u in self.users])

    @cached_property
    def shuffled(self) -> "Trials":
        """Each probe keeps its label, and so its key, but shows an image of another identity."""
        identities = [probe.identity for probe in self.probes]
        _, first, own, counts = np.unique(identities, return_index=True, return_inverse=True, return_counts=True)
        together, shown = np.argsort(first[own], kind="stable"), np.arange(len(identities))
        shown[together] = np.roll(together, counts.max())
        probes = [
            probe._replace(sample=self.probes[n].sample) for probe, n in zip(self.probes, shown.tolist(), strict=True)
        ]
        return replace(self, probes=probes)

    @cached_property
    def held_out(self) -> "Trials":
        """Each user's last enrolment image as a probe of the others."""
        if any(len(user.samples) < 2 for user in self.users):
            raise BiodistError(
                "Weights are learnt on a development or training set, or on two enrolment images or more of each user. "
                "Provide one, or give `weights`."
            )
        users = [user._replace(samples=user.samples[:-1]) for user in self.users]
        probes = [Probe(user.name, user.identity, user.subject, user.samples[-1]) for user in self.users]
        return Trials(users, probes, training=self.training, closed_set=True)

    @cached_property
    def cohort(self) -> "Trials":
        """Images that are no probes, against the same users: those of the training people, or else the enrolled."""
        people = (
            self.tuning.probes
            if self.tuning
            else [Probe(n, u.identity, u.subject, n) for u in self.users for n in u.samples]
        )
        probes = list(dict.fromkeys(people))[:: -(-len(people) // MOST_IN_A_COHORT)]
        return Trials(self.users, probes, training=self.training, tuning=self.tuning, ranked=False, closed_set=True)

    @cached_property
    def folds(self) -> list["Fold"]:
        """The systems that cross-fitting builds. None is needed where no probe is of an enrolled subject."""
        enrolled, probing = ({person.subject for person in side} for side in (self.users, self.probes))
        if self.closed_set or not enrolled & probing:
            return []
        if not self.ranked:
            raise BiodistError(
                "It would learn from the enrolled images, which in a protocol of pairs are probes too. Use a "
                "pairwise matcher, and give a projection or a fusion other people to learn from: `train` or `folds`."
            )
        if len(enrolled) < 3:
            raise BiodistError(
                "It learns from the enrolled users, so each is left out in turn to be an impostor. "
                f"That takes three subjects, and there are {len(enrolled)}. Enrol more."
            )
        count = min(FOLDS, len(enrolled))
        # By digest, since subjects with neighbouring names may be alike and should meet as often as others.
        dealt = [*sorted(enrolled, key=fingerprint), *sorted(probing - enrolled, key=fingerprint)]
        subjects = [frozenset(dealt[fold::count]) for fold in range(count)]
        return [self._fold(subjects[fold], subjects[fold - 1]) for fold in range(count)]

    def _fold(self, strangers: frozenset[str], members: frozenset[str]) -> "Fold":
        users = [user for user in self.users if user.subject not in strangers]
        probes = [probe for probe in self.probes if probe.subject in strangers or probe.subject in members]
        return Fold(Trials(users, probes, training=self.training, closed_set=True), strangers, members)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """How many are genuine, and how many are impostors'."""
        if self.pairs is None:
            templates = Counter(user.identity for user in self.users)
            genuine = sum(templates[probe.identity] for probe in self.probes)
            return genuine, len(self.users) * len(self.probes) - genuine
        return self.pairs.counts(
            *(np.array([person.identity for person in side]) for side in (self.probes, self.users))
        )

    def refuse_leaks(self, contents: Mapping[str, Any]) -> None:
        """Refuse an image that is both enrolled and probed. An empty or absent content matches nothing."""
        if not self.ranked:  # Such pairs are left out instead.
            return
        enrolled = {contents[name]: name for name in samples_of(self.users) if contents.get(name)}
        for probe in self.probes:
            if name := enrolled.get(contents[probe.sample]):
                raise BiodistError(
                    f"{name} is enrolled and {probe.sample} is a probe, but they are the same image, "
                    "which would flatter every method. Remove one, or list it under `exclude:`."
                )


class Fold(NamedTuple):
    """A system that has learnt nothing from some subjects."""

    trials: Trials
    strangers: frozenset[str]
    """Those subjects. It scores their impostor trials."""
    members: frozenset[str]
    """As many others, whose genuine trials it scores."""


def renumbered(places: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The distinct places in order, and each one's place among those."""
    used = np.bincount(places) > 0
    return np.flatnonzero(used).tolist(), (used.cumsum() - 1)[places]


def samples_of(users: Iterable[User]) -> list[str]:
    """The names of all their samples, user by user."""
    return [name for user in users for name in user.samples]


def people_of(samples: Iterable[Sample]) -> dict[str, User]:
    """Each identity with all its samples."""
    own: dict[str, list[Sample]] = {}
    for sample in samples:
        own.setdefault(sample.identity, []).append(sample)
    return {name: User(name, name, theirs[0].subject, tuple(s.path for s in theirs)) for name, theirs in own.items()}
