"""A file with its labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Sample:
    """One image, and whose it is."""

    path: str
    """From the dataset's root, with forward slashes."""
    subject: str
    """The person, exactly as written."""
    side: str = ""
    """`L`, `R` or nothing, followed by the finger where there is one."""
    session: str = ""
    sample: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict, compare=False)
    """A manifest's other columns, or a pattern's other fields."""

    def __reduce__(self) -> tuple:
        """What `dataclass` provides looks up the fields again for every sample."""
        return Sample, (self.path, self.subject, self.side, self.session, self.sample, self.metadata)

    @property
    def identity(self) -> str:
        return f"{self.subject}/{self.side}" if self.side else self.subject


@dataclass(frozen=True)
class Listing:
    """What was found below a root."""

    samples: list[Sample]
    """In natural order of subject, side, session, sample and path."""
    clutter: list[str] = field(default_factory=list)
    """Hidden files and files that are not images."""
    unmatched: list[str] = field(default_factory=list)
    """Images that the pattern, layout or manifest does not cover."""
