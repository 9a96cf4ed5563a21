"""Whole studies, from files to the report, on two cores."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import yaml
from hot_loops import skimage_cube
from PIL import Image
from sklearn.metrics import roc_curve
from sklearn.metrics.pairwise import additive_chi2_kernel
from timing import (
    CHECKOUT,
    INTERFACES,
    Row,
    core_seconds,
    empty_snakemake,
    run_study,
    twelve_thousand,
    warm_up,
    write_palms,
    write_study,
)

import biodist

TABLE_1 = yaml.safe_load((CHECKOUT / "config/paper1-tongji.yaml").read_text())["datasets"]["palm"]["methods"]


def _task_seconds(output, *stages):
    receipts = [json.loads(path.read_text()) for path in output.glob("stores/*-*.json")]
    return sum(receipt["seconds"] for receipt in receipts if receipt["stage"] in stages)


def small(folder):
    empty = empty_snakemake(folder)
    root, peer = write_palms(folder / "700", 100, (3, 4)), f"an empty Snakemake run, {empty:.1f}"
    warm_up(folder, TABLE_1)
    for name, run in INTERFACES.items():
        study, _ = write_study(folder, root, 3, 4, TABLE_1)
        first, again = run(folder, study), min(run(folder, study), run(folder, study))
        yield Row(f"22 methods on 700 images, `{name}`", f"{first:.1f} s", peer, first / empty)
        yield Row("The same again, nothing changed", f"{again:.1f} s", peer, again / empty, 1, True)


def _script_seconds(root, output):
    """A scikit-image and scikit-learn script on two perfectly shared cores, extrapolated from a sample.

    The sample is 420 images and 20 × 400 pairs, and all 3.6 M scores for the EER.
    """
    names = [f"{n // 10}/0_{n % 10}.bmp" for n in range(400)] + [f"{n // 10}/1_{n % 10}.bmp" for n in range(20)]
    results, total = biodist.open_results(output), 0.0
    for points, radius in ((8, 1), (16, 2)):
        scores = results.scores("palm", f"lbp-u-{points}-{radius}").load()
        clock = [time.perf_counter()]
        cube = skimage_cube([np.array(Image.open(root / name)) for name in names], points, radius)
        cube = cube.reshape(len(cube), -1).astype(np.float32)
        clock.append(time.perf_counter())
        distances = -additive_chi2_kernel(cube[400:], cube[:400])
        clock.append(time.perf_counter())
        roc_curve((scores["probe_identity"] == scores["user_identity"]).values.ravel(), -scores.values.ravel())
        clock.append(time.perf_counter())
        np.testing.assert_allclose(scores[:20, :40], distances.reshape(20, 40, 10).min(axis=2), rtol=0.02)
        total += np.diff(clock) @ [12_000 / len(names), 36e6 / distances.size, 1]
    return total / 2


def medium(folder):
    root, methods = twelve_thousand(folder), ["lbp-u-8-1", "lbp-u-16-2"]
    warm_up(folder, [*methods, "recommended-palm", "compcode"])
    study, output = write_study(folder, root, 10, 10, methods)
    (seconds, memory), script = run_study(folder, study), _script_seconds(root, output)
    yield Row(
        "12,000 images, 36 M pairs, two LBPs", f"{seconds:.1f} s", f"a script, {script:.0f}", script / seconds, 20
    )
    yield Row("Its memory", "", "", memory, 2, True, " GiB")
    ours, code = (
        core_seconds(folder, write_study(folder, root, 10, 10, [method])[0])
        for method in ("recommended-palm", "compcode")
    )
    yield Row(
        "The same images, `recommended-palm`", f"{ours:.0f} core-s", f"`compcode`, {code:.0f}", ours / code, 5, True
    )


def cluster(folder):
    """The scoring stage alone: from the cube's receipt to that of the scores."""
    root, spans = twelve_thousand(folder), []
    for workers in (1, 2):
        file = folder / f"scheduler-{workers}.json"
        shared = [
            "--scheduler-file",
            str(file),
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        with ExitStack() as stack:
            for role in (["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * workers):
                process = stack.enter_context(
                    subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], stderr=subprocess.DEVNULL)
                )
                stack.callback(process.kill)
            time.sleep(6)
            times = []
            for _ in range(3):
                study, output = write_study(folder, root, 10, 10, ["lbp-u-16-2"], scheduler=str(file))
                run_study(folder, study)
                done = {
                    r["stage"]: r["finished"]
                    for r in (json.loads(p.read_text()) for p in output.glob("stores/*-*.json"))
                }
                times.append(done["score"] - done["describe"])
                shutil.rmtree(output)
            spans.append(min(times))
    yield Row(
        "Scoring on two one-thread workers",
        f"{spans[1]:.1f} s",
        f"one worker, {spans[0]:.1f}",
        spans[0] / spans[1],
        1.8,
    )


def large(folder):
    warm_up(folder, ["lbp-u-8-1"])
    runs = []
    for root in (twelve_thousand(folder), write_palms(folder / "120000", 6000, (10, 10))):
        os.sync()
        study, output = write_study(folder, root, 10, 10, ["lbp-u-8-1"])
        runs.append(
            (
                *run_study(folder, study),
                _task_seconds(output, "acquire", "describe"),
                _task_seconds(output, "score", "evaluate"),
            )
        )
    (seconds, _, imaging, pairing), (long, memory, long_imaging, long_pairing) = runs
    with (output / "metrics.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["impostor"] == str(60_000 * 5_999)
    yield Row(
        "120,000 images, 3.6 G pairs: time a pair",
        f"{long:.0f} s in all",
        f"12,000 images, {seconds:.1f}",
        long / 100 / seconds,
        1,
        True,
    )
    yield Row("Its memory", "", "", memory, 4, True, " GiB")
    yield Row(
        "Its staging and describing",
        f"{long_imaging:.0f} core-s",
        f"a tenth of the images, {imaging:.1f}",
        long_imaging / imaging,
        10,
        True,
    )
    yield Row(
        "Its scoring and evaluating",
        f"{long_pairing:.0f} core-s",
        f"a hundredth of the pairs, {pairing:.1f}",
        long_pairing / pairing,
        100,
        True,
    )
