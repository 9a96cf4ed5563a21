"""Compiled kernels on a disk that several processes and machines share."""

import errno
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from biodist.kernels import jit

SOURCE = """\
from biodist.kernels.jit import kernel

@kernel
def total(pixels):
    return pixels[0] + pixels[1]
"""
# Each process waits for the others before any file of the cache takes its name, so all have found it empty.
RACING = """\
import os, pathlib, sys, time
import numpy as np
from summing import total

def meet(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith((".nbi", ".nbc")):
        pathlib.Path(f"ready-{os.getpid()}").touch()
        while len(list(pathlib.Path().glob("ready-*"))) < 3:
            time.sleep(0.01)

sys.addaudithook(meet)
assert total(np.array([1, 2], sys.argv[1])) == 3
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives the kernel as a new process would have it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "summing.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("summing")
    yield lambda: importlib.reload(module).total
    del sys.modules["summing"]


def entries():
    return list(Path("__pycache__").glob("*.nbc"))


def hits(total, *types):
    for dtype in types:
        assert total(np.array([1, 2], dtype)) == 3
    return sum(total.stats.cache_hits.values())


def test_processes_compile_for_other_types_and_processors_at_once(fresh):
    machines = [("uint8", {}), ("float32", {}), ("uint8", {"NUMBA_CPU_NAME": "generic"})]
    racing = [subprocess.Popen([sys.executable, "-c", RACING, dtype], env=os.environ | own) for dtype, own in machines]
    try:
        assert [process.wait(200) for process in racing] == [0, 0, 0]
    finally:
        for process in racing:
            process.kill()
    assert len(entries()) == 3
    assert hits(fresh(), "uint8", "float32") == 2


@pytest.mark.parametrize("harm", [lambda _: b"", lambda whole: whole[:-9], lambda whole: whole[:900] + whole[:899:-1]])
def test_a_damaged_entry_is_compiled_and_kept_again(fresh, harm):
    hits(fresh(), "uint8")
    (entry,) = entries()
    entry.write_bytes(harm(entry.read_bytes()))
    assert [hits(fresh(), "uint8") for _ in range(2)] == [0, 1]


def test_another_numba_has_its_own_entries(fresh, monkeypatch):
    hits(fresh(), "uint8")
    monkeypatch.setattr("numba.__version__", "9.9")
    assert hits(fresh(), "uint8") == 0
    assert len(entries()) == 2


def test_a_full_disk_only_costs_the_compilation(fresh, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(jit, "write_whole", full)
    assert [hits(fresh(), "uint8") for _ in range(2)] == [0, 0]
