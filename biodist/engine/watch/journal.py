"""How a round tells the watching process what happens. A file outlasts a crash, and never makes its writer wait."""

import os
import pickle
from collections.abc import Callable, Iterator
from tempfile import NamedTemporaryFile


class Journal:
    """The reader's end."""

    def __init__(self) -> None:
        self._file = NamedTemporaryFile(prefix="biodist-")  # noqa: SIM115
        self.path, self.close = self._file.name, self._file.close

    def news(self) -> Iterator[object]:
        """The whole entries that have been added since the last call."""
        while True:
            start = self._file.tell()
            try:
                yield pickle.load(self._file.file)
            except (EOFError, pickle.UnpicklingError):
                self._file.seek(start)
                return


def writer(path: str) -> Callable[[object], object]:
    """Adds an entry, from any thread."""
    file = os.open(path, os.O_WRONLY | os.O_APPEND)
    return lambda news: os.write(file, pickle.dumps(news))
