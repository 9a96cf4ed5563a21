"""An adaptive dask-jobqueue cluster that opens no more than it must, and leaves nothing behind."""

import math
import socket
import subprocess
import tempfile
import uuid
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

import dask
from distributed import Adaptive, SchedulerPlugin, Security

from biodist.engine.workers.cluster import silence_dask
from biodist.engine.workers.job_scripts import CERTIFICATE, JOB_CLASSES, KEY, JobQueueCluster, WorkerJob
from biodist.errors import BiodistError
from biodist.study.batch_systems import BatchSystem

_IDLE_SECONDS = 60
_BUSY_SECONDS = 5
_UNTIMED_SECONDS = 0.5
_DASK_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    # dask blames a task for every worker that leaves with it. `BatchCluster` knows why each has left.
    "distributed.scheduler.allowed-failures": 10**9,
    "distributed.deploy.lost-worker-timeout": "365d",
}
# Its input ends when the run's process does, even by SIGKILL. The last line names the jobs that are left.
_SWEEPER = """
jobs=$(tail -n 1)
[ -z "$jobs" ] || "$1" $jobs
for try in 1 2 3 4 5; do rm -rf -- "$2" && break; sleep 1; done  # Jobs that are ending still write there.
"""


def _job_of(worker_name: str) -> str:
    """Several processes of one job add a number to its name."""
    return worker_name.partition("-")[0]


def _threads_for(tasks: Any) -> float:
    """As many as the unfinished tasks of one kind can keep busy for a while."""
    count = sum(tasks.states[state] for state in ("waiting", "queued", "no-worker", "processing"))
    seconds = tasks.duration_average if tasks.duration_average >= 0 else _UNTIMED_SECONDS
    return count * min(1, seconds / _BUSY_SECONDS)


class _WholeJobs(Adaptive):
    """dask's own target overlooks tasks that wait for their arguments, which is nearly all of ours.

    It also counts single processes, and so would cancel a queued job for being mostly surplus, again and again.
    """

    async def target(self) -> int:
        queue = cast(JobQueue, self.cluster)
        cores, processes = queue.settings.cores, queue.settings.processes
        threads = sum(map(_threads_for, queue.scheduler.task_prefixes.values()))
        return math.ceil(max(await super().target() / processes, threads / cores)) * processes


class _Arrivals(SchedulerPlugin):
    def __init__(self) -> None:
        self.by_job: Counter[str] = Counter()

    def add_worker(self, scheduler: Any, worker: str) -> None:
        self.by_job[_job_of(scheduler.workers[worker].name)] += 1


class JobQueue(JobQueueCluster):
    """A scheduler in this process, and the jobs that it asks for while it has tasks.

    Their keys and logs lie in a private folder below `shared`, which the nodes must see.
    """

    def __init__(self, system: BatchSystem, shared: Path, closing: ExitStack) -> None:
        """`closing` is given all that must be undone."""
        settings, job_class = system.jobs, JOB_CLASSES[system.name]
        self.settings = settings
        shared.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="workers-", dir=shared)).absolute()
        self._sweeper = closing.enter_context(
            subprocess.Popen(
                ["/bin/sh", "-c", _SWEEPER, "sh", job_class.cancel_command, self.folder],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        )
        silence_dask(closing)
        closing.enter_context(dask.config.set(_DASK_SETTINGS))
        self._arrivals = _Arrivals()
        place = {"interface": settings.interface} if settings.interface else {"host": socket.gethostname()}
        options = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "port": 0, "plugins": [self._arrivals]}
        try:
            super().__init__(
                job_cls=job_class,
                silence_logs=False,  # Its own level would let errors through.
                security=_temporary_security(self.folder) if settings.tls else None,
                scheduler_options=place | options,
                processes=settings.processes,
                settings=settings,
                folder=self.folder,
            )
        except RuntimeError as error:
            raise BiodistError(
                f"The workers' scheduler cannot listen on {settings.interface or socket.gethostname()}: "
                f"{error.__cause__}. Set `interface` to the one of this machine's that the nodes can reach."
            ) from None
        self.shutdown_on_close = False  # Or dask would close it at exit, before the client.
        closing.callback(self._close_soon)
        self.adaptive = self.adapt(
            _WholeJobs,
            minimum=0,
            maximum_jobs=settings.workers,
            interval="1s",
            wait_count=_IDLE_SECONDS,
            worker_key=lambda worker: _job_of(worker.name),
        )

    @property
    def jobs(self) -> list[WorkerJob]:
        """Those that were submitted or refused, and have not been dropped."""
        return list(self.workers.values())

    def arrivals(self, job: WorkerJob) -> int:
        """How often a process of the job has joined. One that crashes is restarted, and joins again."""
        return self._arrivals.by_job[job.name]

    def is_connected(self, job: WorkerJob) -> bool:
        """Whether a process of the job is a worker now."""
        return any(_job_of(worker.name) == job.name for worker in list(self.scheduler.workers.values()))

    def drop(self, job: WorkerJob) -> None:
        """Cancel a job, so that another takes its place if there is work."""
        self.sync(self.scale_down, [job.name])

    def _new_worker_name(self, worker_number: int) -> str:
        """dask would give a new job the name of one that has ended."""
        return f"job{uuid.uuid4().hex[:12]}"

    async def _correct_state_internal(self) -> None:
        """Every submission and cancellation happens in here."""
        await super()._correct_state_internal()
        if self._sweeper.stdin and not self._sweeper.stdin.closed:
            self._sweeper.stdin.write(" ".join(job.job_id for job in self.jobs if job.job_id).encode() + b"\n")

    def _close_soon(self) -> None:
        with suppress(Exception):  # The sweeper cancels whatever this has not.
            self.close(timeout=5)


def _temporary_security(folder: Path) -> Security:
    temporary = Security.temporary()
    for name, content in ((CERTIFICATE, temporary.tls_worker_cert), (KEY, temporary.tls_worker_key)):
        (folder / name).touch(0o600)
        (folder / name).write_text(content)
    files = {"cert": str(folder / CERTIFICATE), "key": str(folder / KEY)}
    roles = {f"tls_{role}_{kind}": files[kind] for role in ("client", "scheduler", "worker") for kind in files}
    return Security(require_encryption=True, tls_ca_file=files["cert"], **roles)
