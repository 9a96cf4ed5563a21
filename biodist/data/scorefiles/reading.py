"""Any score file, or pair of files, as trials."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from biodist.data.delimited import unpacked
from biodist.data.scorefiles.labelled import read_labelled
from biodist.data.scorefiles.loading import load_sheet
from biodist.data.scorefiles.matrices import read_matrix
from biodist.data.scorefiles.one_kind import read_one_kind
from biodist.data.scorefiles.scoreset import KIND, Reading, ScoreSet, says_genuine
from biodist.data.scorefiles.sheets import Sheet
from biodist.errors import BiodistError

Source = tuple[Path] | tuple[Path, Path]
"""A file that labels its trials, or a file of genuine scores and one of impostor scores."""


def read_scores(source: Source, score: str | None = None, label: str | None = None, all_names: bool = True) -> ScoreSet:
    """The trials of a source, and how it was read. `score` and `label` are as the options of `biodist evaluate`.

    Without `all_names`, those that no measure uses may be left out, as they can take gigabytes.
    """
    with _unchanged(source):
        return _read(source, score, label, all_names)


@contextmanager
def _unchanged(source: Source) -> Iterator[None]:
    """Some columns are read in a second pass, which must meet the same rows."""

    def stamps() -> list[tuple[int, int]]:
        return [(path.stat().st_size, path.stat().st_mtime_ns) for path in source if path.is_file()]

    before = stamps()
    try:
        yield
    finally:
        if stamps() != before:
            raise BiodistError(f"{' or '.join(map(str, source))} changed while it was read. Wait until it is complete.")


def _read(source: Source, score: str | None, label: str | None, all_names: bool) -> ScoreSet:
    if len(source) == 2:
        halves = [
            read_one_kind(load_sheet(path, score, genuine), rule, score, label)
            for path, genuine, rule in zip(source, (True, False), ("all", "none"), strict=True)
        ]
        if source[0].samefile(source[1]):
            raise BiodistError(f"{source[0]} is given for both genuine and impostor scores. Give two files.")
        return _joined([scores for scores, _ in halves], [reading for _, reading in halves])
    sheet = load_sheet(source[0], score)
    if not score and (trials := (None if label else _side_by_side(sheet)) or read_matrix(sheet, label)):
        return trials
    return read_labelled(sheet, score, label, all_names)


def sources_of(paths: Sequence[Path]) -> list[Source]:
    """Two files are a pair if their names differ only as exp1_true.txt and exp1_false.txt do."""
    halves = {(_without_kind(path), says_genuine(path.name)): path for path in paths}
    sources: dict[Path, Source] = {}
    for (name, genuine), path in halves.items():
        if genuine and (impostor := halves.get((name, False))) and not _has_both_kinds(path):
            sources[path] = sources[impostor] = (path, impostor)
    return [sources.get(path, (path,)) for path in paths if path not in sources or path == sources[path][0]]


def name_of(source: Source) -> str:
    """A short name, from the first file's."""
    stem = unpacked(source[0]).stem
    return (KIND.sub("", stem).strip("-_. ") or stem) if len(source) == 2 else stem


def _without_kind(path: Path) -> Path:
    return path.parent / KIND.sub("*", unpacked(path).name).lower()


def _has_both_kinds(path: Path) -> bool:
    """As same_session.txt may. In genuine.txt, only bob's formats count: a column of 0 and 1 may number samples."""
    with suppress(BiodistError):
        trials = read_scores((path,), all_names=False)
        is_sure = "genuine" not in path.name.lower() or trials.readings[0].format.startswith("bob")
        return is_sure and 0 < int(trials.genuine.sum()) < len(trials.genuine)
    return False


def _joined(halves: list[np.ndarray], readings: list[Reading]) -> ScoreSet:
    return ScoreSet(np.concatenate(halves), np.repeat([True, False], list(map(len, halves))), readings=readings)


def _side_by_side(sheet: Sheet) -> ScoreSet | None:
    """A column of genuine scores beside one of impostor scores. The shorter ends in empty cells."""
    columns = [column for column in sheet.columns if column.header]
    kinds = {says_genuine(column.name): column for column in columns if column.is_numeric}
    if len(columns) != 2 or kinds.keys() != {True, False}:
        return None
    halves = [sheet.scores([kinds[genuine]])[:, 0] for genuine in (True, False)]
    if sheet.table:
        halves = [scores[: len(np.trim_zeros(~np.isnan(scores), "b"))] for scores in halves]
    reading = Reading(str(sheet.path), "two lists", f"{kinds[True]} and {kinds[False]}", f"in {kinds[True]}")
    return _joined(halves, [reading])
