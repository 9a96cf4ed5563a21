"""Running a study from Python, and opening what it made."""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biodist import variables as v
from biodist.errors import BiodistError, suggest
from biodist.paths import checkout_file, expanded

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def snakefile() -> str:
    """The path to give to Snakemake's `module` directive."""
    return str(checkout_file("workflow/Snakefile"))


def run(
    study: str | PathLike | dict[str, Any],
    cores: int | None = None,
    scheduler: str | dict[str, Any] | None = None,
    force: str | Sequence[str] = (),
) -> "Results":
    """Run a study, given as a file or as a dict of the same keys, and return its results.

    It runs in a new process, so it always uses the code that is on the disk now. The methods in `force`
    are computed anew.
    """
    from biodist.engine.supervision.last_words import ENDED
    from biodist.engine.supervision.vigil import CALLER
    from biodist.study.document import Document
    from biodist.study.models import Study

    if CALLER in os.environ:
        raise BiodistError(
            "A file that a study imports calls biodist.run. Put that under `if __name__ == '__main__':`."
        )
    options = [f"--{key}={value}" for key, value in (("cores", cores), ("scheduler", scheduler)) if value]
    options += [f"--force={method}" for method in ([force] if isinstance(force, str) else force)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.json") if isinstance(study, dict) else Path(study)
        if isinstance(study, dict):
            path.write_text(json.dumps(study, default=_as_setting, ensure_ascii=False), encoding="utf-8")
        command = [sys.executable, "-P", "-m", "biodist", "run", *options, "--", str(path)]
        status, message = _outcome(command, os.environ | {CALLER: str(os.getpid())})
        if status or message.startswith(ENDED):  # Native code may end the process with any status.
            message = re.sub(rf"^{re.escape(folder)}\S*( line \d+:)? ", "", message)
            raise BiodistError(message.strip() or f"The run ended with status {status}.")
        return Results(expanded(Study.parse(Document.read(path).values).output))


def _outcome(command: list[str], environment: dict[str, str]) -> tuple[int, str]:
    """Its exit status and its error. All else that it says is passed on."""
    pipes: Any = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, errors="replace", env=environment) as child:
        assert child.stderr is not None
        message = ""
        try:
            for line in child.stderr:
                if message or line.startswith(("Error: ", "Traceback")):
                    message += line if message else line.removeprefix("Error: ")
                else:
                    sys.stderr.write(line)
        except KeyboardInterrupt:  # A notebook interrupts this process alone.
            child.terminate()
            sys.stderr.write((message + child.stderr.read()).removeprefix("Error: "))
            raise
    return child.returncode, message


def _as_setting(value: Any) -> Any:
    if isinstance(value, PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    function = getattr(value, "py_func", value)
    home = vars(sys.modules.get(function.__module__, sys)) if isinstance(function, type) else {}
    file = getattr(function, "__globals__", home).get("__file__")
    if file and function.__qualname__.isidentifier():
        is_in_package = "." in function.__module__
        return f"{function.__module__ if is_in_package else Path(file).absolute()}:{function.__name__}"
    raise BiodistError(f"{value!r} cannot go in a study. A function or a class must be at the top level of a .py file.")


class Results:
    """What a study left in its output folder."""

    def __init__(self, output: str | PathLike) -> None:
        from biodist.engine.storage.index import Index

        self.output = Path(output).absolute()
        self.report = self.output / "report.html"
        self._index = Index(self.output)
        self._metrics = (self.output / "metrics.csv").read_bytes()  # A later run may replace the file.
        if self._index.caveat:
            warnings.warn(self._index.caveat, stacklevel=3)

    def __repr__(self) -> str:
        return f"<biodist results in {self.output}>"

    @property
    def metrics(self) -> "pd.DataFrame":
        """`metrics.csv`, indexed by dataset, method and scenario."""
        import pandas as pd

        keys = ["dataset", "method", "scenario"]
        # Only an empty cell is missing: a method may be named NA.
        table = pd.read_csv(
            io.BytesIO(self._metrics), dtype=dict.fromkeys(keys, str), keep_default_na=False, na_values=""
        )
        for key in keys:  # Undo what keeps a spreadsheet from taking a name for a formula.
            table[key] = table[key].str.replace(r"^'(\s*[=+\-@]|[\t\r])", r"\1", regex=True)
        return table.set_index(keys).sort_index()

    def images(self, dataset: str) -> "xr.Dataset":
        """The staged images, with any geometry that was found in the photos."""
        if not (store := self._index.images.get(dataset)):
            staged = [name for name, found in self._index.images.items() if found]
            raise BiodistError(f"These results have no images of '{dataset}'. {suggest(dataset, staged)}")
        return self._open(store)

    def cube(self, dataset: str, method: str) -> "xr.DataArray":
        """The descriptor's lazy `(sample, cell, bin)` cube."""
        if not (store := self._index.find(dataset, method)[0].cube):
            raise BiodistError(
                f"'{method}' is a fusion or a score file, and has no cube. "
                "List a fusion's components as methods to open theirs."
            )
        cube = self._open(store)[v.CUBE]
        return cube.astype("int32") if cube.dtype == "uint16" else cube

    def scores(
        self,
        dataset: str,
        method: str,
        scenario: str | None = None,
        repeat: int = 0,
        *,
        closed_set: bool = False,
        listed: bool = False,
    ) -> "xr.DataArray":
        """The lazy `(probe, user)` verification distances. NaN is a failure, and infinity no trial.

        With `closed_set`, they are those of the one system that enrolled everyone, which give the ranks.
        With `listed`, the trials of a score file or a list of pairs run along `pair`, with the same coordinates.
        Loaded scores without subjects always do, with the coordinate `genuine`.
        """
        from biodist.steps import views
        from biodist.steps.along_pairs import as_pairs
        from biodist.steps.counted import Counted, as_matrices

        stores = self._index.find(dataset, method, scenario)[0].scores
        if not 0 <= repeat < len(stores):
            raise BiodistError(f"`repeat` counts from 0, and the protocol has {len(stores)} splits.")
        scores = self._index.open(stores[repeat])
        if v.PAIR_GENUINE in scores.coords:
            return scores[v.DISTANCE].drop_vars([v.PAIR_PROBE, v.PAIR_USER])
        if listed:
            return as_pairs(Counted.closed_set(scores) if closed_set else Counted(scores))
        scores = as_matrices(scores)
        return views.closed_set(scores).rename(v.DISTANCE) if closed_set else views.as_array(scores)

    def plot(
        self,
        dataset: str,
        figure: str = "det",
        methods: str | Sequence[str] = (),
        ax: Any = None,
        *,
        enrol: int | None = None,
    ) -> Any:
        """Draw one of the report's figures in your current matplotlib style, and return the Axes.

        `figure` is det, roc, cmc, open-set, scores, ranking, enrol, quality, sweep-METHOD or robustness-KIND. One with
        several panels takes and returns as many Axes. `enrol` picks a value, if the protocol sweeps it.
        """
        from biodist.engine.replotting import plot

        return plot(self._index, dataset, figure, [methods] if isinstance(methods, str) else methods, enrol, ax)

    def _open(self, store: str) -> "xr.Dataset":
        from biodist.engine.storage.arrays import on_dask

        return on_dask(self._index.open(store))


def open_results(output: str | PathLike) -> Results:
    """Open the output folder of a study that has been run."""
    return Results(output)
