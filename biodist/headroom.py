"""Native libraries abort or hang when they are refused memory, so Python asks for it first."""

import os
from contextlib import suppress

_SPARE = 96 << 20
"""For threads and small things. It is also more than `calloc` would clear by writing to it."""
_ARENA_MAX, _MMAP_THRESHOLD, _TRIM_THRESHOLD = -8, -3, -1
"""Settings of glibc's allocator."""


def reserve_little() -> None:
    """For a process that only evaluates, before NumPy is imported. Reserved memory counts towards `ulimit -v`."""
    import ctypes

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # One heap for all threads, which keeps the pages of blocks and slices and gives back those of long arrays.
    with suppress(AttributeError):
        for setting in ((_ARENA_MAX, 1), (_MMAP_THRESHOLD, 4 << 20), (_TRIM_THRESHOLD, 32 << 20)):
            ctypes.CDLL(None).mallopt(*setting)


def require_headroom(size: int = 0) -> None:
    """Raise `MemoryError` unless the process could still grow by so many bytes, and some more. No page is touched."""
    bytes(size + _SPARE)
