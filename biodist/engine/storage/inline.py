"""zarr's coroutines, run in the thread that wants their result.

zarr's blocking calls pass each chunk through its one loop and a pool of threads, and every step waits for the GIL.
dask has spread the work already.
"""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class _LoopWithoutThreads(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor: Any, function: Callable, *arguments: Any) -> Any:  # type: ignore[override]
        (future := self.create_future()).set_result(function(*arguments))
        return future


def awaited(call: Coroutine[Any, Any, Result]) -> Result:
    """The result of a call of zarr's asynchronous interface."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # A thread runs one loop at a time, and Snakemake and Jupyter have theirs.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: awaited(call)).result()
    with asyncio.Runner(loop_factory=_LoopWithoutThreads) as runner:
        return runner.run(call)
