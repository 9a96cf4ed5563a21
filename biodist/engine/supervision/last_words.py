"""What the user is told of a crash, an interruption or a long silence."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from biodist.errors import some
from biodist.methods.whereabouts import Call, noted

FATAL = "Fatal Python error: "
"""How faulthandler begins."""
LAST_FRAME = f" in {noted.__name__}\n"
"""Those above it are the part's."""
ENDED = "The process ended abruptly"
_PACKAGE = f"{Path(__file__).parents[2]}{os.sep}"
_FRAMES = 4
_GAP_SECONDS = 30


def place_of(calls: Sequence[Call], joint: str = "in") -> str:
    """The end of a sentence."""
    return f" {joint} {some(dict.fromkeys(call.what for call in calls), 3)}" if calls else ""


def crashed(dump: str, calls: Sequence[Call]) -> str:
    """From faulthandler's text for the thread that crashed, and the calls that were under way in its process."""
    cause = dump.partition(FATAL)[2].partition("\n")[0] or "native code called `exit`"
    above, is_in_part, _ = dump.partition(LAST_FRAME)
    frames = [line for line in above.splitlines() if line.startswith("  File ")]
    if is_in_part:  # A user's file runs from a copy in the cache.
        frames = [re.sub(r'"[^"]*/code/[0-9a-f]{16}/', '"', line) for line in frames if _PACKAGE not in line]
    joint = "during" if not is_in_part else "in" if len(calls) == 1 else "in one of"
    lines = [f"A crash ({cause}){place_of(calls, joint)}.", *frames[:_FRAMES]]
    return "\n".join([*lines, "Mend that and run again; finished steps are kept."])


def ended(calls: Sequence[Call], how: str = ENDED) -> str:
    """For a process that has gone without a dump."""
    return (
        f"{how}{place_of(calls)}. Either native code ended it, or it was killed, perhaps for lack of memory: "
        "try fewer cores. Finished steps are kept."
    )


def interrupted(calls: Sequence[Call]) -> str:
    """After Ctrl-C or SIGTERM."""
    return f"Interrupted{place_of(calls)}. Run the same command to go on; finished steps are kept."


def tell(text: str) -> None:
    """On the real standard error, whatever has become of `sys.stderr`. Progress bars may have hidden the cursor."""
    with suppress(OSError):
        os.write(2, b"\r\x1b[K\x1b[?25h" * os.isatty(2) + f"{text}\n".encode(errors="backslashreplace"))


class Silence:
    """Notices calls that last, ever more rarely. It goes by its own clock, since theirs may be another machine's."""

    def __init__(self, patience: float) -> None:
        self._patience, self._quiet_until = patience, 0.0
        self._seen_at: dict[Call, float] = {}
        self._told_at: dict[Call, float] = {}

    def notice(self, calls: Sequence[Call], now: float | None = None) -> str | None:
        """What to say, if anything, given all the calls that are under way."""
        now = time.monotonic() if now is None else now
        self._seen_at = {call: self._seen_at.get(call, now) for call in calls}
        ages = {call: now - seen for call, seen in self._seen_at.items()}
        due = [call for call in calls if ages[call] >= max(self._patience, 3 * self._told_at.get(call, 0))]
        if not due or now < self._quiet_until:
            return None
        self._told_at, self._quiet_until = {call: ages[call] for call in calls}, now + _GAP_SECONDS
        longest = timedelta(seconds=int(max(ages[call] for call in due)))
        return f"Still waiting{place_of(due, 'for')}, after {longest}. Ctrl-C stops the run."
