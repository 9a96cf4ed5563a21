"""Removing the stores that no study uses."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from biodist.engine.planning.plan import Plan
from biodist.engine.storage.flattening import flatten
from biodist.engine.storage.output import Output
from biodist.engine.storage.receipts import damage, remove

_Receipts = dict[Path, dict[str, Any]]


def clean(output: Output, plans: Iterable[Plan], dry: bool) -> tuple[list[Path], int]:
    """The stores that were removed, or would be, and the bytes that this frees.

    A store in use that has layers in others is first written whole.
    """
    used = {job.store for plan in plans for job in plan.jobs.values()}
    if not output.stores.is_dir():
        return [], 0
    with ExitStack() as closing:
        if not dry:
            closing.enter_context(output.locked())
            closing.callback(output.remove_drafts)
        receipts = dict(sorted(output.receipts(), key=lambda pair: -pair[1]["finished"]))
        unused = {store: receipt for store, receipt in receipts.items() if store.name not in used}
        layered = {s: r for s, r in receipts.items() if s not in unused and r.get("rests_on") and not damage(s, r)}
        needed = {output.stores / name for receipt in layered.values() for name in receipt["rests_on"]}
        spare = {store: receipt for store, receipt in unused.items() if store not in needed}
        if dry:
            return sorted(unused), _size(spare)
        _remove(spare)  # First, since the disk may be full.
        for store in layered:  # The latest first, for it may have layers in an earlier one.
            flatten(store, output)
        _remove({store: unused[store] for store in unused.keys() - spare.keys()})
        return sorted(unused), max(0, _size(receipts) - _size(dict(output.receipts())))


def _remove(stores: _Receipts) -> None:
    for store, receipt in stores.items():
        remove(store, receipt)


def _size(stores: _Receipts) -> int:
    return sum(size for receipt in stores.values() for _, size, *_ in receipt["files"].values())
