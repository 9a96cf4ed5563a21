import csv
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib.figure
import numpy as np
import pytest
import yaml
from oracles.rates import simulate
from studies import Computed, palm_study, write_palms

import biodist
from biodist.engine.planning.planner import make_plan
from biodist.errors import BiodistError
from biodist.measures.evaluation import evaluate
from biodist.measures.settings import Evaluation
from biodist.report.citations import bibtex
from biodist.report.contents import DatasetSummary, MethodResult, ReportContents
from biodist.report.figures import figures_of
from biodist.report.looks import Look
from biodist.report.rendering import render
from biodist.report.standings import standings_of
from biodist.report.write import write_report
from biodist.study.models import Study

MINE = """import time
import numpy as np

WEIGHTS = np.load("weights.npy")


def describe(image, gain=2):
    time.sleep(0.004)
    return image[::8, ::8].ravel() * WEIGHTS * gain
"""


def rates(eer):
    return evaluate(simulate(np.random.default_rng(0), eer, 20), Evaluation(resamples=200))


def rows(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def published(study):
    done = Computed(study, report=True)
    done.run.publish()
    return done


def test_methods_by_datasets_compile_with_the_best_in_bold(tmp_path):
    low, high = rates(0.05), rates(0.2)
    odd = "[a]_b & 50% #$~^\\{掌纹} Ñ°"
    entries = [
        MethodResult(dataset, method, own, comparison_seconds=1.234e-6)
        for dataset, pair in (("x", (low, high)), ("y_1", (high, low)))
        for method, own in zip(("plain", odd), pair, strict=True)
    ]
    contents = ReportContents([DatasetSummary("x"), DatasetSummary("y_1")], entries, bibtex=bibtex(["lbp"]))
    write_report(contents, tmp_path, lambda _, charts: [("", b"", "")] * len(charts))
    latex = (tmp_path / "tables/eer-by-dataset.tex").read_text("utf-8")
    first, second = (line.split(" & ")[-2:] for line in latex.split("\\midrule\n")[1].splitlines()[:2])
    assert [cell.startswith("\\textbf") for cell in first + second] == [True, False, False, True]
    assert "\\label{tab:eer-by-dataset}" in latex and "\\toprule" in latex
    assert rows(tmp_path / "tables/x-costs.csv")[0]["µs a comparison"] == "1.2"
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = "".join(f"\\input{{tables/{path.name}}}\\clearpage\n" for path in tmp_path.glob("tables/*.tex"))
    document = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n" + body + "\\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]


def test_a_figure_has_its_size_font_and_methods_and_no_title():
    entries = [MethodResult("data", name, rates(0.1), titles={"b": "Bee"}) for name in "abc"]
    standings = standings_of(ReportContents([DatasetSummary("data")], entries))
    look = Look(("c", "b"), 3.25, 2.5, "DejaVu Sans", 7, style_sheet="axes.facecolor: abcdef")
    (chart,) = figures_of("det", standings, {"det": look})
    svg, pdf, points = render(chart)
    assert re.search(rb"/MediaBox \[ 0 0 234 180 \]", pdf) and b"DejaVuSans" in pdf and b"STIX" not in pdf
    assert "#abcdef" in svg and "DET" not in svg and ">data" not in svg
    assert list(dict.fromkeys(row["series"] for row in csv.DictReader(points.splitlines()))) == ["c", "Bee"]
    for wrong in (Look(font="No Such"), Look(style="ggplott"), Look(style_sheet="lines.linewidth: wide")):
        with pytest.raises(BiodistError, match="report: matplotlib"):
            render(chart._replace(look=wrong))


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"figures": {"det": {"methods": ["hgo"]}}}, "No dataset runs 'hgo'"),
        ({"names": {"hog": "lpq"}}, "Two methods would be called"),
        ({"style": "none.mplstyle"}, "Cannot read none.mplstyle"),
        ({"figures": {"dett": {}}}, "det"),
    ],
)
def test_faults_in_the_report_section_stop_the_study_at_once(report, message):
    palms = {"generate": {"trait": "palm"}, "protocol": {"enrol": 1, "probe": 1}, "methods": ["hog", "lpq"]}
    with pytest.raises(BiodistError, match=message):
        make_plan(Study.parse({"datasets": {"palms": palms}, "report": report}))


def test_a_study_is_costed_spelt_out_restyled_and_drawn_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("biodist.report.write.render", lambda chart: ("", b"", ""))
    write_palms(Path("palms"))
    Path("mine.py").write_text(MINE)
    own = {"mine": {"descriptor": "mine.py:describe", "matcher": "cosine"}}
    study = palm_study(["compcode", "mine"], own, protocol={"enrol": [1, 2], "probe": 2})
    fingerprints = []
    for weight in (1.0, 2.0, 1.0):
        np.save("weights.npy", np.full(64, weight))
        done = published(study)
        page = Path("out/report.html").read_text("utf-8")
        fingerprints += re.findall(r"Fingerprint</dt><dd><code>(\w+)", page)
    assert fingerprints[0] == fingerprints[2] != fingerprints[1]
    assert "time.sleep(0.004)" in page and "weights.npy " in page and "optimistic" not in page
    assert re.findall(r"@\w+\{(\w+)", Path("out/tables/references.bib").read_text()) == ["kong2004competitive"]
    resolved = yaml.safe_load(Path("out/tables/resolved.yaml").read_text("utf-8"))
    assert resolved["methods"]["mine"]["descriptor"]["gain"] == 2 and resolved["evaluation"]["resamples"]
    costs = {row["Method"]: row for row in rows("out/tables/palm-enrol-2-costs.csv")}
    assert 4 <= float(costs["mine"]["ms to describe an image"]) < 100
    assert 0 < float(costs["compcode"]["ms to describe an image"]) < 10
    assert int(costs["compcode"]["Bytes a template"]) == done.cube("compcode[enrol=1]")[0].size * 3 // 8
    for row in rows("out/comparisons.csv"):
        assert row["dataset"] == "palm" and row["method"][-9:] == row["against"][-9:]

    restyled = published(study | {"report": {"names": {"mine": "Ours"}, "size": 3}})
    assert [job.stage for job in restyled.built] == ["report"]
    results, axes = biodist.open_results("out"), matplotlib.figure.Figure().subplots(2)
    assert results.plot("palm", "enrol", methods="mine", ax=axes[0]) is axes[0]
    eers = [100 * results.metrics.loc["palm", f"mine[enrol={n}]", "standard"]["eer"] for n in (1, 2)]
    assert list(axes[0].lines[0].get_ydata()) == pytest.approx(eers)
    legend = results.plot("palm", "det", ["mine", "compcode"], axes[1], enrol=2).get_legend()
    assert [text.get_text().split()[0] for text in legend.get_texts()] == ["Ours", "compcode"]
    with pytest.raises(BiodistError, match="one of 1, 2"):
        results.plot("palm", "det")


@pytest.mark.parametrize("look", [{"font": "No Such"}, {"figures": {"det": {"style": "ggplott"}}}])
def test_a_misspelt_font_or_style_is_refused_before_any_job(palms, look):
    with pytest.raises(BiodistError, match=r"report: matplotlib (finds no font|has no style)"):
        Computed(palm_study(top={"report": look}))
    assert not list(Path("out/stores").iterdir())
