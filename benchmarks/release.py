"""The same studies under this checkout and under the first release, which had no xarray between its steps."""

import shutil
import statistics
import subprocess

from timing import CHECKOUT, Row, compile_package, timed, twelve_thousand, write_palms, write_study
from workflows import TABLE_1

RELEASE = "37ba3d7"


def _medians(folder, sources, root, enrol, probe, methods, rounds):
    """The sources take turns, as the machine's speed drifts. The first round compiles."""
    seconds = {source: [] for source in sources}
    for source in sources * (rounds + 1):
        study, output = write_study(folder, root, enrol, probe, methods)
        seconds[source].append(timed(folder, "biodist", "run", study, "--cores", 2, PYTHONPATH=str(source))[0])
        shutil.rmtree(output)
    return [statistics.median(times[1:]) for times in seconds.values()]


def studies(folder):
    subprocess.run(["git", "-C", CHECKOUT, "archive", "--output", folder / "release.tar", RELEASE], check=True)
    shutil.unpack_archive(folder / "release.tar", folder / "release")
    compile_package(folder / "release")
    sources = [CHECKOUT, folder / "release"]
    small = write_palms(folder / "700-beside-release", 100, (3, 4)), 3, 4, TABLE_1, 5
    medium = twelve_thousand(folder), 10, 10, ["lbp-u-8-1", "lbp-u-16-2"], 3
    for work, study, target in (("22 methods on 700 images", small, 1.1), ("12,000 images, two LBPs", medium, 1)):
        ours, theirs = _medians(folder, sources, *study)
        yield Row(work, f"{ours:.1f} s", f"biodist 0.1.0, {theirs:.1f}", ours / theirs, target, True)
