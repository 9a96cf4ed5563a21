"""Imports point one way, and the command line starts without the numerical stack."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

from biodist.sources import AS_LOADED, imports_of

LAYERS = [
    "errors collector headroom files turns",
    "caches",
    "sources paths variables",
    "kernels",
    "measures",
    "data",
    "methods",
    "report steps",
    "study",
    "engine",
    "api array_api",
    "cli",
    "__main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def test_each_package_imports_only_from_lower_layers():
    upward = set()
    for path, source in AS_LOADED.items():
        own = path.removesuffix(".py").split("/")[1]
        for name in imports_of(source, path):
            package, other, *_ = f"{name}.".split(".")
            if package == "biodist" and other not in (own, "__version__") and LEVEL[other] >= LEVEL[own]:
                upward.add((path, other))
    assert not upward


def test_help_imports_nothing_numerical():
    line = [sys.executable, "-X", "importtime", "-m", "biodist", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "pandas", "pydantic", "dask", "zarr", "snakemake"}


def test_no_two_modules_or_classes_share_a_name():
    modules = Counter(Path(path).name for path in AS_LOADED if not path.endswith("__init__.py"))
    trees = (ast.parse(source) for source in AS_LOADED.values())
    classes = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in (modules + classes).items() if count > 1] == []
