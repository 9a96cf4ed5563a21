"""The layout of an output folder, and the lock that keeps it to one run."""

import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from biodist.engine.publishing import PRIVATE
from biodist.engine.storage.receipts import read_receipt
from biodist.errors import BiodistError, OutputInUse
from biodist.files import write_whole
from biodist.paths import expanded

INDEX = "stores/index.json"
RANKING = "tables/ranking.txt"
AGAIN = "-again-"
"""In the name of a marker, which tells Snakemake that a store was made again in this run."""
_RECEIPT = re.compile(r"[a-z]+-[0-9a-f]{16}\.json")
_UNFINISHED = (
    "The latest run of biodist for this folder has not finished.\n"
    "Any report.html and metrics.csv here are those of an earlier study.\n"
)


@dataclass(frozen=True)
class Output:
    """The output folder, and the place of each thing in it."""

    path: Path

    @classmethod
    def named(cls, setting: str) -> "Output":
        """The one that a study names."""
        if set("{}<>") & set(str(path := expanded(setting))):
            raise BiodistError(f"Snakemake reads the brackets in {path} as wildcards. Choose another output.")
        return cls(path)

    @property
    def stores(self) -> Path:
        return self.path / "stores"

    @property
    def private(self) -> Path:
        return self.path / PRIVATE

    @property
    def log(self) -> Path:
        return self.private / "snakemake.log"

    @property
    def logs(self) -> Path:
        return self.private / "logs"

    @property
    def notice(self) -> Path:
        return self.path / "UNFINISHED-RUN.txt"

    def lock(self) -> BaseFileLock:
        """The system frees this lock when its process ends, so a killed run needs no unlocking.

        Where the file system has no such locks, a file stands for it. Runs on other machines heed that too.
        """
        marker = self.private / "in-use"
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            self.stores.mkdir(exist_ok=True)
            if marker.exists() or not _has_locks(self.private):
                lock: BaseFileLock = SoftFileLock(marker, thread_local=False)
            else:
                lock = FileLock(self.private / "lock", thread_local=False)
            # A marker whose process has ended is cleared on the first try.
            lock.acquire(timeout=0.2 * marker.exists())
        except Timeout:
            hint = f" Its file system has no locks, so if that run was killed, delete {marker}." * marker.exists()
            raise OutputInUse(
                f"Another run is using {self.path}. Wait for it, or choose another output.{hint}"
            ) from None
        except OSError as error:
            raise BiodistError(f"Cannot write to {self.path}: {error.strerror}. Choose another output.") from None
        self.remove_drafts()
        return lock

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock for a while."""
        lock = self.lock()
        try:
            yield
        finally:
            lock.release()

    def new_draft(self) -> Path:
        draft = (self.private / "drafts" / uuid.uuid4().hex).absolute()
        draft.mkdir(parents=True)
        return draft

    def remove_drafts(self) -> None:
        shutil.rmtree(self.private / "drafts", ignore_errors=True)
        for marker in self.stores.glob(f"*{AGAIN}{'[0-9a-f]' * 32}.json"):
            marker.unlink()

    def receipts(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Every store that biodist has finished here."""
        for path in sorted(self.stores.glob("*.json")):
            if _RECEIPT.fullmatch(path.name) and (receipt := read_receipt(path)):
                yield self.stores / receipt["store"], receipt

    def disown(self, kin: str) -> None:
        """Let no store of this kin that is here now lend its rows: a user's code has changed since it was made."""
        (self.private / "disowned").mkdir(exist_ok=True)
        write_whole(self.private / "disowned" / kin, str(time.time()).encode())

    def disowned_at(self, kin: str) -> float:
        """When that last happened."""
        mark = self.private / "disowned" / kin
        return float(mark.read_bytes()) if mark.exists() else 0.0

    @property
    def is_unfinished(self) -> bool:
        return self.notice.is_file() and _UNFINISHED.encode().startswith(self.notice.read_bytes())

    def mark_unfinished(self) -> None:
        with suppress(FileExistsError), self.notice.open("x") as notice:
            notice.write(_UNFINISHED)

    def mark_finished(self) -> None:
        if self.is_unfinished:
            self.notice.unlink()


def _has_locks(folder: Path) -> bool:
    """NFS without its lock daemon, Lustre without the `flock` option and some FUSE mounts have none."""
    import fcntl  # Results can be opened on systems that lack it.

    with tempfile.TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def size_text(size: float) -> str:
    """Bytes in the largest unit that fits."""
    unit = min(4, max(0, (int(size).bit_length() - 1) // 10))
    return f"{size / 1024**unit:,.1f} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB')[unit]}"
