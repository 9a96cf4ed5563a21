"""Errors that users can act on. They are shown as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class BiodistError(ValueError):
    """Bad input. The message names the file or key, and the remedy."""


class AcquisitionError(BiodistError):
    """An image holds no usable biometric. A study may count these instead of stopping."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or all of them when none is near."""
    names = sorted(valid)
    nearest = get_close_matches(name.lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def some(names: Iterable[object], limit: int = 5) -> str:
    """The first few of a list that may be long."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + more
