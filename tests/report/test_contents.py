import csv
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from oracles.rates import folds, simulate

from biodist.measures.evaluation import evaluate
from biodist.measures.settings import Evaluation
from biodist.report.contents import ContactSheet, DatasetSummary, MethodResult, ReportContents, SweptValues
from biodist.report.papers import TABLE_1
from biodist.report.rankings import Rankings
from biodist.report.standings import ranking_tables
from biodist.report.write import write_report


def ranking(contents):
    return Rankings(ranking_tables(contents)).as_text()


def rates(eer, development=None, seed=0):
    def scores(rate):
        return simulate(np.random.default_rng(seed), rate, 60)

    return evaluate(scores(eer), Evaluation(resamples=200), development=scores(development) if development else ())


def undrawn(render, charts):
    return [("", b"%PDF", "")] * len(charts)


def written(folder, entries, spread=undrawn, papers=False, **dataset):
    write_report(ReportContents([DatasetSummary("d", **dataset)], entries, papers=papers), folder, spread)
    return (folder / "report.html").read_text("utf-8")


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_ranking_uses_the_stolen_key_and_says_which_differences_are_real(tmp_path):
    keyed = [
        MethodResult("d", "keyed", rates(eer), scenario) for eer, scenario in ((0.3, "stolen-key"), (1e-6, "own-key"))
    ]
    control = MethodResult("d", "keyed", rates(1e-5), "control")
    written(
        tmp_path,
        [*keyed, control, MethodResult("d", "near", rates(0.07, seed=1)), MethodResult("d", "best", rates(0.04))],
    )
    ranked = rows(tmp_path / "tables/d-ranking.csv")
    assert ranked[-1]["Method"] == "keyed (stolen key)"
    assert [row["Against the best"] for row in ranked] == ["best", "not told apart", "worse"]
    metrics = rows(tmp_path / "metrics.csv")
    assert [row["scenario"] for row in metrics] == ["stolen-key", "own-key", "standard", "standard"]
    assert float(metrics[1]["control_eer"]) == control.rates.eer


@pytest.mark.parametrize("developed", [True, False])
def test_a_sweep_is_decided_on_the_development_set_or_called_optimistic(tmp_path, developed):
    entries = [
        MethodResult("d", f"m[r={r}]", rates(eer, development if developed else None), sweep=SweptValues("m", {"r": r}))
        for r, eer, development in ((1, 0.02, 0.3), (2, 0.2, 0.05))
    ]
    page = written(tmp_path, entries, map)
    ranked = [row["Method"] for row in rows(tmp_path / "tables/d-ranking.csv")]
    assert ranked == (["m[r=2]"] if developed else ["m[r=1]", "m[r=2]"])
    assert ("optimistic" in page) != developed
    assert [row.get("chosen") for row in rows(tmp_path / "metrics.csv")] == (
        ["false", "true"] if developed else [None] * 2
    )
    assert (tmp_path / "figures/d-sweep-m.pdf").read_bytes().startswith(b"%PDF")


def test_refusing_hard_probes_wins_neither_a_ranking_nor_a_sweep(tmp_path):
    (scores,) = simulate(np.random.default_rng(0), 0.1, 60)
    own = scores.distances[scores.probe_identities[:, None] == scores.user_identities]
    easy = own < np.quantile(own, 0.7)
    picky = replace(scores, distances=np.where(easy[:, None], scores.distances, np.nan), probe_acquired=easy)
    entries = [
        MethodResult("d", name, evaluate([matrix], Evaluation(resamples=200)), sweep=SweptValues("m", {"kind": name}))
        for name, matrix in (("picky", picky), ("honest", scores))
    ]
    assert entries[0].rates.eer < entries[1].rates.eer / 2
    page = written(tmp_path, entries)
    assert "honest has the lowest EER with failures" in page and "kind = honest does best" in page
    first, second = rows(tmp_path / "tables/d-ranking.csv")
    assert (first["Method"], second["FTA %"], second["Against the best"]) == ("honest", "30.00", "worse")
    assert "FRR %" in ranking(ReportContents([DatasetSummary("d")], entries))
    metrics = rows(tmp_path / "metrics.csv")[0]
    assert float(metrics["frr"]) >= float(metrics["failure_to_acquire"]) == 0.3


def test_a_fusion_that_does_not_help_is_called_so(tmp_path):
    parts = [
        MethodResult("d", f"{trait}:x", rates(eer), preset=f"ilfoe-{trait}")
        for trait, eer in (("iris", 0.02), ("vein", 0.2))
    ]
    fused = MethodResult("d", "feature", rates(0.1), parts=["iris:x", "vein:x"])
    assert "Fusion does not help in feature" in written(tmp_path, [*parts, fused], multimodal=True, papers=True)
    table = rows(tmp_path / "tables/d-paper2-table2.csv")
    assert [row["Paper: accuracy % at 3/2"] for row in table] == ["97.84", "86.02", "99.46"]


@pytest.mark.parametrize("asked", [True, False])
def test_table_1_appears_only_when_asked_for(tmp_path, asked):
    same = rates(0.05)
    page = written(tmp_path, [MethodResult("d", name, same) for name in TABLE_1], papers=asked)
    assert ("10.8" in page and "Paper: knuckle" in page) == asked


@pytest.mark.parametrize("image", [None, b"\xff\xd8\xff"])
def test_the_page_loads_nothing_and_shows_people_only_when_asked(tmp_path, image):
    page = written(
        tmp_path, [MethodResult("d", "m", rates(0.05))], map, sheets=[ContactSheet("Sheet 1", "sheets/d-01.jpg", image)]
    )
    assert 'href="sheets/d-01.jpg"' in page
    assert [source[:15] for source in re.findall(r'src="([^"]*)', page)] == ["data:image/jpeg"] * bool(image)
    assert "https://" not in page


def test_generated_images_are_marked_everywhere(tmp_path):
    entries = [MethodResult("d", "m", rates(0.05))]
    assert "generated images" in written(tmp_path, entries, generated=True)
    assert "generated images" in ranking(ReportContents([DatasetSummary("d", generated=True)], entries))
    assert all("generated" in path.read_text("utf-8").lower() for path in tmp_path.glob("tables/*"))


def test_sixty_methods_make_a_small_page_that_a_browser_shows(tmp_path):
    entries = [MethodResult("d", f"<i>method {n}</i>", rates(0.01 + n / 400, seed=n)) for n in range(60)]
    assert len(written(tmp_path, entries, map)) < 1_000_000
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    options = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    options += ["--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    line = [browser, *options, "--dump-dom", (tmp_path / "report.html").as_uri()]
    page = subprocess.run(line, capture_output=True, text=True, timeout=60, check=True).stdout
    assert "&lt;i&gt;method 59" in page
    assert "<i>method" not in page


@pytest.mark.parametrize(
    ("reference", "against", "verdicts"),
    [
        ("=mine", "'=mine", ["better", "reference", "worse"]),
        ("m", "m[r=1]", ["reference", "worse", "worse"]),
        ("elsewhere", "m[r=1]", ["best", "worse", "worse"]),
    ],
)
def test_methods_are_compared_with_the_reference_or_else_the_best(tmp_path, reference, against, verdicts):
    entries = [MethodResult("d", f"m[r={r}]", rates(r / 30), sweep=SweptValues("m", {"r": r})) for r in (1, 9)]
    entries.append(MethodResult("d", "=mine", rates(0.15)))
    contents = ReportContents([DatasetSummary("d")], entries, reference=reference)
    write_report(contents, tmp_path, undrawn)
    assert [[*row.values()][-1] for row in rows(tmp_path / "tables/d-ranking.csv")] == verdicts
    eers = {row["method"]: float(row["eer"]) for row in rows(tmp_path / "metrics.csv")}
    compared = rows(tmp_path / "comparisons.csv")
    assert {row["method"] for row in compared} == eers.keys() - {against}
    for row in compared:
        low, difference, high, p = (float(row[key]) for key in ("low", "difference", "high", "p"))
        assert (row["against"], difference) == (against, pytest.approx(eers[row["method"]] - eers[against]))
        assert low < difference < high and p < 0.05


def test_folds_strangers_floors_and_training_are_all_told(tmp_path):
    matrices = [replace(fold, calibrated=True) for fold in folds(np.random.default_rng(0), 0.002, 50, strangers=2)]
    entries = [MethodResult("d", "m", evaluate(matrices, Evaluation(resamples=200), disjoint=True))]
    dataset = DatasetSummary("d", training="The other folds trained.", trained_on=[["=a", "b"], ["c"]])
    write_report(contents := ReportContents([dataset], entries), tmp_path)
    page, text = (tmp_path / "report.html").read_text("utf-8"), " ".join(ranking(contents).split())
    assert all(
        part in shown for shown in (page, text) for part in ("5 folds of different", "7.11*", "marked * is only")
    )
    assert "random splits" not in page and "The other folds trained." in page and "tables/d-trained-on.csv" in page
    assert [[*row.values()] for row in rows(tmp_path / "tables/d-trained-on.csv")][::2] == [["1", "'=a"], ["2", "c"]]
    assert (tmp_path / "figures/d-open-set.pdf").read_bytes().startswith(b"%PDF")
    (row,) = rows(tmp_path / "metrics.csv")
    assert (row["eer_high_is_floor"], row["fnir_at_fpir_0.01"]) == ("true", "")
    assert float(row["fnir_at_fpir_0.1_low"]) <= float(row["fnir_at_fpir_0.1"]) < float(row["fnir_at_fpir_0.1_high"])
    assert float(row["min_cllr"]) < float(row["cllr"])


def test_a_plain_bootstrap_without_errors_can_be_drawn(tmp_path):
    perfect = evaluate(simulate(np.random.default_rng(0), 1e-12, 10), Evaluation(intervals="bootstrap"))
    write_report(ReportContents([DatasetSummary("d")], [MethodResult("d", name, perfect) for name in "ab"]), tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "0.00–0.00" in page and "plain percentiles" in page and "floor" not in page
    assert float(rows(tmp_path / "comparisons.csv")[0]["p"]) == 1
