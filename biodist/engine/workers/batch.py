"""Workers in the jobs of a batch system. A job that ends is replaced, unless that cannot help."""

import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from biodist.engine.supervision.last_words import place_of
from biodist.engine.workers.cluster import Cluster
from biodist.engine.workers.interface import Meter, RunControl
from biodist.engine.workers.job_queue import JobQueue
from biodist.engine.workers.job_scripts import WorkerJob
from biodist.engine.workers.squeue import JobState, slurm_states
from biodist.errors import BiodistError, some
from biodist.study.batch_systems import BatchSystem

_SUBMIT_COMMANDS = {"slurm": "sbatch", "pbs": "qsub", "lsf": "bsub", "sge": "qsub"}
_MOST_SETBACKS = 3
_ABSENT_SECONDS = 60


class BatchCluster(Cluster):
    """A *setback* is a crash, or a job that ended with no result since it was submitted. A few in a row end the run."""

    def __init__(self, system: BatchSystem, control: RunControl, shared: Path) -> None:
        """`shared` is a folder that the nodes see."""
        self._name, self._settings = system.name, system.jobs
        if not shutil.which(command := _SUBMIT_COMMANDS[system.name]):
            raise BiodistError(
                f"The scheduler is {self._name}, but this machine has no `{command}`. Run the study on the cluster's "
                "login node, or here with `--scheduler threads`."
            )
        self._states: dict[str, JobState] = {}
        self._asked_at, self._coming = 0.0, list[WorkerJob]()
        self._seen_at: dict[str, float] = {}
        self._restarts: dict[str, int] = {}
        self._setbacks, self._last_setback_at = 0, 0.0
        with ExitStack() as closing:
            self._queue = JobQueue(system, shared, closing)
            super().__init__(self._queue.scheduler_address, control, self._queue.security)
            self._closing_queue = closing.pop_all()
        self.count = self._settings.workers * self._settings.cores

    def get(self, meter: Meter, graph: Any, keys: Any, gpu: bool = False, **options: Any) -> Any:
        if gpu and not self._settings.gpu:
            raise BiodistError(
                f"A descriptor needs a GPU, and the workers' jobs ask for none. Add `gpu: true` under `{self._name}`."
            )
        return super().get(meter, graph, keys, gpu)

    def close(self) -> None:
        with self._closing_queue:
            super().close()

    def _look(self, workers: list[dict[str, Any]]) -> None:
        self._admission.refuse_latecomers()  # Such a worker may also have ended, and this says why.
        absent = []
        for job in self._queue.jobs:
            self._count_crashes(job)
            if job.refusal:
                self._refused(job)
            elif self._queue.is_connected(job):
                self._seen_at[job.name] = time.monotonic()
            else:
                absent.append(job)
        if absent:
            self._ask_about(absent)
        for job in absent:
            state = self._state(job)
            if state.obstacle:
                raise BiodistError(
                    f"{self._title(job)} can never start. {state.obstacle} ({state.reason}). Change `scheduler`."
                )
            if state.has_ended:
                self._ended(job, state)
        self._coming = [job for job in self._queue.jobs if job.job_id and not self._queue.arrivals(job)]
        if workers or self._coming:  # Otherwise a job is about to end, or to be submitted.
            super()._look(workers)

    def _title(self, *jobs: WorkerJob) -> str:
        return f"{self._name.upper()} job{'s' * (len(jobs) > 1)} {some(job.job_id for job in jobs)}"

    def _why_none(self) -> str:
        reasons = sorted({self._state(job).reason for job in self._coming} - {"None", ""})
        return f"the queue has {self._title(*self._coming)}" + f" ({some(reasons)})" * bool(reasons)

    def _ask_about(self, jobs: list[WorkerJob]) -> None:
        """The longer they have been awaited, the less often, for all of a cluster's users share its controller."""
        awaited = time.monotonic() - max(self._seen_at.get(job.name, job.submitted_at) for job in jobs)
        if self._name == "slurm" and time.monotonic() - self._asked_at > min(awaited / 5, 60):
            self._states, self._asked_at = slurm_states(), time.monotonic()

    def _state(self, job: WorkerJob) -> JobState:
        """Where the batch system has not said, a job has ended with its script, or once its workers stay away."""
        is_lost = job.name in self._seen_at and time.monotonic() - self._seen_at[job.name] > _ABSENT_SECONDS
        return self._states.get(str(job.job_id)) or JobState("COMPLETED" * (is_lost or job.end_mark.exists()))

    def _refused(self, job: WorkerJob) -> None:
        """Sites limit the number of a user's jobs, so those that were accepted go on."""
        accepted = sum(not other.refusal for other in self._queue.jobs)
        refusal = f"{self._name.upper()} refused a worker's job:\n{_indented(job.refusal.splitlines())}"
        if not accepted:
            raise BiodistError(f"{refusal}\nChange `scheduler` to what the cluster allows.")
        if self._queue.adaptive.maximum > accepted * self._settings.processes:
            self._queue.adaptive.maximum = accepted * self._settings.processes
            self._control.say(f"{refusal}\nThe run goes on with the {accepted} that it took.")
        self._queue.drop(job)

    def _count_crashes(self, job: WorkerJob) -> None:
        restarts = self._queue.arrivals(job) - self._settings.processes
        if restarts > self._restarts.get(job.name, 0):
            self._restarts[job.name] = restarts
            if self._is_one_setback_too_many():
                raise BiodistError(
                    f"The worker of {self._title(job)} keeps being killed{place_of(self._lost_calls[-1:])}, most "
                    "likely for its memory. Raise `memory`, or lower `cores`."
                )

    def _ended(self, job: WorkerJob, state: JobState) -> None:
        has_joined, ending = self._queue.arrivals(job) > 0, f"{self._title(job)} {state.ending}"
        is_fruitless = job.submitted_at > max(self._last_result_at, self._last_setback_at)
        if not has_joined:
            is_first = not (self._last_result_at or self._seen_at or state.was_taken_away)
            if is_first or (is_fruitless and self._is_one_setback_too_many()):
                raise BiodistError(f"{ending} before its worker joined. {self._start_failure(job, state)}".strip())
        elif is_fruitless and not state.was_taken_away and self._is_one_setback_too_many():
            raise BiodistError(
                f"{ending} without finishing a task, like the {_MOST_SETBACKS - 1} before it. "
                "Raise `walltime` or `memory`, or lower `chunk`."
            )
        self._control.say(f"{ending}. Another takes its place.")
        self._queue.drop(job)

    def _is_one_setback_too_many(self) -> bool:
        self._setbacks = 1 if self._last_result_at > self._last_setback_at else self._setbacks + 1
        self._last_setback_at = time.monotonic()
        return self._setbacks >= _MOST_SETBACKS

    def _start_failure(self, job: WorkerJob, state: JobState) -> str:
        if state.was_taken_away:
            return ""
        if not job.log.exists():
            return f"It could not write to {self._queue.folder.parent}. Put the output where all nodes see it."
        log = job.log.read_text(errors="replace")
        if "Timed out starting worker" in log:
            return f"It could not reach {self._address}. Set `interface` to one that the nodes can reach."
        lines = [line for line in log.splitlines() if line.strip() and " - INFO - " not in line]
        is_traceback = len(lines) > 1 and lines[-2].startswith(" ")
        last_words = _indented(lines[-1:] if is_traceback else lines[-3:])
        remedy = "The nodes must see this Python with biodist in it, and `setup` must succeed there."
        return f"Its last words were:\n{last_words}\n{remedy}" if lines else remedy


def _indented(lines: list[str]) -> str:
    return "\n".join(f"  {line}" for line in lines)
