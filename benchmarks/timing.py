"""What all benchmarks share: clocks, generated files and one form of result."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from PIL import Image

from biodist.data.generated.palms import palm

CHECKOUT = Path(__file__).resolve().parents[1]
PATTERN = "{subject}/{session}_{sample}.bmp"


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    measured: float
    target: float | None = None
    at_most: bool = False
    unit: str = "×"

    def __str__(self):
        target = verdict = ""
        if self.target is not None:
            target = f"{'≤' if self.at_most else '≥'} {self.target:g}{self.unit}"
            met = self.measured <= self.target if self.at_most else self.measured >= self.target
            verdict = "met" if met else "**missed**"
        measured = f"{self.measured:.{2 if self.measured < 3 else 1}f}{self.unit}"
        return f"| {self.work} | {self.ours} | {self.peer} | {measured} | {target} | {verdict} |"


HEADER = "| Work | biodist | Compared with | Measured | Target | |\n|---|---|---|---|---|---|"


def best(function, repeats=5):
    """The result, and the shortest time after one call to warm up."""
    result, times = function(), []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def palms(count):
    return np.array([palm(1, n // 8, n // 4 % 2, n % 4) for n in range(count)])


def _write_identity(root, samples, change, identity):
    (root / str(identity)).mkdir(parents=True)
    for visit, take in ((visit, take) for visit, count in enumerate(samples) for take in range(count)):
        change(Image.fromarray(palm(1, identity, visit, take)), root / f"{identity}/{visit}_{take}.bmp")


def write_palms(root, identities, samples, save=Image.Image.save):
    """`samples` gives the images of each visit."""
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(_write_identity, root, samples, save), range(identities), chunksize=8))
    return root


def write_study(folder, root, enrol, probe, methods, pattern=PATTERN, protocol=None, own=None, more=None, **top):
    dataset = {"root": str(root), "pattern": pattern, "protocol": {"enrol": enrol, "probe": probe} | (protocol or {})}
    output = tempfile.mkdtemp(dir=folder)
    study = {
        "output": output,
        "datasets": {"palm": dataset | {"methods": methods, "generated": True} | (more or {})},
        "methods": own,
    } | top
    (path := Path(f"{output}.yaml")).write_text(yaml.safe_dump(study))
    return path, Path(output)


def study_of_files(inputs, dataset, methods):
    """In a copy of the folder, so that biodist has not parsed its files before."""
    here = Path(shutil.copytree(inputs, tempfile.mkdtemp(dir=inputs.parent), dirs_exist_ok=True))
    study = {"output": "out", "datasets": {"loaded": dataset | {"methods": list(methods)}}, "methods": methods}
    (here / "study.yaml").write_text(yaml.safe_dump(study))
    return here / "study.yaml", here / "out"


# A child's peak memory counts its parent's, so a small process stands between.
_STOPWATCH = """import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
if done.returncode: sys.exit(done.stdout + done.stderr)
print(json.dumps([seconds, peak / (2**30 if sys.platform == "darwin" else 2**20), done.stdout]))
"""


class Timed(NamedTuple):
    seconds: float
    peak_gib: float
    printed: str


def python(folder, *arguments, **environment):
    line = [sys.executable, "-c", _STOPWATCH, sys.executable, *map(str, arguments)]
    return Timed(*json.loads(subprocess.check_output(line, cwd=folder, env=os.environ | environment)))


def timed(folder, *arguments, **environment):
    """The seconds that `python -m ...` takes, and its peak memory, in GiB."""
    return python(folder, "-m", *arguments, **environment)[:2]


def run_study(folder, study, *options):
    return timed(folder, "biodist", "run", study, "--cores", 2, *options)


SNAKEMAKE = "snakemake", "--cores", 2, "--snakefile"
INTERFACES = {
    "biodist run": lambda folder, study: run_study(folder, study)[0],
    "snakemake": lambda folder, study: timed(folder, *SNAKEMAKE, CHECKOUT / "Snakefile", "--configfile", study)[0],
    "biodist.run()": lambda folder, study: timed(
        folder, "timeit", "-n1", "-r1", f"import biodist; biodist.run('{study}', 2)"
    )[0],
}


class Interfaces(NamedTuple):
    """A study's seconds and its output folder through each interface. Ratios are those of the first."""

    seconds: list[float]
    outputs: list[Path]

    def __str__(self):
        return " / ".join(f"{own:.1f}" for own in self.seconds) + " s"

    def beside(self, work, peer, theirs, target=None):
        return Row(work, str(self), f"{peer}, {theirs:.1f}", theirs / self.seconds[0], target)


def through_each(prepare):
    """`prepare` gives a study and its output anew for each interface. It runs in the study's folder."""
    seconds, outputs = [], []
    for run in INTERFACES.values():
        study, output = prepare()
        seconds.append(run(study.parent, study))
        outputs.append(output)
    return Interfaces(seconds, outputs)


def empty_snakemake(folder):
    """The seconds of a workflow without jobs."""
    (folder / "Empty").write_text("rule all:\n    input: []\n")
    return min(timed(folder, *SNAKEMAKE, "Empty")[0] for _ in range(3))


def core_seconds(folder, study):
    before = os.times()
    run_study(folder, study)
    return os.times().children_user + os.times().children_system - before.children_user - before.children_system


def compile_package(checkout):
    """As pip has compiled the peers. Under PYTHONDONTWRITEBYTECODE, every run would do it again."""
    compileall.compile_dir(checkout / "biodist", quiet=1)


def disk_mib(output):
    return int(subprocess.check_output(["du", "-sk", output]).split()[0]) / 1024


def warm_up(folder, methods):
    """Compilation is paid once for each machine, and not here."""
    root = folder / "few" if (folder / "few").exists() else write_palms(folder / "few", 4, (3, 4))
    run_study(folder, write_study(folder, root, 3, 4, methods)[0])


def twelve_thousand(folder):
    return folder / "12000" if (folder / "12000").exists() else write_palms(folder / "12000", 600, (10, 10))
