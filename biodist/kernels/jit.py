"""The one numba wrapper."""

import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numba.extending
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from biodist.files import write_whole
from biodist.sources import fingerprint, source_digest

intrinsic: Callable[..., Callable[..., Any]] = numba.extending.intrinsic


class _KernelCache(FunctionCache):
    """numba's cache, filed by what a kernel does and not by its line, its bytecode or its file's date.

    numba numbers its entries in an index, without a lock. Here each entry is one file, named for all that it suits:
    the types, the processor and the versions. Its checksum keeps damaged machine code from being run.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file, self._kernel = self, f"{function.__module__}.{function.__qualname__}"

    def _index_key(self, signature: Any, codegen: Any) -> Path:
        cells = [dumps(cell.cell_contents) for cell in self._py_func.__closure__ or ()]
        suits = signature, codegen.magic_tuple(), cells, numba.__version__, sys.implementation.cache_tag
        return Path(self.cache_path, f"{self._py_func.__name__}-{fingerprint([self._kernel, str(suits)])}.nbc")

    def _guard_against_spurious_io_errors(self) -> Any:
        """A missing entry or a full disk only costs a compilation."""
        return suppress(OSError)

    def load(self, entry: Path) -> Any:
        content = entry.read_bytes()
        return pickle.loads(content[4:]) if content[4:] and content[:4] == _checksum(content[4:]) else None

    def save(self, entry: Path, compiled: Any) -> None:
        content = dumps(compiled)
        write_whole(entry, _checksum(content) + content)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, as a serial loop that releases the GIL, and keep the result on disk.

    There is no `fastmath`: results must not depend on the processor or on the place in a chunk.
    """
    # numba's cache misses edits to callees in other files, but it is filed under this name.
    function.__qualname__ += f"_{source_digest(function.__module__)}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No writable cache folder: compile in every process.
        compiled._cache = _KernelCache(function)  # type: ignore[attr-defined]
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel's inner loop, which is compiled into each kernel that calls it."""
    return numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)(function)  # type: ignore[call-overload]
