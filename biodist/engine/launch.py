"""Running the workflow from `biodist run`, with Snakemake's own output in a log."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from logging.handlers import BufferingHandler

from biodist.engine.run import Run
from biodist.engine.system_errors import in_words
from biodist.errors import BiodistError
from biodist.paths import checkout_file


def complete(run: Run) -> None:
    """Do whatever the run has left to do, with the settings of `profiles/default`."""
    if run.is_published and not run.pending:
        return
    from snakemake.exceptions import WorkflowError

    try:
        with _logging(run) as complaints:
            _execute(run, complaints)
    except WorkflowError as error:
        causes = [record.getMessage() for record in complaints.buffer[:1]]
        run.stop(BiodistError("\n".join([f"Snakemake stopped: {error}", *causes, f"See {run.output.log}."])))
    except OSError as error:
        run.stop(in_words(error, run.output.path))
    if run.stopped:
        raise run.stopped


@contextmanager
def _logging(run: Run) -> Iterator[BufferingHandler]:
    """Yields a handler that keeps errors in memory, for the log's disk may be full."""
    complaints = BufferingHandler(capacity=2**30)
    complaints.setLevel(logging.ERROR)
    log = run.output.log.open("w", encoding="utf-8", errors="backslashreplace")
    try:
        with redirect_stderr(log):
            yield complaints
    finally:
        with suppress(OSError):
            log.close()


def _execute(run: Run, complaints: logging.Handler) -> None:
    from snakemake.api import GreedySchedulerSettings, SnakemakeApi
    from snakemake.logging import logger
    from snakemake.settings import types as settings

    from biodist.engine.rules import Rules

    executing = settings.ExecutionSettings(use_threads=True, keep_metadata=False, ignore_incomplete=True, lock=False)
    # Snakemake would write a log in the working folder and a cache in the home folder, and both may be read-only.
    storage = settings.StorageSettings(
        shared_fs_usage=settings.SharedFSUsage.all() - {settings.SharedFSUsage.SOURCE_CACHE}
    )
    with SnakemakeApi(settings.OutputSettings(enable_file_logging=False)) as api, ExitStack() as restoring:
        Rules.prepared = run
        restoring.callback(setattr, Rules, "prepared", None)
        if threading.current_thread() is threading.main_thread():
            restoring.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        workflow = api.workflow(
            settings.ResourceSettings(cores=run.cores, max_threads=1),
            storage_settings=storage,
            snakefile=checkout_file("workflow/Snakefile"),
        )
        logger.addHandler(complaints)
        restoring.callback(logger.removeHandler, complaints)
        workflow.dag(settings.DAGSettings(rerun_triggers={settings.RerunTrigger.MTIME})).execute_workflow(
            execution_settings=executing,
            scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
            scheduler_settings=GreedySchedulerSettings(),
        )
