"""The rankings as a terminal shows them, with the change in each figure since an earlier run."""

import re
import textwrap
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

from biodist.report.tabular import ReportTable
from biodist.report.text import one_line

_FIGURE = re.compile(r"\d+(?:\.\d+)?")


class Rankings(NamedTuple):
    """A table for each dataset, by its label, and the notes that follow them."""

    tables: dict[str, ReportTable]
    notes: Sequence[str] = ()

    def as_text(self, before: "Rankings | None" = None) -> str:
        """A figure that differs from `before` is followed by the difference."""
        earlier = before.tables if before else {}
        blocks = [_block(label, table, earlier.get(label)) for label, table in self.tables.items()]
        return "\n\n".join([*blocks, *map(one_line, self.notes)])


def _block(label: str, table: ReportTable, before: ReportTable | None) -> str:
    earlier = {row["Method"]: row for row in before.rows} if before else {}
    columns = []
    for head, cells in zip(table.heads, zip(*table.cells, strict=True), strict=True):
        changes = [_change(head, row, earlier.get(row["Method"])) if before else "" for row in table.rows]
        columns.append(_padded([head, *cells], str.ljust if head in table.words else str.rjust))
        if any(changes):
            columns[-1] = list(map(" ".join, zip(columns[-1], _padded(["", *changes], str.ljust), strict=True)))
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    text = "\n".join([one_line(label), *lines, textwrap.fill(one_line(table.footnote), 80)])
    return text.replace("–", "-").replace("±", "+/-")


def _padded(cells: list[str], pad: Callable[[str, int], str]) -> list[str]:
    cells = list(map(one_line, cells))
    width = max(map(len, cells))
    return [pad(cell, width) for cell in cells]


def _change(head: str, row: dict[str, str], before: dict[str, str] | None) -> str:
    """Of the figures as they are printed, so that it adds up."""
    if before is None or head == "Method":
        return "(new)" if before is None and head == "Method" else ""
    old, new = (list(map(Decimal, _FIGURE.findall(cells.get(head, "")))) for cells in (before, row))
    if old == new or len(old) != len(new):
        return ""
    return f"({', '.join(f'{now - then:+f}' for then, now in zip(old, new, strict=True))})"
