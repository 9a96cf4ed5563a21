"""What a user's part depends on besides its own source: libraries and data files."""

import hashlib
import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from biodist.sources import closure, digest_of, folder_reader, source_digest

_DATA_ENDINGS = (".npy", ".npz", ".mat", ".h5", ".pt", ".pth", ".onnx", ".safetensors", ".pkl", ".json", ".yaml")
_distributions = cache(metadata.packages_distributions)


def module_folder(module: str) -> Path | None:
    """The folder on the import path that holds a module."""
    spec = find_spec(module.partition(".")[0])
    if spec is None:
        return None
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).parent


@cache
def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # It is distributed under another name.
        return ",".join(sorted(map(metadata.version, _distributions().get(package, ()))))


def library_digests(imported: Iterable[str]) -> dict[str, str]:
    """The version of each installed library, and the source of each that is being worked on."""
    digests = {}
    for name in imported:
        package = name.partition(".")[0]
        if package == "biodist":
            digests[name] = source_digest(name)
        elif package not in sys.stdlib_module_names and (folder := module_folder(package)):
            if folder.name in ("site-packages", "dist-packages"):
                digests[package] = _version(package)
            else:
                digests[name] = digest_of(closure(name, folder_reader(folder))[0])
    return digests


def data_digests(
    texts: Iterable[object], folders: Sequence[Path], endings: tuple[str, ...] = _DATA_ENDINGS
) -> list[str]:
    """The content of the files, such as weights, that any of the texts names."""
    digests = set()
    for name in {text for text in texts if isinstance(text, str) and text.lower().endswith(endings)}:
        for path in filter(os.path.isfile, (folder / name for folder in folders)):
            with path.open("rb") as file:
                digests.add(f"{name} {hashlib.file_digest(file, 'sha256').hexdigest()}")
    return sorted(digests)
