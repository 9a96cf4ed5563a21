"""Paths as users write them."""

import os
import re
from pathlib import Path

from biodist.errors import BiodistError


def expanded(text: str) -> Path:
    """A path from a study, with `~` and `$VARIABLES` expanded, from the working directory."""
    path = os.path.expandvars(text)
    if unset := re.search(r"(?<![^/])\$\{?([A-Za-z_]\w*)", path):
        raise BiodistError(f"The environment variable {unset[1]} is not set. Set it, or write the path out.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def checkout_file(name: str) -> Path:
    """A file from the top of the repository, which a wheel carries inside the package."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parent / name
