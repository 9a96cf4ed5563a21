"""What a run asks of its workers, and what holds on each of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from biodist.engine.supervision.trails import Trails
from biodist.methods.whereabouts import Call


@dataclass
class Meter:
    """Follows one job's use of the workers."""

    expect: Callable[[int], None] = lambda tasks: None
    advance: Callable[[], None] = lambda: None
    seconds: float = 0.0
    """Spent in its tasks, on all workers together."""


@dataclass(frozen=True)
class RunControl:
    """What workers that may keep a run waiting can ask of it."""

    go_on: Callable[[], None]
    """Raises once the run is to stop."""
    stop: Callable[[BaseException], None]
    say: Callable[[str], None]


class Workers(Protocol):
    """Threads, processes or a cluster. All jobs of a run share them."""

    count: int

    def get(self, meter: Meter, graph: Any, keys: Any, **options: Any) -> Any:
        """With its first argument bound, this is a dask scheduler. A cluster heeds the option `gpu`."""

    def check(self, paths: Sequence[Path], trails: Trails | None = None) -> None:
        """Refuse workers, now or when they join, that have other code or do not see these paths.

        A cluster's workers leave their `trails` in a folder that they share with the run.
        """

    def calls(self) -> list[Call]:
        """The user's parts that workers outside this process are in."""

    def close(self) -> None:
        """Let them go."""


@cache
def prepare_worker() -> None:
    """One thread for each task, since dask spreads the tasks."""
    import scipy.linalg.blas  # noqa: F401 (SciPy brings its own BLAS, which must be loaded to be limited)
    import threadpoolctl
    import zarr

    threadpoolctl.threadpool_limits(1)
    zarr.config.set({"async.concurrency": 1})
