"""Workers come late and leave early, and a scheduler may die."""

import signal
from contextlib import closing
from pathlib import Path

import pytest
from clusters import ROUTES, Bystander, Followed, entered, scheduler, worker, write_gated_descriptor
from dask import delayed
from distributed import LocalCluster, get_worker
from studies import Computed, palm_study, save

from biodist import open_results
from biodist.engine.workers import cluster
from biodist.engine.workers.interface import Meter
from biodist.errors import BiodistError

pytestmark = pytest.mark.checkout
WAITING = "Waiting for a worker: the scheduler at"


def gated_study(address):
    write_gated_descriptor(free=20)
    Path("closed").touch()
    save(study := palm_study(["mine"], {"mine": {"descriptor": "mine.py:mine"}}, {"scheduler": address, "chunk": 4}))
    return study


@pytest.fixture
def empty_cluster():
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **place) as local:
        yield local


@pytest.mark.parametrize("route", ROUTES)
def test_a_run_waits_for_its_first_worker_and_for_another_when_the_last_has_ended(palms, empty_cluster, route):
    study = gated_study(address := empty_cluster.scheduler_address)
    with Followed(ROUTES[route]) as run:
        run.says(WAITING)
        assert empty_cluster.scheduler.adaptive_target() == 1  # What an adaptive cluster goes by.
        with worker(address):
            run.until(entered)
        run.says(WAITING, times=2)
        Path("closed").unlink()
        with worker(address):
            assert run.wait(240) == 0, run.text
        assert run.text.count("A worker has joined") == 2
    here = Computed(study | {"output": "here", "scheduler": "threads"})
    assert open_results("out").scores("palm", "mine").equals(here.scores("mine"))


# The tests on SLURM have the other two pairs.
@pytest.mark.parametrize(("route", "number"), [("biodist", signal.SIGTERM), ("snakemake", signal.SIGINT)])
def test_a_run_that_waits_stops_at_the_first_signal(palms, empty_cluster, route, number):
    dataset = {"root": None, "pattern": None, "generate": {"trait": "palm", "identities": 3}}  # It waits in a job.
    save(palm_study(top={"scheduler": empty_cluster.scheduler_address}, **dataset))
    with Followed(ROUTES[route]) as run:
        run.says(WAITING)
        run.send_signal(number)
        assert run.wait(60) != 0
        assert "Interrupted" in run.text
        assert "Traceback" not in run.text


@pytest.mark.parametrize(("route", "number"), [("biodist", signal.SIGKILL), ("snakemake", signal.SIGTERM)])
def test_a_killed_scheduler_gets_one_message(palms, route, number):
    with scheduler() as process, worker(process.address):
        gated_study(process.address)
        with Followed(ROUTES[route]) as run:
            run.until(entered)
            process.send_signal(number)
            assert run.wait(120) != 0
            assert run.text.count("was lost") == 1
            assert run.text.rstrip().splitlines()[-1].startswith(f"Error: The scheduler at {process.address} was lost.")
            assert not any(noise in run.text for noise in ("Traceback", "distributed", "tornado")), run.text


def test_a_gpu_is_asked_for_as_a_resource(empty_cluster, monkeypatch):
    monkeypatch.setattr(cluster, "_LOOK_SECONDS", 0.05)
    monkeypatch.setattr(cluster, "_FIRST_GPU_SECONDS", 0.2)
    tasks = [delayed(lambda _: dict(get_worker().state.total_resources))(number) for number in range(8)]

    def offers(bystander):
        with closing(cluster.Cluster(empty_cluster.scheduler_address, bystander.control)) as workers:
            return delayed(tasks).compute(scheduler=lambda *job, **_: workers.get(Meter(), *job, gpu=True))

    empty_cluster.new_spec["options"] |= {"dashboard_address": "127.0.0.1:0"}
    empty_cluster.scale(1)
    with pytest.raises(BiodistError, match=r"no worker at .* offers one.* --resources GPU=1"):
        offers(Bystander())
    empty_cluster.new_spec = {
        **empty_cluster.new_spec,
        "options": empty_cluster.new_spec["options"] | {"resources": {"GPU": 1}},
    }
    empty_cluster.scale(2)
    empty_cluster.wait_for_workers(2)
    assert offers(Bystander()) == [{"GPU": 1}] * 8
