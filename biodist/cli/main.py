"""`biodist`. Its commands import the numerical stack only when they run."""

import sys

import click

from biodist import __version__
from biodist.cli.catalogue import list_parts, schema
from biodist.cli.export import export
from biodist.cli.init.command import init
from biodist.cli.looking import audit, explain
from biodist.cli.score_files import evaluate
from biodist.cli.studies import check, clean, demo, run, watch
from biodist.collector import spare_the_collector
from biodist.errors import BiodistError


@click.group(
    commands=[demo, init, check, run, watch, audit, explain, clean, list_parts, schema, evaluate, export],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="biodist")
@click.pass_context
def biodist(context: click.Context) -> None:
    """Benchmark texture descriptors on biometric images.

    Start with `biodist demo`, or with `biodist init FOLDER` for your own images.
    """
    if context.invoked_subcommand in ("demo", "check", "run", "audit", "explain", "clean", "export"):
        from biodist.engine.supervision.vigil import Vigil

        context.call_on_close(Vigil().close)


def main() -> None:
    """Run the command line, and turn a user's mistake into a message."""
    spare_the_collector()
    try:
        biodist()
    except BiodistError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
