"""Refusing a cluster's workers that have other code, or do not see the study's files."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from distributed import Client, WorkerPlugin

from biodist.engine.supervision.trails import Trails
from biodist.errors import BiodistError, some
from biodist.sources import library_versions, loaded_code


class Admission:
    """Checks the workers that are there when it begins, and each that joins until it ends."""

    def __init__(self, client: Client) -> None:
        self._client, self._topic = client, ""

    def begin(self, paths: Sequence[Path], trails: Trails | None) -> None:
        """From now on, workers must see these paths."""
        fault, names = _inspection(), [str(path.absolute()) for path in paths]
        _refuse(self._client.run(fault, names, on_error="ignore"))  # A worker may be leaving.
        if problem := self._client.run_on_scheduler(fault, []):
            raise BiodistError(f"The scheduler at {self._client.scheduler.address} {problem}.")
        self.end()
        self._topic = topic = f"biodist-{uuid.uuid4().hex}"
        folder = trails and trails.folder

        class Welcome(WorkerPlugin):
            """Runs on each worker, also one that joins later. Its word arrives before that worker's results."""

            async def setup(self, worker: Any) -> None:
                self.trail = ExitStack()
                if problem := fault(names):
                    # Not `worker.log_event`, which sends later: a task that cannot be unpickled ends the worker first.
                    await worker.scheduler.log_event(topic=topic, msg={worker.address: problem})
                else:
                    from biodist.engine.supervision.trails import Trails
                    from biodist.engine.workers.interface import prepare_worker

                    prepare_worker()
                    if folder:
                        self.trail.enter_context(Trails(folder).leaving(worker.address))

            def teardown(self, worker: Any) -> None:
                self.trail.close()

        with suppress(OSError):  # The scheduler keeps the plugin even if a worker has just left.
            self._client.register_plugin(Welcome(), name=topic)

    @property
    def _is_in_force(self) -> bool:
        return bool(self._topic) and self._client.status == "running"

    def refuse_latecomers(self) -> None:
        """Raise if a worker that has joined since is at fault."""
        events = self._client.get_events(self._topic) if self._is_in_force else ()
        _refuse({worker: problem for _, event in events for worker, problem in event.items()})

    def end(self) -> None:
        """Leave nothing behind on the cluster."""
        if self._is_in_force:
            with suppress(OSError):
                self._client.unregister_worker_plugin(self._topic)


def _inspection() -> Callable[[list[str]], str]:
    """A function that says what is wrong with a worker. It is nested, to be sent whole to those that lack biodist."""
    code, libraries = loaded_code(), library_versions()

    def fault(paths: list[str]) -> str:
        import os

        try:
            from biodist import sources
        except ImportError as error:
            return f"cannot import biodist ({error}). Install the same biodist there"
        if {sources.loaded_code(), sources.digest_of(sources.read_package())} != {code}:
            return "has other code than this run. Install the same biodist there, and restart it"
        for library, version in sources.library_versions().items():
            if version != libraries[library]:
                return f"has other code: {library} {version}, not {libraries[library]}. Match the versions"
        unseen = [path for path in paths if not os.path.exists(path)]  # noqa: PTH110
        return f"cannot see {unseen[0]}. Put it on a file system that all workers share" if unseen else ""

    return fault


def _refuse(faults: dict[str, str]) -> None:
    if first := next(filter(None, faults.values()), None):
        raise BiodistError(f"The worker {some(worker for worker in faults if faults[worker] == first)} {first}.")
