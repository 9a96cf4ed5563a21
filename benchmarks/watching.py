"""From saving a descriptor to its new figures, under `biodist watch` on two cores."""

import signal
import statistics
import subprocess
import sys
import time

from timing import Row, empty_snakemake, run_study, write_palms, write_study

import biodist

DESCRIPTOR = """
def codes(image):
    pixels = image.astype("int16")
    centre = pixels[1:-1, 1:-1] - {margin}
    around = pixels[2:, 1:-1], pixels[1:-1, 2:], pixels[:-2, 1:-1], pixels[1:-1, :-2]
    return sum((centre > neighbour).astype("uint8") << bit for bit, neighbour in enumerate(around))
"""


def _seconds_until(text, watch, start):
    for line in watch.stdout:
        if text in line:
            return time.perf_counter() - start
    raise RuntimeError("biodist watch has ended")


def saves(folder):
    empty = empty_snakemake(folder)
    for people, target in ((50, 0.5), (500, None)):
        figures, page, rerun = _saves(folder, write_palms(folder / f"watched-{people}", people, (3, 4)))
        work, peer = f"under `watch`, {7 * people:,} images", f"an empty Snakemake run, {empty:.1f}"
        yield Row(f"Saving a descriptor to new figures {work}", f"{figures:.2f} s", peer, figures / empty, target, True)
        yield Row("The same, to the new report", f"{page:.2f} s", f"`biodist run`, {rerun:.1f}", page / rerun)


def _saves(folder, root):
    """The seconds to the figures, to the report, and of a `run` after the same edit."""
    own = {"mine": {"descriptor": "mine.py:codes", "bins": 16}}
    (study, output), (fresh, fresh_output) = (
        write_study(folder, root, 3, 4, ["mine", "lbp-u-8-1"], own=own) for _ in range(2)
    )
    (folder / "mine.py").write_text(DESCRIPTOR.format(margin=0))
    run_study(folder, fresh)
    line, times = [sys.executable, "-m", "biodist", "watch", study, "--cores", "2"], []
    with subprocess.Popen(line, cwd=folder, stdout=subprocess.PIPE, text=True) as watch:
        try:
            for margin in range(1, 8):
                _seconds_until("Watching", watch, 0)
                (folder / "mine.py").write_text(DESCRIPTOR.format(margin=margin))
                start = time.perf_counter()
                times.append([_seconds_until(text, watch, start) for text in ("impostor trials", "Report:")])
        finally:
            watch.send_signal(signal.SIGINT)
    rerun, _ = run_study(folder, fresh)
    ours, theirs = (biodist.open_results(path).scores("palm", "mine") for path in (output, fresh_output))
    assert ours.equals(theirs)
    return *map(statistics.median, zip(*times, strict=True)), rerun
