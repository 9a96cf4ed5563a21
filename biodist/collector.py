"""Python's garbage collector, in a process that exists to run biodist."""

import atexit
import gc
import sys
from functools import cache

_MANY_MODULES = 100


@cache
def spare_the_collector() -> None:
    """By default it searches the whole numerical stack again and again as that is imported, and at exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    modules = len(sys.modules)

    def skip_what_imports_made(phase: str, _: object) -> None:
        nonlocal modules
        if phase == "start" and len(sys.modules) > modules + _MANY_MODULES:
            gc.freeze()
        modules = len(sys.modules)

    gc.callbacks.append(skip_what_imports_made)
