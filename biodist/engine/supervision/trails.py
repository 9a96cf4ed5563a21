"""What workers in other processes leave in a folder: the calls that they are in, and any crash."""

import faulthandler
import signal
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from biodist.engine.supervision import last_words
from biodist.errors import WorkerCrash
from biodist.methods.whereabouts import Call, calls_in, leave_trail
from biodist.sources import fingerprint


@dataclass(frozen=True)
class Trails:
    """Each worker has two files here. One that takes a dead worker's name gets new ones."""

    folder: Path
    _latest: ClassVar[Path | None] = None

    @contextmanager
    def leaving(self, worker: str = "", marks_termination: bool = False) -> Iterator[None]:
        """On a worker. If runs share it, the latest gets its trail."""
        stem = self.folder / f"{fingerprint(worker)}-{uuid.uuid4().hex}"
        with stem.with_suffix(".dump").open("wb") as dump, stem.with_suffix(".calls").open("wb") as calls:
            Trails._latest = stem
            leave_trail(calls.fileno)
            faulthandler.enable(dump, all_threads=False)
            if marks_termination:
                faulthandler.register(signal.SIGTERM, dump, all_threads=False, chain=True)
            try:
                yield
            finally:
                if Trails._latest == stem:
                    leave_trail(None)
                    faulthandler.disable()

    def calls(self, workers: Iterable[str] = ("",), alive: bool = True) -> list[Call]:
        """Those of these workers; or else those that the others died in, without a dump."""
        names = set(map(fingerprint, workers))
        paths = [path for path in self.folder.glob("*.calls") if (path.name.partition("-")[0] in names) == alive]
        return [call for path in paths if alive or not _text(path.with_suffix(".dump")) for call in _calls(path)]

    def refuse_crashes(self) -> None:
        """A part that has crashed once may have given wrong results before, so it gets no second try."""
        for path in self.folder.glob("*.dump"):
            if last_words.FATAL in (dump := _text(path)):
                raise WorkerCrash(last_words.crashed(dump, _calls(path.with_suffix(".calls"))))


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _calls(path: Path) -> list[Call]:
    with suppress(OSError), path.open("rb") as file:
        return calls_in(file.fileno())
    return []
