"""Which of a plan's jobs have to run, and why."""

import copy
import json
import re
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from biodist.engine.planning.jobs import PRODUCTS, Job
from biodist.engine.planning.plan import Plan
from biodist.engine.spot_checks import SpotChecks
from biodist.engine.storage.output import Output
from biodist.engine.storage.receipts import damage, edition, read_receipt, receipt_of, remove, write_receipt
from biodist.errors import BiodistError, suggest

_STORE = re.compile(r"[a-z]-[0-9a-f]{16}")
_WORDS = {
    "samples": "the images or their names",
    "roles": "the trials",
    "trials": "the trials",
    "acquisition": "the region, crop or size",
    "description": "the descriptor",
    "matching": "the matcher",
    "content": "the features",
    "code": "biodist's code",
}


class Cause(NamedTuple):
    """Why a job has to run. Both are empty if it has no store, or one that was made from other inputs."""

    damage: str = ""
    change: str = ""


def forced_jobs(plan: Plan, methods: Sequence[str], checks: SpotChecks) -> set[str]:
    """The jobs of these methods, and the report. Files that only biodist has read are known by their content."""
    rates: dict[str, list[Job]] = {}
    for entry in plan.entries:
        for name in {entry.method, entry.sweep or entry.method}:
            rates.setdefault(name, []).extend([entry.rates, *(own.rates for own in entry.degraded)])
    if unknown := [method for method in methods if method not in rates]:
        raise BiodistError(f"The study runs no method '{unknown[0]}' to force. {suggest(unknown[0], rates)}")
    jobs = [job for method in methods for last in rates[method] for job in last.lineage()]
    jobs += filter(None, [plan.jobs[job.name].shortcut for job in jobs])
    return {job.name for job in jobs if job.inputs or checks.concerns(job)} | ({plan.report.name} if jobs else set())


def survey(plan: Plan, output: Output, checks: SpotChecks, forced: set[str], read_only: bool) -> dict[str, Cause]:
    """The jobs without a store that is whole and up to date. Unless `read_only`, any other store of theirs goes."""
    pending: dict[str, Cause] = {}
    editions: dict[str, str] = {}
    for name, job in plan.jobs.items():
        store, inputs = output.stores / job.store, [editions[one.name] for one in job.inputs]
        receipt = read_receipt(store)
        before = receipt and copy.copy(receipt["files"])
        if receipt is None or receipt.get("edition", "") != edition(receipt.get("making", ""), inputs):
            pending[name] = Cause()
        elif fault := damage(store, receipt):
            pending[name] = Cause(damage=f"{store} is damaged: {fault}")
        elif change := "forced" if name in forced else not checks.trusting and checks.change(job, store):
            pending[name] = Cause(change=change)
        elif receipt["files"] != before and not read_only:
            write_receipt(store, receipt)
        making = _new_making(job, checks) if name in pending or not receipt else receipt.get("making", "")
        editions[name] = edition(making, inputs)
    for name in pending if not read_only else ():
        if receipt := read_receipt(store := output.stores / plan.jobs[name].store):
            if pending[name].change and receipt.get("making") and receipt.get("kin"):
                output.disown(receipt["kin"])
            remove(store, receipt)
        receipt_of(store).unlink(missing_ok=True)
    return pending


def _new_making(job: Job, checks: SpotChecks) -> str:
    """biodist's own code gives the same each time, so what follows a store that it rebuilds need not run again."""
    return uuid.uuid4().hex if checks.concerns(job) else ""


def new_edition(job: Job, output: Output, checks: SpotChecks, making: str | None) -> dict[str, str]:
    """For the receipt of a job that is done now, and may go on with the `making` of an earlier store."""
    inputs = [(read_receipt(output.stores / one.store) or {}).get("edition", "") for one in job.inputs]
    return {"making": (making := making or _new_making(job, checks)), "edition": edition(making, inputs)}


def reasons(plan: Plan, output: Output, pending: dict[str, Cause]) -> Iterator[tuple[Job, str]]:
    """Each pending job, with how it differs from the latest store that was made for the same purpose."""
    receipts = sorted((receipt for _, receipt in output.receipts()), key=lambda receipt: receipt["finished"])
    latest = {(receipt["stage"], receipt["label"]): receipt["recipe"] for receipt in receipts}
    for name, cause in pending.items():
        job, fault = plan.jobs[name], cause.damage or cause.change
        before = latest.get((job.stage, job.label))
        follows = dict.fromkeys(PRODUCTS[one.stage] for one in job.inputs if one.name in pending)
        if fault or before is None:
            yield job, fault or "new"
        elif job.stage != "report" and (changes := list(_changes(before, json.loads(json.dumps(job.recipe))))):
            yield job, "; ".join(dict.fromkeys(changes))
        else:
            yield (
                job,
                f"its input changes ({', '.join(follows)})" if follows else "its inputs or the study changed",
            )


def _changes(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key, value in now.items():
        old, subject = before.get(key), _WORDS.get(key, key)
        if value == old or _STORE.search(str(value)):
            continue
        if not (isinstance(value, dict) and isinstance(old, dict)):
            yield f"{subject} changed"
            continue
        old, value = (recipe | recipe.get("settings", {}) | {"settings": None} for recipe in (old, value))
        for setting in (setting for setting in value if value[setting] != old.get(setting)):
            if setting == "code" or isinstance(value[setting], dict):
                yield f"{subject}: its {setting} changed"
            else:
                yield f"{subject}: {setting} changed from {old.get(setting)} to {value[setting]}"
