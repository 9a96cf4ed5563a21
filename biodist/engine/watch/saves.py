"""Waiting for a save. The system's events only say where to look: a round's inputs decide what has changed."""

import time
from collections.abc import Generator
from contextlib import suppress

import watchfiles

from biodist.engine.watch.inputs import Inputs, file_state

_TICK_MILLISECONDS = 30
_QUIET_MILLISECONDS = 10
"""An editor that empties a file and then writes it has done both by then."""


def _events_in(folders: list[str]) -> Generator[set[str], None, None]:
    """The paths that each tick has touched."""
    with suppress(OSError, RuntimeError):  # A folder has just gone, or the system allows no more watches.
        for events in watchfiles.watch(
            *folders,
            watch_filter=None,
            step=_QUIET_MILLISECONDS,
            debounce=30 * _QUIET_MILLISECONDS,
            rust_timeout=_TICK_MILLISECONDS,
            yield_on_timeout=True,
            recursive=False,
        ):
            yield {path for _, path in events}
    while True:
        time.sleep(_TICK_MILLISECONDS / 1000)
        yield set()


class Saves:
    """Now and then it looks at every input, since a network disk sends no events for other machines' saves."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[int, ...] | None] = {}
        self._events, self._next_sweep = _events_in([]), 0.0

    def wait(self, inputs: Inputs) -> list[str]:
        """The inputs that have changed, or none after a moment."""
        if time.monotonic() < self._next_sweep:
            return inputs.changed(next(self._events))
        return self.sweep(inputs)

    def sweep(self, inputs: Inputs) -> list[str]:
        """All that have changed, once events are sure to come for the rest."""
        folders = {folder: file_state(folder) for folder in inputs.folders}
        if not folders.items() <= self._folders.items():
            self.close()
            self._folders, self._events = folders, _events_in(list(folders))
            next(self._events)
        start = time.monotonic()
        changed = inputs.changed()
        self._next_sweep = start + max(1, 50 * (time.monotonic() - start))
        return changed

    def close(self) -> None:
        self._events.close()
