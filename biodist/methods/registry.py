"""From the name of a part to its code: built in, offered by a package, or in a user's file."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module, metadata
from typing import Any

from biodist.errors import BiodistError, suggest
from biodist.methods.contracts import LEARNING_KINDS, is_learner
from biodist.methods.dependencies import library_digests, module_folder
from biodist.methods.local import LocalCode
from biodist.methods.users_code import UsersCode, users_traceback
from biodist.paths import expanded
from biodist.sources import PACKAGE, fingerprint, source_digest


@dataclass(frozen=True)
class BuiltInCode:
    """One of biodist's own functions, or its class of that name in capitals."""

    module: str
    function: str
    digest: str

    def load(self) -> Callable[..., Any]:
        module, capitals = import_module(self.module), self.function.title().replace("_", "")
        return getattr(module, self.function if hasattr(module, self.function) else capitals)

    def with_own_paths(self, text: str) -> str:
        return text


@dataclass(frozen=True)
class GivenCode:
    """A function passed from Python. It has no digest, so nothing computed by it is stored."""

    given: Callable[..., Any]
    digest: str = ""

    def load(self) -> Callable[..., Any]:
        return self.given

    def with_own_paths(self, text: str) -> str:
        return text


Code = BuiltInCode | UsersCode | GivenCode


def built_in(kind: str) -> dict[str, str]:
    """Where each built-in part of a kind is defined, by its name. Nothing is imported."""
    files = sorted((PACKAGE / "methods" / f"{kind}s").glob("[a-z]*.py"))
    return {file.stem.replace("_", "-"): f"biodist.methods.{kind}s.{file.stem}:{file.stem}" for file in files}


@cache
def offered(kind: str) -> dict[str, str]:
    """Parts that installed packages offer, in the entry point group `biodist.methods.descriptors` and so on."""
    return {point.name: point.value for point in metadata.entry_points(group=f"biodist.{kind}s")}


def _locate(kind: str, name: str, run: str) -> Code:
    if ":" not in name:
        if name.endswith(".py"):
            raise BiodistError(f"Name the function in the file too, as in {name}:my_function.")
        target = built_in(kind).get(name) or offered(kind).get(name)
        if target is None:
            raise BiodistError(
                f"There is no {kind} '{name}'. {suggest(name, built_in(kind) | offered(kind))} "
                "For one of your own, write file.py:function."
            )
        name = target
    place, _, function = name.rpartition(":")
    if place.startswith("biodist.") and not place.endswith(".py"):
        return BuiltInCode(place, function, source_digest(place))
    if not place.endswith(".py"):
        if module_folder(place) is None:
            raise BiodistError(f"No module named '{place}' is installed. For a file, write {place}.py:function.")
        return UsersCode(place, function, library_digests([place]), run)
    path = expanded(place).absolute()
    if not path.is_file():
        raise BiodistError(f"There is no file {path}. Relative paths start at the working directory.")
    return LocalCode.read(path, function, place, run)


def _check_form(kind: str, name: str, part: Any) -> None:
    is_function = callable(part) and not inspect.isclass(part)
    if is_function or (kind in LEARNING_KINDS and is_learner(part)):
        return
    if hasattr(part, "fit") or hasattr(part, "transform"):
        raise BiodistError(
            f"The {kind} {name} cannot be used. What learns through `fit` is a descriptor or a projection, "
            "and needs both `fit` and a `transform` that takes new samples."
        )
    if not callable(part):
        raise BiodistError(f"{name} is not a function.")


def find(kind: str, name: str, run: str = "") -> Code:
    """The code of a part, imported to be sure that it can be. A user's is imported afresh for each `run`."""
    code = None
    try:
        code = _locate(kind, name, run)
        _check_form(kind, name, code.load())
        if isinstance(code, UsersCode):  # Importing it may have put more of its modules on the path.
            code = _locate(kind, name, run)
        if isinstance(code, LocalCode) and "numba" in code.libraries:
            notes = code.observer.notes + code.observer.shared * code.observer.shares
            if constants := sorted({seen for seen, _ in notes if seen.kind in ("file", "variable")}):
                code = replace(code, constants=fingerprint(constants))
    except BiodistError:
        raise
    except Exception as error:
        if isinstance(error, AttributeError) and inspect.ismodule(error.obj) and name.endswith(f":{error.name}"):
            functions = [key for key, value in vars(error.obj).items() if callable(value)]
            raise BiodistError(f"{name} does not exist. {suggest(error.name or '', functions)}") from None
        trace = code.with_own_paths(users_traceback(error)) if code else users_traceback(error)
        raise BiodistError(f"{name} cannot be imported:\n{trace}") from None
    return code
