"""dask-jobqueue's jobs, with biodist's settings in their scripts and a record of what became of them."""

import math
import shlex
import sys
import time
import uuid
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dask.utils import parse_bytes
from distributed.core import Status

from biodist.engine.workers.cluster import GPU
from biodist.study.batch_systems import WorkerJobs

# Its import would make Ctrl-C end the process as a success, and so fails in any thread but the main one.
with patch("signal.signal"):
    from dask_jobqueue import JobQueueCluster as JobQueueCluster
    from dask_jobqueue import lsf, pbs, sge, slurm

CERTIFICATE, KEY = "certificate.pem", "key.pem"
_ENVIRONMENT = {
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__DAEMON": "False",  # A user's code may start processes.
}


class WorkerJob:
    """What the four systems' jobs share. Each leaves its log in `folder`, and a mark when its script ends.

    dask-jobqueue quotes nothing, so no path is left to it.
    """

    job_id: str | None
    name: str

    def __init__(self, scheduler: str, name: str, settings: WorkerJobs, folder: Path, **options: Any) -> None:
        self.log = folder / f"{uuid.uuid4().hex}.log"
        self.end_mark = self.log.with_suffix(".ended")
        self.submitted_at, self.refusal = time.monotonic(), ""
        prologue = [
            f"exec > {shlex.quote(str(self.log))} 2>&1 || exit",
            shlex.join(["trap", shlex.join(["touch", str(self.end_mark)]), "EXIT"]),
            f"cd {shlex.quote(str(Path.cwd()))} || exit",
            *settings.setup,
            shlex.join(["export", *map("=".join, _ENVIRONMENT.items())]),
        ]
        # Results are small, so a worker that dask paused for its memory would have nothing to spill, and never go on.
        arguments = ["--memory-limit", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        if settings.tls:
            arguments += ["--tls-ca-file", str(folder / CERTIFICATE), "--tls-cert", str(folder / CERTIFICATE)]
            arguments += ["--tls-key", str(folder / KEY)]
        if settings.gpu:
            arguments += ["--resources", f"{GPU}=1"]
        options |= {
            "security": None,
            "job_name": "biodist",
            "python": shlex.join([sys.executable, "-P"]),
            "job_script_prologue": prologue,
            "worker_extra_args": list(map(shlex.quote, arguments)),
            **settings.model_dump(include={"queue", "cores", "memory", "walltime", "processes"}),
            **self._own_options(settings, math.ceil(parse_bytes(settings.memory) / 2**20)),
        }
        options["job_extra_directives"] += settings.directives
        super().__init__(scheduler, name, **options)  # type: ignore[call-arg]

    def _own_options(self, settings: WorkerJobs, mebibytes: int) -> dict[str, Any]:
        raise NotImplementedError

    async def start(self) -> None:
        """An adaptive cluster would only log a refusal, and try again for ever."""
        try:
            await super().start()  # type: ignore[misc]
        except (OSError, RuntimeError, ValueError) as error:
            words = str(error).rpartition("stdout:\n")[2].replace("stderr:\n", "")
            self.refusal, self.status = words.strip() or "It gave no reason.", Status.running

    async def close(self) -> None:
        await super().close()  # type: ignore[misc]
        self.status = Status.closed


class SlurmWorkerJob(WorkerJob, slurm.SLURMJob):
    """dask-jobqueue would round the memory up to gibibytes, which may be more than a node has."""

    def _own_options(self, settings: WorkerJobs, mebibytes: int) -> dict[str, Any]:
        directives = ["--output=/dev/null", "--no-requeue", *["--gres=gpu:1"] * settings.gpu]
        return {"account": settings.account, "job_mem": f"{mebibytes}M", "job_extra_directives": directives}


class PbsWorkerJob(WorkerJob, pbs.PBSJob):
    """In the terms of PBS Pro and OpenPBS."""

    def _own_options(self, settings: WorkerJobs, mebibytes: int) -> dict[str, Any]:
        chunk = f"select=1:ncpus={settings.cores}:mem={mebibytes}MB" + ":ngpus=1" * settings.gpu
        directives = ["-V", "-j oe", "-o /dev/null"]
        return {"account": settings.account, "resource_spec": chunk, "job_extra_directives": directives}


class LsfWorkerJob(WorkerJob, lsf.LSFJob):
    """bsub reads directives only from its input. dask-jobqueue's own way to that discards its errors."""

    submit_command = """sh -c 'bsub < "$0"'"""

    def _own_options(self, settings: WorkerJobs, mebibytes: int) -> dict[str, Any]:
        directives = ["-o /dev/null", *['-gpu "num=1"'] * settings.gpu]
        return {"project": settings.account, "use_stdin": False, "job_extra_directives": directives}


class SgeWorkerJob(WorkerJob, sge.SGEJob):
    """Grid Engine counts memory for each core."""

    def _own_options(self, settings: WorkerJobs, mebibytes: int) -> dict[str, Any]:
        resources = f"mem_free={math.ceil(mebibytes / settings.cores)}M" + ",gpu=1" * settings.gpu
        directives = ["-V", "-S /bin/bash", "-o /dev/null"]
        return {"project": settings.account, "resource_spec": resources, "job_extra_directives": directives}


JOB_CLASSES: dict[str, Any] = {"slurm": SlurmWorkerJob, "pbs": PbsWorkerJob, "lsf": LsfWorkerJob, "sge": SgeWorkerJob}
