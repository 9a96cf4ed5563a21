"""The libraries that a user's part imports."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from biodist.errors import BiodistError
from biodist.files import file_digest
from biodist.sources import closure, code_digest, fingerprint, folder_reader, source_digest

IN_PROGRESS = "source "
"""Begins the digest of a library that is being worked on, where an installed one has its version."""
distributions = cache(metadata.packages_distributions)


def module_folder(module: str) -> Path | None:
    """The folder on the import path that holds a module."""
    spec = find_spec(module.partition(".")[0])
    if spec is None:
        return None
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).parent


@cache
def library_version(package: str) -> str:
    """By the name that it is installed or imported under."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # It is distributed under another name.
        return ",".join(sorted(map(metadata.version, distributions().get(package, ()))))


def library_digests(imported: Iterable[str]) -> dict[str, str]:
    """The version of each installed library; and the source of each that is being worked on, with its own imports."""
    digests, names = {}, sorted(imported)
    for name in names:
        package = name.partition(".")[0]
        if package == "biodist":
            digests[name] = source_digest(name)
        elif package not in sys.stdlib_module_names and (folder := module_folder(package)):
            if folder.name in ("site-packages", "dist-packages"):
                digests[package] = library_version(package)
            else:
                files, others = closure(name, folder_reader(folder))
                digests[name] = IN_PROGRESS + code_digest(files)
                names += sorted(others.difference(names))
    return digests


def check_same_here(libraries: dict[str, str]) -> None:
    """Refuse to run on a worker that has another version of a library."""
    for name, digest in library_digests(libraries).items():
        if digest != libraries.get(name, digest):
            raise BiodistError(
                f"A worker has other code for {name} than this run began with. Install the same version "
                "everywhere, restart the workers and run again."
            )


@lru_cache(maxsize=8)
def _recorded(records: tuple[tuple[Path, int], ...]) -> dict[str, list[str]]:
    """By package, its installer's line for each file, which has the file's hash."""
    lines = defaultdict(list)
    for record, _ in records:
        for line in record.read_text(encoding="utf-8").splitlines():
            if not line.endswith(",,"):
                lines[line.partition("/")[0].partition(".")[0]].append(line)
    return lines


def installation_digest(package: str) -> str:
    """Of an installed package's files, for one may be reinstalled under the same version."""
    if (folder := module_folder(package)) is None:
        return ""
    records = tuple((record, record.stat().st_ctime_ns) for record in sorted(folder.glob("*.dist-info/RECORD")))
    if lines := _recorded(records).get(package):
        return fingerprint(sorted(lines))
    return fingerprint(
        [file_digest(file) for file in sorted([*folder.glob(f"{package}.py"), *folder.glob(f"{package}/**/*.py")])]
    )
