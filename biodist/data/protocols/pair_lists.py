"""Files of pairs: LFW's, and two names a line with perhaps a label before or after."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np

from biodist.data.delimited import Row, Table, find_table
from biodist.data.listing.sample_names import SampleNames
from biodist.data.protocols.pairings import ListedPairs
from biodist.data.remembered import remembered
from biodist.data.samples import Sample
from biodist.errors import BiodistError, some
from biodist.files import file_digest

_GENUINE = {"1", "+1", "true", "t", "yes", "target", "tgt", "genuine", "same", "match", "mated"}
_IMPOSTOR = {"0", "-1", "false", "f", "no", "nontarget", "imp", "impostor", "imposter", "different"}
_IMPOSTOR |= {"non-target", "diff", "nonmatch", "non-match", "nonmated", "non-mated"}
_ZEROS = re.compile(r"(?<=\d)(?:[.,]0*)?(?:e\+?0+)?\Z")
_LABELS = _GENUINE | _IMPOSTOR
_HEADINGS = {"same", "match", "mated", "target", "genuine"}
"""Labels that may also head their column."""


def listed_pairs(path: Path, samples: Sequence[Sample], kept: Sequence[Sample]) -> ListedPairs:
    """The file's pairs of the samples that are `kept`, as places among those. It is parsed again only if it changes."""

    if not path.is_file():
        raise BiodistError(f"There is no file {path}. Give a list of pairs, `all` or `across-sessions`.")
    labels = [[sample.path for sample in samples], [sample.identity for sample in samples]]
    places = remembered(
        ["pairs", str(path.resolve())],
        lambda: [file_digest(path), labels],
        lambda: {"places": read_pairs(path, samples)},
    )["places"]
    place = {sample.path: n for n, sample in enumerate(kept)}
    users, probes = np.array([place.get(sample.path, -1) for sample in samples])[places[:2]]
    return ListedPairs(probes, users, places[2]).where((probes >= 0) & (users >= 0))


def read_pairs(path: Path, samples: Sequence[Sample]) -> np.ndarray:
    """Three rows: the place of each pair's first sample, which is enrolled, that of its second, and its fold.

    Labels in the file must agree with the samples' identities.
    """
    names = SampleNames(samples)
    for read in (_two_names, _lfw):
        table = find_table(path, lambda cells, read=read: _is_pair(read, names, cells), headed=False)  # type: ignore[misc]
        if table:
            break
    else:
        raise BiodistError(
            f"{path} has no line that names two of the dataset's samples, such as {samples[0].path}. Write two "
            "names a line, with an optional label before or after and no other column, or give LFW's pairs.txt."
        )
    above = list(takewhile(lambda row: row[0] < table.line, Table(path, table.separator, 1, [], headed=False).rows()))
    faulty = [row for row in above if _names_any(read, names, row[1])]
    pairs = None if faulty or read is _lfw else _by_columns(table, names, samples)
    if pairs is None:
        place = {sample.path: n for n, sample in enumerate(samples)}
        pairs = np.array([place[sample.path] for sample in _by_lines(table, names, read, faulty)]).reshape(-1, 2).T
    folds = _folds(table, above if read is _lfw else [], pairs.shape[1])
    return np.array([*pairs, folds], np.int32)


Sides = tuple[list[Sample], list[Sample], bool | None]
"""The samples that fit each of a line's names, and whether it says that they are of one identity."""
Reader = Callable[[SampleNames, list[str]], Sides | None]


def _is_pair(read: Reader, names: SampleNames, cells: list[str]) -> bool:
    sides = read(names, list(filter(None, cells)))
    return bool(sides and sides[0] and sides[1])


def _names_any(read: Reader, names: SampleNames, cells: list[str]) -> bool:
    """A line above the first whole pair that names a sample is a faulty pair, and no title."""
    sides = read(names, list(filter(None, cells)))
    if read is _two_names and sum(len(names.fitting(cell)) == 1 for cell in cells if cell) > 1:
        return True
    is_header = not _HEADINGS.isdisjoint(map(str.lower, cells)) and set("./\\").isdisjoint("".join(cells))
    return bool(sides and (sides[0] or sides[1] or (sides[2] is not None and not is_header)))


def _says_genuine(cell: str) -> bool | None:
    """None for what is no label."""
    word = _ZEROS.sub("", cell.lower())
    return word in _GENUINE if word in _LABELS else None


def _two_names(names: SampleNames, cells: list[str]) -> Sides | None:
    if len(cells) == 2:
        return names.fitting(cells[0]), names.fitting(cells[1]), None
    readings = [
        (names.fitting(first), names.fitting(second), is_genuine)
        for label, first, second in ([cells, cells[-1:] + cells[:2]] if len(cells) == 3 else [])
        if (is_genuine := _says_genuine(label)) is not None
    ]
    return max(readings, key=lambda sides: (len(sides[0]) == 1) + (len(sides[1]) == 1), default=None)


def _lfw(names: SampleNames, cells: list[str]) -> Sides | None:
    cells = [cells[0], cells[1], cells[0], cells[2]] if len(cells) == 3 else cells
    if len(cells) != 4 or not (cells[1].isdecimal() and cells[3].isdecimal()):
        return None
    return names.numbered(*cells[:2]), names.numbered(*cells[2:]), cells[0] == cells[2]


def _by_lines(table: Table, names: SampleNames, read: Reader, above: list[Row]) -> Iterator[Sample]:
    """Each pair's two samples in turn."""
    for line, cells in (*above, *table.rows()):
        if (sides := read(names, cells := list(filter(None, cells)))) is None:
            raise table.fault(line, f"this is no pair like that of line {table.line}. Correct it or remove it.")
        *fitting, is_genuine = sides
        for which, samples in zip(("first", "second"), fitting, strict=True):
            if len(samples) != 1:
                problem = f"could be {some(s.path for s in samples)}" if samples else "is not in the dataset"
                raise table.fault(line, f"the {which} sample of '{' '.join(cells)}' {problem}. Write its whole path.")
        (user,), (probe,) = fitting
        if is_genuine not in (None, user.identity == probe.identity):
            raise table.fault(
                line,
                f"it labels the pair {'genuine' if is_genuine else 'an impostor pair'}, but the identities are "
                f"'{user.identity}' and '{probe.identity}'. Correct the line, or how the dataset's names are read.",
            )
        yield from (user, probe)


def _by_columns(table: Table, names: SampleNames, samples: Sequence[Sample]) -> np.ndarray | None:
    """The same places where all lines are alike and sound, with each distinct name looked up once. Otherwise None."""
    from biodist.data.columnar import read_columns  # This imports pyarrow.

    try:
        columns = [column for column in read_columns(table, [])[1].values() if any(column.texts)]
    except BiodistError:
        return None
    # A label comes first wherever it can, so it is last only if no line starts with one.
    starts_so = any(_says_genuine(text) is not None for text in columns[0].texts)
    label = columns.pop(0 if starts_so else -1) if len(columns) == 3 else None
    if len(columns) != 2:
        return None
    place = {sample.path: n for n, sample in enumerate(samples)}
    sides = []
    for column in columns:
        fitting = list(map(names.fitting, column.texts))
        if set(map(len, fitting)) != {1}:
            return None
        sides.append(np.array([place[sample.path] for (sample,) in fitting])[column.codes])
    if label:
        identities = np.unique([sample.identity for sample in samples], return_inverse=True)[1]
        said = np.array([{True: 1, False: 0, None: -1}[_says_genuine(text)] for text in label.texts])
        if (said[label.codes] != (identities[sides[0]] == identities[sides[1]])).any():
            return None
    return np.array(sides)


def _folds(table: Table, above: list[Row], pairs: int) -> np.ndarray:
    """LFW's first line has the number of folds, and of genuine pairs in each."""
    numbers = list(filter(None, above[-1][1])) if above else []
    if len(numbers) != 2 or not all(map(str.isdecimal, numbers)):
        return np.zeros(pairs, int)
    folds, genuine = map(int, numbers)
    if pairs != 2 * folds * genuine:
        raise table.fault(
            above[-1][0], f"this promises {2 * folds * genuine:,} pairs, and {pairs:,} follow. Correct it."
        )
    return np.arange(pairs) // (2 * genuine)
