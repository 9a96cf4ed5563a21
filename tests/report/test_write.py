import pickle
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from lists import evaluate_trials, trial_list
from oracles.rates import simulate

from biodist.measures.evaluation import evaluate
from biodist.measures.settings import Evaluation
from biodist.report.contents import DatasetSummary, MethodResult, ReportContents
from biodist.report.text import percent
from biodist.report.write import write_report


def test_names_stay_text(tmp_path):
    full = evaluate(simulate(np.random.default_rng(0), 0.1, 10), Evaluation())
    bare = evaluate_trials(trial_list(np.ones(4), np.arange(4) < 2), Evaluation())
    entries = [MethodResult("../d", name, full) for name in ("<b>", "=1+1", "$x^$")] + [
        MethodResult("../d", "a_b%", bare)
    ]
    write_report(ReportContents([DatasetSummary("../d", generated=True)], entries), tmp_path)
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")
    assert ",'=1+1," in (tmp_path / "metrics.csv").read_text("utf-8")
    latex = (tmp_path / "tables/d-ranking.tex").read_text("utf-8")
    assert r"a\_b\%" in latex and "generated images" in latex


def test_figures_are_the_same_in_threads_and_under_any_matplotlibrc(tmp_path):
    rates = evaluate(simulate(np.random.default_rng(0), 0.1, 10), Evaluation())
    contents = ReportContents([DatasetSummary("d")], [MethodResult("d", name, rates) for name in ("_a", "掌纹")])
    write_report(contents, tmp_path / "plain")
    own_style = {"text.usetex": True, "pdf.fonttype": 3, "savefig.bbox": "tight", "font.size": 30, "axes.grid": False}
    with matplotlib.rc_context(own_style), ThreadPoolExecutor(3) as pool:
        write_report(contents, tmp_path / "styled", lambda *work: pool.map(*pickle.loads(pickle.dumps(work))))
        assert matplotlib.rcParams["font.size"] == 30
    plain, styled = (
        {path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.*")} for name in ("plain", "styled")
    )
    assert plain == styled
    assert b"/FontFile2" in plain["d-det.pdf"] and b"/Type3" not in plain["d-det.pdf"]
    page = plain["report.html"].decode()
    assert ">_a</text>" in page and ">掌纹</text>" in page and "http" not in page


@pytest.mark.parametrize(
    ("genuine", "impostor"), [([1, 1], [1, 1]), ([0], [1]), ([9, 8], [1, 2]), ([1e-30], [2e-30]), ([1e30], [3e30])]
)
def test_odd_scores_can_be_drawn(tmp_path, genuine, impostor):
    trials = trial_list(np.array(genuine + impostor), np.arange(2 * len(genuine)) < len(genuine))
    entry = MethodResult("d", "m", evaluate_trials(trials, Evaluation()))
    write_report(ReportContents([DatasetSummary("d")], [entry]), tmp_path)
    assert (tmp_path / "report.html").read_text("utf-8").count("<svg") == 3


def test_a_rate_never_passes_for_none_or_all():
    shown = {0: "0.00", 0.09166: "9.17", 0.0005: "0.05", 0.000123: "0.012", 1e-7: "0.00001", 0.99999: "99.999"}
    assert {rate: percent(rate) for rate in shown} == shown
