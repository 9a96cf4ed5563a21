"""How a round tells the watching process what happens. A file outlasts a crash, and never makes its writer wait."""

import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

JOURNAL = "journal"


def writer(folder: Path) -> Callable[[object], object]:
    """Adds an entry, from any thread."""
    file = os.open(folder / JOURNAL, os.O_WRONLY | os.O_APPEND)
    return lambda news: os.write(file, pickle.dumps(news))


def news_in(journal: BinaryIO) -> Iterator[object]:
    """The whole entries that have been added since the last call."""
    while True:
        start = journal.tell()
        try:
            yield pickle.load(journal)
        except (EOFError, pickle.UnpicklingError):
            journal.seek(start)
            return
