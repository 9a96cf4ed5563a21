"""`biodist export`."""

from pathlib import Path

import click

from biodist.errors import BiodistError
from biodist.variables import CLOSED_SET, DISTANCE, PAIR_GENUINE

_FORMATS = ("bob-csv", "bob-2col", "bob-4col", "bob-5col", "pyeer")


@click.command()
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(_FORMATS), default="bob-csv", show_default=True)
@click.option("--dataset", help="Only this dataset.")
@click.option("--method", help="Only this method.")
@click.option("--to", "folder", type=click.Path(path_type=Path), default="scores", help="A folder; scores.")
@click.option("--closed-set", is_flag=True, help="The scores behind the ranks, in place of those behind the EER.")
def export(results: Path, form: str, dataset: str | None, method: str | None, folder: Path, closed_set: bool) -> None:
    """Write a study's scores for bob or pyeer, as similarities.

    RESULTS is a study file that has been run, or its output folder.
    """
    from biodist.data.scorefiles.exporting import export as write
    from biodist.engine.storage.index import Index
    from biodist.report.text import for_file_name
    from biodist.steps.evaluate import score_matrix

    if results.is_file():
        results = _output_of(results)
    index = Index(results)
    if index.caveat:
        raise BiodistError(f"{index.caveat} Run the study again first.")
    entries = index.find(dataset, method)
    folder.mkdir(parents=True, exist_ok=True)
    used: set[str] = set()
    for entry in (entry for entry in entries if entry.scenario != "control"):
        for stores, ending in ((entry.scores, ""), (entry.development, "dev")):
            for repeat, store in enumerate(stores, start=1):
                words = [
                    entry.dataset,
                    entry.method,
                    entry.scenario.replace("standard", ""),
                    "closed-set" * closed_set,
                    ending,
                ]
                words += [f"split{repeat}"] * (len(stores) > 1)
                stem = for_file_name("_".join(filter(None, words)), also="_=,-").strip("-=")
                while stem.lower() in used:
                    stem += "_"
                used.add(stem.lower())
                scores = index.open(store)
                # The other formats would need subjects.
                own_form = "bob-2col" if PAIR_GENUINE in scores.coords and form != "pyeer" else form
                target = folder / f"{stem}.{'csv' if own_form == 'bob-csv' else 'txt'}"
                if closed_set and CLOSED_SET in scores:
                    scores = scores.drop_vars(DISTANCE).rename({CLOSED_SET: DISTANCE})
                matrix = score_matrix(scores)
                click.echo("\n".join(map(str, write(matrix, own_form, target))))


def _output_of(study: Path) -> Path:
    """Refused if it holds the scores of an earlier version of the study."""
    from biodist.engine.run import Run
    from biodist.study.document import Document

    run = Run(Document.read(study), 1, read_only=True)
    if not run.is_published:
        raise BiodistError(f"{run.output.path} does not hold the results of {study} as it is now. Run it first.")
    return run.output.path
