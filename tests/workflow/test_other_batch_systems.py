"""PBS, LSF and SGE, with shell scripts in place of their commands."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import pytest
from clusters import batch_workers
from dask import delayed
from studies import wait_for

from biodist.errors import BiodistError, some

JOBS = {"cores": 1, "memory": "1GB", "workers": 3}
RUNNING = 'script=$(cat "$@"); setsid bash -c "$script" > /dev/null 2>&1 & echo "Job <$!> is submitted"'


@pytest.fixture
def submit_with(tmp_path, monkeypatch):
    """The numbers of cancelled jobs go to the file `cancelled`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(submitting):
        cancelling = 'printf "%s\\n" "$@" >> cancelled'
        for name, body in {"qsub": submitting, "bsub": submitting, "qdel": cancelling, "bkill": cancelling}.items():
            Path(name).write_text(f"#!/bin/sh\n{body}\n")
            Path(name).chmod(0o700)

    return install


@pytest.mark.parametrize("system", ["pbs", "lsf"])
def test_a_refusal_is_quoted(submit_with, system):
    submit_with("echo No such queue >&2; exit 1")
    with batch_workers({system: JOBS}) as workers, pytest.raises(BiodistError, match="job:\n  No such queue\n"):
        workers.compute([delayed(abs)(-1)])


def test_a_worker_that_dies_at_its_start_is_quoted(submit_with):
    submit_with(RUNNING)
    setting = {"lsf": JOBS | {"setup": "echo No module cuda; exit 1"}}
    with batch_workers(setting) as workers, pytest.raises(BiodistError, match="were:\n  No module cuda\n"):
        workers.compute([delayed(abs)(-1)])


def test_a_node_without_biodist_is_named(submit_with):
    submit_with(RUNNING)
    Path("biodist.py").write_text("raise ImportError('not installed')")
    with batch_workers({"pbs": JOBS | {"setup": "export PYTHONPATH=."}}) as workers:
        workers.check([])
        with pytest.raises(BiodistError, match=r"The worker tls://.* cannot import biodist \(not installed\)"):
            workers.compute([delayed(some)("a task that only biodist can unpickle")])


def test_a_node_that_cannot_reach_the_scheduler(submit_with):
    with socket.socket() as closed, dask.config.set({"jobqueue.pbs.death-timeout": 1}):
        closed.bind(("127.0.0.1", 0))
        submit_with(f'sed -i "s|tls://[^ ]*:[0-9]*|tls://127.0.0.1:{closed.getsockname()[1]}|" "$1"; {RUNNING}')
        with batch_workers({"pbs": JOBS}) as workers, pytest.raises(BiodistError, match="Set `interface`"):
            workers.compute([delayed(abs)(-1)])


def test_a_limit_on_jobs_is_kept_to_and_the_accepted_one_is_cancelled(submit_with):
    submit_with("mkdir first 2> /dev/null && echo 7.server && exit; echo Too many jobs; exit 1")
    # All tasks wait for one, as a step's blocks wait for their arguments, and yet more jobs are asked for.
    with ThreadPoolExecutor(1) as aside, batch_workers({"pbs": JOBS}) as workers:
        results = aside.submit(workers.compute, list(map(delayed(abs), [delayed(abs)(-1)] * 100)))
        wait_for(lambda: results.done() or any("the queue has PBS job 7." in line for line in workers.said))
        assert [line for line in workers.said if "Too many" in line] == [
            "PBS refused a worker's job:\n  Too many jobs\nThe run goes on with the 1 that it took."
        ]
    assert set(Path("cancelled").read_text().split()) == {"7"}


def test_jobs_that_never_finish_a_task_are_not_replaced_for_ever(submit_with):
    submit_with(RUNNING)
    with batch_workers({"sge": JOBS}) as workers, pytest.raises(BiodistError, match="without finishing a task"):
        workers.compute([delayed(os.killpg)(0, signal.SIGTERM)])  # As a wall time does.
    assert sum("Another takes its place" in line for line in workers.said) == 2
