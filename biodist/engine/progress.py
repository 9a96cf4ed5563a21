"""What the terminal shows while a study runs: bars on a terminal, and plain lines anywhere else."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TextIO

from rich import progress
from rich.console import Console

from biodist.engine.workers.interface import Meter
from biodist.methods.whereabouts import Call

_LONG_SECONDS = 1.0
_LINE_EVERY_SECONDS = 5.0


class Progress:
    """Of all the jobs of a run, and of the tasks of each that takes long."""

    def __init__(self, stream: TextIO, jobs: int, bars: bool) -> None:
        self._stream, self._last_line = stream, time.monotonic()
        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=Console(file=stream),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not (bars and stream.isatty()),
        )
        self._bars.add_task("Steps", total=jobs)
        self._overall = self._bars.tasks[0]
        self._bars.start()

    @contextmanager
    def job(self, text: str, check: Callable[[], None]) -> Iterator[Meter]:
        """`check` is called after each task, and may raise to stop the job."""
        bar = self._bars.add_task(text, visible=False)
        task = next(task for task in self._bars.tasks if task.id == bar)

        def advance() -> None:
            check()
            self._bars.update(bar, advance=1, visible=(task.elapsed or 0) > _LONG_SECONDS)
            if self._bars.disable and time.monotonic() - self._last_line > _LINE_EVERY_SECONDS:
                self._print_line(task)

        try:
            yield Meter(lambda tasks: self._bars.reset(bar, total=tasks), advance)
            self._bars.advance(self._overall.id)
        finally:
            self._bars.remove_task(bar)

    def _print_line(self, task: progress.Task) -> None:
        self._last_line = time.monotonic()
        line = f"Step {self._overall.completed + 1:.0f} of {self._overall.total}, {task.description}"
        if task.time_remaining:
            line += f": {task.completed:.0f} of {task.total} tasks, about {timedelta(seconds=task.time_remaining)} left"
        print(line, file=self._stream, flush=True)

    def under_way(self) -> list[Call]:
        """The jobs, each with the number of its tasks that are done."""
        return [Call(f"the job `{task.description}`", int(task.completed)) for task in self._bars.tasks[1:]]

    def say(self, line: str) -> None:
        """Above the bars, if there are any."""
        self._bars.console.out(line, highlight=False)

    def close(self) -> None:
        if not self._bars.disable:
            self._bars.stop()
