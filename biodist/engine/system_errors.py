"""The operating system's errors, with the path that they concern and the remedy."""

import errno
import tempfile
from pathlib import Path

from biodist.errors import BiodistError
from biodist.files import has_room

_AGAIN = "run again; finished steps are kept."


def in_words(error: Exception, output: Path | None = None) -> Exception:
    """A BiodistError if this one is the machine's fault, and otherwise itself."""
    if isinstance(error, MemoryError):
        return BiodistError(f"The memory ran out. Use fewer cores or smaller features, and {_AGAIN}")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        if place := _full_place(error.filename2 or error.filename, output):
            return BiodistError(f"The disk of {place} is full ({error.strerror}). Free some space and {_AGAIN}")
    elif isinstance(error, OSError) and error.filename:
        return BiodistError(f"{error.filename}: {error.strerror}. Put that right and {_AGAIN}")
    return error


def _full_place(file: str | Path | None, output: Path | None) -> str | Path | None:
    """A failed `write` names no file, so the folders that a run writes to are tried."""
    if file:
        return output if output and Path(file).absolute().is_relative_to(output.absolute()) else file
    folders = filter(None, [output, Path(tempfile.gettempdir())])
    return next((folder for folder in folders if folder.is_dir() and not has_room(folder)), output)
