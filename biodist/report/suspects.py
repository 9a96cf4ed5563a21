"""What an audit has found, as `audit.csv`, as sheets to look at, and in words."""

import textwrap
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from biodist.report.pictures import picture
from biodist.report.tabular import write_csv
from biodist.report.text import one_line

KINDS = ("same-person", "swapped", "wrong-label", "stranger", "re-encoded", "duplicate")
"""In the order of the rows, which is that of the need to look."""
CAUTION = (
    "No label was changed. Apart from exact duplicates these are suspicions, so look before you act. Removing the "
    "images on which a method errs flatters that method: remove only what you can see is wrong, and report it."
)
ON_A_SHEET = 12
_ACROSS, _PHOTO, _LINE, _GAP = 2, 220, 14, 10
_TILE = 3 * (_PHOTO + _GAP) + 3 * _GAP, _PHOTO + 7 * _LINE + _GAP


class Suspect(NamedTuple):
    """One row of `audit.csv`."""

    dataset: str
    kind: str
    path: str
    other: str
    evidence: str
    method: str = ""
    """The one whose distances are the evidence."""
    own: str = ""
    """Another image with the label of `path`, where `other` has not."""


def write_suspects(path: Path, suspects: Sequence[Suspect]) -> None:
    """The table, which has its heads even if it is empty."""
    write_csv(path, Suspect._fields, suspects, Suspect._fields)


def counted(suspects: Sequence[Suspect]) -> str:
    """As in `2 stranger, 1 duplicate`."""
    return ", ".join(f"{n:,} {kind}" for kind, n in Counter(row.kind for row in suspects).items()) or "nothing found"


def draw_suspects(path: Path, suspects: Sequence[Suspect], photo_of: Callable[[str], np.ndarray | None]) -> None:
    """Each row's images side by side, below its evidence."""
    sheet = Image.new("RGB", (_ACROSS * _TILE[0], -(-len(suspects) // _ACROSS) * _TILE[1] + 2 * _LINE), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(12)
    for number, suspect in enumerate(suspects):
        left, top = number % _ACROSS * _TILE[0] + _GAP, number // _ACROSS * _TILE[1] + _GAP
        pen.text((left, top), suspect.kind.upper(), "#b00020", font)
        evidence = textwrap.fill(one_line(suspect.evidence), 110, max_lines=2, placeholder="...")
        pen.text((left, top + _LINE), evidence, "black", font, spacing=2)
        for place, role in enumerate(("path", "other", "own")):
            if name := getattr(suspect, role):
                across, down = left + place * (_PHOTO + _GAP), top + 3 * _LINE + 4
                pen.text((across, down), f"{role}:\n{one_line(name)[-34:]}", "#444444", font, spacing=2)
                if (photo := photo_of(name)) is not None:
                    sheet.paste(picture(photo, (_PHOTO, _PHOTO)), (across, down + 2 * _LINE + 4))
    pen.text((_GAP, sheet.height - _LINE - 4), CAUTION, "black", font)
    sheet.save(path, quality=90)
