"""Workers on this machine. They open no port, and all jobs share them, so `--cores` bounds the run."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.multiprocessing
import dask.threaded

from biodist.engine.workers.interface import Meter, prepare_worker
from biodist.errors import BiodistError
from biodist.sources import loaded_code

_ATTEMPTS = 3


def _timed(expected_code: str, function: Callable, *arguments: Any) -> tuple[Any, float]:
    if loaded_code() != expected_code:
        raise BiodistError("biodist's own code changed while this run was starting its workers. Run it again.")
    prepare_worker()
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


@dataclass
class _MeteredPool(Executor):
    """One job's way into the shared pool. Tasks are timed where they run, so waiting costs nothing."""

    pool: Executor
    meter: Meter
    _max_workers: int

    def submit(self, function: Callable, /, *arguments: Any, **_: Any) -> Future:
        def finish(timed: Future) -> None:
            try:
                result, seconds = timed.result()
            except BaseException as error:
                future.set_exception(error)
            else:
                self.meter.seconds += seconds
                future.set_result(result)

        future: Future = Future()
        self.pool.submit(_timed, loaded_code(), function, *arguments).add_done_callback(finish)
        return future

    @property
    def options(self) -> dict[str, Any]:
        """For dask's local schedulers."""

        def on_start(graph: Any, state: dict) -> None:
            self.meter.expect(len(state["ready"]) + len(state["waiting"]))

        return {"pool": self, "callbacks": [(None, on_start, None, lambda *_: self.meter.advance(), None)]}


class _LocalWorkers:
    _pool: Executor

    def check(self, paths: Sequence[Path]) -> None:
        """These workers see what this process sees."""

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Threads(_LocalWorkers):
    """Threads of the run's own process."""

    def __init__(self, count: int) -> None:
        self.count, self._pool = count, ThreadPoolExecutor(count)

    def get(self, meter: Meter, graph: Any, keys: Any, **options: Any) -> Any:
        return dask.threaded.get(graph, keys, **_MeteredPool(self._pool, meter, self.count).options)


def _end_with_parent() -> None:
    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Processes(_LocalWorkers):
    """Processes that end with the run. One that dies is replaced."""

    def __init__(self, count: int, forks: bool = False) -> None:
        """A caller that has no other threads at work yet may ask for `forks` of itself, which need import nothing."""
        self.count, self._replacing = count, threading.Lock()
        self._pool = self._new_pool("fork" if forks else "spawn")
        if forks:
            self._pool.submit(int)  # The first task starts them all.

    def _new_pool(self, method: str = "spawn") -> Executor:
        return ProcessPoolExecutor(self.count, multiprocessing.get_context(method), _end_with_parent)

    def get(self, meter: Meter, graph: Any, keys: Any, **options: Any) -> Any:
        for _ in range(_ATTEMPTS):
            pool = self._pool
            try:
                return dask.multiprocessing.get(
                    graph, keys, chunksize=1, **_MeteredPool(pool, meter, self.count).options
                )
            except BrokenProcessPool:  # Tasks write whole chunks, so they can simply run again.
                with self._replacing:
                    if pool is self._pool:
                        pool.shutdown()
                        self._pool = self._new_pool()
            except dask.multiprocessing.RemoteException as error:
                raise error.exception from error
        raise BiodistError(f"A worker process died {_ATTEMPTS} times. It may have run out of memory: try fewer cores.")
