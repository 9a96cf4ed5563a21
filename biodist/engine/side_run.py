"""Making some of a study's stores for a command other than `run`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from biodist.engine.pending import survey
from biodist.engine.planning.jobs import Job
from biodist.engine.planning.plan import Plan
from biodist.engine.publishing import publish, refuse_foreign
from biodist.engine.run import Run
from biodist.engine.spot_checks import SpotChecks
from biodist.engine.storage.output import INDEX
from biodist.engine.storage.products import open_product
from biodist.engine.workers.interface import Meter
from biodist.steps.lazy import spread
from biodist.study.document import Document
from biodist.study.models import Study


class SideRun(Run):
    """Holds the lock on the output until `close`, and does only the jobs that it is asked for."""

    publishes = False

    def __init__(
        self, document: Document, cores: int, planner: Callable[[Study, Callable], Plan], terminal: TextIO | None = None
    ) -> None:
        self._planner = planner
        super().__init__(document, cores, read_only=False, terminal=terminal)

    def _planned(self, spread: Callable) -> Plan:
        plan = self._planner(self.study, spread)
        plan.jobs = {}
        return plan

    def product(self, job: Job) -> Any:
        """What a job makes: from its store, which is made first if it is missing or out of date."""
        if job.name not in self.plan.jobs:
            self.plan.jobs = {needed.name: needed for needed in job.lineage()}
            try:
                self._checks = SpotChecks(self.plan.jobs.values())
                self.pending = survey(self.plan, self.output, self._checks, set(), read_only=False)
                if self._outdates_results:
                    self.output.mark_unfinished()
                for name in self.pending:
                    self.build(name, self.plan.jobs[name].step)
            except BaseException:
                self.plan.jobs = {}
                raise
            finally:
                if self._progress:
                    self._progress.close()
                self._progress = None
        return open_product(self.output.stores.absolute() / job.store)

    @property
    def _outdates_results(self) -> bool:
        """Whether a user's code now gives other values for a store that the published results name."""
        index = self.output.path / INDEX
        is_changed = index.is_file() and any(cause.change for cause in self.pending.values())
        return is_changed and any(map(index.read_text().__contains__, self.pending))

    def map(self, function: Callable, items: Sequence) -> list:
        """On the study's workers."""
        with self._computing(Meter()):
            return spread(function, items)

    @contextmanager
    def writing(self, batch: str, expected: Iterable[str]) -> Iterator[Path]:
        """An empty folder, whose files then replace that batch's earlier ones in the output.

        The `expected` names are checked before any work is done.
        """
        with self._explaining_failure():
            folder = self.output.new_draft()
            refuse_foreign(self.output.path, expected, folder, batch)
            yield folder
            publish(folder, self.output.path, batch)
