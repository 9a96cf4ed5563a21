"""The one numba wrapper."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numba.extending

from biodist.sources import source_digest

intrinsic: Callable[..., Callable[..., Any]] = numba.extending.intrinsic


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, as a serial loop that releases the GIL, and keep the result on disk.

    There is no `fastmath`: results must not depend on the processor or on the place in a chunk.
    """
    # numba's cache misses edits to callees in other files, but it is filed under this name.
    function.__qualname__ += f"_{source_digest(function.__module__)}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No writable cache folder: compile in every process.
        compiled.enable_caching()
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel's inner loop, which is compiled into each kernel that calls it."""
    return numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)(function)  # type: ignore[call-overload]
