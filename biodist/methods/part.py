"""A part with its settings: validated, fingerprinted and ready to call."""

import copy
import inspect
import threading
import typing
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from biodist.errors import AcquisitionError, BiodistError, SettingError, suggest
from biodist.methods.contracts import Needs, Pinned, needs_of
from biodist.methods.dependencies import library_version
from biodist.methods.learners import Fitted, KeptModel, Training, fitted, transformer
from biodist.methods.registry import BuiltInCode, Code
from biodist.methods.stopwatch import users_call
from biodist.methods.users_code import UsersCode, users_traceback
from biodist.methods.watching import recorder_for
from biodist.methods.whereabouts import noted
from biodist.methods.witnesses import SeededByImage, Untrustworthy, Witness, witnessed
from biodist.sources import fingerprint

_ARRAYS_TAKEN = {"projection": 2, "matcher": 2}
_FITTING = "the training samples, in `fit`"
REQUIRED = inspect.Parameter.empty
# Users' functions share scratch arrays, models and NumPy's global seed, and two threads would mix them up.
_one_at_a_time = threading.RLock()


@dataclass(frozen=True)
class Setting:
    """A keyword of a part: its default and the values that it takes."""

    default: Any
    type: TypeAdapter | None

    def validate(self, value: Any) -> Any:
        return self.type.validate_python(value) if self.type else value

    def is_one_value(self, values: list[Any]) -> bool:
        """Whether a list is this setting's value, and not several values to sweep."""
        if self.type is None:
            is_nested = any(isinstance(value, list) for value in values)
            return isinstance(self.default, list | tuple) and not is_nested
        return self._fits(values) or not any(map(self._fits, values))

    def _fits(self, value: Any) -> bool:
        with suppress(ValidationError):
            self.validate(value)
            return True
        return False


def settings_of(kind: str, function: Any) -> dict[str, Setting]:
    """The keyword arguments of a function or a class. The key `**` stands for any other."""
    needs = needs_of(kind, function)
    if not needs.learns:
        return _keywords(function, _ARRAYS_TAKEN.get(kind, 1) + needs.masks)
    return (
        _keywords(function.__init__, 1)
        if inspect.isclass(function) and function.__init__ is not object.__init__
        else {}
    )


@lru_cache(maxsize=64)
def _keywords(function: Callable[..., Any], arrays: int) -> dict[str, Setting]:
    function = getattr(function, "py_func", function)  # numba's wrapper hides the annotations.
    hints = {}
    with suppress(NameError, TypeError):
        hints = typing.get_type_hints(function, include_extras=True)
    settings = {}
    for parameter in list(inspect.signature(function).parameters.values())[arrays:]:
        adapter = None
        with suppress(KeyError, PydanticUserError):
            adapter = TypeAdapter(hints[parameter.name])
        if parameter.kind == parameter.VAR_KEYWORD:
            settings["**"] = Setting(None, None)
        elif parameter.kind != parameter.VAR_POSITIONAL:
            settings[parameter.name] = Setting(parameter.default, adapter)
    return settings


@dataclass(frozen=True)
class Part:
    """A region, descriptor, matcher or other step of a method, with its settings."""

    kind: str
    name: str
    code: Code
    given: dict[str, Any]
    watch: Path | None = None
    """Where workers report on a user's part during a job."""
    pinned: Pinned = field(default_factory=Pinned)
    versions: dict[str, str] = field(default_factory=dict)
    """Of the pinned libraries, where the study was planned."""
    model: KeptModel | None = None
    """What a part that learns has learnt."""

    @classmethod
    def configure(cls, kind: str, name: str, code: Code, given: dict[str, Any]) -> "Part":
        known, valid = settings_of(kind, code.load()), {}
        for key, value in given.items():
            if key not in known and "**" not in known:
                hint = suggest(key, known) if known else "It has none."
                raise SettingError((key,), f"The {kind} '{name}' has no setting '{key}'. {hint}")
            try:
                valid[key] = known[key].validate(value) if key in known else value
            except ValidationError as error:
                raise SettingError((key,), f"{error.errors()[0]['msg']}, not {value!r}.") from None
        if missing := [key for key in known if known[key].default is REQUIRED and key not in given]:
            raise BiodistError(f"The {kind} '{name}' needs the setting '{missing[0]}'.")
        part = cls(kind, name, code, valid)
        if part.needs.check:
            part._observed(partial(part.needs.check, **part.settings))
        if part.needs.pin:
            pinned = part._observed(partial(part.needs.pin, **part.settings))
            versions = {library: library_version(library) for library in pinned.libraries}
            part = replace(part, given=valid | pinned.settings, pinned=pinned, versions=versions)
        return part

    @property
    def settings(self) -> dict[str, Any]:
        known = settings_of(self.kind, self.code.load())
        return {key: setting.default for key, setting in known.items() if key != "**"} | self.given

    @property
    def needs(self) -> Needs:
        return needs_of(self.kind, self.code.load())

    @cached_property
    def needs_gpu(self) -> bool:
        """Whether it has asked for one, with these settings."""
        gpu = self.needs.gpu
        return bool(gpu(**self.settings) if callable(gpu) else gpu)

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.code, BuiltInCode)

    @cached_property
    def _is_threadsafe(self) -> bool:
        return self.is_built_in or self.needs.threadsafe

    @property
    def turn(self) -> AbstractContextManager:
        """Within it, no other thread calls a user's part, unless that is threadsafe."""
        return nullcontext() if self._is_threadsafe else _one_at_a_time

    @cached_property
    def recipe(self) -> dict[str, Any]:
        # A default that is not plain data is part of the source, and so of its digest.
        settings = to_jsonable_python(self.settings, fallback=lambda _: None, inf_nan_mode="strings")
        function = getattr(self.code, "function", "")
        settings |= {key: None for key, value in self.pinned.settings.items() if isinstance(value, Path)}
        libraries = {"libraries": self.versions} if self.versions else {}
        return {"function": function, "settings": settings, "code": self.code.digest} | libraries

    @cached_property
    def key(self) -> str:
        """Tells a job's parts apart."""
        return fingerprint([self.kind, self.recipe])

    @property
    def function(self) -> Callable[..., Any]:
        """With its settings; or, for a part that has learnt, its `transform`."""
        loaded = self.code.load()  # A model may refer to it.
        if self.kind == "degradation" and not self.is_built_in:
            return SeededByImage(loaded, **self.given)
        if self.model is None:
            return partial(loaded, **self.given)
        return transformer(self.kind, self.model.loaded, getattr(self.code, "run", ""))

    def __call__(self, *arrays: Any, on: str = "") -> Any:
        return self.guard(self.function, *arrays, on=on)

    def fit(self, training: Training) -> Fitted:
        """The model of a part that learns. It is fitted once, so no witness repeats that."""
        with nullcontext() if self.is_built_in else _one_at_a_time:
            try:
                return self.guard(partial(fitted, self.kind, self.code.load(), self.given), training, on=_FITTING)
            finally:
                if isinstance(self.code, UsersCode):
                    self.code.forget()

    def guard(self, function: Callable[..., Any], *arrays: Any, on: str = "") -> Any:
        """Call the part, or what it returned. In a job, a user's part is also checked and reported on."""
        if not (self.watch and isinstance(self.code, UsersCode)):
            return self._guarded(function, arrays, on)
        recorder, witnesses = recorder_for(self.watch), list[Witness]()
        learns = self.needs.learns
        is_own = learns or (isinstance(function, partial) and function.func is partial(self.code.load()).func)
        if is_due := recorder.is_due(is_own) and all(isinstance(array, np.ndarray) for array in arrays):
            form = "returned" if not is_own else "stack" if self.needs.stack else self.kind
            function = partial(witnessed, "transform" if learns else form, function, witnesses)
        try:
            result = self._guarded(function, arrays, on)
        finally:
            recorder.send(self.code.observer)
        recorder.count(is_own, is_due, witnesses)
        return result

    def _guarded(self, function: Callable[..., Any], arrays: tuple, on: str = "") -> Any:
        """Show a fault in the function with its own traceback."""
        for library, version in self.versions.items():
            if library_version(library) != version:
                raise BiodistError(f"A worker lacks {library} {version}. Install the same version everywhere.")
        where = f" on {on}" if on else ""
        try:
            if self.is_built_in:
                return function(*arrays)
            with self.turn:
                result = noted(f"the {self.kind} {self.name}{where}", users_call, self._observed, function, *arrays)
                # It may be a buffer that is reused.
                return result if self._is_threadsafe or callable(result) else copy.deepcopy(result)
        except Untrustworthy as refusal:
            raise BiodistError(f"The {self.kind} {self.name} {refusal}") from None
        except BaseException as error:
            is_ctrl_c = isinstance(error, KeyboardInterrupt) and threading.current_thread() is threading.main_thread()
            is_counted = isinstance(error, AcquisitionError) and self.kind in ("region", "selection")
            if self.is_built_in or is_counted or is_ctrl_c or isinstance(error, MemoryError):
                raise
            trace = self.code.with_own_paths(users_traceback(error))
            raise BiodistError(f"The {self.kind} {self.name} failed{where}:\n{trace}") from None

    def replay(self, witness: Witness) -> Witness:
        """The witness with the results that the part gives here and now."""
        return self._guarded(witness.repeated, (self.function,), on="a sample of the spot check")

    def _observed(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if isinstance(self.code, UsersCode):
            return self.code.observer.call(self.watch.name if self.watch else self.key, function, *arguments)
        return function(*arguments)
