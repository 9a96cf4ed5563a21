"""What the watching process loads once for all rounds: libraries and kernels, and never a study, data or users' code.

So a round that is forked from it starts with nothing of any earlier round.
"""

import gc
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import scipy.linalg.blas  # noqa: F401 (every worker loads it)
import xarray as xr
from numba.core.dispatcher import Dispatcher

from biodist import variables as v
from biodist.engine.planning.planner import make_plan
from biodist.engine.storage.arrays import open_store, save_store
from biodist.engine.watch.inputs import file_state
from biodist.methods.dependencies import distributions, installation_digest, library_version
from biodist.report.write import rehearse
from biodist.sources import AS_LOADED, PACKAGE, source_digest
from biodist.study.models import Study

_EXTRAS = {"cv2", "onnxruntime", "skimage", "sklearn", "torch", "torchvision", "transformers"}
_LIBRARIES = _EXTRAS | {
    *("biodist", "dask", "distributed", "fontTools", "imagecodecs", "matplotlib", "numba", "numpy", "pandas", "PIL"),
    *("pyarrow", "rich", "scipy", "threadpoolctl", "tifffile", "xarray", "zarr"),
}
"""Known to read none of a user's files when they are imported, and to start nothing that a fork would lose."""


class InUse(NamedTuple):
    """What a round has loaded."""

    modules: list[str]
    kernels: list[tuple[str, str, tuple]]
    """The module, the name and the types of the arguments."""

    @classmethod
    def here(cls) -> "InUse":
        modules = {name: module for name, module in sys.modules.copy().items() if _package(name) in _LIBRARIES}
        kernels = [
            (name, key, types)
            for name, module in modules.items()
            if _package(name) == "biodist"
            for key, value in vars(module).copy().items()
            if isinstance(value, Dispatcher) and value.__module__ == name and value.targetoptions.get("nogil")
            for types in value.signatures
        ]
        return cls(list(modules), kernels)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _rehearse_a_run() -> None:
    """The libraries look for their plugins and fonts when they are first used."""
    dataset = {"generate": {"trait": "palm", "identities": 3}, "protocol": {"enrol": 1, "probe": 1}}
    make_plan(Study.parse({"datasets": {"palm": dataset | {"methods": ["lbp-u-8-1"]}}}))
    with TemporaryDirectory(prefix="biodist-") as folder:
        save_store(xr.DataArray([1], {v.SAMPLE: ["a"]}, name=v.QUALITY).chunk(), Path(folder))
        open_store(Path(folder)).load()
    rehearse()


class Warmth:
    """Grows with what the rounds have needed."""

    def __init__(self) -> None:
        self._states = {path: file_state(path) for path in (f"{PACKAGE.parent}/{name}" for name in AS_LOADED)}
        self._tried: set[str] = set()
        _rehearse_a_run()
        self.wanted = [InUse([], [])]
        self.grow()

    @property
    def has_extras(self) -> bool:
        """Whether it holds a library, such as torch, that a plain run would import after a user's code has begun."""
        return any(name in sys.modules for name in _EXTRAS)

    @property
    def is_stale(self) -> bool:
        """Whether some of it has been edited or installed anew."""
        return any(file_state(path) != state for path, state in self._states.items())

    def grow(self) -> None:
        """Load what is `wanted`. Whatever fails here is left to the rounds."""
        while self.wanted:
            modules, kernels = self.wanted.pop()
            for name in (name for name in modules if name not in self._tried):
                self._tried.add(name)
                with suppress(Exception):
                    import_module(name)
                if name.startswith(("biodist.steps.", "biodist.methods.", "biodist.engine.reporting")):
                    source_digest(name)
            for module, name, types in kernels:
                with suppress(Exception):
                    getattr(sys.modules[module], name).compile(types)
            for package in set(map(_package, sys.modules)) - sys.stdlib_module_names:
                if (path := getattr(sys.modules.get(package), "__file__", None)) and path not in self._states:
                    self._states[path] = file_state(path)
                    if package in _LIBRARIES:
                        library_version(package)
            distributions.cache_clear()  # More may be installed.
            installation_digest("numpy")  # It reads the records of all packages, and notices when they change.
            gc.freeze()  # A search by the collector would copy every page that a round shares with this process.
