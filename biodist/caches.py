"""Where biodist keeps what belongs to this machine and can be made again."""

import atexit
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from biodist.files import has_room


@cache
def cache_folder(name: str) -> Path:
    """A folder in the user's cache, or a temporary one if that is read-only or full."""
    folder = user_cache_path("biodist") / name
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not (os.access(folder, os.W_OK) and _has_room(folder.parent)):
        (folder := _stand_in() / name).mkdir(exist_ok=True)
    return folder


_has_room = cache(has_room)


@cache
def _stand_in() -> Path:
    folder = tempfile.mkdtemp(prefix="biodist-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
