"""Errors that users can act on. They are shown as one message, without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class BiodistError(ValueError):
    """Bad input. The message names the file or key, and the remedy."""


class AcquisitionError(BiodistError):
    """An image holds no usable biometric. A study may count these instead of stopping."""


class OutputInUse(BiodistError):
    """Another run holds the lock on an output folder."""


class DamagedStore(BiodistError):
    """A store whose files differ from its receipt."""

    def __init__(self, store: Path, fault: str) -> None:
        super().__init__(store, fault)
        self.store, self.fault = store, fault

    def __str__(self) -> str:
        return f"The store {self.store} is damaged ({self.fault}). Run the study again to rebuild it."


class WorkerCrash(BiodistError):
    """It fails every job that shares the worker, so its message names the part and no job."""


class StartAgain(Exception):
    """A step has met data that it did not lay its result out for. It carries the arguments to change."""


class SettingError(BiodistError):
    """A fault at a place in a study, given by the keys that lead there."""

    def __init__(self, keys: tuple[str | int, ...], problem: str) -> None:
        super().__init__(keys, problem)
        self.keys, self.problem = keys, problem

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.keys))}: {self.problem}" if self.keys else self.problem


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Place any error from the block below these keys."""
    try:
        yield
    except SettingError as error:
        raise SettingError((*keys, *error.keys), error.problem) from None
    except BiodistError as error:
        raise SettingError(keys, str(error)) from None


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them when none is near."""
    names = sorted(valid)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few of a list that may be long."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more
