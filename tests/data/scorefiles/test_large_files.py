"""What only large files do, with the limits made small."""

import bz2
import gzip
import lzma
import subprocess
import sys
import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from biodist.cli import rating
from biodist.cli.rating import evaluate_sources
from biodist.data import blocks, columnar
from biodist.data.scorefiles import loading
from biodist.data.scorefiles.reading import read_scores, sources_of
from biodist.errors import BiodistError
from biodist.measures import slicing
from biodist.measures.settings import Evaluation

FORMS = [
    "{label} {score}",
    "s{claimed} s{real} probe{n} {score}",
    "s{claimed};s{real};s{real}/{take};{comma}",
    "a{n} {twin}{n} {label} {score}",
    "{n},{label},{score}",
    "{shuffled}  {score}\t{label} ",
    '"a{n}","{label}",{whole}',
    "s{claimed} t{take} s{real}{stranger} probe{n} {rounded}",
    "s{claimed} s{real} probe{late} {score}",
]


def text_of(form, count=600):
    random, rows = np.random.default_rng(0), []
    for n, (claimed, real, take) in enumerate(random.integers(5, size=(count, 3)).tolist()):
        score = round(random.normal() + (claimed == real), 6)
        cells = {"n": n, "claimed": claimed, "real": real, "take": take, "label": int(claimed == real)}
        cells |= {"score": "NA" if n % 97 == 90 else score, "comma": str(score).replace(".", ",")}
        cells |= {"twin": "ba"[claimed == real == take], "shuffled": n * 7 % count, "whole": int(score * 1e6)}
        cells |= {"stranger": "x" * (take == 4), "rounded": round(score, 1), "late": n % 550}
        rows.append(form.format(**cells) + "\n")
    return "".join(rows)


def rated(*paths):
    return evaluate_sources([paths[:1]], [paths[1:]] if paths[1:] else [], Evaluation(resamples=100), similarities=True)


@pytest.fixture
def shrink(monkeypatch):
    def shrink():
        monkeypatch.setattr(blocks, "_BLOCK", 500)
        monkeypatch.setattr(loading, "_MOST_TEXT_BYTES", 1500)

    return shrink


@pytest.mark.parametrize("form", FORMS)
def test_blocks_and_excerpts_change_nothing(file, shrink, form):
    path = file(text_of(form))
    expected, names = rated(path), read_scores((path,)).probes
    shrink()
    assert rated(path) == expected
    assert not names or read_scores((path,)).probes.spelt().tolist() == names.spelt().tolist()


@pytest.mark.parametrize(
    ("form", "last", "message"),
    [
        (FORMS[3], "a b 1", "3 fields"),
        (FORMS[3], "Total b 1 0.5", "the row 'Total'"),
        (FORMS[3], "a b 2 0.5", "the label is '2'"),
        (FORMS[6], "a,1,x", "'x' is not a number"),
        (FORMS[0], "1 inf", "the score is infinite"),
    ],
)
def test_a_late_fault_has_its_line(file, shrink, form, last, message):
    shrink()
    with pytest.raises(BiodistError, match=f"line 602: {message}"):
        rated(file(f"{text_of(form)}\n{last}\n"))


def test_lone_probes_keep_only_the_names_of_the_worst(file, shrink):
    path = file(text_of("s{claimed} template{n} s{real} probe{n} {rounded}"))
    expected = rated(path)[0].rates
    shrink()
    trials, rates = read_scores((path,), all_names=False), rated(path)[0].rates
    assert max(len(trials.probes.texts), len(trials.users.texts)) <= 50
    assert (rates.eer, rates.worst, rates.hardest) == (expected.eer, expected.worst, expected.hardest)


def test_a_file_that_grows_between_two_passes_is_refused(file, shrink, monkeypatch):
    def read_and_grow(*arguments, **options):
        columns = columnar.read_columns(*arguments, **options)
        file(text_of(FORMS[1], 700))
        return columns

    shrink()
    monkeypatch.setattr(loading, "read_columns", read_and_grow)
    with pytest.raises(BiodistError, match="changed while it was read"):
        rated(file(text_of(FORMS[1])))


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(file, ending, module):
    plain = file(text_of(FORMS[1]))
    (path := Path(f"{plain}.{ending}")).write_bytes(packed := module.compress(plain.read_bytes()))
    assert (rated(path)[0].name, rated(path)[0].rates) == ("scores", rated(plain)[0].rates)
    halves = plain.with_name("a_true.txt"), plain.with_name(f"a_false.txt.{ending}")
    assert sources_of(halves) == [halves]
    for damaged in (packed[:-20], plain.read_bytes()):
        path.write_bytes(damaged)
        with pytest.raises(BiodistError, match=f"Cannot unpack .*{ending}"):
            rated(path)


@pytest.mark.parametrize("form", FORMS[:1] + FORMS[2:4])
def test_memory_grows_by_under_forty_bytes_a_trial(file, monkeypatch, form):
    monkeypatch.setattr(blocks, "_BLOCK", 2**15)
    monkeypatch.setattr(slicing, "SLICE", 2**12)
    # Threads would hold more or fewer slices' counts at once by chance, and these slices are smaller than their counts.
    monkeypatch.setattr(rating, "sharing_slices", nullcontext)
    for module in (blocks, columnar):
        monkeypatch.setattr(module, "require_headroom", int)
    text, peaks = text_of(form.replace("{comma}", "{score}")), []
    for repeats in (1, 150, 300):
        path = file(text * repeats)
        tracemalloc.start()
        rated(path, path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 40 * 600 * 150


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems ignore the limit")
@pytest.mark.parametrize("mebibytes", [200, 480])
def test_short_memory_is_said_in_words(file, mebibytes):
    command = [sys.executable, "-m", "biodist", "evaluate", file(text_of(FORMS[0]) * 3000)]
    limit = f'ulimit -v {mebibytes << 10} && exec "$@"'
    done = subprocess.run(["sh", "-c", limit, "sh", *command], capture_output=True, text=True, check=False, timeout=100)
    if mebibytes > 400 and not done.returncode:  # Some versions of the libraries take less.
        assert "EER" in done.stdout
    else:
        assert (done.returncode, done.stderr[:26], done.stderr.count("\n")) == (1, "Error: The memory ran out.", 1)
