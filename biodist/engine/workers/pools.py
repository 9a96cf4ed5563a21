"""Workers on this machine. They open no port, and all jobs share them, so `--cores` bounds the run."""

import multiprocessing
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import dask.multiprocessing
import dask.threaded

from biodist.engine.supervision.last_words import ended
from biodist.engine.supervision.lifeline import end_with_parent
from biodist.engine.supervision.trails import Trails
from biodist.engine.supervision.vigil import await_any_end, ending
from biodist.engine.workers.interface import Meter, prepare_worker
from biodist.errors import BiodistError, WorkerCrash
from biodist.methods.whereabouts import Call
from biodist.sources import loaded_code

_ATTEMPTS = 3
_for_life = ExitStack()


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
    tasks: set[Future]
    """Those of all jobs that have not ended."""
    _max_workers: int

    def submit(self, function: Callable, /, *arguments: Any, **_: Any) -> Future:
        def finish(timed: Future) -> None:
            self.tasks.discard(timed)
            try:
                result, seconds = timed.result()
            except BaseException as error:
                future.set_exception(error)
            else:
                self.meter.seconds += seconds
                future.set_result(result)

        future: Future = Future()
        self.tasks.add(task := self.pool.submit(_timed, loaded_code(), function, *arguments))
        task.add_done_callback(finish)
        return future

    @property
    def options(self) -> dict[str, Any]:
        """For dask's local schedulers."""

        def on_start(graph: Any, state: dict) -> None:
            self.meter.expect(len(state["ready"]) + len(state["waiting"]))

        return {"pool": self, "callbacks": [(None, on_start, None, lambda *_: self.meter.advance(), None)]}


class _LocalWorkers:
    _pool: Executor

    def __init__(self, count: int) -> None:
        self.count, self._tasks = count, set[Future]()

    def _options(self, pool: Executor, meter: Meter) -> dict[str, Any]:
        return _MeteredPool(pool, meter, self._tasks, self.count).options

    def check(self, paths: Sequence[Path], trails: Trails | None = None) -> None:
        """These workers see what this process sees."""

    def calls(self) -> list[Call]:
        return []

    def close(self) -> None:
        """Wait for the tasks that are under way, but not beyond Ctrl-C."""
        while self._tasks and not ending.is_set():
            time.sleep(0.01)
        self._pool.shutdown(wait=not ending.is_set(), cancel_futures=True)


class Threads(_LocalWorkers):
    """Threads of the run's own process."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self._pool = ThreadPoolExecutor(count)

    def get(self, meter: Meter, graph: Any, keys: Any, **options: Any) -> Any:
        return dask.threaded.get(graph, keys, **self._options(self._pool, meter))


def _become_worker(trails: Trails) -> None:
    end_with_parent()
    _for_life.enter_context(trails.leaving(marks_termination=True))


class Processes(_LocalWorkers):
    """Processes that end with the run. One that is killed is replaced."""

    def __init__(self, count: int, forks: bool = False) -> None:
        """A caller that has no other threads at work yet may ask for `forks` of itself, which need import nothing."""
        super().__init__(count)
        self._replacing = threading.Lock()
        self._folder = tempfile.TemporaryDirectory(prefix="biodist-", ignore_cleanup_errors=True)
        self._start("fork" if forks else "spawn")
        if forks:
            self._pool.submit(int)  # The first task starts them all.

    def _start(self, method: str = "spawn") -> None:
        if method == "spawn":  # Python would follow a crash with a warning about the semaphores that it has cleared.
            sys.warnoptions.append("ignore:resource_tracker")
            resource_tracker.ensure_running()
            sys.warnoptions.pop()
        self._trails = Trails(Path(tempfile.mkdtemp(dir=self._folder.name)))
        context = multiprocessing.get_context(method)
        self._pool = ProcessPoolExecutor(self.count, context, _become_worker, (self._trails,))

    def calls(self) -> list[Call]:
        return self._trails.calls()

    def get(self, meter: Meter, graph: Any, keys: Any, **options: Any) -> Any:
        for _ in range(_ATTEMPTS):
            with self._replacing:
                pool, trails = self._pool, self._trails
            try:
                return dask.multiprocessing.get(graph, keys, chunksize=1, **self._options(pool, meter))
            except BrokenProcessPool:  # Tasks write whole chunks, so they can simply run again.
                await_any_end()
                with self._replacing:
                    if pool is self._pool:
                        pool.shutdown()
                        self._start()
                trails.refuse_crashes()
            except dask.multiprocessing.RemoteException as error:
                raise error.exception from error
        raise WorkerCrash(ended(trails.calls((), alive=False), f"A worker process died {_ATTEMPTS} times"))

    def close(self) -> None:
        super().close()
        self._folder.cleanup()
