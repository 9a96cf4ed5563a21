"""Fingerprints of settings and of source code, with all the code that it imports."""

import ast
import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent


def fingerprint(value: Any) -> str:
    """A short digest of any JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def _imports(source: bytes, package: str) -> list[str]:
    """Every dotted name that the source may import, inside functions too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            base = [part for part in [*parents, node.module] if part]
            names += [".".join([*base, alias.name]) for alias in node.names]
    return names


def _files_of(name: str, roots: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """The files that importing a dotted name runs, each with its path below its root."""
    parts = name.split(".")
    for root in roots:
        stems = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        candidates = [stem + ending for stem in stems for ending in ("/__init__.py", ".py")]
        if found := [(file, root / file) for file in candidates if (root / file).is_file()]:
            yield from found
            return


def closure(module: str, roots: Sequence[Path]) -> tuple[dict[str, bytes], set[str]]:
    """The source files below `roots` that a module runs, and the other packages that they import."""
    files: dict[str, bytes] = {}
    others = set()
    pending, seen = [module], {module}
    while pending:
        name = pending.pop()
        found = list(_files_of(name, roots))
        if not found:
            others.add(name.partition(".")[0])
        for relative, path in found:
            if relative not in files:
                files[relative] = path.read_bytes()
                imported = set(_imports(files[relative], ".".join(relative.split("/")[:-1])))
                pending += imported - seen
                seen |= imported
    return files, others


def digest_of(files: dict[str, bytes]) -> str:
    return fingerprint({name: hashlib.sha256(source).hexdigest() for name, source in files.items()})


@cache
def source_digest(module: str) -> str:
    """The digest of one of biodist's modules and of every other that it imports."""
    return digest_of(closure(module, [PACKAGE.parent])[0])
