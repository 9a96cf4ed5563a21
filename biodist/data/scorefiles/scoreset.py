"""What a reader makes of a score file, and the words by which files tell genuine trials from impostors'."""

import re
from dataclasses import dataclass, field

from biodist.errors import BiodistError
from biodist.measures.trial_lists import TrialList

KIND = re.compile(
    r"(?P<impostor>impost[eo]rs?|non[-_ ]?(?:mated|target|match)|(?<![a-z])(?:imp|false|diff(?:erent)?)(?![a-z]))"
    r"|genuines?|(?<![a-z])(?:gen|true|mated|target|same)(?![a-z])",
    re.IGNORECASE,
)


class Unlabelled(BiodistError):
    """A file does not tell genuine trials from impostors'. In a study, its names still may."""


def says_genuine(name: str) -> bool | None:
    """Whether the name of a file, column or variable speaks of genuine or impostor scores, if of just one."""
    kinds = {not word["impostor"] for word in KIND.finditer(name)}
    return kinds.pop() if len(kinds) == 1 else None


@dataclass(frozen=True)
class Reading:
    """How one file was read, in words for its user."""

    file: str
    format: str
    score: str
    """Where the scores are."""
    label: str
    """Which of them are genuine."""
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "; ".join(
            [f"{self.file} as {self.format}", f"scores: {self.score}", f"genuine: {self.label}", *self.notes]
        )


@dataclass(frozen=True, kw_only=True)
class ScoreSet(TrialList):
    """The trials of a file, or of a pair of files, on its own scale."""

    readings: list[Reading]
    """One for each file."""
    attacks: int = 0
    """The presentation attacks, which are not among the trials."""
