"""Workers of a dask cluster. They may come late and leave early, so a run waits for them, and says so."""

import asyncio
import json
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from dask.core import flatten
from dask.local import nested_get
from distributed import Client, KilledWorker, Security, as_completed, connect, get_task_stream
from distributed.client import FutureCancelledError
from distributed.utils import silence_logging_cmgr

from biodist.engine.supervision.last_words import place_of
from biodist.engine.supervision.trails import Trails
from biodist.engine.supervision.vigil import ending
from biodist.engine.workers.admission import Admission
from biodist.engine.workers.interface import Meter, RunControl
from biodist.errors import BiodistError
from biodist.methods.whereabouts import Call

GPU = "GPU"
"""The dask resource that a descriptor asks for, by the name that dask's manual and dask-cuda give it."""
_ANSWER_SECONDS = 5
_LOOK_SECONDS = 1.0
_REMINDER_SECONDS = 600
_FIRST_GPU_SECONDS = 20


def address_in(scheduler_file: Path) -> str:
    """The address in a scheduler file."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads(scheduler_file.read_bytes())["address"]
    raise BiodistError(
        f"{scheduler_file} is not a dask scheduler file. Start `dask scheduler --scheduler-file` first, or set "
        "the scheduler to threads, processes or an address such as tcp://host:8786."
    )


def silence_dask(restoring: ExitStack) -> None:
    """dask logs a traceback for each lost connection. What matters of that is put in words here."""
    restoring.enter_context(silence_logging_cmgr(logging.CRITICAL + 1))
    loops = logging.getLogger("asyncio")
    restoring.callback(loops.setLevel, loops.level)
    loops.setLevel(logging.CRITICAL + 1)


async def _greet(address: str, security: Security) -> None:
    """A Client waits for ever on a port that accepts it and then says nothing."""
    connection = await connect(address, **security.get_connection_args("client"))
    await connection.close()


def _in_background(function: Callable[[], Any]) -> Future:
    """Unlike an executor's thread, this one does not hold up the end of the process."""

    def call() -> None:
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)

    outcome: Future = Future()
    threading.Thread(target=call, daemon=True).start()
    return outcome


class Cluster:
    """The workers behind a scheduler's address.

    A thread looks at them every second while there is work, and stops the run if waiting cannot help.
    """

    def __init__(self, address: str, control: RunControl, security: Security | None = None) -> None:
        self._address, self._control, self._is_closing = address, control, threading.Event()
        self._wishes: list[bool] = []
        """For each computation under way, whether it needs a GPU."""
        self._has_seen_gpu, self._gpu_missed_at = False, 0.0
        self._notice, self._noticed_at, self._last_result_at = "", 0.0, 0.0
        self._trails: Trails | None = None
        self._calls, self._lost_calls = list[Call](), list[Call]()
        with ExitStack() as closing:
            silence_dask(closing)
            try:
                security = security or Security()
                greeting = asyncio.wait_for(_greet(address, security), _ANSWER_SECONDS)
                _in_background(partial(asyncio.run, greeting)).result()  # Snakemake has an event loop in this thread.
                self._client = Client(address, timeout=_ANSWER_SECONDS, set_as_default=False, security=security)
                closing.callback(self._client.close)
                self.count = max(1, sum(self._client.nthreads().values()))
            except (OSError, ValueError, TypeError, RuntimeError) as error:
                raise BiodistError(
                    f"The dask scheduler at {address} does not answer ({str(error) or 'timed out'}). "
                    "Check that it is running, and the address and TLS settings; or use `scheduler: threads`."
                ) from None
            self._admission = Admission(self._client)
            closing.callback(self._admission.end)
            self._closing = closing.pop_all()
        self._watcher = _in_background(self._watch)

    def check(self, paths: Sequence[Path], trails: Trails | None = None) -> None:
        self._trails = trails
        self._patiently(partial(self._admission.begin, paths, trails))

    def calls(self) -> list[Call]:
        return self._calls

    def get(self, meter: Meter, graph: Any, keys: Any, gpu: bool = False, **options: Any) -> Any:
        self._wishes.append(gpu)
        try:
            return self._patiently(partial(self._compute, meter, dict(graph.__dask_graph__()), keys, gpu))
        finally:
            self._wishes.remove(gpu)

    def close(self) -> None:
        self._is_closing.set()
        wait([self._watcher], _LOOK_SECONDS if ending.is_set() else _ANSWER_SECONDS)  # A hung worker never answers.

    def _patiently(self, function: Callable[[], Any]) -> Any:
        """Any call to the cluster may block for good, but a run that is asked to stop does so at once."""
        outcome = _in_background(function)
        while not wait([outcome], 0.1).done:
            self._control.go_on()
        error = outcome.exception()
        if isinstance(error, FutureCancelledError) or (error and self._client.status != "running"):
            self._control.stop(self._loss())
            self._control.go_on()
        return outcome.result()

    def _compute(self, meter: Meter, tasks: dict, keys: Any, gpu: bool) -> Any:
        results, recording = {}, ExitStack()
        stream = recording.enter_context(get_task_stream(self._client))
        futures = list(flatten([self._client.get(tasks, keys, sync=False, resources={GPU: 1} if gpu else None)]))
        try:
            meter.expect(len(futures))
            # Each result is fetched at once, or a worker that leaves would take its finished work with it.
            for batch in as_completed(futures, loop=self._client.loop).batches():
                self._control.go_on()
                for future, result in zip(batch, self._client.gather(batch), strict=True):
                    results[future.key], self._last_result_at = result, time.monotonic()
                    future.release()
                    meter.advance()
        except KilledWorker:
            self._follow(list(self._client.nthreads()))
            raise BiodistError(
                f"Several workers ended while they held one task{place_of(self._lost_calls[-1:])}. It may "
                "end them or need more memory. If they left at their wall time, start them with a `--lifetime` "
                "below that."
            ) from None
        finally:
            for future in futures:
                future.release()
            self._admission.refuse_latecomers()
        recording.close()  # Not after a failure, when the client may have been closed.
        spans = [span for task in stream.data if task["key"] in tasks for span in task["startstops"]]
        meter.seconds += sum(span["stop"] - span["start"] for span in spans if span["action"] == "compute")
        return nested_get(keys, results)

    def _loss(self) -> BiodistError:
        return BiodistError(
            f"The scheduler at {self._address} was lost. Restart it and run again; finished steps are kept."
        )

    def _watch(self) -> None:
        """It also closes the client, which takes long if the scheduler has gone."""
        with self._closing:
            while not self._is_closing.wait(_LOOK_SECONDS):
                try:
                    if self._wishes:
                        workers = self._client.scheduler_info(n_workers=-1)["workers"]
                        self._follow(list(workers))
                        self._look(list(workers.values()))
                except Exception as error:
                    is_lost = isinstance(error, OSError) or self._client.status != "running"
                    self._control.stop(self._loss() if is_lost else error)

    def _follow(self, addresses: list[str]) -> None:
        """See which of a user's parts these workers are in, and what any others have died in."""
        if self._trails:
            self._trails.refuse_crashes()
            self._calls = self._trails.calls(addresses)
            if lost := [call for call in self._trails.calls(addresses, alive=False) if call not in self._lost_calls]:
                self._lost_calls += lost
                self._control.say(f"A worker has ended{place_of(lost)}. Another will try that again.")

    def _look(self, workers: list[dict[str, Any]]) -> None:
        self._admission.refuse_latecomers()
        self.count = max(self.count, sum(worker["nthreads"] for worker in workers))
        has_gpu = any(worker["resources"].get(GPU, 0) >= 1 for worker in workers)
        self._has_seen_gpu |= has_gpu
        if not workers:
            self._announce(f"Waiting for a worker: {self._why_none()}. Ctrl-C stops the run.")
        elif True in self._wishes and not has_gpu:
            self._await_gpu()
        elif self._notice:
            self._notice = ""
            self._control.say("A worker has joined, and the run goes on.")

    def _why_none(self) -> str:
        return f"the scheduler at {self._address} has none"

    def _await_gpu(self) -> None:
        """One that has left may be replaced. Otherwise the workers were probably started without the resource."""
        self._gpu_missed_at = self._gpu_missed_at or time.monotonic()
        if not self._has_seen_gpu and time.monotonic() - self._gpu_missed_at > _FIRST_GPU_SECONDS:
            raise BiodistError(
                f"A descriptor needs a GPU, and no worker at {self._address} offers one. Start those that have one "
                f"with `dask worker --resources {GPU}=1`, and run again."
            )
        self._announce(f"Waiting for a worker with `--resources {GPU}=1`, which a descriptor needs.")

    def _announce(self, notice: str) -> None:
        if notice != self._notice or time.monotonic() - self._noticed_at > _REMINDER_SECONDS:
            self._notice, self._noticed_at = notice, time.monotonic()
            self._control.say(notice)
