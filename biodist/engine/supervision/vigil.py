"""A thread that stops the process at Ctrl-C or SIGTERM, whatever its other threads do, and speaks up in a silence.

A hung thread cannot be ended, so this one closes the open runs and then ends the process.
"""

import atexit
import os
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import ClassVar, Protocol

from biodist.engine.supervision import last_words
from biodist.engine.supervision.sentinel import AT_EXIT, PATIENCE_SECONDS, Sentinel
from biodist.errors import BiodistError
from biodist.methods import whereabouts
from biodist.methods.whereabouts import Call

CALLER = "BIODIST_INSIDE_RUN"
"""The variable that holds the id of the process that has called `biodist.run`."""
_SIGNALS = signal.SIGINT, signal.SIGTERM
_TICK_SECONDS = 0.5
_JOB_PATIENCE_SECONDS = 60
_CLOSING_SECONDS = 30
"""Enough to cancel a cluster's jobs."""


class Supervised(Protocol):
    """A run."""

    stopped: BaseException | None

    def stop(self, cause: BaseException) -> None: ...
    def close(self) -> None: ...
    def say(self, text: str) -> None: ...
    def jobs_under_way(self) -> list[Call]: ...
    def workers_calls(self) -> list[Call]: ...


ending = threading.Event()
"""Set once the process is about to be ended. Nothing should then wait for a task, or start a worker."""
_runs: list[Supervised] = []


@contextmanager
def supervising(run: Supervised) -> Iterator[None]:
    """While a run has work of its own in this process."""
    if run not in _runs:
        _runs.append(run)
    try:
        yield
    finally:
        _runs[:] = [other for other in _runs if other is not run]


def await_any_end() -> None:
    """For a thread that has failed, perhaps only because its run is being closed."""
    if ending.is_set():
        threading.Event().wait()


class Vigil:
    """Begins and ends in the main thread, and puts back all that it has changed.

    A `guest`, in Snakemake's process, raises KeyboardInterrupt there while that has no work of biodist's.
    """

    current: ClassVar["Vigil | None"] = None

    def __init__(self, guest: bool = False) -> None:
        self._guest, self._is_asked, self._closing = guest, False, ExitStack()
        self._sentinel: Sentinel | None = None
        self._has_caller = os.environ.get(CALLER) == str(os.getppid())
        self._signals, self._bell = map(self._closing.enter_context, socket.socketpair())
        self._bell.setblocking(False)
        # Unlike a handler, this works while the main thread is in native code.
        self._closing.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(self._bell.fileno()))
        for number in _SIGNALS:
            self._closing.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
        signal.signal(AT_EXIT, signal.SIG_DFL)
        self._closing.callback(signal.signal, AT_EXIT, signal.SIG_IGN)
        self.take_signals()
        whereabouts.leave_trail(self._trail)
        self._thread = threading.Thread(target=self._watch, name="vigil", daemon=True)
        self._thread.start()
        Vigil.current = self

    def take_signals(self) -> None:
        """Again, after Snakemake has taken SIGTERM to wait for its jobs."""
        for number in _SIGNALS:
            signal.signal(number, self._handle)

    def close(self) -> None:
        """It does not return if the process is being stopped."""
        if Vigil.current is self and threading.current_thread() is threading.main_thread():
            self._bell.send(b"\0")
            self._thread.join()
            whereabouts.leave_trail(None)
            if self._sentinel:
                self._sentinel.dismiss()
            self._restore()

    def _restore(self) -> None:
        Vigil.current = None
        self._closing.close()

    def _trail(self) -> int:
        """A study of built-in parts never gets here."""
        if not self._sentinel:
            self._sentinel = Sentinel(self._signals)
            if sys.stdin and not sys.stdin.closed and not sys.stdin.isatty():  # No one would answer a question.
                self._closing.callback(setattr, sys, "stdin", sys.stdin)
                sys.stdin = self._closing.enter_context(open(os.devnull))  # noqa: PTH123, SIM115
        return self._sentinel.trail.fileno()

    @property
    def _is_ours_to_stop(self) -> bool:
        return bool(not self._guest or self._is_asked or _runs or whereabouts.under_way)

    def _handle(self, number: int, _: object) -> None:
        if not self._is_ours_to_stop:
            raise KeyboardInterrupt
        self._is_asked = True  # The thread may have looked a moment too early.
        self._bell.send(bytes([number]))

    def _watch(self) -> None:
        if number := self._await_signal():
            try:
                self._stop(number)
            finally:
                os._exit(128 + number)

    def _await_signal(self) -> int:
        """Its number, or 0 from `close`."""
        in_calls, in_jobs = last_words.Silence(PATIENCE_SECONDS), last_words.Silence(_JOB_PATIENCE_SECONDS)
        while not self._has_caller or os.environ.get(CALLER) == str(os.getppid()):
            self._beat()
            if select.select([self._signals], [], [], _TICK_SECONDS)[0]:
                number = self._signals.recv(1)[0]
                if not number or (number in _SIGNALS and self._is_ours_to_stop):
                    return number
            with suppress(Exception):  # Without this thread, nothing would heed Ctrl-C.
                calls, runs = _calls(), list(_runs)
                if notice := in_calls.notice(calls) or in_jobs.notice([] if calls else _jobs()):
                    (runs[0].say if runs else last_words.tell)("\n".join([notice, *_failures(runs)]))
        return signal.SIGTERM

    def _beat(self) -> None:
        if self._sentinel:
            self._sentinel.beat()

    def _stop(self, number: int) -> None:
        ending.set()
        self._bell.send(bytes([number]))  # For the sentinel, should this thread now lose the GIL for good.
        runs, message = list(_runs), last_words.interrupted(_calls() or _jobs())
        lines = [f"Error: {message}", *_failures(runs)]
        for run in runs:
            run.stop(BiodistError(message))
        (closer := threading.Thread(target=_close_all, args=[runs], daemon=True)).start()
        closer.join(_TICK_SECONDS)  # By then the progress bars have gone.
        last_words.tell("\n".join(lines))
        deadline = time.monotonic() + _CLOSING_SECONDS
        while closer.is_alive() and time.monotonic() < deadline:
            self._beat()
            closer.join(_TICK_SECONDS)
        if self._sentinel:
            self._sentinel.dismiss()


def _calls() -> list[Call]:
    return [*list(whereabouts.under_way.values()), *(call for run in list(_runs) for call in run.workers_calls())]


def _jobs() -> list[Call]:
    return [job for run in list(_runs) for job in run.jobs_under_way()]


def _failures(runs: list[Supervised]) -> list[str]:
    """A job's error is otherwise shown only when all the others have ended."""
    return [f"The run had failed already: {run.stopped}" for run in runs if run.stopped]


def _close_all(runs: list[Supervised]) -> None:
    with suppress(Exception), ExitStack() as closing:
        closing.callback(sys.stdout.flush)
        closing.callback(atexit._run_exitfuncs)
        if multiprocessing := sys.modules.get("multiprocessing"):  # Or its exit function would wait for them.
            for process in multiprocessing.active_children():
                process.kill()
        for run in runs:
            closing.callback(run.close)


def _leave_to_parent() -> None:
    """A part's own pool of processes is ended with SIGTERM, which is none of the run's business."""
    if vigil := Vigil.current:
        if vigil._sentinel:
            vigil._sentinel.let_go()
        vigil._restore()
    _runs.clear()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)


os.register_at_fork(
    before=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS),
    after_in_parent=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS),
    after_in_child=_leave_to_parent,
)
