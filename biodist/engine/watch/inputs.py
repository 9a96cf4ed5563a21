"""The files that a round has looked at, as it found them. Those that it missed count too."""

import os
import re
import site
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from typing import Any, Literal, NamedTuple

from platformdirs import user_cache_path

from biodist.methods.observer import WRITING
from biodist.sources import PACKAGE

_stat, _listdir = os.stat, os.listdir
_CLUTTER = re.compile(r"[.#].*|.*~|__pycache__")
"""What editors and Python leave in a folder."""
Use = Literal["file", "listing", "own"]


class Glance(NamedTuple):
    """One use of a path. What a round has made is its `own`, with all that is inside."""

    kind: Use
    path: str
    state: Any = None


def file_state(path: str) -> tuple[int, ...] | None:
    """Changes with every save, in place or by renaming. A folder's does not follow its content."""
    try:
        status = _stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return (status.st_ino,)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def names_in(folder: str) -> frozenset[str]:
    """Empty if there is no such folder."""
    with suppress(OSError):
        return frozenset(name for name in _listdir(folder) if not _CLUTTER.fullmatch(name))
    return frozenset()


class Lookout:
    """Tells of each path that this process uses, before it is used, so that a crash loses none."""

    def __init__(self, tell: Callable[[Glance], object]) -> None:
        self._tell, self._told = tell, set[tuple[str, str]]()
        folders = PACKAGE, user_cache_path("biodist"), sysconfig.get_path("stdlib"), "/proc", "/sys", "/dev"
        self._ignored: tuple[str, ...] = ()
        self._real = cache(os.path.realpath)
        self.ignore(*folders, *site.getsitepackages(), site.getusersitepackages())

    def start(self) -> None:
        """For the rest of the process. `os.stat` has no audit event, and is all that meets a missing or known file."""

        @wraps(_stat)
        def announced(path: Any, **options: Any) -> os.stat_result:
            if options.get("dir_fd") is None:
                self.note("file", path)
            return _stat(path, **options)

        for supporting in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            supporting.add(announced)
        os.stat = announced
        sys.addaudithook(self._hear)

    def ignore(self, *paths: Any) -> None:
        """These are no inputs, and nor is what they hold."""
        for path in map(os.path.realpath, paths):
            self._tell(Glance("own", path))
            self._ignored += (os.path.join(path, ""),)

    def note(self, kind: Use, name: Any) -> None:
        """Links are told of with their targets, in whose folders a save shows."""
        if not isinstance(name, str | bytes | os.PathLike):  # Such as an open file's number.
            return
        if (written := os.fsdecode(name)).startswith(self._ignored):
            return
        folder, last = os.path.split(written if os.path.isabs(written) else os.path.join(os.getcwd(), written))
        path = os.path.normpath(os.path.join(self._real(folder), last))
        if (kind, path) in self._told or f"{path}/".startswith(self._ignored):
            return
        if self._real(folder) != folder:
            self._tell_once("file", folder)
        if kind != "own" and os.path.islink(path):
            self._tell_once("file", path)
            path = os.path.realpath(path)
        self._tell_once(kind, path)

    def _tell_once(self, kind: Use, path: str) -> None:
        if (kind, path) not in self._told:
            self._told.add((kind, path))
            self._tell(Glance(kind, path, names_in(path) if kind == "listing" else file_state(path)))

    def _hear(self, event: str, arguments: tuple) -> None:
        if event == "open":
            # `tempfile` announces the folder in which it writes.
            is_written = arguments[2] & WRITING and not os.path.isdir(arguments[0])
            self.note("own" if is_written else "file", arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            # Python lists every folder on its path, and `shutil` those that it copies or removes.
            if not sys._getframe(1).f_globals.get("__name__", "").startswith(("importlib", "shutil")):
                self.note("listing", arguments[0] or ".")
        elif event == "os.rename":
            self.note("own", arguments[0])
            self.note("own", arguments[1])
        elif (event == "os.mkdir" and not file_state(arguments[0])) or (event == "os.remove" and arguments[1] == -1):
            self.note("own", arguments[0])


@dataclass
class Inputs:
    """What a round has told of."""

    files: dict[str, Any] = field(default_factory=dict)
    listings: dict[str, frozenset[str]] = field(default_factory=dict)
    own: set[str] = field(default_factory=set)

    def add(self, glance: Glance) -> None:
        if glance.kind == "own":
            self.own.add(glance.path)
        else:
            (self.files if glance.kind == "file" else self.listings).setdefault(glance.path, glance.state)

    @property
    def folders(self) -> set[str]:
        """Those in which a change would show. For a missing one, the nearest above it."""
        folders = set()
        for folder in {*map(os.path.dirname, self.files), *self.listings} - self.own:
            while not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            folders.add(folder)
        return folders

    def changed(self, paths: Iterable[str] | None = None) -> list[str]:
        """Those that are not as they were found: among these files and their folders, or among all."""
        files = list(self.files if paths is None else paths)
        folders = self.listings if paths is None else {*files, *map(os.path.dirname, files)}
        changed = {path for path in files if path in self.files and file_state(path) != self.files[path]}
        for folder in (folder for folder in folders if folder in self.listings):
            changed |= {os.path.join(folder, name) for name in names_in(folder) ^ self.listings[folder]}
        return sorted(path for path in changed if not self._is_own(path))

    def accept(self, paths: Iterable[str]) -> None:
        """Take these as they are now."""
        for path in paths:
            self.files[path] = file_state(path)
            if (folder := os.path.dirname(path)) in self.listings:
                self.listings[folder] = names_in(folder)

    def _is_own(self, path: str) -> bool:
        return path in self.own or (os.path.dirname(path) != path and self._is_own(os.path.dirname(path)))
