"""Other ways in than a plain run."""

from pathlib import Path

import pytest
from studies import Computed, call, metrics, palm_study, save, snakemake
from studies import biodist as command_line

import biodist


def test_a_module_whose_jobs_run_in_processes_of_their_own_is_never_stale(palms):
    Path("Snakefile").write_text(
        "import biodist\n"
        "configfile: 'study.yaml'\n"
        "module b:\n    snakefile: biodist.snakefile()\n    config: config\n"
        "rule mine:\n    input: 'out/metrics.csv'\n    output: 'copy.csv'\n    shell: 'cp {input} {output}'\n"
        "use rule * from b as b_*\n"
    )
    Computed(palm_study(["hlbp"]))
    for method in ("hlbp", "liop"):
        save(palm_study([method]))
        call("snakemake", "--cores", 2, "--rerun-triggers", "mtime")
        assert f"palm,{method}," in Path("copy.csv").read_text()


@pytest.mark.checkout
def test_snakemake_takes_changes_from_its_command_line(palms):
    save(palm_study())
    changes = "output=other", "datasets={palm: {protocol: {probe: 3}}}", "evaluation={seed: 4}"
    snakemake("--configfile", "study.yaml", "--config", *changes)
    assert [row["genuine"] for row in metrics("other").values()] == ["18"]


@pytest.mark.checkout
def test_snakemake_runs_the_demo_by_default(palms):
    assert "describe  knuckle, lbp-u-8-1: new" in snakemake("--dry-run").text
    assert not Path("results").exists()


def test_from_python_with_awkward_names(palms):
    names = ["=1+1", "<b>", "a_b%", "{x} $y$"]
    study = palm_study(names, {name: {"like": "liop"} for name in names}, {"output": Path("o ut's")})
    study["datasets"]["../{up}"] = study["datasets"].pop("palm")
    results = biodist.run(study, cores=1)
    assert sorted(results.metrics.index) == [("../{up}", name, "standard") for name in sorted(names)]
    assert results.scores("../{up}", "=1+1").sizes == {"probe": 12, "user": 6}
    exported = command_line("export", results.output, "--format", "bob-4col").stdout.split()
    assert len(set(exported)) == 4
    assert {path.name for path in Path().iterdir()} == {"palms", "o ut's", ".snakemake", "scores"}
    biodist.run(palm_study(["liop"], top={"output": results.output}))
    assert len(results.metrics) == 4
    with pytest.raises(biodist.BiodistError, match=r"^datasets\.palm\.methods\.0: There is no method 'hlpb'"):
        biodist.run(palm_study(["hlpb"]))


def test_check_counts_trials_and_reports_what_is_left_out(palms):
    Path("palms/Thumbs.db").touch()
    Path("palms/1/1_1.png").rename("palms/stray.png")
    save(palm_study())
    text = command_line("check").stdout
    for expected in ("35 images, 1 other files skipped", "12 genuine and 60 impostor", "stray.png"):
        assert expected in text
    assert not Path("out").exists()


def test_list_shows_settings():
    text = command_line("list").stdout
    for expected in ("fus2", "points: 8, radius: 1.0, mapping: u", "tongji", "hamming", "sffs"):
        assert expected in text
