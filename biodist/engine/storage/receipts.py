"""A store's receipt says how it was made and what it holds. A store without one does not count."""

import json
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from biodist.errors import BiodistError
from biodist.files import write_whole
from biodist.sources import fingerprint

FORMAT = 2
_ZARR_FILE = re.compile(r"(layer\d/)?(\w+/)?(zarr\.json|c(/\d+)+)")


def check_format(version: int, path: Path) -> None:
    """Refuse what a later biodist wrote."""
    if version > FORMAT:
        raise BiodistError(f"{path} has format {version}, and this biodist reads up to {FORMAT}. Upgrade it.")


def receipt_of(store: Path) -> Path:
    """The file beside a store that says that it is whole."""
    return store.with_suffix(".json")


def evidence_of(store: Path) -> Path:
    """What a user's code read while it made the store, and a few of its calls, in NumPy's npz format."""
    return store.with_suffix(".checks")


def edition(making: str, inputs: Iterable[str]) -> str:
    """Tells stores of one name apart: by each `making` of a user's code that went into them, if there was any."""
    editions = [making, *inputs]
    return fingerprint(editions) if any(editions) else ""


def read_receipt(store: Path) -> dict[str, Any] | None:
    """A store's receipt, or None if that is missing or damaged."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        receipt = json.loads(receipt_of(store).read_bytes())
        if receipt.pop("checksum") == zlib.crc32(json.dumps(receipt).encode()):
            return receipt
    return None


def write_receipt(store: Path, receipt: dict[str, Any]) -> None:
    """Declare a store whole. The receipt has a checksum of its own."""
    write_whole(
        receipt_of(store), json.dumps(receipt | {"checksum": zlib.crc32(json.dumps(receipt).encode())}).encode()
    )


def _stamp(path: str | Path) -> list[int]:
    status = os.stat(path)  # noqa: PTH116 (pathlib is slow over thousands of chunks)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _names(folder: Path) -> list[str]:
    return sorted(
        Path(parent, name).relative_to(folder).as_posix() for parent, _, names in os.walk(folder) for name in names
    )


def inventory(draft: Path) -> dict[str, list[int]]:
    """Each file's checksum, then its size and times."""
    files = {}
    for name in _names(draft):
        if name.endswith(".partial"):  # From a worker that was killed while it wrote.
            (draft / name).unlink()
        else:
            files[name] = [zlib.crc32((draft / name).read_bytes()), *_stamp(draft / name)]
    return files


def damage(store: Path, receipt: dict[str, Any]) -> str | None:
    """What is wrong with a store, if anything. It brings the times in `receipt` up to date.

    Chunks that nothing has touched are not read here: they have checksums of their own.
    """
    for name, (checksum, *stamp) in receipt["files"].items():
        try:
            now = _stamp(f"{store}/{name}")
            if (now != stamp or name.endswith(".json")) and zlib.crc32((store / name).read_bytes()) != checksum:
                return f"{name} has changed"
        except OSError:
            return f"{name} is missing"
        receipt["files"][name] = [checksum, *now]
    for name, finished in receipt.get("rests_on", {}).items():
        under = read_receipt(store.with_name(name))
        if not under or under["finished"] != finished:
            return f"it rests on {name}, which was removed"
        if fault := damage(store.with_name(name), under | {"rests_on": {}}):
            return f"it rests on {name}, whose {fault}"
    return None


def discard(store: Path, known: Iterable[str]) -> None:
    """Remove a store's own files, and leave any that a user has put among them."""
    own = set(known)
    for name in _names(store):
        if name in own or (store.suffix == ".zarr" and _ZARR_FILE.fullmatch(name)):
            (store / name).unlink()
    for folder, _, _ in os.walk(store, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()


def remove(store: Path, receipt: dict[str, Any]) -> None:
    """Remove a store with its records. The receipt goes last, for it alone tells which files are the store's."""
    evidence_of(store).unlink(missing_ok=True)
    discard(store, receipt["files"])
    receipt_of(store).unlink()


def seal(draft: Path, store: Path, receipt: dict[str, Any]) -> None:
    """Give a finished draft the store's name, in one step, and then its receipt."""
    discard(store, receipt["files"])
    for name in _names(store):
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (store / name).rename(draft / name)
    discard(store, ())
    draft.rename(store)
    write_receipt(store, {"format": FORMAT} | receipt)
