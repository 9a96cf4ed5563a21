"""Finding an earlier store to take rows from.

Stores are *kin* if they were made in the same way, though from other samples.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from biodist.engine.planning.jobs import Job, substituted
from biodist.engine.planning.plan import Plan
from biodist.engine.reuse.remainders import Work
from biodist.engine.spot_checks import SpotChecks
from biodist.engine.storage.arrays import digests_of
from biodist.engine.storage.layers import places_in
from biodist.engine.storage.output import Output
from biodist.engine.storage.receipts import damage, read_receipt
from biodist.sources import fingerprint

_OF_THE_SAMPLES = ("samples", "trials", "roles", "on_failure")
_MOST_CONSIDERED = 8


class Lender(NamedTuple):
    """An earlier store, and where in it each of a job's rows and columns is, or -1."""

    store: Path
    receipt: dict[str, Any]
    places: list[np.ndarray]

    @property
    def share(self) -> float:
        """Of the job's result that it holds."""
        return float(np.prod([np.mean(places >= 0) for places in self.places]))


def kin_of(job: Job, work: Work, output: Output) -> str | None:
    """None if one of the job's inputs has no kin, as loaded features and projections have not."""
    receipts = {needed.name: read_receipt(output.stores / needed.store) or {} for needed in job.inputs}
    if not all(receipt.get("kin") for receipt in receipts.values()):
        return None
    inputs = {name: [receipt["kin"], receipt["edition"]] for name, receipt in receipts.items()}
    settings = {key: value for key, value in job.recipe.items() if key not in _OF_THE_SAMPLES}
    return fingerprint([substituted(settings, lambda value: inputs.get(value, value)), work.circumstances])


class Lenders:
    """The stores that earlier runs have left. The plan's own are not among them, for a run may rebuild those."""

    def __init__(self, plan: Plan, output: Output, checks: SpotChecks) -> None:
        self._plan, self._output, self._checks = plan, output, checks

    @cached_property
    def _by_kin(self) -> dict[str, list[Path]]:
        stores: dict[str, list[Path]] = {}
        for store, receipt in sorted(self._output.receipts(), key=lambda pair: -pair[1]["finished"]):
            if receipt.get("kin") and store.stem not in self._plan.jobs:
                stores.setdefault(receipt["kin"], []).append(store.absolute())
        return stores

    def best(self, job: Job, work: Work, kin: str) -> Lender | None:
        """The one that holds most of the job's result, if the user's code would still give the same."""
        lender = max(self._whole_stores(work, kin), key=lambda lender: lender.share, default=None)
        if not (lender and lender.share and work.can_use(lender.store, lender.places)):
            return None
        if self._checks.change(job, lender.store):
            self._output.disown(kin)
            return None
        return lender

    def _whole_stores(self, work: Work, kin: str) -> Iterator[Lender]:
        for store in self._by_kin.get(kin, [])[:_MOST_CONSIDERED]:
            receipt = read_receipt(store)
            if receipt and receipt["finished"] > self._output.disowned_at(kin) and not damage(store, receipt):
                yield Lender(store, receipt, places_in(digests_of(store), work.digests) if work.digests else [])
