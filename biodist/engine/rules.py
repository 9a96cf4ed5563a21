"""What the Snakemake rules need of a run: their files and resources, and a call to do a job.

Reading the Snakefile only plans, so `--dag`, `--summary` and `--dry-run` neither lock nor write.
"""

import atexit
import os
import socket
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import snakemake.workflow
from snakemake.exceptions import SpawnedJobError
from snakemake.io import ancient
from snakemake.ioflags import update

from biodist.collector import spare_the_collector
from biodist.engine import demands
from biodist.engine.planning.jobs import PRODUCTS, Job
from biodist.engine.report_process import standing_by
from biodist.engine.run import Run
from biodist.engine.storage.output import AGAIN
from biodist.engine.supervision.vigil import Vigil, await_any_end
from biodist.engine.system_errors import in_words
from biodist.errors import BiodistError
from biodist.files import has_room
from biodist.sources import fingerprint
from biodist.study.configured import study_of

PLANNERS = "BIODIST_PLANNERS"
"""Through this variable, a job in a process of its own learns that its parent has planned the same study."""


class _AlreadyExplained(SystemExit, SpawnedJobError):
    """Snakemake wraps no SystemExit in a traceback, and takes a SpawnedJobError as a failed job."""


def _is_child(output: str) -> bool:
    planners = dict(entry.split("=") for entry in os.environ[PLANNERS].split(",") if entry)
    process = fingerprint([socket.gethostname(), os.getpid()])
    planner = planners.setdefault(fingerprint([str(Path.cwd()), output]), process)
    os.environ[PLANNERS] = ",".join(map("=".join, planners.items()))
    return planner != process


@contextmanager
def _records_in(folder: Path) -> Iterator[None]:
    """For a read-only working folder alone: Snakemake has no public setting for the place of `.snakemake`."""
    name = "FilePersistence" if hasattr(snakemake.workflow, "FilePersistence") else "Persistence"
    records = getattr(snakemake.workflow, name)
    setattr(snakemake.workflow, name, lambda **settings: records(**settings | {"path": folder}))
    try:
        yield
    finally:
        setattr(snakemake.workflow, name, records)


class Rules:
    """A store's receipt stands for it, because Snakemake deletes an output before its job.

    Stores are named by their fingerprints, so most are out of date exactly when their receipt is missing.
    One that must be made again under its old name is asked for by a marker that only this run knows.
    """

    prepared: ClassVar[Run | None] = None
    """The run that `biodist run` has planned already, and will itself report on."""

    def __init__(self, config: dict[str, Any], files: Sequence[str | Path], cores: Callable[[], int]) -> None:
        """`files` are Snakemake's configuration files, and `cores` tells its `--cores` once a job runs."""
        spare_the_collector()
        self._cores, self._token = cores, uuid.uuid4().hex
        self._errors: dict[str, str] = {}
        self._is_child = False
        os.environ.setdefault(PLANNERS, "")
        if not self.prepared and not Vigil.current and threading.current_thread() is threading.main_thread():
            atexit.register(Vigil(guest=True).close)
        with self._refusing():
            self.run = self.prepared or self._plan(config, files)
            scratch = Path(self.run.until_closed(tempfile.TemporaryDirectory(prefix="biodist-")))
            # Results that are another study's must look out of date too, hence an input that is newer.
            self._newer = scratch / "newer"
            self._newer.touch()
        if not has_room(Path(".snakemake" if Path(".snakemake").is_dir() else ".")):
            self.run.until_closed(_records_in(scratch / "records"))
        self._jobs = {name.rpartition("-")[2]: job for name, job in self.run.plan.jobs.items()}
        stale = () if self._is_child else self.run.pending
        self._again = {name for name in stale if (self.run.output.stores / f"{name}.json").exists()}
        if not self.prepared:
            atexit.register(self._finish)

    def _plan(self, config: dict[str, Any], files: Sequence[str | Path]) -> Run:
        document, force = study_of(config, files)
        self._is_child = _is_child(str(document.values.get("output")))
        run = Run(document, 1, read_only=True, force=force, is_child=self._is_child)
        if not self._is_child:
            print(*run.notes, sep="\n", end="\n" * bool(run.notes), file=sys.stderr)
        return run

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (BiodistError, OSError) as error:
            if self.prepared:
                raise
            sys.exit(f"Error: {in_words(error)}")

    def _finish(self) -> None:
        """After Snakemake's own last words."""
        self.run.close()
        for error in dict.fromkeys(self._errors.values()):
            print(f"\nError: {error}", file=sys.stderr)

    def _receipt(self, name: str) -> str:
        return str(self.run.output.stores / f"{name}{AGAIN + self._token if name in self._again else ''}.json")

    def _job(self, wildcards: Any) -> Job:
        if job := self._jobs.get(wildcards.key.partition(AGAIN)[0]):
            return job
        sys.exit(f"Error: the study has no store {wildcards.key}. If it or its inputs have just changed, run it again.")

    def output(self, stage: str) -> str:
        """The pattern of a stage's receipts."""
        return str(self.run.output.stores / f"{PRODUCTS[stage]}-{{key,[0-9a-f]+(?:{AGAIN}[0-9a-f]+)?}}.json")

    def log(self, stage: str) -> str:
        """The pattern of a stage's logs."""
        return str(self.run.output.logs / f"{stage}-{{key}}.log")

    def inputs(self, wildcards: Any) -> list:
        """The receipts of a job's inputs."""
        job, pending = self._job(wildcards), self.run.pending
        # A store that is whole stays right while one that it was made from is rebuilt.
        awaited = [needed for needed in job.inputs if job.name in pending or needed.name not in pending]
        return [ancient(self._receipt(needed.name)) for needed in awaited]

    def purpose(self, wildcards: Any) -> str:
        """What a job is for, and why it runs."""
        return self.run.explained(self._job(wildcards))

    def threads(self, wildcards: Any) -> int:
        """As many as the job's size can keep busy. Snakemake lowers that to `--cores`."""
        return self._job(wildcards).threads

    def memory(self, each_thread: int) -> Callable[..., int]:
        """Megabytes, given those of each thread's blocks, and as many again with each retry."""
        return lambda wildcards, threads, attempt: (
            demands.megabytes(self._job(wildcards), each_thread * threads) * attempt
        )

    def runtime(self, wildcards: Any, threads: int, attempt: int) -> int:
        """Minutes, and as many again with each retry."""
        return demands.minutes(self._job(wildcards), threads) * attempt

    def gpus(self, wildcards: Any) -> int:
        """One for a descriptor that has asked for it."""
        return int(demands.needs_gpu(self._job(wildcards)))

    @property
    def report(self) -> list:
        """The inputs of publishing."""
        receipt = ancient(self._receipt(self.run.plan.report.name))
        return [receipt] if self.run.is_published or self._is_child else [receipt, str(self._newer)]

    @property
    def published(self) -> dict[str, Any]:
        """Its outputs, which stay until they are replaced."""
        files = {"metrics": "metrics.csv", "report": "report.html"}
        return {key: update(str(self.run.output.path / name)) for key, name in files.items()}

    @property
    def everything(self) -> list[str]:
        """The results, and any store that they could do without."""
        return [*map(str, self.published.values()), *map(self._receipt, self.run.pending)]

    def begin(self) -> None:
        """Take the output. A workflow that uses this one as a module leaves that to its first job."""
        if Vigil.current and threading.current_thread() is threading.main_thread():
            Vigil.current.take_signals()
        with self._refusing():
            self.run.begin(self._cores())
        if self.run.plan.report.name in self.run.pending and not self._is_child:
            self.run.until_closed(standing_by(self.run.cores))

    def build(self, step: Callable, wildcards: Any, output: Any, log: Any, threads: int) -> None:
        """Open a job's inputs, call the step and save what it returns."""
        job = self._job(wildcards)
        with self._logged(job.name, self.run.explained(job), log[0]):
            self.run.begin(threads if self._is_child else self._cores())
            self.run.build(job.name, step)
            Path(output[0]).touch()

    def publish(self, log: Any) -> None:
        """Put the report in the output folder."""
        with self._logged("publish", f"publish {self.run.plan.report.store}", log[0]):
            self.run.begin(self._cores())
            self.run.publish()

    def show_results(self) -> None:
        """The ranking, unless `biodist run` shows it or the targets stopped short of it."""
        if not self.prepared and self.run.holds_results():
            print(self.run.summary())

    @contextmanager
    def _logged(self, name: str, purpose: str, log: str) -> Iterator[None]:
        self._errors.pop(name, None)
        outcome = "Failed."
        try:
            yield
            outcome = "Done."
        except Exception as failure:
            await_any_end()
            error = in_words(failure, self.run.output.path)
            outcome = f"Error: {error}"
            if self.prepared:
                self.run.stop(error)
            elif isinstance(error, BiodistError):
                self._errors[name] = str(error)
            else:
                raise
            raise _AlreadyExplained(1) from None
        finally:
            with suppress(OSError):  # The error may be that the disk is full.
                Path(log).write_text(f"{purpose}\n{outcome}\n", encoding="utf-8", errors="backslashreplace")
