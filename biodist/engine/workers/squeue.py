"""What SLURM says of its jobs."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass

_TAKEN_AWAY = {"CANCELLED", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL"}
_ENDED = {"COMPLETED", "FAILED", "TIMEOUT", "DEADLINE", "OUT_OF_MEMORY", *_TAKEN_AWAY}
_IN_WORDS = {
    "CANCELLED": "was cancelled",
    "PREEMPTED": "was preempted",
    "NODE_FAIL": "lost its node",
    "TIMEOUT": "reached its wall time",
    "OUT_OF_MEMORY": "ran out of memory",
}
# SLURM accepts a job for which one of these holds, and keeps it in the queue for ever.
_HOPELESS = {
    r"PartitionTimeLimit|.*MaxWallDurationPerJob.*": "Its `walltime` is over the limit of the queue or the account",
    r"PartitionConfig": "Its `walltime`, `cores` or `memory` is more than the queue allows",
    r"PartitionNodeLimit|BadConstraints|MaxMemPerLimit": "No node of the queue has what it asks for",
    r"(QOS|Assoc)(Min.*|Max.*Per(Job|Node).*)": "Its size is outside the account's limits",
    r"Invalid(Account|QOS)|(Account|QOS)NotAllowed": "The queue does not take its `account` or QOS",
    r"DependencyNeverSatisfied|launch.failed.*": "SLURM has given up on it",
}


@dataclass(frozen=True)
class JobState:
    """A job's state, and the reason for it, in SLURM's words."""

    name: str
    reason: str = ""

    @property
    def has_ended(self) -> bool:
        """Whether it will run no more."""
        return self.name in _ENDED

    @property
    def was_taken_away(self) -> bool:
        """Whether it ended through no fault of its own."""
        return self.name in _TAKEN_AWAY

    @property
    def ending(self) -> str:
        """How it ended, to follow the job's name in a sentence."""
        return _IN_WORDS.get(self.name, "ended")

    @property
    def obstacle(self) -> str | None:
        """Why it can never start, if that is so."""
        matches = (words for reasons, words in _HOPELESS.items() if re.fullmatch(reasons, self.reason))
        return next(matches, None) if self.name == "PENDING" else None


def slurm_states() -> dict[str, JobState]:
    """This user's jobs by their numbers, or none if SLURM does not answer just now."""
    command = ["squeue", "--noheader", "--all", "--states=all", f"--user={os.getuid()}", "--format=%i|%T|%r"]
    unfiltered = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.run(command, capture_output=True, text=True, check=True, env=unfiltered, timeout=60).stdout
        return {number: JobState(*state) for number, *state in re.findall(r"^(\d+)\|(\w+)\|(.*)", listing, re.M)}
    return {}
