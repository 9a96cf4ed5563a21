"""`biodist watch`, and what it takes for an input."""

import os
import queue
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from studies import Computed, command, metrics, palm_study, save, wait_for

import biodist
from biodist.engine.storage.output import Output
from biodist.engine.watch.inputs import Inputs, Lookout
from biodist.report.rankings import Rankings
from biodist.report.tabular import ReportTable
from biodist.report.text import percent

MINE = """
import helper

with open("data/step.txt") as file:
    STEP = int(file.read())


def codes(image):
    with open("palms/calls.log", "a") as log:
        log.write("called\\n")
    return (image // STEP + helper.SHIFT) % 8
"""


class Watch:
    def __init__(self, *options):
        line = command("biodist", "watch", "--cores", 2, *options)
        self.process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=lambda: list(map(self._lines.put, self.process.stdout)))
        self._reader.start()

    def until(self, words="Watching"):
        text = ""
        while words not in text:
            text += self._lines.get(timeout=200)
        return text

    def end(self):
        self.process.send_signal(signal.SIGINT)
        self._reader.join()
        self.process.stdout.close()
        return self.process.wait(), "".join(self._lines.queue)


@pytest.fixture
def watch(palms):
    started = []
    yield lambda *options: started.append(Watch(*options)) or started[-1]
    for own in started:
        own.end()


def by_rename(path, text):
    Path(".draft").write_text(text)
    Path(".draft").replace(path)


def test_a_day_of_edits_ends_with_the_results_of_a_fresh_run(watch):
    study = palm_study(["mine"], {"mine": {"descriptor": "mine.py:codes", "bins": 8}}, {"output": "palms/out"})
    save(study)
    Path("mine.py").write_text(MINE)
    watching = watch()
    assert "No module named 'helper'" in watching.until()
    Path("helper.py").write_text("SHIFT = 1")
    assert "data/step.txt" in watching.until()
    Path("data").mkdir()
    Path("data/step.txt").write_text("32")
    assert "Report: palms/out/report.html" in watching.until()
    assert "<script" in Path("palms/out/report.html").read_text()
    assert not psutil.Process(watching.process.pid).net_connections("inet")
    Output(Path("palms/out")).lock().release()

    Path("unrelated.txt").touch()
    by_rename("helper.py", "SHIFT = (")
    assert "Saved: helper.py\nError: " in (text := watching.until())
    assert "SyntaxError" in text
    assert "SyntaxError" in Path("palms/out/.biodist/watch.js").read_text()
    by_rename("helper.py", "import ctypes\nctypes.string_at(0)")
    assert "A crash (Segmentation fault)" in watching.until()
    by_rename("helper.py", "print('hanging', flush=True)\nimport time\ntime.sleep(999)")
    watching.until("hanging")
    before = float(metrics("palms/out")["palm", "mine", "standard"]["eer"])
    by_rename("data/step.txt", "2")
    by_rename("helper.py", "SHIFT = 2")
    text, after = watching.until(), float(metrics("palms/out")["palm", "mine", "standard"]["eer"])
    assert f"({float(percent(after)) - float(percent(before)):+.2f})" in text

    lock = Output(Path("palms/out")).lock()
    Image.open("palms/1/2_1.png").rotate(90).save(".turned.png")
    Path(".turned.png").replace("palms/1/2_1.png")
    assert "Saved: palms/1/2_1.png" in watching.until("Waiting for another run")
    lock.release()
    watching.until()
    assert watching.end() == (0, "")
    assert "<script" not in Path("palms/out/report.html").read_text()
    fresh = Computed(study | {"output": "fresh"})
    assert biodist.open_results("palms/out").scores("palm", "mine").equals(fresh.scores("mine"))
    assert Computed(study).run.is_published


def test_worker_processes_end_with_the_watch_and_a_program_that_writes_an_input_does_not_keep_it_busy(watch):
    Path("mine.py").write_text(
        "import os\nopen('seen.txt').read()\nos.system('echo x >> seen.txt')\n"
        "def codes(image):\n    open(f'{os.getpid()}.pid', 'w').close()\n    return image // 32\n"
    )
    Path("seen.txt").touch()
    save(palm_study(["mine"], {"mine": {"descriptor": "mine.py:codes", "bins": 8}}))
    watching = watch("--scheduler", "processes")
    assert "Every run changes seen.txt" in watching.until()
    Path("mine.py").write_text("def codes(image):\n    print('hanging', flush=True)\n    __import__('time').sleep(999)")
    watching.until("hanging")
    children = psutil.Process(watching.process.pid).children(recursive=True)
    assert len(children) == 3
    watching.process.kill()
    wait_for(lambda: all(not child.is_running() or child.status() == "zombie" for child in children))


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        (lambda: Path("real/a.png").write_text("b"), ["real/a.png"]),
        (lambda: Path("real/b.png").touch(), ["real/b.png"]),
        (lambda: Path("target.txt").write_text("b"), ["real/linked.txt", "target.txt"]),
        (lambda: shutil.copytree("real", "no/such"), ["no/such/a.png"]),
        (lambda: [Path("real", name).touch() for name in (".a.png.swp", "a.png~", "own.log")], []),
    ],
)
def test_links_listings_and_missing_files_are_followed(tmp_path, monkeypatch, change, changed):
    monkeypatch.chdir(tmp_path)
    Path("real").mkdir()
    for name in ("real/a.png", "target.txt"):
        Path(name).write_text("")
    Path("link").symlink_to("real")
    Path("real/linked.txt").symlink_to("../target.txt")
    lookout = Lookout((inputs := Inputs()).add)
    for path in ("link/a.png", "link/linked.txt", "no/such/a.png"):
        lookout.note("file", path)
    lookout.note("listing", "link")
    lookout.note("own", "link/own.log")
    assert {os.path.relpath(folder) for folder in inputs.folders} >= {".", "real"}
    assert not inputs.changed()
    change()
    assert [os.path.relpath(path) for path in inputs.changed()] == changed


@given(st.integers(0, 10000), st.integers(0, 10000))
def test_a_printed_change_is_the_difference_of_the_printed_figures(old, new):
    def rankings(eer, *others):
        rows = [{"Method": name, "EER %": f"{eer / 100:.2f}"} for name in ("lbp-8", *others)]
        return Rankings({"palm": ReportTable("ranking", "", rows)})

    _, _, kept, added, _ = rankings(new, "lbp-16").as_text(rankings(old)).split("\n")
    assert kept.split() == ["lbp-8", f"{new / 100:.2f}", *[f"({(new - old) / 100:+.2f})"] * (old != new)]
    assert added.split() == ["lbp-16", "(new)", f"{new / 100:.2f}"]
