"""A report that reloads itself. A page on file:// may not fetch, but it may load a script, again and again."""

import json
import time
from contextlib import suppress
from pathlib import Path

from biodist.engine.publishing import PRIVATE, publish
from biodist.engine.storage.output import Output
from biodist.errors import BiodistError
from biodist.files import write_whole

_NEWS = f"{PRIVATE}/watch.js"
_SCRIPT = Path(__file__).with_name("refresh.js").read_bytes()


def publish_live(report: Path, output: Output) -> None:
    """Publish a report's store, with the script in its page."""
    edition = time.time_ns() // 10**6
    script = f'<script data-edition="{edition}" data-news="{_NEWS}">\n'.encode() + _SCRIPT + b"</script>\n"
    start, end, rest = (report / "report.html").read_bytes().rpartition(b"</body>")
    publish(report, output.path, page=start + script + end + rest)
    output.mark_finished()
    announce(output, edition=edition)


def announce(output: Output, edition: int = 0, error: str = "") -> None:
    """Have open pages reload if they are older than `edition`, or show why they are out of date."""
    with suppress(OSError):
        write_whole(output.path / _NEWS, f"biodistNews({edition}, {json.dumps(error)});\n".encode())


def publish_plain(report: Path, output: Output) -> None:
    """Put back the page that `run` writes, unless another run has the folder or has replaced the page."""
    with suppress(BiodistError, OSError):
        if _SCRIPT in (output.path / "report.html").read_bytes() and (report / "report.html").exists():
            with output.locked():
                publish(report, output.path)
