"""The commands that take a study file."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from biodist.errors import BiodistError, under
from biodist.paths import checkout_file, expanded

if TYPE_CHECKING:
    from biodist.engine.planning.plan import Plan


def _all_cores(context: click.Context, parameter: click.Parameter, value: str) -> int:
    if value != "all":
        return click.IntRange(min=1)(value, parameter, context)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


study_argument = click.argument("study", type=click.Path(path_type=Path), default="study.yaml")
cores_option = click.option("--cores", "-c", default="all", callback=_all_cores, metavar="N", help="Cores to use; all.")
output_option = click.option("--output", "-o", metavar="FOLDER", help="In place of the study's output.")
_scheduler = click.option("--scheduler", help="threads, processes, a dask address or scheduler file, or {slurm: ...}.")
_dry = click.option("--dry-run", "-n", is_flag=True, help="Only say what would be done.")


@click.command()
@study_argument
@cores_option
@_scheduler
@click.option("--force", multiple=True, metavar="METHOD", help="Compute this method anew. May be repeated.")
@output_option
@_dry
def run(study: Path, cores: int, dry_run: bool, force: tuple[str, ...], **changes: Any) -> None:
    """Run a study, or whatever of it has changed."""
    from biodist.engine.launch import complete
    from biodist.engine.run import Run
    from biodist.study.document import Document

    document = Document.read(study)
    document.values |= {key: value for key, value in changes.items() if value}
    running = Run(document, cores, read_only=dry_run, terminal=sys.stderr, force=force)
    try:
        for note in running.notes:
            click.echo(note, err=True)
        if dry_run or (running.is_published and not running.pending):
            click.echo(running.explanation())
        if not dry_run:
            complete(running)
    except BiodistError as error:
        if running.output.is_unfinished and (earlier := running.output.path / "report.html").exists():
            raise BiodistError(f"{error}\n{earlier} is still that of the earlier run.") from None
        raise
    finally:
        running.close()
    if not dry_run:
        click.echo(running.summary())


@click.command()
@study_argument
@cores_option
@_scheduler
@output_option
def watch(study: Path, cores: int, **changes: Any) -> None:
    """Run a study, and again whenever it or an input is saved. Ctrl-C ends that."""
    # OpenBLAS starts its threads anew in every round, and they would spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from biodist.engine.watch.watcher import watch_study

    watch_study(study, cores, {key: value for key, value in changes.items() if value})


@click.command()
@cores_option
@output_option
@click.pass_context
def demo(context: click.Context, **options: Any) -> None:
    """Run a study on generated palms, knuckles, irises and veins."""
    context.invoke(run, study=checkout_file("config/demo.yaml"), **options)


def _plan(path: Path) -> "Plan":
    from biodist.engine.planning.planner import make_plan
    from biodist.engine.storage.output import Output
    from biodist.study.document import Document
    from biodist.study.models import Study

    document = Document.read(path)
    with document.placing():
        study = Study.parse(document.values)
        with under("output"):
            Output.named(study.output)
        return make_plan(study)


@click.command()
@study_argument
def check(study: Path) -> None:
    """Validate a study and show its trial counts. Loaded features and scores are read, and nothing is computed."""
    from biodist.engine.planning.describing_jobs import checked_features
    from biodist.engine.planning.presenting import refuse_undrawable

    plan = _plan(study)
    refuse_undrawable(plan.report)
    for name, splits in plan.splits.items():
        data, counts = plan.datasets.get(name), splits.counts
        found = f"{len(data.samples.names):,} images, {data.clutter:,} other files skipped" if data else "multimodal"
        found = "no images" if data and not data.settings.has_images else found
        methods = dict.fromkeys(entry.method for entry in plan.entries if entry.dataset == name)
        lines = [
            f"{name}: {found}",
            counts.in_words(),
            f"{counts.genuine:,} genuine and {counts.impostor:,} impostor trials",
            f"methods: {', '.join(methods) or 'only as a part'}",
        ]
        click.echo("\n  ".join(lines))
    for job in plan.jobs.values():
        if job.stage == "load_scores":
            job.step(**job.arguments)
    notes = [note for job in plan.jobs.values() if job.stage == "load" for note in checked_features(job)]
    click.echo("\n".join([*plan.notes, *notes, f"{study} is valid. Its images are decoded only when it runs."]))


@click.command()
@click.argument("studies", nargs=-1, type=click.Path(path_type=Path))
@output_option
@_dry
def clean(studies: tuple[Path, ...], output: str | None, dry_run: bool) -> None:
    """Remove the stores that a study no longer uses.

    If several STUDIES share an output folder, name them all.
    """
    from biodist.engine import clean as cleaning
    from biodist.engine.storage.output import Output, size_text

    plans = [_plan(study) for study in studies or [Path("study.yaml")]]
    for folder in dict.fromkeys(expanded(output or plan.study.output) for plan in plans):
        removed, freed = cleaning.clean(Output(folder), plans, dry_run)
        for store in removed:
            click.echo(store)
        verb = "Would remove" if dry_run else "Removed"
        click.echo(f"{verb} {len(removed)} stores from {folder}, {size_text(freed)}.")
