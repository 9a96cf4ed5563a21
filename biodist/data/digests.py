"""The content of image files, hashed once for each time that they change."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from biodist.caches import cache_folder
from biodist.data.embeddings import embedding_files
from biodist.errors import BiodistError
from biodist.files import file_digest, write_whole
from biodist.sources import fingerprint
from biodist.turns import map_in_turns

MOST_FILE_BYTES = 2**30
_BATCH = 2000
# A file changed this lately could change again within the same tick of a coarse clock.
_SETTLED_NANOSECONDS = 3 * 10**9


def content_digest(content: bytes) -> str:
    """What identifies a sample's file, whatever its name or date."""
    return hashlib.sha256(content).hexdigest()[:24]


def read_file(root: Path, path: str) -> bytes:
    """The bytes of a dataset's file, within the limit of size."""
    try:
        with open(f"{root}/{path}", "rb", buffering=0) as file:  # noqa: PTH123 (pathlib would double the time)
            if os.fstat(file.fileno()).st_size > MOST_FILE_BYTES:
                raise BiodistError(f"{root / path} is larger than 1 GiB, the limit for a file.")
            return file.readall()
    except OSError as error:
        raise BiodistError(f"Cannot read {root / path}: {error.strerror}. Restore it or remove it.") from None


def _hash_files(root: Path, paths: Sequence[str]) -> list[str]:
    return map_in_turns(lambda path: content_digest(read_file(root, path)), paths)


def _hash_whole(root: Path, paths: Sequence[str]) -> list[str]:
    return [file_digest(root / path)[:24] for path in paths]


def file_digests(root: Path, paths: Sequence[str], spread: Callable = map, any_size: bool = False) -> list[str]:
    """One digest for each file. `spread` is a `map` that may hand the reading to workers."""
    cache = cache_folder("digests") / f"{fingerprint(str(root.resolve()))}.json"
    known: dict[str, list[str]] = {}
    with suppress(OSError, ValueError):
        known = json.loads(cache.read_bytes())
    settled, stamps = time.time_ns() - _SETTLED_NANOSECONDS, {}
    for path in paths:
        with suppress(OSError):  # Reading the file will say what is wrong.
            status = os.stat(f"{root}/{path}")  # noqa: PTH116
            # Unlike the date of modification, the time of the last change cannot be set back.
            if status.st_ctime_ns < settled:
                stamps[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    changed = [path for path in paths if path not in known or known[path][0] != stamps.get(path)]
    if changed:
        batches = [changed[start : start + _BATCH] for start in range(0, len(changed), _BATCH)]
        hashing = partial(_hash_whole if any_size else _hash_files, root)
        digests = [digest for batch in spread(hashing, batches) for digest in batch]
        known |= {path: [stamps.get(path, ""), digest] for path, digest in zip(changed, digests, strict=True)}
        with suppress(OSError):
            write_whole(cache, json.dumps(known).encode())
    return [known[path][1] for path in paths]


def features_digest(features: Path) -> str:
    """Of a file of features with any list of names beside it, or of a folder of them."""
    folder = features if features.is_dir() else features.parent
    names = sorted(path.relative_to(folder).as_posix() for path in embedding_files(features))
    digests = file_digests(folder, names) if features.is_dir() else [file_digest(folder / name) for name in names]
    return fingerprint([names, digests])
