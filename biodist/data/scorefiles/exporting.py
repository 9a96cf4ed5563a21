"""A score matrix in the files of bob and pyeer, as similarities."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biodist.errors import BiodistError, suggest
from biodist.measures.matrix import ScoreMatrix
from biodist.measures.pieces import numbered

FORMATS = ("bob-csv", "bob-2col", "bob-4col", "bob-5col", "pyeer")
_HEADER = "probe_template_id,probe_key,probe_subject_id,bio_ref_subject_id,bio_ref_template_id,score\n"
_LINES = 2**17
"""Written at a time."""


class _Batch(NamedTuple):
    """Some trials, by the places of their probes and users."""

    probes: np.ndarray
    users: np.ndarray
    similarities: np.ndarray
    genuine: np.ndarray


def export(matrix: ScoreMatrix, format: str, target: Path) -> list[Path]:
    """Write `target`. For pyeer, write two files with `_genuine` and `_impostor` added to its stem."""
    if format not in FORMATS:
        raise BiodistError(f"There is no format '{format}'. {suggest(format, FORMATS)}")
    if target.is_dir():
        target /= "scores.csv" if format == "bob-csv" else "scores.txt"
    paths = [target]
    if format == "pyeer":
        paths = [target.with_name(f"{target.stem}_{kind}{target.suffix or '.txt'}") for kind in ("genuine", "impostor")]
    _refuse_existing(paths)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # A file cut short would still read as scores, so it takes its name only when it is whole.
        with TemporaryDirectory(prefix=".biodist-", dir=target.parent) as folder:
            drafts = [Path(folder, path.name) for path in paths]
            with ExitStack() as stack:
                files = [stack.enter_context(draft.open("wb")) for draft in drafts]
                for texts in _pyeer(matrix) if format == "pyeer" else zip(_bob(matrix, format)):
                    for file, text in zip(files, texts, strict=True):
                        file.write(text)
            _refuse_existing(paths)
            for draft, path in zip(drafts, paths, strict=True):
                draft.rename(path)
    except OSError as error:
        raise BiodistError(f"Cannot write {target}: {error.strerror}. Choose another place.") from None
    return paths


def _refuse_existing(paths: list[Path]) -> None:
    for path in filter(os.path.lexists, paths):
        raise BiodistError(f"{path} already exists. Move it, or choose another name.")


def _batches(matrix: ScoreMatrix) -> Iterator[_Batch]:
    """A list keeps its order."""
    codes, _ = numbered([*matrix.probe_identities, *matrix.user_identities])
    real, claimed = np.split(codes, [len(matrix.probes)])
    for probes, users, distances in _compared(matrix):
        for start in range(0, len(distances), _LINES):
            part = slice(start, start + _LINES)
            genuine = real[probes[part]] == claimed[users[part]]
            yield _Batch(probes[part], users[part], 0.0 - distances[part].astype(np.float64), genuine)


def _compared(matrix: ScoreMatrix) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The probes, users and distances of the pairs that are trials."""
    if listed := matrix.listed:
        counted = listed.distances != np.inf
        yield listed.probes[counted], listed.users[counted], listed.distances[counted]
        return
    count = len(matrix.probes)
    for start in range(0, count, matrix.block):
        block = np.asarray(matrix.distances[start : min(start + matrix.block, count)])
        probes, users = (counted := block != np.inf).nonzero()
        yield start + probes, users, block[counted]


def _pyeer(matrix: ScoreMatrix) -> Iterator[list[pa.Buffer]]:
    """pyeer knows no failures to acquire, so they are left out."""
    for _, _, scores, genuine in _batches(matrix):
        yield [_lines(scores[kind & ~np.isnan(scores)]) for kind in (genuine, ~genuine)]


def _bob(matrix: ScoreMatrix, format: str) -> Iterator[bytes | pa.Buffer]:
    if format == "bob-2col":
        labels = _starts(" ", str, [-1, 1])
        yield from (_lines(batch.similarities, labels.take(batch.genuine.astype(int))) for batch in _batches(matrix))
    elif format == "bob-csv":
        yield _HEADER.encode()
        probes = _starts(",", _cell, matrix.probes, matrix.probes, matrix.probe_identities)
        users = _starts(",", _cell, matrix.user_identities, matrix.users)
        for batch in _batches(matrix):
            yield _lines(batch.similarities, probes.take(batch.probes), users.take(batch.users))
    else:
        users = _starts(" ", _word, matrix.user_identities, *[matrix.users] * (format == "bob-5col"))
        probes = _starts(" ", _word, matrix.probe_identities, matrix.probes)
        for batch in _batches(matrix):
            yield _lines(batch.similarities, users.take(batch.users), probes.take(batch.probes))


def _starts(separator: str, spell: Callable[[str], str], *columns: Iterable) -> pa.Array:
    """The fields of each probe, or of each user, with a separator after each."""
    return pa.array(
        ["".join(spell(str(name)) + separator for name in row) for row in zip(*columns, strict=True)], pa.string()
    )


def _lines(scores: np.ndarray, *starts: pa.Array) -> pa.Buffer:
    """Each score as Python writes it, with every digit, after the fields that start its line."""
    digits = pa.array(scores).cast(pa.string())
    # pyarrow writes 1 for 1.0, which could pass for a label, and has other exponents.
    if (differs := (scores == np.floor(scores)) | (abs(scores) < 1e-4) | (abs(scores) > 1e9)).any():
        digits = pc.replace_with_mask(digits, differs, pa.array(list(map(repr, scores[differs].tolist()))))
    lines = pc.binary_join_element_wise(*starts, digits, "\n", "")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _word(name: str) -> str:
    """One field between spaces, with escapes as in a URL. Different names stay different."""
    return re.sub(r'[\s"]|^#|%(?=[0-9A-Fa-f]{2})', lambda found: quote(found[0]), name)


def _cell(name: str) -> str:
    """A CSV cell that a spreadsheet does not take for a formula."""
    text = "'" + name if name.startswith(("=", "+", "-", "@", "\t", "\r", "'")) else name
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,;"\r\n\t]', text) else text
