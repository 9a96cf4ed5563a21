"""What a report is made from. Only a dataset's name and an entry's evaluation are required."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Scenario = Literal["standard", "stolen-key", "own-key", "control"]
RANKED = ("standard", "stolen-key")
"""The own-key figure measures the key, not the biometric."""


@dataclass(frozen=True)
class Sweep:
    base: str
    """The method that was swept."""
    values: Mapping[str, Any]
    """This variant's value of each swept setting."""


@dataclass(frozen=True)
class Entry:
    """One method on one dataset in one scenario."""

    dataset: str
    method: str
    evaluation: Mapping[str, Any]
    """From `evaluate` or `evaluate_trials`."""
    scenario: Scenario = "standard"
    seconds: float | None = None
    template_bytes: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    parts: Sequence[str] = ()
    """Of a fusion: the `method` of each part's entry in the same dataset."""
    renormalises: bool = False
    """Of a fusion: it normalises each probe's scores, which some of its parts do not."""
    sweep: Sweep | None = None
    preset: str | None = None
    """The built-in method that this is, if not `method`: for a multimodal part, say.

    An empty text says that it is none, whatever its name.
    """


def chosen_variants(entries: Sequence[Entry]) -> dict[tuple[str, str], str]:
    """By dataset and swept method, the variant that does best on the development set, if there is one."""
    developed = [e for e in entries if e.scenario in RANKED and e.evaluation["development"]]
    worst_first = sorted(developed, key=lambda entry: entry.evaluation["development"]["eer"])[::-1]
    return {(entry.dataset, entry.sweep.base): entry.method for entry in worst_first if entry.sweep}


@dataclass(frozen=True)
class Sheet:
    """A contact sheet of regions."""

    title: str
    link: str
    """Its path from the report's folder, with forward slashes."""
    image: bytes | None = None
    """The file's content, only where the study asks for people's images in the page."""


@dataclass(frozen=True)
class Dataset:
    name: str
    protocol: str = ""
    """A sentence or two."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Shown as "700 images". The papers' tables look for "identities"."""
    enrol: int | None = None
    probe: int | None = None
    """Images of each identity. They choose the rows of paper 2's tables."""
    notes: Sequence[str] = ()
    generated: bool = False
    multimodal: bool = False
    """Its methods are then the rules, which have `parts`, and those parts."""
    fingerprint: str = ""
    sheets: Sequence[Sheet] = ()


@dataclass(frozen=True)
class Results:
    datasets: Sequence[Dataset]
    entries: Sequence[Entry]
    title: str = "biodist report"
    settings: str = ""
    """The study as YAML, or the command that was run."""
    versions: Mapping[str, str] = field(default_factory=dict)
    fingerprint: str = ""
