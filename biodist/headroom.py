"""Native libraries abort or hang when they are refused memory, so Python asks for it first."""


def require_headroom(mebibytes: int) -> None:
    """Raise `MemoryError` unless the process could still grow by so much. It costs nothing, as no page is touched."""
    bytes(mebibytes << 20)
