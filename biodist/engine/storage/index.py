"""The published list of stores, by dataset and method."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biodist.engine.storage.output import INDEX, Output
from biodist.engine.storage.receipts import FORMAT, check_format, damage, read_receipt
from biodist.errors import BiodistError, DamagedStore, suggest

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class IndexEntry:
    """The names of the stores behind one row of `metrics.csv`."""

    dataset: str
    method: str
    scenario: str
    cube: str | None
    scores: list[str]
    development: list[str]
    rates: str | None = None
    """With what follows, enough to draw its figures again."""
    preset: str = ""
    sweep: str | None = None
    swept: dict[str, Any] = field(default_factory=dict)
    enrol: int | None = None
    variant: str | None = None
    breakdown: str | None = None
    degraded: list[tuple[str, float, str]] = field(default_factory=list)


def write_index(
    folder: Path,
    images: dict[str, str | None],
    entries: list[IndexEntry],
    titles: dict[str, str],
    reference: str | None,
) -> None:
    """`images` names each dataset's store of them."""
    (folder / INDEX).parent.mkdir(exist_ok=True)
    content = {"format": FORMAT, "images": images, "entries": list(map(asdict, entries))}
    content |= {"titles": titles, "reference": reference}
    (folder / INDEX).write_text(json.dumps(content, indent=1))


class Index:
    """The stores of the results that an output folder holds."""

    def __init__(self, output: Path) -> None:
        self._output = Output(output)
        try:
            content = json.loads((output / INDEX).read_bytes())
        except (OSError, ValueError):
            raise BiodistError(f"{output} holds no results of biodist. Run the study first.") from None
        check_format(content["format"], output / INDEX)
        self.entries = [IndexEntry(**entry) for entry in content["entries"]]
        self.images: dict[str, str | None] = content["images"]
        self.titles, self.reference = content.get("titles", {}), content.get("reference")
        self.caveat = f"The latest run for {output} has not finished: these are an earlier study's results."
        self.caveat *= self._output.is_unfinished

    def find(self, dataset: str | None, method: str | None, scenario: str | None = None) -> list[IndexEntry]:
        """The entries that match whatever is given. Of a method's scenarios, the ranked one is first."""
        entries = self.entries
        for key, wanted in (("dataset", dataset), ("method", method), ("scenario", scenario)):
            if wanted is not None and wanted not in (names := {getattr(entry, key) for entry in entries}):
                raise BiodistError(f"These results have no {key} '{wanted}'. {suggest(wanted, names)}")
            entries = [entry for entry in entries if wanted in (None, getattr(entry, key))]
        return entries

    def open(self, name: str) -> "xr.Dataset":
        """A store of arrays."""
        from biodist.engine.storage.arrays import open_store  # The metrics alone need not wait a second for it.

        return open_store(self.checked(name))

    def checked(self, name: str) -> Path:
        """A store's path, once it is known to be whole."""
        path = self._output.stores / name
        receipt = read_receipt(path)
        if fault := damage(path, receipt) if receipt else "it was removed":
            raise DamagedStore(path, fault)
        return path.absolute()
