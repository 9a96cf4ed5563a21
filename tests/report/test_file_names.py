"""Files are named after their dataset, in any script."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles.rates import simulate

from biodist.measures.evaluation import evaluate
from biodist.measures.settings import Evaluation
from biodist.report.contents import DatasetSummary, MethodResult, ReportContents
from biodist.report.text import file_stem
from biodist.report.write import write_report


def test_datasets_named_in_chinese(tmp_path):
    rates, names = evaluate(simulate(np.random.default_rng(0), 0.1, 10), Evaluation()), ["掌纹", "指节"]
    contents = ReportContents(list(map(DatasetSummary, names)), [MethodResult(name, "m", rates) for name in names])
    write_report(contents, tmp_path, lambda draw, charts: [("<svg></svg>", b"", "")] * len(charts))
    assert {path.name for path in tmp_path.glob("tables/*ranking*.csv")} == {"掌纹-ranking.csv", "指节-ranking.csv"}
    assert 'href="figures/指节-det.pdf"' in (tmp_path / "report.html").read_text("utf-8")
    assert (tmp_path / "tables/掌纹-ranking.tex").read_text("utf-8").isascii()


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("हथेली", "हथेली"),
        ("Ладонь 2", "ладонь-2"),
        ("../a／b\u202e.c", "a-b-c"),
        ("Cafe\u0301", "café"),
        ("?", "unnamed"),
    ],
)
def test_stems(name, stem):
    assert file_stem(name, ()) == stem


@given(st.text(max_size=20), st.integers(1, 30))
def test_any_name_gives_a_safe_stem_that_no_file_system_takes_for_another(name, repeats):
    stem = file_stem(f"{name * repeats}-ranking", ())
    assert len(stem.encode()) <= 180 and stem.endswith("ranking")
    assert stem.isprintable() and not set(stem) & set("/\\.:*?\"'<>|%#$ ") and stem[0] != "-"
    assert file_stem(unicodedata.normalize("NFD", f"{name * repeats}-RANKING"), [stem]) == f"{stem}-2"
