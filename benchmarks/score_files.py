"""`biodist evaluate`, `biodist export` and a study's scores in Python, each in a new process beside a plain script."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import yaml
from pyarrow import csv
from timing import Row, python, timed

USERS = 1000
_EER = """import sys, numpy as np, pandas as pd
from sklearn.metrics import roc_curve
{}
fmr, tmr, _ = roc_curve(same, table.iloc[:, -1])
print(fmr[abs(1 - tmr - fmr).argmin()])
"""
_BY_LABEL = "table = pd.read_csv(sys.argv[1], sep=' ', header=None); same = table.iloc[:, -2] == 1"
_PEERS = {
    "label and score": _BY_LABEL,
    "label and score, half genuine": _BY_LABEL,
    "bob's 4 columns": "table = pd.read_csv(sys.argv[1], sep=' ', header=None); same = table[0] == table[1]",
    "bob's CSV": "table = pd.read_csv(sys.argv[1]); same = table.probe_subject_id == table.bio_ref_subject_id",
    "named pairs": _BY_LABEL,
}


def _columns(layout, trials, random):
    probes, claimed = np.divmod(trials, USERS)
    real = probes % USERS
    if "half" in layout:
        claimed = np.where(trials % 2, claimed, real)
    subjects, genuine = pa.array([f"subject{n:04}" for n in range(USERS)]), claimed == real
    keys = pc.binary_join_element_wise(subjects.take(real), "session_2", pa.array(probes).cast(pa.string()), "/")
    columns = {"label": genuine.astype(np.int8)}
    if layout == "bob's 4 columns":
        columns = {"claimed": subjects.take(claimed), "real": subjects.take(real), "probe": keys}
    elif layout == "bob's CSV":
        columns = {"probe_template_id": probes, "probe_key": keys, "probe_subject_id": subjects.take(real)}
        columns |= {"bio_ref_subject_id": subjects.take(claimed), "bio_ref_template_id": claimed}
    elif layout == "named pairs":
        columns = {"user": subjects.take(claimed), "probe": keys} | columns
    return pa.table(columns | {"score": random.normal(size=len(trials)) + 3 * genuine})


def _write(path, layout, lines):
    """In random order, with every digit."""
    random, is_csv = np.random.default_rng(0), layout == "bob's CSV"
    options = csv.WriteOptions(include_header=False, delimiter="," if is_csv else " ", quoting_style="none")
    with path.open("wb") as file:
        for trials in np.array_split(random.permutation(lines), lines // 10**6 + 1):
            table = _columns(layout, trials, random)
            file.write(f"{','.join(table.column_names)}\n".encode() * (is_csv and not file.tell()))
            csv.write_csv(table, file, options)
    return path


def _python(folder, *arguments, repeats=2):
    """What it prints, and its shortest time."""
    seconds, _, printed = min(python(folder, *arguments) for _ in range(repeats))
    return printed, seconds


def _row(work, ours, theirs, target=None):
    return Row(work, f"{ours:.1f} s", f"a script, {theirs:.1f}", theirs / ours, target)


def evaluating(folder, lines=5 * 10**6):
    for layout, reading in _PEERS.items():
        path = _write(folder / "scores.txt", layout, lines)
        rates, ours = _python(folder, "-m", "biodist", "evaluate", "--json", path)
        eer, theirs = _python(folder, "-c", _EER.format(reading), path)
        rates = json.loads(rates)
        assert abs(rates["eer"] - float(eer)) <= 1 / rates["genuine"], layout
        yield _row(f"`evaluate`, {lines:,} lines: {layout}", ours, theirs, 2)
    for layout, options in (("label and score, half genuine", []), ("bob's CSV", ["--dev", path])):
        _write(path, layout, 4 * lines)
        seconds, peak, rates = python(folder, "-m", "biodist", "evaluate", "--json", path, *options)
        assert sum(map(json.loads(rates).get, ("genuine", "impostor"))) == 4 * lines
        work = f"`evaluate`, {4 * lines:,} lines: {layout}" + ", and as many for development" * bool(options)
        yield Row(work, f"{seconds:.1f} s", "", peak, 1, True, " GiB")
    path.unlink()


_EXPORT = """import pandas as pd, xarray as xr, glob
scores = xr.open_zarr(glob.glob("out/stores/loaded-*.zarr")[0], consolidated=False).load()
probes, users = scores.pair_probe.values, scores.pair_user.values
sides = scores.user_identity.values[users], scores.probe_identity.values[probes], scores.probe.values[probes]
pd.DataFrame(dict(enumerate([*sides, -scores.distance.values]))).to_csv("plain.txt", sep=" ", header=False, index=False)
"""
_IN_PYTHON = "import biodist; print(biodist.evaluate(biodist.open_results('out').scores('d', 'm', listed=True)).eer)"


def exporting(folder, counts=(200_000, 2_000_000)):
    for lines in counts:
        (here := folder / f"export-{lines}").mkdir()
        _write(here / "scores.txt", "bob's 4 columns", lines)
        study = {"output": "out", "datasets": {"d": {"methods": ["m"]}}, "methods": {"m": {"scores": "scores.txt"}}}
        (here / "study.yaml").write_text(yaml.safe_dump(study))
        timed(here, "biodist", "run", "study.yaml", "--cores", 2)
        ours = timed(here, "biodist", "export", "out", "--format", "bob-4col")[0]
        theirs = _python(here, "-c", _EXPORT, repeats=1)[1]
        assert (here / "scores/d_m.txt").read_bytes() == (here / "plain.txt").read_bytes()
        yield _row(f"`export`, {lines:,} trials", ours, theirs)
        eer, ours = _python(here, "-c", _IN_PYTHON)
        expected, theirs = _python(here, "-c", _EER.format(_PEERS["bob's 4 columns"]), "scores.txt")
        assert abs(float(eer) - float(expected)) <= USERS / lines
        yield _row(f"`results.scores` and `biodist.evaluate`, {lines:,} trials", ours, theirs)
