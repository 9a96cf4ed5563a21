"""From a file of any form to one vector, or one failure, for each sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from biodist.data.arrayfiles import ARRAY_SUFFIXES, MOST_ARRAY_BYTES
from biodist.data.embeddings import containers
from biodist.data.embeddings.choosing import NamedVectors
from biodist.data.embeddings.headers import refuse_labels
from biodist.data.embeddings.joining import Wanted, join
from biodist.data.embeddings.name_lists import lists_beside
from biodist.data.samples import Sample
from biodist.errors import BiodistError


@dataclass(frozen=True)
class Embeddings:
    """The features of some samples, in their order."""

    vectors: np.ndarray
    """`(sample, length)` float32, with zeros for a failure."""
    failures: list[str]
    """For each sample nothing, or why it has no vector."""
    notes: list[str]
    """Sentences on what was taken and what was left out."""


def embedding_files(path: Path) -> list[Path]:
    """Every file whose content decides what `read_embeddings` gives."""
    _check_exists(path)
    if path.is_dir():
        return [path / name for name in containers.arrays_below(path)]
    return [path, *lists_beside(path)] if path.suffix.lower() == ".npy" else [path]


def embedding_names(path: Path, wanted: Wanted) -> list[str]:
    """The names that a file gives its vectors."""
    return list(_source(path, wanted).names)


@np.errstate(over="ignore", invalid="ignore")
def read_embeddings(path: Path, samples: Sequence[Sample]) -> Embeddings:
    """A missing, NaN or all-zero vector is a failure. Names that hardly fit the samples are an error."""
    paths = [sample.path for sample in samples]
    source = _source(path, paths)
    places = join(path, source.names, paths)
    vectors, failures, first = np.empty((0, 0), np.float32), [], ""
    start = f"{path}: the features of "
    for row, name in enumerate(paths):
        what = start + name
        vector = _vector(source.read(places[name]) if name in places else [], what)
        failures.append(f"{what} {fault}." if (fault := _fault(vector)) else "")
        if fault:
            continue
        if not first:
            if len(paths) * vector.nbytes > MOST_ARRAY_BYTES:
                raise BiodistError(f"{path} holds over 4 GiB of features, the limit. Use fewer or shorter ones.")
            first, vectors = name, np.zeros((len(paths), vector.size), np.float32)
        if vector.size != vectors.shape[1]:
            raise BiodistError(
                f"{what} have {vector.size} values, and those of {first} have {vectors.shape[1]}. "
                "Give every image the same number."
            )
        vectors[row] = vector
    if not first:
        raise BiodistError(f"{failures[0]} No other image has usable ones either. Compute them again.")
    if source.loose_columns:
        usable = [row for row, failure in enumerate(failures) if not failure]
        refuse_labels(path, source.loose_columns, vectors[usable], [samples[row] for row in usable])
    return Embeddings(vectors, failures, source.notes)


def _check_exists(path: Path) -> None:
    if not path.exists():
        raise BiodistError(f"There is no file or folder of features at {path}. Check the path.")


def _source(path: Path, paths: Wanted) -> NamedVectors:
    _check_exists(path)
    if path.is_dir():
        return containers.read_folder(path)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return containers.read_arrays(path, paths)
    from biodist.data.embeddings.spreadsheets import read_parquet, read_text  # These import pyarrow.

    return (read_parquet if path.suffix.lower() in (".parquet", ".pq") else read_text)(path, paths)


def _vector(values: object, what: str) -> np.ndarray:
    vector = np.asarray(values)
    vector = vector if vector.ndim == 1 else np.atleast_1d(vector.squeeze())
    if vector.size and (vector.ndim != 1 or vector.dtype.kind not in "biuf"):
        raise BiodistError(f"{what} are {vector.dtype} of shape {vector.shape}. Give a vector of numbers.")
    return vector.astype(np.float32, copy=False)


def _fault(vector: np.ndarray) -> str:
    if vector.size and 0 < vector.dot(vector) < np.inf:  # One quick call clears nearly all.
        return ""
    if not vector.size:
        return "are missing"
    if not np.isfinite(vector).all():
        return "hold NaN or infinity"
    return "" if vector.any() else "are all zero"
