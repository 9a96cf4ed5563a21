"""Folders that are read-only, full or without locks."""

import errno
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from studies import CHECKOUT, Computed, command, metrics, palm_study, save

from biodist.cli.main import biodist
from biodist.engine.launch import complete
from biodist.engine.run import Run
from biodist.engine.storage.output import Output
from biodist.engine.system_errors import in_words
from biodist.errors import BiodistError
from biodist.study.document import Document

pytestmark = pytest.mark.checkout

MINE = {"mine": {"descriptor": "mine.py:mine"}}


def run_here(study):
    run = Run(Document(study), 2, read_only=False)
    try:
        complete(run)
    finally:
        run.close()


@pytest.fixture
def bound_by_permissions():
    """The start of a command line. Root keeps its files, and loses the right to ignore their modes."""
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.getuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root cannot give up its rights here")
    return prefix


def test_a_read_only_working_folder_and_home(palms, tmp_path_factory, bound_by_permissions):
    Path("mine.py").write_text("def mine(image):\n    return image // 16\n")
    save(study := palm_study(["mine"], MINE, {"output": str(output := tmp_path_factory.mktemp("output"))}))
    Computed(study, report=True)
    home = {"HOME": str(Path.cwd()), "XDG_CACHE_HOME": str(Path.cwd() / ".cache")}
    Path().chmod(0o555)
    assert subprocess.run([*bound_by_permissions, "mkdir", ".cache"], capture_output=True).returncode
    for line in (command("biodist", "run"), command("snakemake", "-s", CHECKOUT / "Snakefile", "-c", 1)):
        line += ["--configfile", "study.yaml"] * ("snakemake" in line)
        next(output.glob("stores/cube-*.json")).unlink()
        done = subprocess.run([*bound_by_permissions, *line], env=os.environ | home, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert ("palm", "mine", "standard") in metrics(output) and list(output.glob("stores/cube-*.json"))
        (output / "metrics.csv").unlink()


def test_a_run_leaves_no_stray_file_or_signal_handler(palms):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    run_here(palm_study())
    assert sorted(os.listdir()) == [".snakemake", "out", "palms"]  # noqa: PTH208
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]


def test_snakemake_s_own_complaint_is_shown(palms):
    Path("out/.biodist").mkdir(parents=True)
    Path("out/.biodist/logs").write_text("A file, where a folder belongs.")
    with pytest.raises(BiodistError, match=r"out/\.biodist/logs"):
        run_here(palm_study())


@pytest.mark.parametrize("output", ["{dataset}/out", "a}b", "<out>"])
@pytest.mark.parametrize("verb", ["run", "check", "audit"])
def test_an_output_with_brackets_is_refused_before_it_is_made(palms, output, verb):
    save(palm_study(top={"output": output}))
    error = CliRunner().invoke(biodist, [verb, "study.yaml"]).exception
    assert isinstance(error, BiodistError) and f"output: Snakemake reads the brackets in {output}" in str(error)
    assert sorted(path.name for path in Path().iterdir()) == ["palms", "study.yaml"]


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks(tmp_path, monkeypatch, code):
    def unsupported(*_):
        raise OSError(code, os.strerror(code))

    output = Output(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(fcntl, "flock", unsupported)
        output.lock().release()
        lock = output.lock()
        with pytest.raises(BiodistError, match=r"Another run.*no locks.*delete .*in-use"):
            output.lock()
    with pytest.raises(BiodistError, match="Another run"):  # From a machine that has locks.
        output.lock()
    lock.release()
    output.lock().release()


def test_a_killed_run_s_marker_does_not_stop_the_next(tmp_path):
    (output := Output(tmp_path)).private.mkdir()
    dying = "import filelock, os, sys; (lock := filelock.SoftFileLock(sys.argv[1])).acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", dying, output.private / "in-use"], check=True)
    assert (output.private / "in-use").exists()
    output.lock().release()


@pytest.fixture
def small_disk(tmp_path):
    """Gives a function that fills it."""
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs privileges")
    yield lambda: (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free))
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_output_s_disk_fills_up_before_each_stage(palms, small_disk):
    run = Run(Document(palm_study(top={"output": "disk/out"})), 2, read_only=False)
    stages = [lambda name=name: run.build(name, run.plan.jobs[name].step) for name in run.pending]
    for stage in [*stages, run.publish]:
        small_disk()
        with pytest.raises(BiodistError, match=r"disk/out (is full|has 0\.0 bytes free)"):
            stage()
        Path("disk/ballast").unlink()
        stage()
    run.close()
    small_disk()
    error = CliRunner().invoke(biodist, ["export", "disk/out", "--to", "disk/scores"]).exception
    assert "Cannot write disk/scores/palm_lbp-u-8-1.csv: No space left" in str(error)
    Path("disk/out/report.html").unlink()
    with pytest.raises(BiodistError, match="disk/out is full"):
        run_here(palm_study(top={"output": "disk/out"}))


def test_a_full_temporary_folder_is_not_taken_for_the_output(small_disk, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "disk"))
    small_disk()
    with pytest.raises(OSError) as failure:
        (tmp_path / "disk/file").write_bytes(b"x")
    assert f"The disk of {tmp_path / 'disk'} is full" in str(in_words(failure.value, tmp_path))


def test_a_full_cache_is_passed_over(small_disk, tmp_path):
    (tmp_path / "disk/biodist/code").mkdir(parents=True)
    small_disk()
    writing = "from biodist.caches import cache_folder; (cache_folder('code') / 'mine.py').write_text('1')"
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "disk")}
    assert subprocess.run([sys.executable, "-c", writing], env=environment).returncode == 0
