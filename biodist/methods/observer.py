"""Noting what a user's code opens, lists, imports and looks up while it runs, through Python's audit hooks."""

import glob
import importlib
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, wraps
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from biodist.caches import cache_folder
from biodist.methods.observations import Observation
from biodist.sources import PACKAGE

_INSTALLED = re.compile(r"[/\\](?:site|dist)-packages[/\\](?:__pycache__[/\\])?([^/\\.]+)")
_SYSTEM = ("<", "/proc/", "/sys/", f"{sysconfig.get_path('stdlib')}{os.sep}")
_PASSES_ON = re.compile(r"(os|\w+path|pathlib|glob|subprocess|collections\.abc)\b")
WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_CREAT

written: dict[str, None] = {}
"""The files and folders that users' code has made in this process, in order. They are not its inputs."""
imported: set[str] = set()
"""The source files of users' own modules that their code has imported."""
read_at_import: dict[str, set[Observation]] = {}
"""By installed package. Only the first part to import one sees that happen."""
_native: dict[str, Observation] = {}


class Note(NamedTuple):
    """An observation, with the part in whose call it was made, if any."""

    observation: Observation
    part: str


@dataclass(eq=False)
class Observer:
    """All that one import of a user's code has read. What it read for one job, it may remember in the next."""

    package: str
    """That of the code, if it is installed."""
    shared: list[Note]
    """What the user's own modules have read in this run. They are imported once, whichever parts use them."""
    shares: bool = False
    notes: list[Note] = field(default_factory=list)
    _stamps: dict[tuple[str, str, str], Any] = field(default_factory=dict)

    def call(self, part: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function, and note what it and any thread that it starts read."""
        _install()
        thread = threading.current_thread()
        outer, _scopes[thread] = _scopes.get(thread), _Scope(self, part)
        try:
            return function(*arguments)
        finally:
            _scopes[thread] = outer


@lru_cache(maxsize=4096)
def _origin(path: str, package: str) -> Literal["system", "library", "parcel", "own"]:
    if path.startswith(tuple(f"{folder}{os.sep}" for folder in (PACKAGE, *map(cache_folder, ("outlines", "digests"))))):
        return "system"
    if installed := _INSTALLED.search(path):
        return "own" if installed[1] == package else "library"
    return "system" if path.startswith(_SYSTEM) else "parcel" if path.startswith(str(cache_folder("code"))) else "own"


def is_written(path: str, by_others: Container[str] = ()) -> bool:
    """Whether users' code has made this file, or a folder above it."""
    whole = Path(os.path.abspath(path))
    return any(name in written or name in by_others for name in map(str, (whole, *whole.parents)))


@dataclass
class _Scope:
    """A call in progress. Its public methods take the arguments of audit events."""

    observer: Observer
    part: str
    copies_environment: bool = False

    def _frames(self) -> Iterator[tuple[str, FrameType]]:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code is not Observer.call.__code__:
            if frame.f_code.co_filename != __file__:
                yield _origin(frame.f_code.co_filename, self.observer.package), frame
            frame = frame.f_back

    def _caller(self) -> str:
        return next((f"{frame.f_globals.get('__name__')}:{frame.f_code.co_name}" for _, frame in self._frames()), "")

    def _is_asked_by_user(self) -> bool:
        """Libraries look around for reasons of their own."""
        for origin, frame in self._frames():
            if origin != "system" or not _PASSES_ON.match(frame.f_globals.get("__name__", "")):
                return origin in ("parcel", "own")
        return False

    def _is_new(self, kind: str, name: str, stamp: Any = None) -> bool:
        is_new = self.observer._stamps.get((self.part, kind, name), ()) != stamp
        self.observer._stamps[self.part, kind, name] = stamp
        return is_new

    def _note(self, observation: Observation, is_module: bool = False) -> None:
        is_shared = is_module
        for origin, frame in self._frames():
            is_shared |= origin == "own"
            if origin == "library" and frame.f_code.co_name == "<module>":
                read_at_import.setdefault(frame.f_globals.get("__name__", "").partition(".")[0], set()).add(observation)
        self.observer.shares |= is_shared
        (self.observer.shared if is_shared else self.observer.notes).append(Note(observation, self.part))

    def read(self, path: str, is_module: bool = False) -> None:
        origin, stamp = _origin(os.path.abspath(path), self.observer.package), None
        if origin == "library" and is_module:
            if (installed := _INSTALLED.search(path)) and self._is_new("package", installed[1]):
                self._note(Observation("package", installed[1], ""))
        elif origin in ("own", "library") and not is_written(path) and not re.search(r"-info\b|\.nb[ic]$", path):
            with suppress(OSError):
                status = os.stat(path)
                stamp = status.st_size, status.st_ctime_ns, status.st_ino
            if self._is_new("file", path, stamp):
                self._note(_native.get(path) or Observation.of("file", path), is_module)

    def opened(self, file: Any, mode: Any, flags: int) -> None:
        path = os.fsdecode(file)
        if flags & WRITING:
            if not os.path.isdir(path):  # tempfile gives the folder in place of a name.
                self.wrote(path)
        elif self._caller().endswith(":get_data") and path.endswith((".py", ".pyc")):
            path = source_from_cache(path) if "__pycache__" in path else path
            self.read(path, is_module=True)
            if _origin(path, self.observer.package) == "own":
                imported.add(path)
        else:
            self.read(path)
            if flags & os.O_RDWR or _INSTALLED.search(path) or path.startswith("/etc/"):
                self.may_differ(path)

    def wrote(self, path: Any, *_: Any) -> None:
        if "__pycache__" not in (whole := os.path.abspath(os.fsdecode(path))) and not is_written(whole):
            written[whole] = None

    def made_folder(self, path: Any, *_: Any) -> None:
        if not os.path.exists(path):
            self.wrote(path)

    def renamed(self, source: Any, target: Any, *_: Any) -> None:
        self.wrote(source)
        self.wrote(target)

    def may_differ(self, path: Any) -> None:
        """The code may write this file, or each machine has its own."""
        if self._is_new("unsteady", whole := os.path.abspath(os.fsdecode(path))):
            self._note(Observation("unsteady", whole, ""))

    def started_program(self, *_: Any) -> None:
        if self._is_asked_by_user() and self._is_new("program", ""):
            self._note(Observation("program", "", ""))

    def started_thread(self, thread: threading.Thread) -> None:
        if thread.name != "zarr_io":  # That one will serve biodist too.
            _scopes[thread] = _Scope(self.observer, self.part)

    def loaded_native(self, file: Any, is_module: bool = False) -> None:
        """A process cannot load such a file again, so it goes on with the content that it first found."""
        if os.sep in (path := os.fsdecode(file)):
            path = os.path.abspath(path)
            if path not in _native and _origin(path, self.observer.package) == "own":
                _native[path] = Observation.of("file", path)
            self.read(path, is_module or bool(_INSTALLED.search(path)))

    def looked(self, kind: str, name: Any) -> None:
        name = os.fsdecode(name)
        if self._is_asked_by_user() and self._is_new(kind, name):
            self._note(Observation.of(kind, name))

    def listed(self, path: Any) -> None:
        if not re.match(r"glob:|pathlib.*:_scandir", self._caller()):
            self.looked("listing", path or ".")

    def read_variable(self, name: str) -> None:
        if not self.copies_environment:
            self.looked("variable", name)


_EVENTS: dict[str, Callable[..., None]] = {
    "open": _Scope.opened,
    "os.mkdir": _Scope.made_folder,
    "os.remove": lambda scope, path, folder: folder == -1 and scope.wrote(path),
    "os.rename": _Scope.renamed,
    "shutil.rmtree": _Scope.wrote,
    "sqlite3.connect": _Scope.may_differ,
    "os.listdir": _Scope.listed,
    "os.scandir": _Scope.listed,
    "glob.glob/2": lambda scope, pattern, _, root, *__: scope.looked("pattern", os.path.join(root or "", pattern)),
    "pathlib.Path.glob": lambda scope, root, pattern: scope.looked("pattern", Path(glob.escape(root), pattern)),
    "pathlib.Path.rglob": lambda scope, root, pattern: scope.looked("pattern", Path(glob.escape(root), "**", pattern)),
    "ctypes.dlopen": _Scope.loaded_native,
    "import": lambda scope, name, file, *_: file and scope.loaded_native(file, is_module=True),
    "subprocess.Popen": _Scope.started_program,
    "os.system": _Scope.started_program,
    # Python has no events for these, so `_install` adds them.
    "biodist.thread": _Scope.started_thread,
    "biodist.presence": lambda scope, path, *_: scope.looked("presence", path),
    "biodist.variable": lambda scope, _, name: scope.read_variable(name),
    "biodist.environment": lambda scope, _: setattr(scope, "copies_environment", True),
    "biodist.import": lambda scope, name, *_: scope.read(sys.modules[name].__file__, is_module=True),
}
_scopes: WeakKeyDictionary[threading.Thread, _Scope | None] = WeakKeyDictionary()


def _hook(event: str, arguments: tuple) -> None:
    if event in _EVENTS and (scope := _scopes.get(thread := threading.current_thread())):
        _scopes[thread] = None
        try:
            with suppress(TypeError, ValueError, KeyError, AttributeError):  # Such as a file's number for its path.
                _EVENTS[event](scope, *arguments)
        finally:
            _scopes[thread] = scope


def _announce(event: str, owner: Any, *names: str) -> None:
    def announcing(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def announced(*arguments: Any, **keywords: Any) -> Any:
            _hook(event, arguments)
            return function(*arguments, **keywords)

        announced.__module__ = getattr(owner, "__module__", owner.__name__)  # Where pickle will look for it.
        return announced

    for name in names:
        setattr(owner, name, announcing(getattr(owner, name)))


@cache
def _install() -> None:
    """Not before a user's code is loaded, because a hook cannot be removed."""
    sys.addaudithook(_hook)
    _announce("biodist.presence", os.path, "exists", "isfile", "isdir")
    _announce("biodist.presence", Path, "exists", "is_file", "is_dir")
    _announce("biodist.variable", type(os.environ), "__getitem__")
    _announce("biodist.environment", type(os.environ), "__iter__")
    _announce("biodist.thread", threading.Thread, "start")
    _announce("biodist.import", importlib, "import_module")
