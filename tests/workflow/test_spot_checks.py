"""A rerun equals a fresh run, whatever a user's code reads."""

import json
import pickle
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from studies import Computed, biodist, jobs_done_by, metrics, palm_study, save, snakemake, wait_for, write_palms

from biodist.engine.run import Run
from biodist.errors import BiodistError
from biodist.methods.witnesses import agree
from biodist.study.document import Document
from biodist.study.resolving import Methods

HEAD = """\
import ctypes, functools, glob, importlib, json, logging, os, sqlite3, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
import numpy as np
import biodist
HERE = Path(__file__).parent

def native(name="w.db"):
    with closing(sqlite3.connect(HERE / name)) as base:
        return base.execute("pragma user_version").fetchone()[0]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    write_palms((project := tmp_path / "project") / "palms", identities=4, samples=2, size=32)
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # It is trusted for a second, which a test outruns.
    monkeypatch.setenv("HOME", str(tmp_path))


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(str(text))


def write_natively(value, name="w.db"):
    with closing(sqlite3.connect(name)) as base:
        base.execute(f"pragma user_version = {value}")


def study_of(source, method=None, **settings):
    write("mine.py", HEAD + source)
    return palm_study(["m"], {"m": method or {"descriptor": {"name": "mine.py:mine", **settings}}})


def stages(study, **options):
    return [job.stage for job in Computed(study, **options).built]


def explanation(study, **options):
    return Run(Document(study), 1, True, **options).explanation()


@pytest.fixture
def without_witnesses(monkeypatch):
    """As if the change altered none of the samples checked."""
    monkeypatch.setattr("biodist.engine.spot_checks._still_holds", lambda part, witness: True)


def assert_follows(study, change):
    for value in (1, 2):
        change(value)
        assert Computed(study).cube("m").max() == value
    assert stages(study) == []


def to(name):
    return lambda value: write(name, value)


def to_module(name):
    return lambda value: write(name, f"K = {value}")


READS = {
    "csv": ("np.loadtxt('w.csv')", to("w.csv")),
    "joined": ("np.loadtxt(HERE / 'weights' / 'w.txt')", to("weights/w.txt")),
    "f-string": ("int(Path(os.path.join(HERE, f'w{1 + 1}.log')).read_text())", to("w2.log")),
    "glob": ("len(glob.glob('*.npy'))", lambda value: write(f"{value}.npy", "")),
    "rglob": ("len(list(HERE.rglob('*.npy')))", lambda value: write(f"a/b/{value}.npy", "")),
    "listdir": ("len(os.listdir('weights'))", lambda value: write(f"weights/{value}", "")),
    "exists": ("1 + (HERE / 'flag2').exists()", lambda value: write(f"flag{value}", "")),
    "home": ("np.loadtxt(os.path.expanduser('~/w.txt'))", to("../w.txt")),
    "json": (
        "np.loadtxt(json.loads(Path('c.json').read_text()))",
        lambda value: (write("c.json", json.dumps("w.txt")), write("w.txt", value)),
    ),
    "tempfile": ("__import__('tempfile').NamedTemporaryFile(dir=HERE).close() or np.loadtxt('w.txt')", to("w.txt")),
    "memmap": ("np.memmap('w.bin', np.uint8)[0] - 48", to("w.bin")),
    "thread": ("ThreadPoolExecutor(1).submit(np.loadtxt, 'w.txt').result()", to("w.txt")),
    "importlib": ("sys.path.append(str(HERE)) or importlib.import_module('plugged').K", to_module("plugged.py")),
}


@pytest.mark.usefixtures("without_witnesses")
@pytest.mark.parametrize("name", READS)
def test_whatever_is_read_is_followed(name):
    read, change = READS[name]
    once = "@functools.cache\n" * (name == "thread")
    assert_follows(study_of(f"{once}def k():\n    return {read}\nmine = lambda image: [k(), 0]"), change)


@pytest.mark.usefixtures("without_witnesses")
def test_a_variable_and_a_file_that_are_read_at_import(monkeypatch):
    study = study_of("K = max(int(os.getenv('K', 0)), np.loadtxt('w.txt'))\nmine = lambda image: [K, 0]")
    assert_follows(study, to("w.txt"))
    write("w.txt", 0)
    assert_follows(study, lambda value: monkeypatch.setenv("K", str(value)))
    monkeypatch.setenv("K", "3")
    assert "describe  palm, m: the descriptor mine.py:mine reads the environment variable K" in explanation(study)


@pytest.mark.usefixtures("without_witnesses")
@pytest.mark.parametrize(("setting", "name"), [("w.db", "w.db"), ("~/w.db", "../w.db"), ("model", "model/z/w.db")])
def test_what_a_setting_names_is_hashed_however_it_is_read(setting, name):
    Path("model/z").mkdir(parents=True)
    study = study_of(f"mine = lambda image, *, at: [native({name!r}), 0]", at={"file": setting})
    assert_follows(study, lambda value: write_natively(value, name))


def test_each_variant_of_a_sweep_follows_its_own_file():
    study = study_of("mine = lambda image, *, at: [np.loadtxt(at), 0]", at=["a.txt", "b.txt"])
    for value in (1, 2):
        write("a.txt", value), write("b.txt", 1)
        built = Computed(study).built
    assert {job.label for job in built} == {"palm, m[at=a.txt]"}


def test_equal_files_in_two_folders_read_their_own_data():
    for name in "12":
        write(f"{name}/mine.py", HEAD + "mine = lambda image: [np.loadtxt(HERE / 'w.txt'), 0]")
        write(f"{name}/w.txt", name)
    own = {f"m{name}": {"descriptor": f"{name}/mine.py:mine"} for name in "12"}
    done = Computed(palm_study(own, own))
    assert [done.cube(name).max() for name in own] == [1, 2]


@pytest.mark.usefixtures("without_witnesses")
def test_a_copy_of_the_project_reruns_nothing_until_its_own_data_changes(monkeypatch):
    study = study_of("mine = lambda image: [np.loadtxt(HERE / 'w.txt'), 0]")
    write("w.txt", 1)
    Computed(study)
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    assert stages(study) == []
    assert_follows(study, to("w.txt"))


def test_numba_does_not_keep_weights_that_were_read_at_import():
    source = "import numba\nK = float(np.loadtxt('w.txt'))\n@numba.njit(cache=True)\ndef k():\n    return K\n"
    assert_follows(study_of(source + "mine = lambda image: [k(), 0]"), to("w.txt"))


@pytest.mark.usefixtures("without_witnesses")
@pytest.mark.parametrize("name", ["mine.py:mine", "editable.nets:mine"])
def test_an_editable_package_with_its_data_and_a_second_package(name):
    sys.path[:0] = [str(Path(folder).absolute()) for folder in ("../first", "../second")]
    write("../first/editable/__init__.py", "")
    nets = "import other_one\nK = np.loadtxt(HERE / 'w.txt') * other_one.K\nmine = lambda image: [K, 0]"
    write("../first/editable/nets.py", HEAD + nets)
    write("../second/other_one.py", "K = 1")
    study = study_of("from editable.nets import mine", {"descriptor": name})
    assert_follows(study, to("../first/editable/w.txt"))
    write("../first/editable/w.txt", 1)
    assert_follows(study, to_module("../second/other_one.py"))
    write("../second/other_one.py", "# A comment.\nK = 2")
    assert stages(study) == []
    for module in ("editable", "editable.nets", "other_one"):
        del sys.modules[module]


@pytest.mark.usefixtures("without_witnesses")
def test_a_package_is_reinstalled_under_the_same_version():
    def install(value):
        write("../site-packages/wheeled.py", f"K = {value}")
        write("../site-packages/wheeled-1.dist-info/METADATA", "Name: wheeled\nVersion: 1\n")
        write("../site-packages/wheeled-1.dist-info/RECORD", f"wheeled.py,sha256={value},5\n")
        sys.modules.pop("wheeled", None)

    sys.path.append(str(Path("../site-packages").resolve()))
    assert_follows(study_of("import wheeled\nmine = lambda image: [wheeled.K, 0]"), install)


@pytest.mark.usefixtures("without_witnesses")
def test_what_an_installed_package_reads_at_import_counts_for_every_part():
    write("../site-packages/weighty.py", "import numpy, os\nK = numpy.loadtxt(os.path.abspath('w.txt'))")
    sys.path.append(str(Path("../site-packages").resolve()))
    write("mine.py", "import weighty\nfirst = second = lambda image: [weighty.K, 0]")
    own = {name: {"descriptor": f"mine.py:{name}"} for name in ("first", "second")}
    write("w.txt", 1)
    Computed(study := palm_study(own, own))
    write("w.txt", 2)
    assert explanation(study).count("w.txt, which changed") == 2


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_library_is_rebuilt():
    def build(value):
        write("k.c", f"int k(void) {{ return {value}; }}")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", "k.so", "k.c"], check=True)

    study = study_of("library = ctypes.CDLL(HERE / 'k.so')\nmine = lambda image: [library.k(), 0]")
    build(1)
    Computed(study)
    build(2)
    assert "k.so, which changed" in explanation(study)
    with pytest.raises(BiodistError, match="must be restarted"):  # This process cannot load it again.
        Computed(study)


PARTS = {
    "region": "lambda photo: biodist.Region(photo[native() :][:24], {}, 1.0, [])",
    "enhance": "lambda image: image // (8 * native())",
    "descriptor": "lambda image: image.mean(0) ** native()",
    "select": "lambda cube: np.tile(np.arange(4 * native()), (cube.shape[1], 1))",
    "project": "lambda cube, users: lambda samples: samples ** native()",
    "matcher": "lambda probes, gallery: (abs(probes[:, None] - gallery) ** native()).sum((2, 3))",
    "classifier": "lambda enrolment, users: lambda cube: abs(cube[:, 0, :1] - native() * np.unique(users))",
}


@pytest.mark.parametrize("kind", PARTS)
def test_the_spot_check_finds_a_file_that_is_read_natively(kind):
    method = {"like": "hlbp", kind.replace("classifier", "matcher"): "mine.py:mine"}
    study = study_of(f"mine = {PARTS[kind]}", method)
    if kind == "region":
        study["datasets"]["palm"]["region"] = method.pop("region")
    write_natively(1)
    old = Computed(study).scores("m")
    assert stages(study) == []
    write_natively(2)
    assert "now gives other results for the samples checked" in explanation(study)
    new = Computed(study).scores("m")
    assert not new.equals(old)
    assert new.identical(Computed(study | {"output": "fresh"}).scores("m"))


@pytest.mark.parametrize("settings", [{}, {"log": "calls.txt", "cache": "models"}])
def test_logs_a_model_cache_and_the_last_bits_rerun_nothing(settings):
    source = """
def mine(image, **settings):
    with open("calls.txt", "a") as log:
        log.write(".")
    write_count = Path("count.json")
    write_count.write_text(str(int(write_count.read_text()) + 1))
    if not list(Path("models").glob("*.npy")):
        np.save("models/w.npy", [2.0])
    dict(os.environ)
    return image.mean(0) * np.load("models/w.npy") * np.random.uniform(1, 1 + 3e-7)
"""
    write("count.json", 0), write("calls.txt", ""), Path("models").mkdir()
    Computed(study := study_of(source, **settings))
    for _ in range(2):
        write("calls.txt", "")
        assert stages(study) == []
        assert 0 < len(Path("calls.txt").read_text()) <= 4


def test_a_variable_may_say_where_to_log(monkeypatch):
    study = study_of("mine = lambda image: [Path(os.environ['LOG']).write_text('.'), 0]")
    for log, expected in (("a.log", ["acquire", "describe", "score", "evaluate"]), ("b.log", [])):
        monkeypatch.setenv("LOG", log)
        assert stages(study) == expected


def test_a_part_may_be_a_partial_that_finishes_its_counts():
    source = "codes = lambda image, *, n: biodist.Codes([image * 0], n, finish=lambda c: (c > 0) * native())\n"
    assert_follows(study_of(source + "mine = functools.partial(codes, n=2)"), write_natively)


def test_a_pickled_model_is_loaded_in_a_later_run():
    source = "class Model:\n    def __call__(self, cube):\n        return cube + 1\nmine = lambda cube, users: Model()"
    write("mine.py", source)
    model = pickle.dumps(Methods().part("projection", "mine.py:mine")(np.ones((2, 1, 1)), np.arange(2)))
    write("mine.py", f"# A comment.\n{source}\ndef unrelated():\n    pass")
    del sys.modules[type(pickle.loads(model)).__module__]
    part = Methods().part("projection", "mine.py:mine")
    assert part.guard(pickle.loads(model), np.ones(1)) == 2


def test_learning_may_be_random():
    source = "def mine(cube, users):\n    k = np.random.default_rng().random()\n    return lambda cube: cube * k"
    Computed(study := study_of(source, {"like": "hlbp", "project": "mine.py:mine"}))
    assert stages(study) == []


def test_what_follows_a_rebuilt_store_is_stale_in_every_study_and_after_a_kill():
    study = study_of("mine = lambda image: image.mean(0) ** native()")
    other = palm_study(["m"], study["methods"], protocol={"enrol": 1, "probe": 1})
    write_natively(1)
    Computed(study), Computed(other)
    write_natively(2)
    run = Run(Document(study), 1, False)
    run.build(first := next(iter(run.pending)), run.plan.jobs[first].step)
    run.close()
    assert stages(study) == stages(other) == ["score", "evaluate"]
    shutil.rmtree(next(Path("out/stores").glob("images-*.zarr")))
    assert stages(study) == ["acquire"]
    next(Path("out/stores").glob("cube-*.checks")).write_bytes(b"PK")
    assert stages(study) == ["describe", "score", "evaluate"]


def test_weights_that_are_overwritten_during_the_run_are_refused():
    source = "def mine(image):\n    k = np.loadtxt('w.txt')\n    Path('begun').touch()\n"
    source += "    while not os.path.exists('go'):\n        time.sleep(0.01)\n    return [k, 0]"
    write("w.txt", 1)
    overwriting = threading.Thread(target=lambda: (wait_for(Path("begun").exists), write("w.txt", 2), write("go", "")))
    overwriting.start()
    with pytest.raises(BiodistError, match=r"w\.txt, which the descriptor mine\.py:mine reads, changed during the run"):
        Computed(study := study_of(source))
    overwriting.join()
    assert Computed(study).cube("m").min("sample").max() == 2


def test_unseeded_weights_are_refused_on_processes():
    study = study_of("W = np.random.default_rng().random(32)\nmine = lambda image: image @ W")
    with pytest.raises(BiodistError, match=r"Workers disagree.*Seed"):
        Computed(study | {"scheduler": "processes"})
    assert not list(Path("out/stores").glob("cube-*"))


def test_a_long_lived_worker_loads_new_weights_and_may_not_have_other_variables(monkeypatch):
    study = study_of("K = np.loadtxt(HERE / 'w.txt') * int(os.getenv('GAIN', 1))\nmine = lambda image: [K, 0]")
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        study["scheduler"] = cluster.scheduler_address
        assert_follows(study, to("w.txt"))
        monkeypatch.setenv("GAIN", "2")
        with pytest.raises(BiodistError, match=r"Workers disagree.*the environment variable GAIN"):
            Computed(study)


@given(arrays(np.float32, st.integers(1, 50), elements=st.floats(-(2**20), 2**20, width=32, allow_subnormal=False)))
def test_results_agree_in_all_but_their_last_bits(values):
    assert agree([values], [values * np.float32(1 + 1e-6)])
    assert agree([values], [values * np.float32(1.01)]) == (not values.any())


GAPS = "lambda a, b: (gaps := abs(a[:, None] - b).sum((2, 3)))"


@pytest.mark.parametrize(
    ("key", "source", "remedy"),
    [
        ("matcher", f"{GAPS} / gaps.mean(1, keepdims=True)", "normalise: cohort"),
        ("matcher", f"{GAPS} - gaps.mean(0) / 9", "normalise: cohort"),
        ("matcher", "lambda a, b: (abs(a[:, None] - b) / (b.std(0) + 1)).sum((2, 3))", "a projection"),
        ("descriptor", "biodist.descriptor(stack=True)(lambda stack: (stack / stack.mean(0))[:, 0])", "on its own"),
        ("project", "lambda cube, users: lambda cube: cube / (cube.mean(0) + 1)", "from the enrolment"),
        ("matcher", "lambda enrolment, users: lambda c: c[:, 0, :4] / (c.max(0)[0, :4] + 1)", "from the enrolment"),
    ],
)
def test_a_result_may_not_depend_on_the_others_in_the_call(key, source, remedy):
    with pytest.raises(BiodistError, match=f"depends on the other.*{remedy}"):
        Computed(study_of(f"mine = {source}", {"like": "hlbp", key: "mine.py:mine"}))


def test_force_computes_a_sweep_or_a_fusion_anew():
    own = {"swept": {"like": "hlbp", "cells": [[8, 8], [16, 16]]}, "both": {"fuse": ["hlbp", "lbp-u-8-1"]}}
    Computed(study := palm_study(own, own))
    assert stages(study, force=["swept"]) == ["describe", "score", "evaluate"] * 2
    assert stages(study, force=["both"]) == ["describe", "score", "describe", "score", "fuse", "evaluate"]
    assert "fuse      palm, both: forced" in explanation(study, force=["both"])
    assert stages(study) == []
    with pytest.raises(BiodistError, match="Did you mean 'both'"):
        Computed(study, force=["bot"])


@pytest.mark.checkout
def test_the_published_results_follow_through_snakemake_and_the_command_line():
    save(study_of("mine = lambda image: image.mean(0) ** native()"))
    write_natively(1)
    biodist("run")
    before = metrics()["palm", "m", "standard"]["threshold"]
    write_natively(2)
    anew = ["describe palm, m", "evaluate palm, m", "report the study", "score palm, m"]
    apart = "--configfile", "study.yaml", "--workflow-profile", "none", "--nolock", "--drop-metadata"
    assert jobs_done_by(lambda: snakemake(*apart)) == anew
    assert metrics()["palm", "m", "standard"]["threshold"] != before
    assert jobs_done_by(lambda: snakemake("--configfile", "study.yaml", "--config", "force=m")) == anew
    assert "describe  palm, m: forced" in biodist("run", "-n", "--force", "m").text
    assert "Nothing to run" in biodist("run").text
    save(palm_study())
    biodist("clean")
    assert not list(Path("out/stores").glob("*.checks"))
