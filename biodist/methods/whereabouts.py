"""Which of a user's parts this process is in. That is kept in a file, since a crash or a hang leaves no one to ask."""

import itertools
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn


class Call(NamedTuple):
    """Work that is under way."""

    what: str
    number: int
    """Tells it from the same work at another time."""


under_way: dict[int, Call] = {}
"""By thread."""
_numbers, _writing, _real_exit = itertools.count(), threading.Lock(), os._exit
_trail: Callable[[], int] | None = None


def leave_trail(file: Callable[[], int] | None) -> None:
    """From now on, keep the calls in the file whose descriptor this gives. With None, stop."""
    global _trail
    with _writing:
        _trail, os._exit = file, _exit if file else _real_exit
    if under_way:  # A part may still hang from an earlier run.
        _write()


def calls_in(file: int) -> list[Call]:
    """Those that a process has left in its trail."""
    with suppress(OSError, ValueError, TypeError):  # It may be half written.
        return [Call(*call) for call in json.loads(os.pread(file, 2**20, 0).partition(b"\n")[0])]
    return []


def noted(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's code."""
    if (thread := threading.get_ident()) in under_way:
        return function(*arguments)
    under_way[thread] = Call(what, next(_numbers))
    try:
        _write()
        return function(*arguments)
    finally:
        under_way.pop(thread, None)
        _write()


def _write() -> None:
    with _writing, suppress(OSError):
        if _trail:
            os.pwrite(_trail(), f"{json.dumps(list(under_way.values()))}\n".encode(), 0)


def _exit(status: int) -> NoReturn:
    """In a user's part, `os._exit` would end the whole run without a word, and perhaps as a success."""
    if threading.get_ident() in under_way:
        raise SystemExit(status)
    _real_exit(status)


def _after_fork() -> None:
    """A process that a part forks is that part's own affair."""
    global _writing
    _writing = threading.Lock()
    under_way.clear()
    leave_trail(None)


os.register_at_fork(after_in_child=_after_fork)
