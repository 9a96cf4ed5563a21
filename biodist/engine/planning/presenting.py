"""From a study's `report` section to what the report is told."""

from collections.abc import Sequence

from biodist.engine.planning.jobs import Job
from biodist.engine.planning.records import Entry
from biodist.errors import BiodistError, SettingError, suggest, under
from biodist.paths import expanded
from biodist.report.looks import Look
from biodist.study.models import FigureSettings, Report


def checked_looks(report: Report, entries: Sequence[Entry[Job]]) -> dict[str, Look]:
    """By kind of figure, and under the empty name for the rest. Every method that is named must be run."""
    known = {name for entry in entries for name in (entry.method, entry.variant, entry.sweep) if name}
    with under("report"):
        _check_run(known, "names", list(report.names))
        titles = [report.names.get(name, name) for name in known]
        if name := next((name for name, title in report.names.items() if titles.count(title) > 1), None):
            raise SettingError(("names", name), f"Two methods would be called '{report.names[name]}'. Rename one.")
        looks = {"": _look(report, known, Look())}
        for kind, settings in report.figures.items():
            with under("figures", kind):
                looks[kind] = _look(settings, known, looks[""]._replace(methods=()) if kind == "sweep" else looks[""])
    return looks


def refuse_undrawable(report: Job) -> None:
    """Try any fonts and styles. That imports matplotlib, so it is left until the report is known to be due."""
    for look in report.arguments["looks"].values():
        if look.font or look.style or look.style_sheet:
            from biodist.report.styling import styled

            with styled(look):
                pass


def _check_run(known: set[str], key: str, names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise SettingError((key,), f"No dataset runs '{unknown[0]}'. {suggest(unknown[0], known)}")


def _look(settings: FigureSettings, known: set[str], base: Look) -> Look:
    _check_run(known, "methods", settings.methods)
    look = base._replace(
        methods=tuple(settings.methods) or base.methods,
        font=settings.font or base.font,
        font_size=settings.font_size or base.font_size,
    )
    if size := settings.size:
        width, height = size if isinstance(size, tuple) else (size, None)
        look = look._replace(width=width, height=height)
    if not (style := settings.style):
        return look
    if not (style.endswith(".mplstyle") or "/" in style):
        return look._replace(style=style, style_sheet="")
    with under("style"):
        try:
            return look._replace(style="", style_sheet=expanded(style).read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeError) as error:
            raise BiodistError(f"Cannot read {style} ({error}). Name a .mplstyle file in UTF-8.") from None
