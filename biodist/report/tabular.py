"""A table, and the three kinds of file that it is saved as."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biodist.report.text import ABSENT, FLOOR, FLOOR_NOTE, for_latex, for_markdown, for_spreadsheet

LATEX = r"""%% Needs \usepackage{booktabs}
\begin{table}
\centering
\caption{%(caption)s}
\label{tab:%(label)s}
\small
\begin{tabular}{%(columns)s}
\toprule
%(heads)s\midrule
%(rows)s\bottomrule
\end{tabular}
%(note)s\end{table}
"""
"""pandas would take longer to load than all the tables take to write."""


@dataclass(frozen=True)
class ReportTable:
    """A table whose figures are text already."""

    name: str
    """For its files."""
    title: str
    rows: Sequence[dict[str, str]]
    """Cells by the heads of their columns. Columns without any value are left out."""
    words: Sequence[str] = ("Method",)
    """The columns that hold text. The others hold figures."""
    note: str = ""
    best: Collection[tuple[int, str]] = ()
    """The cells in bold, by their row's place and their column's head."""

    @property
    def heads(self) -> list[str]:
        """Of the columns that are shown."""
        heads = dict.fromkeys(head for row in self.rows for head in row)
        return [head for head in heads if any(row.get(head, ABSENT) not in ("", ABSENT) for row in self.rows)]

    @property
    def cells(self) -> list[list[str]]:
        """The rows, under those heads."""
        heads = self.heads
        return [[row.get(head, ABSENT) for head in heads] for row in self.rows]

    @property
    def footnote(self) -> str:
        """The note, with the meaning of any mark on the figures."""
        marked = any(FLOOR in cell for row in self.rows for head, cell in row.items() if head not in self.words)
        return f"{self.note} {FLOOR_NOTE}".strip() if marked else self.note


def write_text(path: Path, text: str) -> None:
    """The same bytes on every system, even of a file name that is not Unicode."""
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_csv(path: Path, heads: Sequence[str], rows: Iterable[Sequence[Any]], words: Sequence[str]) -> None:
    """`words` names the columns that may hold users' text. None and NaN are empty cells."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(for_spreadsheet, heads))
    for row in rows:
        cells = zip(heads, ("" if cell != cell else cell for cell in row), strict=True)
        writer.writerow(for_spreadsheet(cell) if head in words else cell for head, cell in cells)
    write_text(path, text.getvalue())


def save_table(table: ReportTable, stem: Path, about: str = "", generated: bool = False) -> None:
    """`about` names the dataset in the captions. CSV has no caption, so a column marks generated images."""
    heads, cells = table.heads, table.cells
    title = f"{table.title}: {about}" if about else table.title
    marked_cells = [row + ["generated"] * generated for row in cells]
    write_csv(stem.with_suffix(".csv"), heads + ["Images"] * generated, marked_cells, table.words)

    def marked(escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [list(map(escape, heads))] + [
            [
                (bold if (place, head) in table.best else "%s") % escape(cell)
                for head, cell in zip(heads, row, strict=True)
            ]
            for place, row in enumerate(cells)
        ]

    lines = [" | ".join(row) for row in marked(for_markdown, "**%s**")]
    lines.insert(1, " | ".join(":--" if head in table.words else "--:" for head in heads))
    body = "".join(f"| {line} |\n" for line in lines)
    note = f"\n{for_markdown(table.footnote)}\n" if table.footnote else ""
    write_text(stem.with_suffix(".md"), f"**{for_markdown(title.strip())}**\n\n{body}{note}")

    first, *rows = (" & ".join(row) + " \\\\\n" for row in marked(for_latex, r"\textbf{%s}"))
    columns = "".join("l" if head in table.words else "r" for head in heads)
    note = f"\\par\\smallskip{{\\footnotesize {for_latex(table.footnote)}\\par}}\n" if table.footnote else ""
    label = ascii(stem.name)[1:-1].replace("\\", "")
    parts = {"caption": for_latex(f"{title}."), "label": label, "columns": columns, "note": note}
    write_text(stem.with_suffix(".tex"), LATEX % (parts | {"heads": first, "rows": "".join(rows)}))
