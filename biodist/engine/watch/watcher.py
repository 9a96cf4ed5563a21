"""The watching process: it starts a round, and waits for one of that round's inputs to change."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from biodist.engine.supervision.last_words import place_of
from biodist.engine.supervision.trails import Trails
from biodist.engine.watch.inputs import Glance, Inputs
from biodist.engine.watch.journal import JOURNAL, news_in
from biodist.engine.watch.live_page import announce, publish_plain
from biodist.engine.watch.one_round import NeedsColdStart, Published, Request, play
from biodist.engine.watch.saves import Saves
from biodist.engine.watch.warmth import InUse, Warmth
from biodist.errors import BiodistError, some
from biodist.report.rankings import Rankings
from biodist.report.text import one_line

_MOST_ECHOES = 3
_GRACE_SECONDS = 20
"""For a round that has jobs to cancel. Any other ends at once."""


class Watcher:
    """Each round has a process of its own, so that no crash or leftover of it reaches the next."""

    def __init__(self, request: Request) -> None:
        self._request, self._warmth, self._saves = request, Warmth(), Saves()
        self._inputs = Inputs()
        self._shown: Rankings | None = None
        self._published: Published | None = None
        self._outcome: Rankings | Exception | None = None
        self._echoes: list[Any] = []

    def watch(self) -> None:
        """Until it is interrupted."""
        try:
            while True:
                saved = self._play(is_warm=sys.platform == "linux" and not self._warmth.is_stale) or self._next_save()
                print(f"\n{time.strftime('%H:%M:%S')} Saved: {_listed(saved)}", flush=True)
        finally:
            self._saves.close()
            if self._published:
                publish_plain(*self._published)

    def _play(self, is_warm: bool) -> list[str]:
        """One round. A save of the study or of code cuts it short, and is returned."""
        self._inputs, self._outcome = Inputs(), None
        context: Any = multiprocessing.get_context("fork" if is_warm else "spawn")
        with TemporaryDirectory(prefix="biodist-") as folder, Path(folder, JOURNAL).open("x+b") as journal:
            arguments = self._request, Path(folder), self._shown, is_warm and self._warmth.has_extras
            (process := context.Process(target=play, args=arguments)).start()
            try:
                while process.is_alive():
                    self._warmth.grow()
                    touched = self._saves.wait(self._inputs)
                    self._hear(journal)  # The round may have written them itself.
                    # Other files wait for its end, because a program that it started may be their writer.
                    if edited := list(filter(self._is_source, self._inputs.changed(touched))):
                        return edited
            finally:
                _end(process)
                self._hear(journal)
            if process.exitcode or not self._outcome:
                self._outcome = _crash(Trails(Path(folder)), process.exitcode)
        if isinstance(self._outcome, NeedsColdStart):
            return self._play(is_warm=False)
        if isinstance(self._outcome, Exception):
            print(f"Error: {self._outcome}", file=sys.stderr, flush=True)
            if self._published:
                announce(self._published.output, error=str(self._outcome))
        return []

    def _is_source(self, path: str) -> bool:
        return path.endswith(".py") or path == os.path.realpath(self._request.study)

    def _hear(self, journal: BinaryIO) -> None:
        for news in news_in(journal):
            if isinstance(news, Glance):
                self._inputs.add(news)
            elif isinstance(news, InUse):
                self._warmth.wanted.append(news)
            elif isinstance(news, Published):
                self._published = news
            elif isinstance(news, Rankings):
                self._outcome = self._shown = news
            elif isinstance(news, Exception):
                self._outcome = news

    def _next_save(self) -> list[str]:
        if (changed := self._saves.sweep(self._inputs)) and not self._is_echo(changed):
            return changed
        self._inputs.accept(changed)
        self._echoes.clear()
        self._warmth.grow()
        print("Watching for saves. Ctrl-C ends this.", flush=True)
        while not (changed := self._saves.wait(self._inputs)):
            pass
        return changed

    def _is_echo(self, changed: list[str]) -> bool:
        """Whether these files have changed during each of the last few rounds, and to no effect."""
        self._echoes.append((changed, repr(self._outcome)))
        if is_echo := self._echoes[-_MOST_ECHOES:] == self._echoes[-1:] * _MOST_ECHOES:
            print(f"Every run changes {_listed(changed)}, so only a later save of that counts.")
        return is_echo


def watch_study(study: Path, cores: int, changes: dict[str, Any]) -> None:
    """Until Ctrl-C. `changes` replace keys of the study."""
    if not study.is_file():
        raise BiodistError(f"There is no study file {study}. `biodist init FOLDER` writes one.")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Watcher(Request(study, cores, changes)).watch()


def _end(process: Any) -> None:
    """With any programs that it started. Stores appear whole or not at all, so nothing is harmed."""
    process.terminate()
    with suppress(KeyboardInterrupt):  # A second Ctrl-C.
        deadline = time.monotonic() + _GRACE_SECONDS
        while process.is_alive() and time.monotonic() < deadline:
            time.sleep(0.002)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.join()


def _crash(trails: Trails, status: int) -> BiodistError:
    try:
        trails.refuse_crashes()
    except BiodistError as crash:
        return crash
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return BiodistError(f"The run ended early ({cause}){place_of(trails.calls())}.")


def _listed(paths: list[str]) -> str:
    return one_line(some((path.removeprefix(f"{Path.cwd()}{os.sep}") for path in paths), 3))
