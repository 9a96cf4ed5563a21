"""The setting for a batch system, and the jobs that it makes. No batch system is needed."""

import subprocess
import sys
from pathlib import Path

import pytest
from studies import Computed, palm_study, save

from biodist.engine import demands
from biodist.engine.planning.planner import make_plan
from biodist.engine.workers import choice
from biodist.engine.workers.job_scripts import JOB_CLASSES
from biodist.errors import BiodistError
from biodist.study.configured import study_of
from biodist.study.models import Study

FIVE = {"queue": "short", "cores": 4, "memory": "6GiB", "walltime": "02:00:00", "workers": 3}
ON_GPU = """\
import biodist

@biodist.descriptor(gpu=True)
def mine(image):
    return image // 16
"""
ON_A_WORKER = "\nimport threading\nON_A_WORKER = lambda: threading.current_thread() is not threading.main_thread()\n"


def system(scheduler):
    return Study.parse(palm_study(top={"scheduler": scheduler})).scheduler


def job(name, folder, **changes):
    return JOB_CLASSES[name]("tls://127.0.0.1:1", "job0", settings=system({name: FIVE | changes}).jobs, folder=folder)


@pytest.mark.parametrize(
    ("name", "prefix", "directives"),
    [
        ("slurm", "#SBATCH", ["-p short", "-A lab", "--cpus-per-task=4", "--mem=6144M", "-t 02:00:00", "--gres=gpu:1"]),
        ("pbs", "#PBS", ["-q short", "-A lab", "-l select=1:ncpus=4:mem=6144MB:ngpus=1", "-l walltime=02:00:00", "-V"]),
        ("lsf", "#BSUB", ["-q short", '-P "lab"', "-n 4", "-W 02:00:00", '-gpu "num=1"']),
        ("sge", "#$", ["-q short", "-P lab", "-l mem_free=1536M,gpu=1", "-l h_rt=02:00:00", "-V"]),
    ],
)
def test_a_script_asks_for_the_settings(tmp_path, name, prefix, directives):
    header = job(name, tmp_path, account="lab", gpu=True, directives="-pe smp 4").job_header.splitlines()
    assert {f"{prefix} {directive}" for directive in directives} <= set(header)
    assert header[-1] == f"{prefix} -pe smp 4"


@pytest.mark.parametrize("name", JOB_CLASSES)
def test_paths_stay_text_in_a_script(tmp_path, monkeypatch, name):
    (folder := tmp_path / 'it\'s "a" $(touch ran) `touch ran`; 100%j \\ 掌\n#x').mkdir()
    (python := folder / "python").write_text('#!/bin/sh\nprintf "%s\\0" "$PWD" "$SET_UP" "$@"\n')
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.chdir(folder)
    made = job(name, folder, cores=1, setup="export SET_UP=yes")
    subprocess.run(["bash", "-c", made.job_script()], cwd=tmp_path, check=True)
    words = made.log.read_text().split("\0")
    assert words[:2] == [str(folder), "yes"]
    assert words[words.index("--tls-key") + 1] == str(folder / "key.pem")
    assert made.end_mark.exists()
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.parametrize(
    ("scheduler", "message"),
    [
        ("slurm", r"scheduler: Give the jobs' size too"),
        ({"slrum": FIVE}, "Did you mean 'slurm'"),
        ({"slurm": FIVE, "pbs": FIVE}, "exactly one of: slurm, pbs, lsf, sge"),
        ({"slurm": FIVE | {"gpus": 1}}, "scheduler.slurm.gpus: Unknown key. Did you mean 'gpu'"),
        ({"slurm": {"cores": 2}}, "scheduler.slurm.memory: This key is required"),
        ({"slurm": FIVE | {"memory": 4000}}, "memory: .* with its unit"),
        ({"slurm": FIVE | {"memory": "0GB"}}, "memory: .* with its unit"),
        ({"slurm": FIVE | {"walltime": "2 h"}}, "walltime: .* such as 02:00:00"),
        ({"slurm": FIVE | {"workers": 0}}, "workers: .* greater than or equal to 1"),
        ({"slurm": FIVE | {"processes": 3}}, "multiple of `processes`"),
        ({"slurm": FIVE | {"queue": "short\ntouch ran"}}, "queue: .* a name"),
        ({"slurm": FIVE | {"account": "lab\n"}}, "account: .* a name"),
        ({"slurm": FIVE | {"directives": ["--qos=a\ntouch ran"]}}, "directives: .* one line"),
        ({"sge": FIVE}, "-pe smp 4"),
    ],
)
def test_a_bad_setting_is_refused(scheduler, message):
    with pytest.raises(BiodistError, match=message):
        system(scheduler)


def test_the_setting_may_arrive_as_text(tmp_path):
    as_text = {"slurm": {key: str(value) for key, value in FIVE.items()} | {"tls": "True"}}
    path = save(palm_study(top={"scheduler": "processes"}), tmp_path / "study.yaml")
    document, _ = study_of({"study": path, "scheduler": as_text}, [])
    expected = system({"slurm": FIVE | {"tls": True}})
    assert Study.parse(document.values).scheduler == expected
    assert system("{slurm: {queue: short, cores: 4, memory: 6GiB, walltime: 02:00:00, workers: 3}}") == expected
    assert system(str({"slurm": FIVE})) == expected  # As `biodist.run` passes it on.


def test_changing_to_a_batch_system_reruns_nothing(palms, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BiodistError, match=r"^The scheduler is slurm, but this machine has no `sbatch`"):
        Computed(palm_study(top={"scheduler": {"slurm": FIVE}}))
    study = palm_study(root=None, pattern=None, generate={"trait": "palm", "identities": 3})
    on_slurm = study | {"scheduler": {"slurm": FIVE}}
    here, there = Computed(study), Computed(on_slurm)
    assert not there.built
    assert there.run.plan.report.name == here.run.plan.report.name


def test_a_job_that_snakemake_has_submitted_starts_no_cluster(monkeypatch):
    slurm = system({"slurm": FIVE})
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    assert (choice.chosen(slurm, is_child=True), choice.chosen(slurm)) == ("threads", slurm)


def test_a_descriptor_that_only_workers_can_run_is_checked_there_and_stays_up_to_date(palms):
    Path("mine.py").write_text(ON_GPU.replace("    return", "    assert ON_A_WORKER()\n    return") + ON_A_WORKER)
    study = palm_study(["mine"], {"mine": {"descriptor": "mine.py:mine"}})
    assert Computed(study).built
    assert not Computed(study).built


def test_demands_follow_the_plan(palms):
    Path("mine.py").write_text(ON_GPU)
    study = palm_study(["mine", "lbp-wpca"], {"mine": {"descriptor": "mine.py:mine"}})
    built = Computed(study).built  # On this machine's threads, which offer no resources.
    assert [(job.stage, job.label) for job in built if demands.needs_gpu(job)] == [("describe", "palm, mine")]

    def asked(identities):
        study = palm_study(["lbp-wpca"], root=None, pattern=None, generate={"trait": "palm", "identities": identities})
        jobs = make_plan(Study.parse(study)).jobs.values()
        return [amount for job in jobs for amount in (demands.minutes(job, 1), demands.megabytes(job, 0))]

    assert all(small < large for small, large in zip(asked(5), asked(500), strict=True))
