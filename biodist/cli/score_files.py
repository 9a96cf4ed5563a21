"""`biodist evaluate`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from biodist.errors import BiodistError
from biodist.headroom import require_headroom, reserve_little

_FILE = click.Path(path_type=Path)
_LIBRARY_BYTES = 350 << 20
Files = tuple[Path, ...]


@contextmanager
def _minding_memory() -> Iterator[None]:
    reserve_little()
    try:
        require_headroom(_LIBRARY_BYTES)
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "start new thread" not in str(error):  # There was no room for its stack.
            raise
        raise BiodistError(
            "The memory ran out. Evaluating takes up to 50 bytes a trial, and its libraries reserve 500 MiB. Close "
            "other programs, raise the limit (`ulimit -v`, or a cluster job's memory), or give fewer trials."
        ) from None


@click.command()
@click.argument("files", nargs=-1, type=_FILE, metavar="[FILE]...")
@click.option("--genuine", multiple=True, type=_FILE, help="A list or matrix of genuine scores.")
@click.option("--impostor", multiple=True, type=_FILE, help="The impostor scores that go with --genuine.")
@click.option("--score", metavar="COLUMN", help="The scores' column, by name or from 1; `all` for a whole matrix.")
@click.option(
    "--label",
    metavar="COLUMN",
    help="The labels' column; COLUMN=VALUE with the genuine trials' label; two columns of subjects, as in 1,2; "
    "or `diagonal`.",
)
@click.option("--distances", is_flag=True, help="Lower scores are better matches.")
@click.option(
    "--calibrated",
    is_flag=True,
    help="Give Cllr. Scores are natural logarithms of likelihood ratios, or minus those with --distances.",
)
@click.option("--dev", multiple=True, type=_FILE, help="Development scores, whose EER threshold is applied.")
@click.option("--threshold", type=float, help="A threshold to apply, in place of --dev.")
@click.option(
    "--convention",
    type=click.Choice(["interpolated", "bob", "fvc2000"]),
    default="interpolated",
    show_default=True,
    help="How the EER is read off the ROC. pyeer uses fvc2000.",
)
@click.option("--fmr", multiple=True, type=float, help="An FMR, as a fraction, at which to give the FNMR.")
@click.option(
    "--intervals",
    type=click.Choice(["cautious", "bootstrap"]),
    default="cautious",
    show_default=True,
    help="bootstrap gives the resamples' plain percentiles.",
)
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Of the intervals' resamples.")
@click.option("--json", "json_", is_flag=True, help="Print JSON, with rates as fractions.")
@click.option("--report", type=_FILE, metavar="FOLDER", help="Also write report.html and its tables there.")
@_minding_memory()
def evaluate(
    files: Files,
    genuine: Files,
    impostor: Files,
    score: str | None,
    label: str | None,
    distances: bool,
    calibrated: bool,
    dev: Files,
    threshold: float | None,
    convention: str,
    fmr: tuple[float, ...],
    intervals: str,
    seed: int,
    json_: bool,
    report: Path | None,
) -> None:
    """Error rates of score files from bob, pyeer or any other tool.

    Scores are similarities unless you give --distances. Several files are compared.
    """
    if len(genuine) != len(impostor):
        raise click.UsageError("Give one --impostor for each --genuine.")
    if not files and not genuine:
        raise click.UsageError("Give a score file, or --genuine FILE --impostor FILE.")
    if dev and threshold is not None:
        raise click.UsageError("Give either --dev or --threshold.")
    if len(fmr) > 10 or not all(0 <= rate < 1 for rate in fmr):
        raise click.UsageError("Give --fmr up to ten times, as a fraction from 0 to below 1.")

    from biodist.cli.rating import evaluate_sources
    from biodist.cli.showing import as_json, as_report, as_text
    from biodist.data.scorefiles.reading import sources_of
    from biodist.measures.settings import Evaluation

    settings = Evaluation.model_validate(
        {"convention": convention, "intervals": intervals, "seed": seed, **({"fmr": fmr} if fmr else {})}
    )
    sources = [*sources_of(files), *zip(genuine, impostor, strict=True)]
    results = evaluate_sources(
        sources,
        sources_of(dev),
        settings,
        similarities=not distances,
        score=score,
        label=label,
        threshold=threshold,
        calibrated=calibrated,
    )
    click.echo(as_json(results) if json_ else as_text(results))
    for result in results:
        for warning in result.warnings:
            click.echo(f"Warning: {warning}", err=True)
    if report is not None:
        require_headroom()
        page = as_report(results, shlex.join(["biodist", *sys.argv[1:]]), report)
        click.echo(f"Report: {page}", err=json_)
