"""Making one job's store: from nothing, or from an earlier store and what has changed since."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from biodist import variables as v
from biodist.engine.pending import new_edition
from biodist.engine.planning.jobs import WRITERS, Job
from biodist.engine.planning.plan import Plan
from biodist.engine.reuse.lenders import Lender, Lenders, kin_of
from biodist.engine.reuse.patching import is_better_whole, patch, stores_under
from biodist.engine.reuse.remainders import WORK, Work
from biodist.engine.spot_checks import SpotChecks
from biodist.engine.storage.arrays import label_of
from biodist.engine.storage.flattening import flatten
from biodist.engine.storage.output import Output
from biodist.engine.storage.products import open_product, save_product
from biodist.engine.storage.receipts import inventory, read_receipt, seal
from biodist.engine.workers.interface import Meter
from biodist.errors import StartAgain
from biodist.methods.stopwatch import unit_seconds
from biodist.steps.acquire import refuse_failures
from biodist.steps.lazy import on_worker, workplace


class Builder:
    """Does a plan's jobs, each in the workplace of its caller."""

    def __init__(self, plan: Plan, output: Output, checks: SpotChecks) -> None:
        self._output, self._checks, self._lenders = output, checks, Lenders(plan, output, checks)
        self._stores = output.stores.absolute()

    def build(self, job: Job, step: Callable[..., Any], meter: Meter, afresh: bool) -> None:
        """The store appears whole or not at all. Made `afresh`, it takes nothing from an earlier one."""
        store, work = self._stores / job.store, WORK.get(job.stage, Work)(step, job.opened(partial(self._input, job)))
        kin = kin_of(job, work, self._output) if job.stage in WORK and not job.shortcut else None
        if kin and afresh and self._checks.concerns(job):
            self._output.disown(kin)
        lender = self._lenders.best(job, work, kin) if kin and not afresh else None
        with self._checks.watching(job, work.arguments, self._output, lender and lender.store) as arguments:
            draft = self._drafted(job, replace(work, arguments=arguments), lender, lends=bool(kin))
            if job.context.get("on_failure") == "error":
                refuse_failures(label_of(draft, v.FAILURE))
            files = on_worker(inventory, draft)
        receipt = {"store": job.store, "stage": job.stage, "label": job.label, "seconds": meter.seconds}
        receipt |= {"finished": time.time(), "recipe": job.recipe, "files": files, "kin": kin}
        receipt |= new_edition(job, self._output, self._checks, lender.receipt["making"] if lender else None)
        receipt |= {
            "unit_seconds": self._unit_seconds(job, lender),
            "rests_on": stores_under(draft, store) if lender else {},
        }
        seal(draft, store, receipt)
        if receipt["rests_on"] and is_better_whole(store):
            flatten(store, self._output)

    def _input(self, job: Job, needed: Job) -> Any:
        store = self._stores / needed.store
        return store if job.stage in WRITERS else open_product(store, is_read_often=needed is job.shortcut)

    def _drafted(self, job: Job, work: Work, lender: Lender | None, lends: bool) -> Path:
        draft = self._output.new_draft()
        try:
            if job.stage in WRITERS:
                work.step(draft, **work.arguments)
            elif lender:
                patch(work, lender, draft)
            else:
                save_product(work.result, draft, work.digests if lends else {})
        except StartAgain as wish:
            return self._drafted(job, replace(work, arguments=work.arguments | wish.args[0]), None, lends)
        return draft

    def _unit_seconds(self, job: Job, lender: Lender | None) -> float | None:
        """What one image or comparison costs, as timed by the job that did most of that work."""
        if receipt := read_receipt(self._stores / job.shortcut.store) if job.shortcut else lender and lender.receipt:
            return receipt["unit_seconds"]
        timings = workplace.get().timings
        return unit_seconds(timings) if timings else None
