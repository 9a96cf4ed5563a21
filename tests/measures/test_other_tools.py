"""Figures that bob and pyeer give for their own example files."""

import numpy as np
import pytest
from lists import evaluate_trials, trial_list

from biodist.measures.settings import Evaluation


@pytest.fixture
def rows(real_data):
    def read(name):
        return [line.split() for line in (real_data.parent / "scores" / name).read_text().splitlines()]

    return read


def measure(trials, convention="bob", **options):
    return evaluate_trials(trials, Evaluation(convention=convention), similarities=True, **options)


@pytest.mark.parametrize(
    ("number", "threshold", "errors"),
    [(1, -8.025286e-03, [31, 28, 27, 29]), (2, 1.652567e-02, [23, 20, 16, 33])],
)
def test_bob_thresholds(rows, number, threshold, errors):
    tables = (np.array(rows(f"bob.measure/{part}-{number}.txt"), float) for part in ("dev", "test"))
    development, test = (trial_list(table[:, 1], table[:, 0] == 1) for table in tables)
    result = measure(test, development=development)
    assert result.applied.threshold == pytest.approx(threshold, rel=1e-6)
    assert [share.count for at in (result.development, result.applied) for share in (at.fmr, at.fnmr)] == errors


def test_bob_identification(rows):
    def read(name):
        claimed, real, probe, score = np.array(rows(f"bob.bio.base/{name}.txt")).T
        return trial_list(score.astype(float), claimed == real, probe, real, None, claimed)

    assert measure(read("dev-4col")).eer == pytest.approx(0.066987, abs=1e-6)
    assert measure(read("scores-cmc-4col")).cmc[:5] == (0.76, 0.89, 0.96, 0.98, 1)
    for suffix, rates in {"": [1, 0], "-one-error": [6 / 7, 0], "-two-errors": [6 / 7, 0.5]}.items():
        found = measure(read(f"scores-cmc-4col-open-set{suffix}"), threshold=0.5).open_set
        assert [found.detected.rate, found.false_alarms.rate] == rates


@pytest.mark.parametrize(
    ("name", "figures", "d_prime"),
    [("exp1", [0.080862, 0.080963, 0.965005], 2.0591), ("exp2", [0.044190, 0.044466, 0.992590], 3.6880)],
)
def test_pyeer(rows, name, figures, d_prime):
    genuine, impostor = ([float(row[-1]) for row in rows(f"pyeer/{name}_{kind}.txt")] for kind in ("true", "false"))
    trials = trial_list(np.array(genuine + impostor), np.repeat([True, False], [len(genuine), len(impostor)]))
    result = measure(trials, "fvc2000")
    assert [result.eer, measure(trials).eer, result.auc] == pytest.approx(figures, abs=1e-6)
    assert result.d_prime == pytest.approx(d_prime, abs=1e-4)
