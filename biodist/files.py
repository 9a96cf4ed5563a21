"""Things that are done to files in several places."""

import hashlib
import tempfile
import uuid
from pathlib import Path


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, read in pieces."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    """A reader finds the old content or the new, and never a part."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)  # Not the draft's name. A full disk would give none.
        raise
    finally:
        draft.unlink(missing_ok=True)


def has_room(folder: Path) -> bool:
    """Whether a small file can be written there. The disk's free space would not show a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(2**17))
    except OSError:
        return False
    return True
