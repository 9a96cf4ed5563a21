"""One run of a study: what is left to do, and doing one job of it. Snakemake decides the order."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

from biodist.engine.demands import needs_gpu
from biodist.engine.pending import forced_jobs, reasons, survey
from biodist.engine.planning.jobs import COMPARING, DESCRIBING, Job
from biodist.engine.planning.plan import Plan
from biodist.engine.planning.planner import make_plan
from biodist.engine.planning.presenting import refuse_undrawable
from biodist.engine.publishing import is_published, publish, refuse_foreign
from biodist.engine.spot_checks import SpotChecks
from biodist.engine.storage.output import RANKING, Output
from biodist.engine.storage.receipts import read_receipt, receipt_of, remove
from biodist.engine.supervision.trails import Trails
from biodist.engine.supervision.vigil import ending, supervising
from biodist.engine.system_errors import in_words
from biodist.engine.workers import choice
from biodist.engine.workers.interface import Meter, RunControl, Workers
from biodist.errors import BiodistError, DamagedStore, WorkerCrash, under
from biodist.methods.whereabouts import Call
from biodist.study.document import Document
from biodist.study.models import Study

if TYPE_CHECKING:
    from biodist.engine.progress import Progress

Kept = TypeVar("Kept")


class Run:
    """Plans the study. It holds the lock on its output from `begin` until `close`, or at once unless `read_only`.

    A job that Snakemake runs in a process of its own is `read_only` and a child: its parent holds the lock,
    and has checked the stores. The methods in `force` are computed anew.
    """

    publishes = True
    """Whether the report is its aim. Otherwise it leaves the published results, and their standing, alone."""

    def __init__(
        self,
        document: Document,
        cores: int,
        read_only: bool,
        terminal: TextIO | None = None,
        force: Sequence[str] = (),
        is_child: bool = False,
    ) -> None:
        self.cores, self._terminal, self._is_child, self._has_begun = cores, terminal, is_child, False
        self._closing, self._starting, self._closing_once = ExitStack(), threading.Lock(), threading.RLock()
        self._progress: Progress | None = None
        self.stopped: BaseException | None = None
        if not read_only:
            self.until_closed(supervising(self))
            self._closing.callback(self._mark_if_unplanned, document)
        try:
            with document.placing():
                self.study = Study.parse(document.values)
                with under("output"):
                    self.output = Output.named(self.study.output)
                self.plan = self._planned((lambda root: map) if read_only else self._spread)
            if not read_only:
                self.begin(cores)
            self._checks = SpotChecks(self.plan.jobs.values(), trusting=is_child)
            self._forced = forced_jobs(self.plan, force, self._checks)
            pending = survey(self.plan, self.output, self._checks, set() if is_child else self._forced, read_only)
            if self.publishes and not is_child and self.plan.report.name in pending:
                refuse_undrawable(self.plan.report)
            self.pending = pending
        except BaseException:
            self.close()
            self._go_on()  # What has stopped the workers is not the fault of the dataset that was being hashed.
            raise
        self.is_published = self.publishes and self.plan.report.name not in self.pending and self.holds_results()

    def _planned(self, spread: Callable) -> Plan:
        return make_plan(self.study, spread)

    def holds_results(self) -> bool:
        """Whether the output now shows this study's finished report."""
        return self._report.is_dir() and is_published(self._report, self.output.path) and not self.output.is_unfinished

    @property
    def _report(self) -> Path:
        return self.output.stores / self.plan.report.store

    @property
    def notes(self) -> list[str]:
        return self.plan.notes + [f"{why.damage}. It will be rebuilt." for why in self.pending.values() if why.damage]

    @cached_property
    def _reasons(self) -> dict[str, str]:
        return {job.name: why for job, why in reasons(self.plan, self.output, self.pending)}

    def explained(self, job: Job) -> str:
        """What a job is for, and why it runs."""
        return f"{job.stage:<9} {job.label}: {self._reasons.get(job.name, 'asked for')}"

    def explanation(self) -> str:
        """What would run, and why."""
        lines = [self.explained(self.plan.jobs[name]) for name in self.pending]
        if not self.is_published:
            lines.append(f"{'publish':<9} {self.output.path}: it does not hold this study's results")
        return "\n".join(["Would run:", *(f"  {line}" for line in lines)]) if lines else "Nothing to run."

    def summary(self) -> str:
        ranking = (self.output.path / RANKING).read_text(encoding="utf-8").rstrip()
        return f"{ranking}\n\nReport: {self.output.path / 'report.html'}"

    def begin(self, cores: int) -> None:
        """Take the output, once."""
        with self._starting:
            if not self._has_begun and not self._is_child:
                if self.publishes:
                    refuse_foreign(self.output.path, ["metrics.csv", "comparisons.csv", "report.html"], self._report)
                self.until_closed(self.output.locked())
                self._closing.callback(self._remove_drafts)
            self.cores, self._has_begun = cores, True

    def build(self, name: str, step: Callable[..., Any]) -> None:
        """Make one job's store with its step. The store appears whole or not at all."""
        job, progress = self.plan.jobs[name], self._start()
        store = self.output.stores.absolute() / job.store
        afresh = name in self._forced or name not in self.pending or bool(self.pending[name].change)
        with self._explaining_failure(f"{job.label}: "), progress.job(f"{job.stage} {job.label}", self._go_on) as meter:
            if old := read_receipt(store):
                remove(store, old)
            timings = self.output.new_draft() if job.stage in DESCRIBING + COMPARING else None
            with self._computing(meter, timings, needs_gpu(job)):
                self._builder.build(job, step, meter, afresh)

    def publish(self) -> None:
        """Put the report in the output folder, in place of the last one."""
        with self._explaining_failure():
            publish(self._report, self.output.path)
            self.output.mark_finished()

    def stop(self, cause: BaseException) -> None:
        """Have every running job end after its current task."""
        self.stopped = self.stopped or cause

    def until_closed(self, context: AbstractContextManager[Kept]) -> Kept:
        """Enter a context that ends with the run."""
        return self._closing.enter_context(context)

    def close(self) -> None:
        """Let the workers and the output go. At Ctrl-C, another thread does that."""
        with self._closing_once:
            self._closing.close()

    def jobs_under_way(self) -> list[Call]:
        """Each is numbered by the tasks that it has done."""
        return self._progress.under_way() if self._progress else [Call("the checks before the first job", 0)]

    def workers_calls(self) -> list[Call]:
        """The user's parts that workers in other processes are in."""
        return self._workers.calls() if "_workers" in vars(self) else []

    def say(self, line: str) -> None:
        """On the terminal."""
        if self._progress:
            self._progress.say(line)
        else:
            print(line, file=self._terminal or sys.stderr, flush=True)

    def _mark_if_unplanned(self, document: Document) -> None:
        if self.publishes and not hasattr(self, "pending"):
            _mark_earlier_results(document)

    def _remove_drafts(self) -> None:
        """Not at Ctrl-C, when a job that still runs might seal half of one. The next run does it then."""
        if not ending.is_set():
            self.output.remove_drafts()

    def _go_on(self) -> None:
        if self.stopped:
            raise self.stopped

    @cached_property
    def _workers(self) -> Workers:
        self.until_closed(supervising(self))
        scheduler = choice.chosen(self.study.scheduler, self._is_child)
        workers = choice.start(scheduler, self.cores, RunControl(self._go_on, self.stop, self.say), self.output.private)
        self._closing.callback(workers.close)
        return workers

    @contextmanager
    def _computing(self, meter: Meter, timings: Path | None = None, gpu: bool = False) -> Iterator[None]:
        from biodist.steps.lazy import Workplace, workplace

        before = workplace.set(
            Workplace(partial(self._workers.get, meter, gpu=gpu), self._workers.count, self.study.chunk, timings)
        )
        try:
            yield
        finally:
            workplace.reset(before)

    def _spread(self, root: Path) -> Callable:
        """A `map` on the workers, for hashing the files below a folder."""

        def on_workers(function: Callable, batches: list) -> list:
            from biodist.steps.lazy import spread

            try:
                self._workers.check([root])
            except BiodistError as error:
                self.stop(error)
                raise
            with self._computing(Meter()):
                return spread(function, batches)

        return on_workers

    def _start(self) -> "Progress":
        """Check the workers and the disk, before the first job."""
        from biodist.engine.building import Builder
        from biodist.engine.progress import Progress
        from biodist.engine.space import check_space

        with self._starting, self._explaining_failure():
            self._go_on()
            if self._progress is None:
                if self.publishes and not self.is_published:
                    self.output.mark_unfinished()
                roots = [data.samples.origin for data in self.plan.datasets.values()]
                # A new folder, so that a worker's own output folder of the same name does not pass.
                shared = self.output.new_draft()
                self._workers.check([shared, *(root for root in roots if isinstance(root, Path))], Trails(shared))
                jobs = [self.plan.jobs[name] for name in self.pending if not self._is_child]
                with self._computing(Meter(), gpu=any(map(needs_gpu, jobs))):
                    check_space(jobs, self.output.path)
                self._builder = Builder(self.plan, self.output, self._checks)
                self._progress = Progress(self._terminal or sys.stderr, len(self.pending), self._terminal is not None)
                self._closing.callback(self._progress.close)
            return self._progress

    @contextmanager
    def _explaining_failure(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, DamagedStore) and error.store.parent == self.output.stores.absolute():
                receipt_of(error.store).unlink(missing_ok=True)
            if error is self.stopped or isinstance(error, WorkerCrash):
                raise
            is_ours = isinstance(error, BiodistError)
            raise (
                BiodistError(f"{prefix}{error}") if is_ours else in_words(error, self.output.path)
            ) from error.__cause__


def _mark_earlier_results(document: Document) -> None:
    """After a study was refused: any results in its output are not this study's."""
    with suppress(BiodistError, OSError):
        output = Output.named(str(document.values.get("output") or Study.model_fields["output"].default))
        if output.private.is_dir() and (output.path / "report.html").exists():
            with output.locked():
                output.mark_unfinished()
