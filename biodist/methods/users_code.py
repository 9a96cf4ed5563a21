"""Importing a user's code afresh for each run, however long this process has lived."""

import importlib
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from biodist.errors import BiodistError
from biodist.methods.dependencies import IN_PROGRESS, check_same_here
from biodist.methods.observer import Note, Observer, imported
from biodist.methods.whereabouts import noted
from biodist.sources import PACKAGE, fingerprint

# Runs may share a worker. One that has been quiet for so long is over, or will import its code again.
_QUIET_SECONDS = 30
importing = threading.RLock()


class Loaded(NamedTuple):
    """A user's module, with what it has read."""

    module: ModuleType
    observer: Observer


@dataclass
class _Imports:
    loaded: dict[str, Loaded] = field(default_factory=dict)
    shared: list[Note] = field(default_factory=list)
    last_used: float = 0.0


_runs: dict[str, _Imports] = {}


def has_users_code() -> bool:
    """Whether this process has loaded any."""
    return bool(_runs)


def users_traceback(error: BaseException) -> str:
    """The traceback of an error in a part, without biodist's own frames."""
    report = traceback.TracebackException.from_exception(error)
    hidden = f"{PACKAGE}{os.sep}", "<frozen", importlib.__file__
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(hidden)]
    if isinstance(error, SyntaxError):
        report.stack.clear()
    return "".join(report.format()).rstrip()


@dataclass(frozen=True)
class UsersCode:
    """A function that is not biodist's own, in a module that every worker imports for itself."""

    module: str
    function: str
    libraries: dict[str, str]
    run: str
    """Differs from one run to the next."""

    @property
    def digest(self) -> str:
        return fingerprint([self.module, self.libraries])

    @property
    def folder(self) -> Path | None:
        """That of its file, if it was named as a file."""
        return None

    @property
    def installed(self) -> list[str]:
        """The installed packages that it imports."""
        return [n for n, v in self.libraries.items() if not v.startswith(IN_PROGRESS) and not n.startswith("biodist")]

    @property
    def observer(self) -> Observer:
        observer = self._loaded().observer
        observer.shares = observer.shares or any(v.startswith(IN_PROGRESS) for v in self.libraries.values())
        return observer

    def load(self) -> Callable[..., Any]:
        return getattr(self._loaded().module, self.function)

    def forget(self) -> None:
        """Import a user's file again, so that what one `fit` has left in its modules cannot reach the next."""
        if self.folder:
            with importing:
                observer = self.observer
                _runs[self.run].loaded[self._key] = Loaded(self._imported(observer), observer)

    def with_own_paths(self, text: str) -> str:
        return text

    @property
    def _key(self) -> str:
        return self.module

    def _import(self) -> ModuleType:
        return importlib.import_module(self.module)

    def _imported(self, observer: Observer) -> ModuleType:
        place = f"{self.module}.py" if self.folder else self.module
        name, program = f"{place}:{self.function}", sys.argv[:1]
        sys.argv[:1] = [place]  # Or argparse would make its complaints in biodist's name.
        try:
            return noted(f"the import of {name}", observer.call, "", self._import)
        except SystemExit as error:
            raise BiodistError(
                f"{name} cannot be imported, for it ends the program:\n{self.with_own_paths(users_traceback(error))}\n"
                "Put what it does as a script, such as `parse_args()`, under `if __name__ == '__main__':`."
            ) from None
        finally:
            sys.argv[:1] = program

    def _loaded(self) -> Loaded:
        if self.run not in _runs or self._key not in _runs[self.run].loaded:
            with importing:
                self._load_once()
        imports = _runs[self.run]
        imports.last_used = time.monotonic()
        return imports.loaded[self._key]

    def _load_once(self) -> None:
        if self.run not in _runs:
            for quiet in [run for run, old in _runs.items() if time.monotonic() - old.last_used > _QUIET_SECONDS]:
                del _runs[quiet]
            _forget_own_modules()
        imports = _runs.setdefault(self.run, _Imports(last_used=time.monotonic()))
        if self._key not in imports.loaded:
            package = "" if self.folder else self.module.partition(".")[0]
            observer = Observer(package, imports.shared, shares=bool(package))
            module = self._imported(observer)
            check_same_here(self.libraries)
            imports.loaded[self._key] = Loaded(module, observer)


def _forget_own_modules() -> None:
    """All but the packages with compiled modules, which do not survive a second import."""
    if not imported:
        return
    modules = {name: module for name, module in sys.modules.copy().items() if type(module) is ModuleType}
    files = {name: str(vars(module).get("__file__")) for name, module in modules.items()}
    compiled = {name.partition(".")[0] for name, file in files.items() if file.endswith(tuple(EXTENSION_SUFFIXES))}
    for name, file in files.items():
        if file in imported and name.partition(".")[0] not in compiled:
            del sys.modules[name]
            parent, _, child = name.rpartition(".")
            if parent in sys.modules:
                vars(sys.modules[parent]).pop(child, None)
    imported.clear()
    importlib.invalidate_caches()
