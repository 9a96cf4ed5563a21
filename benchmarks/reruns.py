"""What a run costs when most of its work has been done before."""

import shutil
import subprocess

from PIL import Image
from timing import Row, core_seconds, run_study, twelve_thousand, warm_up, write_palms, write_study

import biodist
from biodist.data.generated.palms import palm

FIGURES = ["eer", "eer_low", "eer_high", "rank1"]


def _disk(output):
    return int(subprocess.check_output(["du", "-sk", output]).split()[0]) / 1024


def by_sample(folder):
    """Ten images are changed and ten are added, half of each among the enrolled, all over the order."""
    root, methods = shutil.copytree(twelve_thousand(folder), folder / "edited"), ["recommended-palm", "lbp-u-16-2"]
    warm_up(folder, methods)
    study, output = write_study(folder, root, 10, "all", methods)
    run_study(folder, study)
    before = _disk(output)
    for number in range(20):
        identity, visit, take = 7 + 29 * number, number % 2, ("3", "0a")[number // 10]
        Image.fromarray(palm(1, identity, visit, 20)).save(root / f"{identity}/{visit}_{take}.bmp")
    again, (fresh_study, fresh) = core_seconds(folder, study), write_study(folder, root, 10, "all", methods)
    whole, added = core_seconds(folder, fresh_study), _disk(output) - before
    assert biodist.open_results(output).metrics[FIGURES].equals(biodist.open_results(fresh).metrics[FIGURES])
    work = "20 images added to or changed among 12,000"
    yield Row(work, f"{again:.1f} core-s", f"the full run, {whole:.0f}", 100 * again / whole, 25, True, "%")
    yield Row(
        "The disk that this adds",
        f"{added:.0f} MiB",
        f"the full run, {before:.0f}",
        100 * added / before,
        25,
        True,
        "%",
    )


def repeats(folder):
    """With one session, so that any image may enrol in one split and probe in the next."""
    root = write_palms(folder / "one-session", 400, (10,))
    warm_up(folder, ["lbp-u-16-2"])
    few, many = (
        run_study(folder, write_study(folder, root, 5, 5, ["lbp-u-16-2"], protocol={"repeats": count})[0])[0]
        for count in (10, 100)
    )
    yield Row("100 repeated splits of 4,000 images", f"{many:.1f} s", f"10 of them, {few:.1f}", many / few, 2.5, True)
