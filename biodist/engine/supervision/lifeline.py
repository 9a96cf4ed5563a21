"""Ending a child process with its parent, however that ends."""

import fcntl
import multiprocessing
import os
import signal
import threading
from typing import Any


def end_with_parent() -> None:
    """In a process that multiprocessing has started. Ctrl-C is left to the parent."""

    def wait() -> None:
        parent.join()
        os._exit(1)

    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A fork has its parent's handler.
    threading.Thread(target=wait, daemon=True).start()
    # That thread needs the GIL, which a hung part may keep. On Linux, the SIGIO from the parent's pipe does not.
    fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
