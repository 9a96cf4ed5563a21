"""Native libraries abort or hang when they are refused memory, so Python asks for it first."""

_SPARE = 96 << 20
"""For threads and small things. It is also more than `calloc` would clear by writing to it."""


def require_headroom(size: int = 0) -> None:
    """Raise `MemoryError` unless the process could still grow by so many bytes, and some more. No page is touched."""
    bytes(size + _SPARE)
