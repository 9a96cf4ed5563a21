"""Another tool's scores as a method: its settings, and the trials that its file holds."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from biodist.data.digests import file_digests
from biodist.data.remembered import remembered
from biodist.errors import BiodistError


@dataclass(frozen=True)
class FileTrials:
    """Arrays have one element for each trial."""

    distances: np.ndarray
    genuine: np.ndarray | None
    """None where only the names can tell."""
    why_unlabelled: str
    probes: np.ndarray
    users: np.ndarray
    """Places in the two lists below."""
    probe_labels: list[list[str]]
    user_labels: list[list[str]]
    """A name and a subject for each. Either is empty where the file gives none."""
    notes: list[str]
    content: str

    @property
    def has_names(self) -> bool:
        """Whether the probes have any."""
        return any(name for name, _ in self.probe_labels)

    @property
    def has_subjects(self) -> bool:
        """Whether the file itself says whose each sample is."""
        return bool(self.user_labels[0][1])


@dataclass(frozen=True)
class ScoreFile:
    """A file, or one of genuine and one of impostor scores, with the options of `biodist evaluate`."""

    paths: tuple[Path] | tuple[Path, Path]
    distances: bool = False
    score: str | None = None
    label: str | None = None

    def __str__(self) -> str:
        return " and ".join(map(str, self.paths))

    def identity(self) -> list:
        """Which files these are, as they are named and where they lie, and how they are to be read."""
        return [str(self), [str(path.resolve()) for path in self.paths], self.distances, self.score, self.label]

    def content(self) -> list:
        """All that its trials depend on."""
        for path in self.paths:
            if not path.is_file():
                raise BiodistError(f"There is no file of scores at {path}. Check the path.")
        try:
            digests = [file_digests(path.parent, [path.name], any_size=True) for path in self.paths]
        except OSError as error:
            raise BiodistError(f"Cannot read {error.filename}: {error.strerror}. Allow it.") from None
        return [digests, self.distances, self.score, self.label]

    def read(self) -> FileTrials:
        """Parsed once for each time that the file changes."""

        def parse() -> dict:
            from biodist.data.scorefiles.for_studies import fields_of  # It imports pyarrow.

            return fields_of(self.paths, self.distances, self.score, self.label)

        return FileTrials(**remembered(["scores", self.identity()], self.content, parse))
