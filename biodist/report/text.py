"""Numbers as a report prints them, and names made safe for each kind of file."""

import re
import sys
import unicodedata
from collections.abc import Container
from math import floor, log10
from typing import Any, NamedTuple

from biodist.measures.rates import Measured, Share

ABSENT = "–"
FLOOR = "*"
FLOOR_NOTE = (
    f"A bound marked {FLOOR} is only the floor that the number of subjects sets: "
    "so few cannot rule out that share of people who always fail."
)

LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # They would be read as part of the `\\` before, or as a ligature.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "–": "--",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "′": "$'$",
        "µ": r"$\mu$",
    }
)
_IN_LATEX = "À-ÏÑ-Ýß-ïñ-öø-ýÿĂăĆćČčĞğİıŁłŃńŐőŘřŚśŞşŠšŰűŹ-žȘ-ț°·–—−±′µ‘’“”…"
MARKDOWN = str.maketrans({sign: f"\\{sign}" for sign in "\\`*_[]|$~"} | {"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def one_line(text: str) -> str:
    """With control characters spelt out, so that a name can neither break a row nor steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def for_latex(text: str) -> str:
    """As text that LaTeX prints unchanged."""
    # pdflatex stops at a letter that its usual fonts lack, so such are spelt out.
    text = re.sub(f"[^ -~{_IN_LATEX}]", lambda sign: ascii(sign[0])[1:-1], text)
    parts = re.split(r"(?<=-)(?=-)", text)
    return "{}".join(part.translate(LATEX) for part in parts)


def for_markdown(text: str) -> str:
    """As text that Markdown prints unchanged."""
    return one_line(text).translate(MARKDOWN)


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text[:1] in ("\t", "\r") else text


def for_file_name(text: str, also: str = "") -> str:
    """Its letters, accents and digits in any script, and the signs in `also`, with one hyphen for each gap.

    File systems count a name's bytes, so it is cut to 180 of them. The end stays, which tells a dataset's files apart.
    """
    encoding = sys.getfilesystemencoding()
    text = unicodedata.normalize("NFKC", text).encode(encoding, "replace").decode(encoding)
    words = "".join(sign if sign in also or unicodedata.category(sign)[0] in "LMN" else " " for sign in text).split()
    return "-".join(words).encode()[-180:].decode(errors="ignore").strip("-")


def file_stem(text: str, taken: Container[str]) -> str:
    """A name that any file system takes, and that is not yet taken, even where case makes no difference."""
    stem = plain = for_file_name(unicodedata.normalize("NFKC", text).casefold())[-100:].strip("-") or "unnamed"
    number = 1
    while stem in taken:
        number += 1
        stem = f"{plain}-{number}"
    return stem


def percent(rate: float | None) -> str:
    """Without the sign %: two decimals, or as many as show two digits of a rate's distance from 0 or 100."""
    if rate is None:
        return ABSENT
    margin = 100 * min(abs(rate), abs(1 - rate))
    decimals = max(2, 1 - floor(log10(margin))) if margin > 1e-9 else 2
    return re.sub(r"(\.\d{2,}?)0+$", r"\1", f"{100 * rate:.{decimals}f}").replace("-", "−")


class Bounded(NamedTuple):
    """A rate with its 95% interval."""

    rate: float
    low: float
    high: float
    low_is_floor: bool = False
    high_is_floor: bool = False

    @classmethod
    def of(cls, measured: Measured, name: str) -> "Bounded":
        """The rate of that name, such as `eer`."""
        return cls(getattr(measured, name), *(getattr(measured, f"{name}_{end}", False) for end in cls._fields[1:]))

    @property
    def interval(self) -> str:
        """As in 4.10–9.45."""
        low, high = percent(self.low) + FLOOR * self.low_is_floor, percent(self.high) + FLOOR * self.high_is_floor
        return low + (" to " if self.low < 0 else "–") + high

    def __str__(self) -> str:
        return f"{percent(self.rate)} [{self.interval}]"


def span(low: float, high: float) -> str:
    """An interval of rates, as percentages."""
    return Bounded(low, low, high).interval


def bounded(measured: Measured | None, name: str) -> str:
    """The rate of that name with its 95% interval, as in 6.26 [4.10–9.45]."""
    return ABSENT if measured is None or getattr(measured, name) is None else str(Bounded.of(measured, name))


def with_counts(share: Share | None) -> str:
    """As in 6.26 (31/495)."""
    return f"{percent(share.rate)} ({share.count:,}/{share.of:,})" if share else ABSENT


def number(value: float | None, form: str = ".6g") -> str:
    """A dash where there is none."""
    return ABSENT if value is None else format(value, form)


def setting_text(value: Any) -> str:
    """As in `radius = 2, cells = 4×4`."""
    if isinstance(value, dict):
        return ", ".join(f"{key} = {setting_text(inner)}" for key, inner in value.items())
    return "×".join(map(setting_text, value)) if isinstance(value, list | tuple) else str(value)


def p_value(p: float) -> str:
    """Rounded down, so that one below 0.05 never shows as 0.050."""
    return "<0.001" if p < 0.001 else f"{floor(p * 1000) / 1000:.3f}"
