"""A process that loads matplotlib while the jobs run, and then draws the report's figures on all cores.

Both hold the GIL throughout, so threads would not do.
"""

import multiprocessing
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from biodist.engine.supervision.lifeline import end_with_parent

if TYPE_CHECKING:
    from biodist.report.contents import ReportContents

_ready: list[tuple[ProcessPoolExecutor, int]] = []


@contextmanager
def standing_by(cores: int) -> Iterator[None]:
    """It is a fork, so enter this while no other thread is at work."""
    if cores == 1 or sys.platform != "linux":  # Elsewhere, a fork may not use the system's libraries.
        yield
        return
    pool = _forks(1)
    pool.submit(_rehearse)
    _ready.append((pool, cores))
    try:
        yield
    finally:
        _ready.remove((pool, cores))
        for process in list(pool._processes.values()):
            process.kill()
        pool.shutdown()


def write(contents: "ReportContents", folder: Path, otherwise: Callable) -> None:
    """Have that process fill the folder. If there is none, or it has been killed, `otherwise` makes the call."""
    for pool, cores in _ready[:1]:
        with suppress(BrokenProcessPool):
            return pool.submit(_write, contents, folder, cores).result()
    return otherwise(_write, contents, folder, 1)


def _forks(count: int) -> ProcessPoolExecutor:
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), end_with_parent)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Of threads that are idle.
        pool.submit(int)  # The first task starts them all.
    return pool


def _rehearse() -> None:
    from biodist.report.write import rehearse

    rehearse()


def _write(contents: "ReportContents", folder: Path, cores: int) -> None:
    from biodist.report.write import write_report

    def on_forks(function: Callable, charts: list) -> Iterator:
        pool = _forks(max(1, min(cores, len(charts))))
        drawings = pool.map(function, charts)
        pool.shutdown(wait=False)
        return drawings

    write_report(contents, folder, on_forks if cores > 1 else map)
