"""Putting finished results in a folder that may also hold the user's own files."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from biodist.errors import BiodistError
from biodist.files import file_digest, write_whole

PRIVATE = ".biodist"
_RESULTS = "published"
"""The ledger of a run's results. Each other command that writes in the output keeps its own."""


def _ledger(output: Path, batch: str = _RESULTS) -> dict[str, list[str]]:
    """For each published file, the contents that biodist may have left there."""
    with suppress(OSError, ValueError):
        return json.loads((output / PRIVATE / f"{batch}.json").read_bytes())
    return {}


def published_files(output: Path) -> list[Path]:
    """Those that runs have put in the output folder."""
    return [output / name for name in _ledger(output)]


def _files(source: Path) -> dict[str, str]:
    return {path.relative_to(source).as_posix(): file_digest(path) for path in source.rglob("*") if path.is_file()}


def _is_among(path: Path, digests: Iterable[str]) -> bool:
    return path.is_file() and not path.is_symlink() and file_digest(path) in digests


def refuse_foreign(output: Path, names: Iterable[str], source: Path, batch: str = _RESULTS) -> None:
    """Refuse to go on if any of these names holds something that biodist did not write, here or in `source`."""
    ledger = _ledger(output, batch)
    for name in names:
        path = output / name
        blocking = next((folder for folder in path.parents if folder.is_file()), None)
        own = ledger.get(name, []) + ([file_digest(source / name)] if (source / name).is_file() else [])
        if blocking or ((path.exists() or path.is_symlink()) and not _is_among(path, own)):
            raise BiodistError(
                f"{blocking or path} is in the way, and biodist did not write it (or it was edited since). "
                "Move or rename it, or choose another output folder."
            )


def is_published(source: Path, output: Path) -> bool:
    """Whether the output folder holds exactly these results, unedited."""
    files = _files(source)
    return _ledger(output) == {name: [digest] for name, digest in files.items()} and all(
        _is_among(output / name, [digest]) for name, digest in files.items()
    )


def publish(source: Path, output: Path, batch: str = _RESULTS, page: bytes | None = None) -> None:
    """Copy a folder's files into `output`, each whole, in place of those published before.

    `page` stands for its report.html.
    """
    incoming, before = _files(source), _ledger(output, batch)
    refuse_foreign(output, incoming, source, batch)
    # Everything is on this disk before anything is replaced, so a full disk leaves the old results.
    waiting, ledger = output / PRIVATE / "publishing", output / PRIVATE / f"{batch}.json"
    shutil.rmtree(waiting, ignore_errors=True)
    waiting.mkdir(parents=True)
    for name in incoming:  # copytree would turn a full disk's error into a list of texts.
        (waiting / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, waiting / name)
    if page is not None:
        (waiting / "report.html").write_bytes(page)
        incoming["report.html"] = file_digest(waiting / "report.html")
    after = {name: [digest] for name, digest in incoming.items()}
    write_whole(
        ledger, json.dumps({name: before.get(name, []) + after.get(name, []) for name in before | after}).encode()
    )
    for name in sorted(incoming, key=lambda name: "/" not in name):
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (waiting / name).replace(output / name)
    for name in before.keys() - after.keys():
        if ".." not in Path(name).parts and not Path(name).is_absolute() and _is_among(output / name, before[name]):
            (output / name).unlink()
    write_whole(ledger, json.dumps(after).encode())
    shutil.rmtree(waiting)
