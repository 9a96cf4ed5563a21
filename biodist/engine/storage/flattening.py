"""Writing a store in layers whole, so that it needs no other."""

import time
from pathlib import Path

from biodist.engine.storage.arrays import digests_of, open_store, save_store
from biodist.engine.storage.output import Output
from biodist.engine.storage.receipts import discard, inventory, read_receipt, seal
from biodist.steps.lazy import BLOCK_BYTES, on_worker, row_bytes, rows_in


def flatten(store: Path, output: Output) -> None:
    """Its name and its values stay, so nothing that was made from it runs again."""
    layered, draft, receipt = open_store(store), output.new_draft(), read_receipt(store)
    assert receipt
    widest = max(layered.values(), key=row_bytes)
    rows = rows_in(BLOCK_BYTES, row_bytes(widest))
    variables = {name: array.variable.chunk((rows, *array.shape[1:])) for name, array in layered.items()}
    save_store(layered.assign(variables), draft, digests_of(store))
    files = on_worker(inventory, draft)
    discard(store, receipt["files"])
    seal(draft, store, receipt | {"files": files, "finished": time.time(), "rests_on": {}})
