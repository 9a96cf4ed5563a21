"""Real clusters on loopback, a descriptor that waits at a gate, and runs that a test follows while they last."""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from dask import compute
from studies import CHECKOUT, command, wait_for

from biodist.engine.workers.batch import BatchCluster
from biodist.engine.workers.interface import Meter, RunControl
from biodist.study.batch_systems import BatchSystem

ROUTES = {
    "biodist": command("biodist", "run"),
    "snakemake": command("snakemake", "-s", CHECKOUT / "Snakefile", "--cores", 2, "--configfile", "study.yaml"),
}
GATED = """\
import itertools, os, pathlib, time
from helper import STEP

calls = itertools.count()

def mine(image):
    if next(calls) >= {free}:
        pathlib.Path({folder!r}, f"entered-{{os.getpid()}}").touch()
        while pathlib.Path({folder!r}, "closed").exists():
            time.sleep(0.02)
    return image // STEP
"""


def write_gated_descriptor(folder=Path(), free=0):
    """After so many `free` calls in a process, `mine.py:mine` waits while there is a file `closed`."""
    (folder / "mine.py").write_text(GATED.format(folder=str(folder.absolute()), free=free))
    (folder / "helper.py").write_text("STEP = 16\n")


def entered(folder=Path()):
    """The processes that have reached the gate."""
    return {int(path.name.removeprefix("entered-")) for path in folder.glob("entered-*")}


@contextmanager
def dask(*arguments, **environment):
    line = command("dask", *arguments, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with subprocess.Popen(line, cwd="/", env=os.environ | environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(*options, **environment):
    return dask("worker", "--nthreads", 1, "--no-nanny", *options, **environment)


@contextmanager
def scheduler(*options):
    """Its process, which has the attribute `address`."""
    file = Path("scheduler.json").absolute()
    with dask("scheduler", "--port", 0, "--scheduler-file", file, *options) as process:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        process.address = json.loads(file.read_text())["address"]
        yield process


@contextmanager
def cluster(workers, *options, **environment):
    with ExitStack() as stack:
        address = stack.enter_context(scheduler(*options)).address
        for _ in range(workers):
            stack.enter_context(worker(address, *options, **environment))
        yield address


class Followed(subprocess.Popen):
    """A command whose output can be read while it runs."""

    def __init__(self, line, **options):
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        super().__init__(line, stdout=self._output, stderr=subprocess.STDOUT, **options)

    @property
    def text(self):
        return os.pread(self._output.fileno(), 2**20, 0).decode()

    def until(self, condition):
        """Fails as soon as the command has ended without it."""
        wait_for(lambda: condition() or self.poll() is not None, 240)
        assert condition(), self.text

    def says(self, words, times=1):
        self.until(lambda: self.text.count(words) >= times)

    def __exit__(self, *_):
        self.kill()
        self.wait()
        self._output.close()


class Bystander:
    """In place of a run, for workers that are tested alone."""

    def __init__(self):
        self.said, self.causes = [], []
        self.control = RunControl(self._go_on, self.causes.append, self.said.append)

    def _go_on(self):
        if self.causes:
            raise self.causes[0]


@contextmanager
def batch_workers(setting):
    """With the attributes `compute` and `said`. Their files lie in the working folder."""
    bystander = Bystander()
    with closing(BatchCluster(BatchSystem.parse(setting), bystander.control, Path())) as workers:
        workers.said = bystander.said
        workers.compute = lambda tasks, gpu=False: compute(*tasks, scheduler=partial(workers.get, Meter(), gpu=gpu))
        try:
            yield workers
        finally:
            bystander.control.stop(InterruptedError())
