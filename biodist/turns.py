"""Threads that take turns at small files, since working side by side would slow them all."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_TRIED = 16
_QUICK_SECONDS = 160e-6
"""Reading, hashing and decoding a file hand the GIL over about ten times. Below this, that costs more than it gains."""
_turn = threading.Lock()


def map_in_turns(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """If the first items are quick, one thread at a time does the rest, while the others write what they have made."""
    results, is_quick = [], False
    for item in items[:_TRIED]:
        start = time.perf_counter()
        results.append(function(item))
        is_quick |= time.perf_counter() - start < _QUICK_SECONDS
    with _turn if is_quick else nullcontext():
        return results + list(map(function, items[_TRIED:]))
