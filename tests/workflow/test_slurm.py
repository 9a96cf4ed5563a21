"""A real SLURM: the one that `.ci/slurm` starts, and never a cluster that this machine happens to belong to.

A wall time is at least a minute, so two runs go on in the background while the other tests are done.
"""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace

import pytest
from clusters import ROUTES, Bystander, Followed, batch_workers, entered, write_gated_descriptor
from dask import delayed
from distributed import get_worker
from studies import CHECKOUT, biodist, palm_study, save, wait_for, write_palms

from biodist.engine.workers import cluster
from biodist.errors import BiodistError

pytestmark = [
    pytest.mark.checkout,
    pytest.mark.skipif("BIODIST_TEST_SLURM" not in os.environ, reason="needs the SLURM of .ci/slurm"),
]
FIVE = {"queue": "main", "cores": 1, "memory": "2GB", "walltime": "00:01:00", "workers": 1}
POLLING = "--slurm-init-seconds-before-status-checks=15"  # The plugin backs off from a job that has not ended by then.


def jobs(folder, states="pending,running", fields="%i"):
    """Those that were submitted from this folder, oldest first."""
    line = ["squeue", "--noheader", f"--states={states}", "--sort=i", f"--format={fields}|%Z"]
    rows = subprocess.run(line, capture_output=True, text=True, check=True).stdout.splitlines()
    return [job for job, _, place in (row.partition("|") for row in rows) if place == str(folder.resolve())]


def scancel(folder):
    (job,) = jobs(folder)
    subprocess.run(["scancel", job], check=True)


def leftovers(folder):
    return [*jobs(folder), *folder.rglob("workers-*"), *folder.glob("slurm-*")]


@pytest.fixture(scope="module", autouse=True)
def background(tmp_path_factory):
    """One study, under way on dask's workers and on Snakemake's executor."""
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", os.environ["BIODIST_TEST_SLURM"])
        folders = {route: tmp_path_factory.mktemp("slurm") for route in ROUTES}
        study = palm_study(["mine"], {"mine": {"descriptor": "mine.py:mine"}}, {"scheduler": {"slurm": FIVE}})
        for folder in folders.values():
            write_palms(folder / "palms")
            write_gated_descriptor(folder, free=10)
            save(
                study | {"chunk": 4, "output": "my 'results' %j" if folder == folders["biodist"] else "out"},
                folder / "study.yaml",
            )
        (folders["biodist"] / "closed").touch()
        options = {"biodist": [], "snakemake": ["--workflow-profile", CHECKOUT / "profiles/slurm", POLLING]}
        runs = {
            route: stack.enter_context(Followed(ROUTES[route] + options[route], cwd=folders[route])) for route in ROUTES
        }
        yield SimpleNamespace(folders=folders, runs=runs)


@contextmanager
def batch_cluster(**changes):
    with batch_workers({"slurm": FIVE | changes}) as workers:
        yield workers
    assert not leftovers(Path())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"queue": "mian"}, "SLURM refused a worker's job:\n.*invalid partition specified: mian"),
        ({"walltime": "2-00:00:00"}, r"job \d+ can never start. Its `walltime`"),
        ({"cores": 64}, r"job \d+ can never start. .*`cores`"),
        (
            {"setup": "python-of-the-node || exit"},
            "before its worker joined(?s:.*)python-of-the-node: command not found",
        ),
    ],
)
def test_a_job_that_cannot_work_is_explained(changes, message):
    with batch_cluster(**changes) as workers, pytest.raises(BiodistError, match=message):
        workers.compute([delayed(abs)(-1)])


def test_a_descriptor_needs_jobs_with_a_gpu():
    with batch_cluster() as workers, pytest.raises(BiodistError, match="Add `gpu: true`"):
        workers.compute([delayed(abs)(-1)], gpu=True)


def test_workers_that_leave_are_not_blamed_on_a_task_and_leave_their_results():
    def quick():
        with Path("quick").open("a") as calls:
            return calls.write("once")

    def slow():
        Path(f"entered-{os.getpid()}").touch()
        while Path("closed").exists():
            time.sleep(0.02)
        return "done"

    Path("closed").touch()
    with ThreadPoolExecutor(1) as aside, batch_cluster(cores=2) as workers:
        results = aside.submit(workers.compute, [delayed(quick)(), delayed(slow)()])
        for turn in range(4):  # dask would give up at the fourth.
            wait_for(lambda turn=turn: results.done() or (len(entered()) > turn and workers._last_result_at))
            scancel(Path())
        wait_for(lambda: results.done() or len(entered()) > 4)
        Path("closed").unlink()
        assert results.result() == (4, "done")
    assert Path("quick").read_text() == "once"
    assert sum("was cancelled. Another takes its place" in line for line in workers.said) == 4


def test_a_cluster_is_private_and_its_job_has_a_gpu():
    def ports():
        worker = get_worker()
        return worker.address, worker.http_server.address, worker.http_server.port, os.environ["SLURM_JOB_GPUS"]

    with batch_cluster(gpu=True, cores=2, processes=2) as workers:
        ((address, *page, gpus),) = workers.compute([delayed(ports)()], gpu=True)
        assert gpus == "0"
        assert address.startswith("tls://")
        (key,) = Path().glob("workers-*/key.pem")
        assert (key.stat().st_mode & 0o777, key.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        scheduler = workers._queue.scheduler
        for host, port in (page, (scheduler.http_server.address, scheduler.http_server.port)):
            assert host == "127.0.0.1"
            with closing(HTTPConnection(host, port)) as connection:
                connection.request("GET", "/health")
                assert connection.getresponse().status == 404
        with pytest.raises(BiodistError, match="TLS"):
            cluster.Cluster(scheduler.address, Bystander().control)


@pytest.mark.parametrize(
    ("route", "number"), [("biodist", signal.SIGINT), ("snakemake", signal.SIGTERM), ("biodist", signal.SIGKILL)]
)
def test_a_run_that_is_ended_cancels_its_jobs(palms, route, number):
    save(palm_study())
    setting = "{slurm: {queue: closed, cores: 1, memory: 1GB, walltime: 1:00:00, workers: 2}}"
    option = ["--scheduler", setting] if route == "biodist" else ["--config", f"scheduler={setting}"]
    with Followed(ROUTES[route] + option) as run:
        run.says("(PartitionDown)")
        assert set(jobs(Path(), fields="%l %m")) == {"1:00:00 954M"}
        run.send_signal(number)
        assert run.wait(60) != 0
        assert "Traceback" not in run.text
    if number == signal.SIGKILL:
        wait_for(lambda: not leftovers(Path()))
    assert not leftovers(Path())


@pytest.fixture(scope="module")
def local_metrics(background):
    biodist("run", "--scheduler", "threads", "--output", "local", cwd=background.folders["snakemake"])
    return (background.folders["snakemake"] / "local/metrics.csv").read_bytes()


def test_a_run_outlives_a_wall_time_and_a_cancelled_job(background, local_metrics):
    run, folder = background.runs["biodist"], background.folders["biodist"]
    run.says("reached its wall time. Another takes its place.")
    run.until(lambda: len(entered(folder)) == 2)
    scancel(folder)
    run.says("was cancelled. Another takes its place.")
    (folder / "closed").unlink()
    assert run.wait(240) == 0, run.text
    assert jobs(folder, "all", "%T")[:2] == ["TIMEOUT", "CANCELLED"]
    assert next(folder.glob("my*/metrics.csv")).read_bytes() == local_metrics
    assert not leftovers(folder)


def test_snakemake_s_executor_gives_the_local_results(background, local_metrics):
    run, folder = background.runs["snakemake"], background.folders["snakemake"]
    assert run.wait(400) == 0, run.text
    assert (folder / "out/metrics.csv").read_bytes() == local_metrics
    asked = jobs(folder, "all", "%k %T %C %m %l")
    assert [job.split("_")[1] for job in asked] == ["acquire", "describe", "score", "evaluate", "report"]
    assert asked[0].endswith(" COMPLETED 1 801M 11:00")
    assert asked[1].endswith(" COMPLETED 2 1001M 13:00")
