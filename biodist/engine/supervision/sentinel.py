"""Speaks for the run's own process once that cannot: it has crashed, or native code keeps the GIL.

It begins as a shell that reads the process's heartbeats, and becomes Python only when they fail.
"""

import ctypes
import faulthandler
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from biodist.engine.supervision import last_words
from biodist.methods.whereabouts import calls_in

PATIENCE_SECONDS = 10
_BEAT = "\x06"
"""With a newline. It may fall anywhere in faulthandler's text, which never has this character."""
_SHELL = f"""trap '' INT TERM; while read -r line && [ "$line" = {_BEAT} ]; do :; done 2>&-; exec "$@" "$line" """
_STUCK_SECONDS = 2
AT_EXIT = getattr(signal, "SIGRTMAX", signal.SIGVTALRM)
"""Raised by C's `exit`, as in Fortran's STOP, or that would pass for a success. After a run, it must be ignored."""


class Sentinel:
    """Its side in the run's process. `signals` is readable while a signal has not been dealt with."""

    def __init__(self, signals: socket.socket) -> None:
        self.trail = tempfile.TemporaryFile()  # noqa: SIM115
        self._line, far_end = socket.socketpair()
        # faulthandler's many small writes then block, so the process does not die before the message is out.
        self._line.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
        far_end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", _STUCK_SECONDS, 0))
        files = self.trail.fileno(), signals.fileno()
        python = sys.executable, "-P", "-m", __name__, *map(str, (os.getpid(), *files))
        command = "/bin/sh", "-c", _SHELL, "biodist", *python
        with far_end:
            self._process = subprocess.Popen(command, stdin=far_end.fileno(), stdout=subprocess.DEVNULL, pass_fds=files)
        self._had_handler = faulthandler.is_enabled()
        # Other threads run on, and reading their frames could crash again.
        faulthandler.enable(self._line.fileno(), all_threads=False)
        faulthandler.register(AT_EXIT, self._line.fileno(), all_threads=False, chain=True)
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc["raise"], ctypes.c_void_p(AT_EXIT), None)

    def beat(self) -> None:
        """Say that Python still runs."""
        with suppress(OSError):
            self._line.send(f"{_BEAT}\n".encode(), socket.MSG_DONTWAIT)

    def dismiss(self) -> None:
        """Without a word."""
        self._process.kill()
        self._process.wait()
        self.let_go()

    def let_go(self) -> None:
        """Close this process's ends."""
        faulthandler.unregister(AT_EXIT)
        faulthandler.disable()
        if self._had_handler:
            faulthandler.enable(2)
        self._line.close()
        self.trail.close()


def _last_words(heard: str, parent: int, trail: int, signals: int) -> str:
    """Listen until there is an end to report. With no part of the user's under way, there may be nothing to say."""
    silence, heard_at, was_asked = last_words.Silence(PATIENCE_SECONDS), time.monotonic() - _STUCK_SECONDS, False
    while last_words.LAST_FRAME not in (heard := heard.replace(f"{_BEAT}\n", "")):
        calls = calls_in(trail)
        if select.select([0], [], [], 0.25)[0]:
            if not (more := os.read(0, 4096)):
                break
            heard, heard_at = heard + more.decode(errors="replace"), time.monotonic()
        elif calls and time.monotonic() - heard_at > _STUCK_SECONDS:
            if notice := silence.notice(calls):
                last_words.tell(notice)
            if was_asked and os.getppid() == parent:
                last_words.tell(f"Error: {last_words.interrupted(calls)}")
                os.kill(parent, signal.SIGKILL)
                return ""
        was_asked = bool(select.select([signals], [], [], 0)[0])
    calls = calls_in(trail)
    return last_words.crashed(heard, calls) if heard.strip() else last_words.ended(calls) * bool(calls)


if __name__ == "__main__" and (message := _last_words(f"{sys.argv[-1]}\n", *map(int, sys.argv[1:-1]))):
    last_words.tell(f"Error: {message}")
