"""From a study's dataset to its samples and splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from itertools import groupby, islice
from pathlib import Path

from biodist.data.digests import content_digest, features_digest, file_digests
from biodist.data.generated.generator import Generator
from biodist.data.listing.bob import BobGroup, by_bob_protocol
from biodist.data.listing.layouts import by_layout
from biodist.data.listing.manifests import by_manifest
from biodist.data.listing.patterns import by_pattern
from biodist.data.protocols.splits import Splits
from biodist.data.protocols.trials import User
from biodist.data.remembered import remembered
from biodist.data.sample_table import SampleTable, equal_groups
from biodist.data.samples import Listing, Sample
from biodist.data.scorefiles.named import NamedScores, named
from biodist.data.scorefiles.scorefile import ScoreFile
from biodist.engine.planning.own_trials import own_splits
from biodist.engine.planning.splitting import beside, check_splits, refuse_shared, split, trained_on
from biodist.engine.planning.without_images import by_names, features_of
from biodist.errors import BiodistError, SettingError, some, under
from biodist.files import file_digest
from biodist.methods.acquisition import Acquisition
from biodist.paths import expanded
from biodist.study.models import Dataset
from biodist.study.resolving import Methods, Variant

Spread = Callable[[Path], Callable]
"""Gives a `map` whose workers can read below a folder."""


@dataclass(frozen=True)
class Data:
    """A dataset, listed and split."""

    name: str
    settings: Dataset
    samples: SampleTable
    acquisition: Acquisition
    protocols: dict[int | None, Splits]
    """Its splits for each swept value of `enrol`, or for None. A dataset that only trains has none."""
    notes: list[str]
    """What was left out, and why."""
    clutter: int
    trainer: "Data | None" = None
    """The other dataset that trains, if one does."""
    digest_of: Callable[[Path], str] = field(default_factory=lambda: cache(features_digest))
    """Of a file of features, which many jobs may name."""
    scores: dict[ScoreFile, NamedScores] = field(default_factory=dict)
    """Those that its methods load."""
    own_splits: dict[ScoreFile, Splits] = field(default_factory=dict)
    """Of the trials that each of them brings, where the protocol names none."""

    def protocols_for(self, method: Variant) -> dict[int | None, Splits]:
        """As `protocols`, from which a score file without names differs."""
        return {None: self.own_splits[method.score_files[0]]} if self.own_splits else self.protocols

    @property
    def splits(self) -> Splits:
        """Those of the first value, where `enrol` is swept."""
        return next(iter(self.protocols.values()))

    @cached_property
    def tested_after(self) -> dict[tuple[User, ...], set[str]]:
        """For each training set, the samples of all the splits that have it."""
        tested: dict[tuple[User, ...], set[str]] = {}
        for trials in (trials for splits in self.protocols.values() for trials in splits):
            tested.setdefault(tuple(trials.training), set()).update(trials.samples)
        return tested

    @cached_property
    def probed_after(self) -> dict[tuple[User, ...], list[str]]:
        """For each training set, the samples that are probes in any split that is evaluated."""
        probed: dict[tuple[User, ...], set[str]] = {}
        for trials in (trials for splits in self.protocols.values() for trials in splits.evaluation):
            probed.setdefault(tuple(trials.training), set()).update(probe.sample for probe in trials.probes)
        return {training: sorted(samples) for training, samples in probed.items()}

    @property
    def is_generated(self) -> bool:
        return self.settings.generated or self.settings.generate is not None


def read_dataset(name: str, settings: Dataset, methods: Methods, spread: Spread, used: Sequence[Variant] = ()) -> Data:
    """List, hash and split a dataset, without decoding any of it. `used` are the methods that will meet it."""
    files = list(dict.fromkeys(file for method in used for file in method.score_files))
    read = partial(_read, name, settings, methods, spread, used, files)
    is_plain = not (settings.has_images or settings.protocol.names_trials) and settings.region == "none"
    if not is_plain or not files or any(method.pipelines for method in used):
        return read()

    # Score files that bring their own trials may name many samples. The dataset follows from these alone.
    def content() -> list:
        manifest = expanded(settings.manifest) if settings.manifest else None
        names = [str(manifest), file_digest(manifest)] if manifest and manifest.is_file() else None
        return [
            settings.model_dump_json(exclude_unset=True, exclude={"methods"}),
            names,
            [file.content() for file in files],
        ]

    purpose = ["dataset", name, [file.identity() for file in files]]
    return replace(remembered(purpose, content, lambda: {"data": _fingerprinted(read())})["data"], settings=settings)


def _fingerprinted(data: Data) -> Data:
    """With the cached properties that every plan asks for, and with nothing that cannot be pickled."""
    recipes = [trials.recipe for splits in data.own_splits.values() for trials in splits]
    _ = recipes, [scores.recipe for scores in data.scores.values()], data.samples.recipe, data.splits.counts
    return replace(data, digest_of=features_digest)


def _read(
    name: str, settings: Dataset, methods: Methods, spread: Spread, used: Sequence[Variant], loaded: list[ScoreFile]
) -> Data:
    with under("region"):
        region = None if settings.region == "none" else methods.part("region", settings.region)
    groups: dict[str, BobGroup] = {}
    files = {file: file.read() for file in loaded}
    if not settings.has_images:
        features = features_of(used)
        listing, groups = _list(None, settings) if settings.protocol.bob else (by_names(settings, features, files), {})
        samples = _kept(listing.samples, settings) if listing.samples else []
        table = SampleTable(samples, [content_digest(sample.path.encode()) for sample in samples], name)
    elif wish := settings.generate:
        generator = Generator(wish.trait, wish.seed)
        listing, code = Listing(generator.samples(wish.identities, wish.sessions, wish.samples)), generator.digest
        samples = _kept(listing.samples, settings)
        table = SampleTable(samples, [f"{code} {sample.path}" for sample in samples], generator)
    else:
        with under("root"):
            root = expanded(settings.root or "").absolute()
            if not root.is_dir():
                raise BiodistError(f"There is no folder {root}. Relative paths start at the working directory.")
        listing, groups = _list(root, settings)
        samples = _kept(listing.samples, settings)
        table = SampleTable(samples, file_digests(root, [sample.path for sample in samples], spread(root)), root)

    with under("protocol"):
        protocols, left_out = (
            split(settings.protocol, table, listing.samples, groups) if settings.protocol.names_trials else ({}, {})
        )
        # Where failures are counted, blank files may be equal; the pixels are compared later.
        compare_files = settings.on_failure == "error"
        for splits in protocols.values():
            check_splits(splits, table.contents if compare_files else None)
            if splits.development and compare_files and not groups:
                developing, tested = splits.development[0].samples, [n for t in splits.evaluation for n in t.samples]
                refuse_shared(table.contents, developing, table.contents, tested, "is in the development set")

    scores, lacking, brought = named(files, listing.samples), list[str](), dict[ScoreFile, Splits]()
    paths = [sample.path for sample in listing.samples] if settings.exclude else []
    if scores and not protocols:
        excluded = partial(_is_excluded, patterns=settings.exclude)
        brought, lacking = own_splits(scores, settings, partial(_kept, settings=settings), excluded)
        protocols = {None: next(iter(brought.values()))}
        sides = [side for own in scores.values() for side in (own.probes, own.users) if settings.exclude]
        paths = list(dict.fromkeys(text for side in sides for s in side for text in (s.subject, s.path)))
    notes = {
        "Images that the study excludes": [path for path in paths if _is_excluded(path, settings.exclude)],
        "Entries of `exclude` that match no image": [
            pattern for pattern in settings.exclude if not any(_is_excluded(path, [pattern]) for path in paths)
        ],
        "Images that do not match the naming, and are left out": listing.unmatched,
        "Sets of identical files, which `biodist audit` lists": list(map(" = ".join, equal_groups(table.contents))),
    } | left_out
    acquisition = Acquisition(settings.crop, region, settings.resize)
    said = [f"{what} ({len(names):,}): {some(names)}." for what, names in notes.items() if names]
    said += [note for own in scores.values() for note in own.notes] + lacking
    return Data(
        name, settings, table, acquisition, protocols, said, len(listing.clutter), scores=scores, own_splits=brought
    )


def with_trainer(data: Data, trainer: Data) -> Data:
    """The dataset, with all of another to learn from."""
    protocols = {key: trained_on(splits, data.samples, trainer.samples) for key, splits in data.protocols.items()}
    return replace(data, protocols=protocols, trainer=trainer)


def _list(root: Path | None, settings: Dataset) -> tuple[Listing, dict[str, BobGroup]]:
    if settings.protocol.bob:
        with under("protocol", "bob"):
            return by_bob_protocol(root, beside(root, settings.protocol.bob))
    assert root
    if settings.manifest:
        with under("manifest"):
            return by_manifest(root, beside(root, settings.manifest)), {}
    with under("layout" if settings.layout else "pattern"):
        return by_layout(root, settings.layout) if settings.layout else by_pattern(root, settings.pattern or ""), {}


def _is_excluded(path: str, patterns: list[str]) -> bool:
    return bool(patterns) and any(path == pattern or fnmatchcase(path, pattern) for pattern in patterns)


def _kept(samples: list[Sample], settings: Dataset) -> list[Sample]:
    keep = settings.keep
    rows = [n for n, sample in enumerate(samples) if not _is_excluded(sample.path, settings.exclude)]
    sides = keep.sides and [{"left": "L", "right": "R", "l": "L", "r": "R"}.get(s.lower(), s) for s in keep.sides]
    for key, wanted in (("sessions", keep.sessions), ("sides", sides)):
        if wanted:
            # A side may go on with a finger, as in L-index.
            labels = [{s.session} if key == "sessions" else {s.side, s.side.partition("-")[0]} for s in samples]
            present = sorted(set().union(*labels))
            if absent := [value for value in wanted if value not in present]:
                raise SettingError(("keep", key), f"No image has '{absent[0]}'. There are: {some(map(repr, present))}.")
            rows = [n for n in rows if labels[n].intersection(wanted)]
    if keep.identities:
        first = set(list(dict.fromkeys(samples[n].identity for n in rows))[: keep.identities])
        rows = [n for n in rows if samples[n].identity in first]
    if keep.samples:
        visits = groupby(rows, lambda n: (samples[n].identity, samples[n].session))
        rows = [n for _, visit in visits for n in islice(visit, keep.samples)]
    return [samples[row] for row in rows]
