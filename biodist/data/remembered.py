"""What planning makes of a large file, kept on this machine so that a rerun need not make it again."""

import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pydantic

from biodist.caches import cache_folder
from biodist.errors import BiodistError
from biodist.files import write_whole
from biodist.sources import fingerprint, loaded_code


def remembered(purpose: Any, content: Callable[[], Any], read: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `read` gives, with the digest of `content()` as `content`.

    Each purpose has one entry, which holds for as long as the content and the code that read it stay the same.
    """
    entry, digest = cache_folder("parsed") / f"{fingerprint(purpose)}.pickle", fingerprint(content())

    def seal(pickled: bytes) -> bytes:
        code = [loaded_code(), sys.version, np.__version__, pydantic.VERSION]
        return fingerprint([code, digest, zlib.crc32(pickled)]).encode() + b"\n"

    with suppress(OSError), entry.open("rb") as file:
        if file.readline() == seal(pickled := file.read()):
            return pickle.loads(pickled)
    values = read() | {"content": digest}
    if fingerprint(content()) != digest:
        raise BiodistError("A file changed while it was being read. Run again once it is complete.")
    with suppress(OSError):
        write_whole(entry, seal(pickled := pickle.dumps(values, protocol=5)) + pickled)
    return values
