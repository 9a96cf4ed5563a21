"""Real clusters on loopback, started as users start them."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from clusters import cluster, entered, write_gated_descriptor
from distributed import Security
from studies import CHECKOUT, Computed, biodist, command, metrics, palm_study, save, wait_for

from biodist import open_results
from biodist.errors import BiodistError

pytestmark = pytest.mark.checkout

OWN = {
    "mine": {"descriptor": "mine.py:mine"},
    "svm": {"like": "lbp-u-8-1", "matcher": "svm"},
    "learnt": {"fuse": ["lbp-wpca", "svm"], "rule": "weighted-sum"},
}
METHODS = ["fus1", *OWN]


@pytest.fixture
def study(palms):
    write_gated_descriptor()
    save(study := palm_study(METHODS, OWN))
    return study


def assert_same_bits(study, output):
    here = Computed(study | {"output": "here", "chunk": 5})
    for _, method, scenario in metrics(output):
        assert open_results(output).scores("palm", method, scenario).equals(here.scores(method, scenario))
        rates = here.entry(method, scenario).rates.store
        saved = Path(output, "stores", rates, "evaluation.json").read_text("utf-8")
        assert saved == here.rates(method, scenario).model_dump_json()


def test_a_cluster_survives_a_killed_worker_and_follows_edited_code(study):
    Path("closed").touch()
    with cluster(2) as address:
        with subprocess.Popen(command("biodist", "run", "--scheduler", "scheduler.json")) as run:
            try:
                os.kill(wait_for(entered).pop(), signal.SIGKILL)
                Path("closed").unlink()
                assert run.wait(240) == 0
                assert entered() - {run.pid}
            finally:
                run.kill()
        assert_same_bits(study, "out")
        Path("helper.py").write_text("STEP = 64\n")
        for path in Path().glob("entered-*"):
            path.unlink()
        with subprocess.Popen(command("biodist", "run"), env=os.environ | {"DASK_SCHEDULER_ADDRESS": address}) as run:
            assert run.wait(240) == 0
            assert entered() - {run.pid}
        assert_same_bits(study, "out")


def test_a_cluster_with_tls(study):
    # With no files to hash, the cluster is first reached from inside a job.
    study["datasets"]["palm"] |= {"root": None, "pattern": None, "generate": {"trait": "palm", "identities": 6}}
    save(study)
    security = Security.temporary()
    Path("cert.pem").write_text(security.tls_ca_file)
    Path("key.pem").write_text(security.tls_client_key)
    certificate, key = (str(Path(name).absolute()) for name in ("cert.pem", "key.pem"))
    options = "--tls-ca-file", certificate, "--tls-cert", certificate, "--tls-key", key, "--protocol", "tls"
    settings = {"CA_FILE": certificate, "CLIENT__CERT": certificate, "CLIENT__KEY": key}
    with cluster(1, *options) as address:
        assert address.startswith("tls://127.0.0.1:")
        assert "TLS" in biodist("run", "--scheduler", address, ok=False).text
        biodist(
            "run", "--scheduler", address, env={f"DASK_DISTRIBUTED__COMM__TLS__{k}": v for k, v in settings.items()}
        )
    assert_same_bits(study, "out")


def test_processes_give_the_same_bits(study):
    biodist("run", "--scheduler", "processes")
    assert_same_bits(study, "out")


def test_a_scheduler_that_does_not_answer(palms):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        save(palm_study(top={"scheduler": address}))
        text = biodist("run", ok=False).text
    assert f"{address} does not answer" in text
    assert "Traceback" not in text


def test_a_misspelt_scheduler(palms):
    with pytest.raises(BiodistError, match="Did you mean 'processes'"):
        Computed(palm_study(top={"scheduler": "proceses"}))


def test_a_worker_with_other_code(palms):
    shutil.copytree(CHECKOUT / "biodist", "copy/biodist")
    with Path("copy/biodist/methods/descriptors/lbp.py").open("a") as source:
        source.write("# Changed.\n")
    save(palm_study())
    with cluster(1, PYTHONPATH=str(Path("copy").absolute())) as address:
        assert "has other code" in biodist("run", "--scheduler", address, ok=False).text


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes")
def test_a_worker_that_cannot_see_the_files(palms):
    save(palm_study(root="/proc/self/cwd/palms"))
    with cluster(1) as address:
        assert "cannot see /proc/self/cwd/palms" in biodist("run", "--scheduler", address, ok=False).text
