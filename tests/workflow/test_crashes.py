"""A user's part crashes, hangs or ends the program, for real."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import LocalCluster
from PIL import Image
from studies import CHECKOUT, Computed, command, palm_study, save, wait_for

import biodist
from biodist.engine.run import Run
from biodist.engine.storage.output import Output
from biodist.engine.supervision.last_words import Silence
from biodist.engine.supervision.vigil import Vigil
from biodist.errors import BiodistError
from biodist.methods.whereabouts import Call
from biodist.study.document import Document

pytestmark = pytest.mark.checkout

PARTS = """\
import argparse, ctypes, multiprocessing, os, pathlib, re, sys, time
import biodist

def fault():
    pathlib.Path({folder!r}, "entered").touch()
    {fault}

def mine(image):
    if image.sum() == {total} and os.path.exists({folder!r} + "/armed"):
        fault()
    return image // 16

@biodist.descriptor(stack=True)
def stacked(images):
    return fault() if len(images) > 1 else images // 16

def matching(probes, gallery):
    fault()

class Learner:
    def fit(self, images, identities):
        fault()
    def transform(self, images):
        return images
"""
STUDY = palm_study(["mine"], {"mine": {"descriptor": "mine.py:mine"}})
PLACE = "the descriptor mine.py:mine on 3/2_1.png"
SNAKEMAKE = command("snakemake", "-s", CHECKOUT / "Snakefile", "--cores", 2, "--configfile", "study.yaml")
SEGFAULT = "ctypes.CDLL(None).strlen(None)"
KEEPING_THE_GIL = "ctypes.PyDLL(None).sleep(999); re.match('(a+)+$', 'a' * 99 + 'b')"
# All that watches over a run, around one call and without the numerical stack.
BARE = """\
import ctypes, multiprocessing, os, pathlib, sys, time
from biodist.engine.supervision import sentinel, vigil
from biodist.methods.whereabouts import noted

def mine():
    print("entered", flush=True)
    {fault}

def as_deep_as_in_a_run(frames=20):  # Writing these holds the process until the message is out.
    as_deep_as_in_a_run(frames - 1) if frames else noted("the part", mine)

vigil.PATIENCE_SECONDS, vigil._TICK_SECONDS = 0, {tick}
watching = vigil.Vigil()
as_deep_as_in_a_run()
watching.close()
"""


def write_parts(fault, at_import=False):
    total = int(np.asarray(Image.open("palms/3/2_1.png")).sum())
    Path("mine.py").write_text(PARTS.format(fault=fault, total=total, folder=str(Path.cwd())) + "fault()" * at_import)
    Path("armed").touch()
    save(STUDY)


@contextmanager
def started(line):
    """Gives the process and a way to read what it has said."""
    with Path("said").open("w") as said, subprocess.Popen(line, stdout=said, stderr=said) as process:
        try:
            yield process, Path("said").read_text
        finally:
            process.kill()


def bare(fault, tick=0.5):
    return started([sys.executable, "-c", BARE.format(fault=fault, tick=tick)])


@pytest.fixture
def vigil():
    yield (vigil := Vigil())
    vigil.close()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (SEGFAULT, 'A crash (Segmentation fault) in the part.\n  File "<string>", line 7 in mine\n'),
        ("ctypes.string_at(0)", "A crash (Segmentation fault) in the part."),
        ("os.abort()", "A crash (Aborted) in the part."),
        ("ctypes.CDLL(None).exit(0)", "A crash (native code called `exit`) in the part."),
    ],
)
def test_a_crash_is_named_before_the_process_has_gone(tmp_path, monkeypatch, fault, words):
    monkeypatch.chdir(tmp_path)
    with bare(fault, tick=0) as (process, said):  # So that heartbeats fall into the dump.
        assert process.wait(60)
        assert words in said()


def test_a_process_that_is_killed_in_a_part(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with bare("os.kill(os.getpid(), 9)") as (_, said):
        wait_for(lambda: "ended abruptly in the part" in said() and "memory" in said())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("library", ["CDLL", "PyDLL"], ids=["free", "keeping the GIL"])
def test_one_signal_ends_a_hang_in_native_code(tmp_path, monkeypatch, library, how):
    monkeypatch.chdir(tmp_path)
    deadlock = f"m = ctypes.create_string_buffer(99); [ctypes.{library}(None).pthread_mutex_lock(m) for _ in 'ab']"
    with bare(deadlock) as (process, said):
        wait_for(lambda: ("Still waiting for the part" if library == "CDLL" else "entered") in said())
        process.send_signal(how)
        assert process.wait(60)
        assert said().count("Error: Interrupted in the part.") == 1


def test_a_part_may_end_processes_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with bare("[multiprocessing.get_context('fork').Pool(2).terminate() for _ in range(5)]") as (process, said):
        assert process.wait(60) == 0
        assert "Error" not in said()


def test_a_long_call_is_noticed_ever_more_rarely():
    silence, hung = Silence(patience=10), Call("the part", 0)
    notices = {now: silence.notice([hung, Call("a quick one", now)], now) for now in range(400)}
    assert [now for now, notice in notices.items() if notice] == [10, 40, 120, 360]
    assert notices[120].startswith("Still waiting for the part, after 0:02:00.")


def test_built_in_parts_start_no_process_and_all_is_put_back(palms):
    def state():
        return (
            os._exit,
            sys.stdin,
            [*map(signal.getsignal, (2, 15))],
            {t.name for t in threading.enumerate()} & {"vigil"},
        )

    write_parts("pass")
    before, children = state(), set(psutil.Process().children())
    vigil = Vigil()
    Computed(palm_study())
    assert set(psutil.Process().children()) == children
    Computed(STUDY)
    vigil.close()
    assert (state(), set(psutil.Process().children())) == (before, children)


@pytest.mark.parametrize("fault", ["os._exit(0)", "sys.exit()", "raise KeyboardInterrupt", "input()"])
def test_a_part_that_would_end_the_program_or_wait_for_input(palms, vigil, fault):
    write_parts(fault)
    with pytest.raises(BiodistError, match=r"(?s)descriptor mine.py:mine failed on 3/2_1.png.*line 6, in fault"):
        Computed(STUDY)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        ({"descriptor": "mine.py:stacked"}, r"descriptor mine.py:stacked failed on \S+png and the \d+ after it"),
        ({"like": "lbp-u-8-1", "matcher": "mine.py:matching"}, "matcher mine.py:matching failed"),
        ({"like": "lbp-u-8-1", "enhance": ["mine.py:mine"]}, "enhancement mine.py:mine failed on 3/2_1.png"),
        ({"descriptor": "mine.py:Learner"}, "descriptor mine.py:Learner failed on the training samples, in `fit`"),
    ],
)
def test_each_kind_of_part_is_named(palms, vigil, method, words):
    write_parts("os._exit(0)")
    with pytest.raises(BiodistError, match=words):
        Computed(palm_study(["mine"], {"mine": method}, protocol={"enrol": 2, "probe": 2, "train": 2}))


@pytest.mark.parametrize("fault", ["argparse.ArgumentParser().parse_args()", "os._exit(0)"])
def test_a_file_that_acts_as_a_script(palms, vigil, monkeypatch, capsys, fault):
    monkeypatch.setattr(sys, "argv", ["biodist", "run"])
    write_parts(fault, at_import=True)
    with pytest.raises(BiodistError, match=r"(?s)mine.py:mine cannot be imported.*line 6, in fault.*__main__"):
        Computed(STUDY)
    assert "biodist" not in capsys.readouterr().err and sys.argv == ["biodist", "run"]


def test_a_segfault_through_python(palms):
    write_parts(SEGFAULT)
    with pytest.raises(BiodistError, match=rf'\(Segmentation fault\) in {PLACE}.\n  File "mine.py", line 6 in fault'):
        biodist.run("study.yaml", cores=2)


def test_a_segfault_in_a_worker_process(palms):
    write_parts(SEGFAULT)
    with pytest.raises(BiodistError, match=rf'^A crash .* in {PLACE}.\n  File "mine.py", line 6 in fault'):
        Computed(STUDY | {"scheduler": "processes"})


def test_a_cluster_s_only_worker_hangs_and_then_crashes(palms):
    Path("closed").touch()
    write_parts(
        f"[time.sleep(0.02) for _ in iter(pathlib.Path({str(Path.cwd())!r}, 'closed').exists, False)]; {SEGFAULT}"
    )
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        run = Run(Document(STUDY | {"scheduler": cluster.scheduler_address}), 1, read_only=False)
        with ThreadPoolExecutor(1) as thread, closing(run):
            jobs = thread.submit(lambda: [run.build(name, run.plan.jobs[name].step) for name in run.pending])
            try:
                wait_for(lambda: [call.what for call in run.workers_calls()] == [PLACE])
            finally:
                Path("closed").unlink()
            with pytest.raises(BiodistError, match=rf'^A crash .* in {PLACE}.\n  File "mine.py", line 6 in fault'):
                jobs.result(120)


@pytest.mark.parametrize(
    ("line", "fault", "how"),
    [
        (SNAKEMAKE, "time.sleep(999)", signal.SIGTERM),
        (command("biodist", "run", "-c", 1, "--scheduler", "processes"), KEEPING_THE_GIL, signal.SIGINT),
    ],
    ids=["snakemake", "processes"],
)
def test_a_hung_run_stops_and_leaves_nothing_in_the_way(palms, line, fault, how):
    write_parts(fault)
    with started(line) as (process, said):
        wait_for(Path("entered").exists)
        children = psutil.Process(process.pid).children()
        process.send_signal(how)
        assert process.wait(60) == 128 + how
    assert f"Error: Interrupted in {PLACE}." in said() and "Traceback" not in said()
    wait_for(lambda: all(not child.is_running() or child.status() == psutil.STATUS_ZOMBIE for child in children))
    assert Output(Path("out")).is_unfinished
    Path("armed").unlink()
    assert Computed(STUDY).built[0].stage == "describe"
