"""One run of a watched study, in a process of its own. It tells the watching process all that happens."""

import atexit
import gc
import importlib
import io
import multiprocessing
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from graphlib import TopologicalSorter
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from biodist.engine.planning.plan import Plan
from biodist.engine.publishing import published_files
from biodist.engine.report_process import standing_by
from biodist.engine.reporting import rankings_of
from biodist.engine.run import Run
from biodist.engine.storage.output import Output
from biodist.engine.supervision.lifeline import end_with_parent
from biodist.engine.supervision.trails import Trails
from biodist.engine.system_errors import in_words
from biodist.engine.watch.inputs import Lookout
from biodist.engine.watch.journal import writer
from biodist.engine.watch.live_page import publish_live
from biodist.engine.watch.warmth import InUse
from biodist.engine.workers.pools import Processes
from biodist.errors import BiodistError, OutputInUse
from biodist.report.rankings import Rankings
from biodist.study.batch_systems import BatchSystem
from biodist.study.document import Document


class Request(NamedTuple):
    """What `biodist watch` was asked for."""

    study: Path
    cores: int
    changes: dict[str, Any]
    """To the study's keys."""


class Published(NamedTuple):
    """The store of the report that is going into the output."""

    report: Path
    output: Output


class NeedsColdStart(Exception):
    """A user's code has set the environment, too late for the libraries that were loaded for it."""


def play(request: Request, folder: Path, before: Rankings | None, has_extras: bool) -> None:
    """The whole life of a round's process, which leaves its journal and trail in the folder."""
    _start_afresh()
    try:
        with Trails(folder).leaving():
            _run(request, folder, before, has_extras)
    finally:
        _end_as_python_would()


def _run(request: Request, folder: Path, before: Rankings | None, has_extras: bool) -> None:
    lookout = Lookout(tell := writer(folder))
    lookout.ignore(folder)
    lookout.start()
    try:
        document = Document.read(request.study)
        document.values |= request.changes
        run = _WatchedRun(document, request.cores, lookout, has_extras)
        try:
            run.complete(tell, before)
        finally:
            run.close()
    except NeedsColdStart as wish:
        tell(wish)
    except (BiodistError, OSError) as error:
        # What is missing may be a module, or a file that native code asked for.
        for place in (Path.cwd(), request.study.parent, *sys.path):
            lookout.note("listing", place)
        tell(BiodistError(str(in_words(error))))


def _start_afresh() -> None:
    """Drop what a fork inherits and a new process would not, and end with the watching process."""
    os.setpgid(0, 0)  # So that it can be ended with the programs that it starts.
    end_with_parent()
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    if multiprocessing.get_start_method() == "fork":
        atexit.unregister(shutil.rmtree)  # Those temporary folders are the parent's.
    importlib.invalidate_caches()
    np.random.seed()  # noqa: NPY002
    # Python would trust the bytecode of a file that is saved twice in a second with the same length.
    sys.dont_write_bytecode = True


def _end_as_python_would() -> None:
    """A fork runs no exit handlers, and does not flush the files that a user's code has left open."""
    files = [file for file in gc.get_objects() if type(file) in (io.TextIOWrapper, io.BufferedWriter)]
    atexit._run_exitfuncs()
    for file in files:
        with suppress(OSError, ValueError):
            file.flush()


class _WatchedRun(Run):
    """Orders its own jobs, since Snakemake would take longer over that than the jobs take."""

    def __init__(self, document: Document, cores: int, lookout: Lookout, has_extras: bool) -> None:
        self._lookout, self._has_extras = lookout, has_extras
        super().__init__(document, cores, read_only=False)

    def _planned(self, spread: Callable) -> Plan:
        self._lookout.ignore(
            self.output.stores, self.output.private, self.output.notice, *published_files(self.output.path)
        )
        if self.study.scheduler == "processes" and multiprocessing.get_start_method() == "fork":
            self._workers = self.until_closed(closing(Processes(self.cores, forks=True)))
        elif isinstance(self.study.scheduler, BatchSystem):  # Its jobs must be cancelled.
            signal.signal(signal.SIGTERM, lambda *_: self.stop(BiodistError("Interrupted.")))
        environment = dict(os.environ)
        plan = super()._planned(spread)
        if self._has_extras and dict(os.environ) != environment:
            raise NeedsColdStart
        return plan

    def begin(self, cores: int) -> None:
        """Wait for any other run, so that no save is lost."""
        for attempt in count():
            try:
                super().begin(cores)
                return
            except OutputInUse:
                if not attempt:
                    print(f"Waiting for another run to leave {self.output.path}.", file=sys.stderr)
                self._go_on()
                time.sleep(0.3)

    def complete(self, tell: Callable[[object], object], before: Rankings | None) -> None:
        """The figures are printed, beside those `before`, ahead of drawing the page."""
        report = self.plan.report
        for note in self.notes:
            print(note, file=sys.stderr)
        self._build_all([name for name in self.pending if name != report.name])
        with self._explaining_failure():
            rankings = rankings_of(**report.opened(lambda job: self.output.stores.absolute() / job.store))
        tell(rankings)
        print(rankings.as_text(before), flush=True)
        tell(InUse.here())
        if report.name in self.pending:
            with standing_by(self.cores):
                self._build_all([report.name])
        tell(Published(self._report, self.output))
        with self._explaining_failure():
            publish_live(self._report, self.output)
        print(f"\nReport: {self.output.path / 'report.html'}", flush=True)
        tell(InUse.here())

    def _build_all(self, names: list[str]) -> None:
        """As many at once as there are cores, like `profiles/default`."""
        jobs, running = self.plan.jobs, dict[Future, str]()
        order = TopologicalSorter({name: {needed.name for needed in jobs[name].inputs} & {*names} for name in names})
        order.prepare()
        with ThreadPoolExecutor(self.cores) as threads:
            while order.is_active() and not self.stopped:
                running |= {threads.submit(self.build, name, jobs[name].step): name for name in order.get_ready()}
                for job in wait(running, return_when=FIRST_COMPLETED).done:
                    order.done(running.pop(job))
                    if error := job.exception():
                        self.stop(error)
        self._go_on()
