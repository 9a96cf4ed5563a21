"""The whole report: two CSV files, tables/, figures/, and report.html, which has no script and fetches nothing."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2

from biodist.caches import cache_folder
from biodist.report import findings, papers, tables
from biodist.report.contents import ReportContents, sweeps
from biodist.report.figures import KINDS, figures_of
from biodist.report.metrics import write_comparisons, write_metrics
from biodist.report.overview import by_datasets
from biodist.report.rendering import Chart, render
from biodist.report.robustness import robustness_table, write_robustness
from biodist.report.standings import Standings, answer, differences_table, ranking_table, standings_of
from biodist.report.subgroups import groups_table, write_subgroups
from biodist.report.tabular import ReportTable, save_table, write_text
from biodist.report.text import file_stem

Spread = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
"""Like `map`. The function, its items and its results can all be pickled."""

FINDINGS = (tables.keys, findings.fusion, tables.applied, tables.unenrolled, tables.open_set, tables.failures)
FURTHER = (robustness_table, groups_table)
MEASURES = (
    *(differences_table, tables.verification, tables.operating_points, tables.operating_points_with_failures),
    *(tables.identification, tables.hardest, tables.worst, tables.costs, tables.settings),
)


class Exhibit(NamedTuple):
    """A table or a chart, with the name of its files."""

    content: Any
    stem: str
    about: str


class Exhibits:
    """Gathers tables and charts under names that never collide."""

    def __init__(self) -> None:
        self.tables: dict[str, tuple[ReportTable, Standings | None]] = {}
        self.charts: dict[str, Chart] = {}

    def add_tables(self, standings: Standings | None, *candidates: ReportTable) -> list[Exhibit]:
        """Those without rows are skipped."""
        added = []
        for table in (table for table in candidates if table.rows):
            stem = file_stem(f"{standings.dataset.name}-{table.name}" if standings else table.name, self.tables)
            self.tables[stem] = table, standings
            added.append(Exhibit(table, stem, standings.label if standings else ""))
        return added

    def add_charts(self, dataset: str, charts: Iterable[Chart]) -> list[Exhibit]:
        """They are drawn later, with all the others."""
        added = []
        for chart in charts:
            self.charts[stem := file_stem(f"{dataset}-{chart.name}", self.charts)] = chart
            added.append(Exhibit(chart, stem, chart.about))
        return added


def write_report(contents: ReportContents, folder: Path, spread: Spread = map) -> None:
    """Write everything into an empty folder. The figures are most of the work, and `spread` may share them out."""
    exhibits, datasets = Exhibits(), standings_of(contents)
    overview = exhibits.add_tables(None, *by_datasets(datasets))
    published = exhibits.add_tables(None, papers.table_1(datasets), papers.table_i(datasets)) if contents.papers else []
    for standings in (standings for standings in datasets if standings.dataset.multimodal):
        table = papers.table_ii(standings, contents.papers)
        (published if contents.papers else overview).extend(exhibits.add_tables(standings, table))
    enrolments = []
    for dataset in contents.datasets:
        if values := [own for own in datasets if own.ranked[0].dataset == dataset.name and own.ranked[0].enrol]:
            enrolments += exhibits.add_charts(dataset.name, figures_of("enrol", values, contents.looks))
    sections = [_section(standings, exhibits, contents) for standings in datasets]
    rendered = spread(render, list(exhibits.charts.values()))

    for name in ("tables", "figures"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    write_metrics(contents, folder / "metrics.csv")
    write_comparisons(datasets, folder / "comparisons.csv")
    write_robustness(contents.entries, folder / "robustness.csv")
    write_subgroups(contents.entries, folder)
    for stem, (table, of) in exhibits.tables.items():
        save_table(table, folder / "tables" / stem, of.label if of else "", bool(of and of.dataset.generated))
    for name, text in (("resolved.yaml", contents.resolved), ("references.bib", contents.bibtex)):
        if text:
            write_text(folder / "tables" / name, text)
    drawings = {}
    for stem, (svg, pdf, points) in zip(exhibits.charts, rendered, strict=True):
        drawings[stem] = svg
        (folder / "figures" / f"{stem}.pdf").write_bytes(pdf)
        write_text(folder / "figures" / f"{stem}.csv", points)
    page = _page(
        results=contents,
        sections=sections,
        overview=overview,
        published=published,
        enrolments=enrolments,
        drawings=drawings,
    )
    write_text(folder / "report.html", page)


@cache
def rehearse() -> None:
    """Load the fonts and all else that the first figure would have to wait for."""
    render(Chart("", "", "", [("", lambda axes: axes.plot([0, 1], label="curve"))]))


def _section(standings: Standings, exhibits: Exhibits, contents: ReportContents) -> dict[str, Any]:
    sweep_tables = [findings.sweep_table(key[-1], variants) for key, variants in sweeps(standings.entries).items()]
    charts = [chart for kind in KINDS for chart in figures_of(kind, [standings], contents.looks)]
    figures = exhibits.add_charts(standings.dataset.name, charts)
    return {
        "standings": standings,
        "answer": answer(standings),
        "remarks": [table.note for table in (*sweep_tables, findings.fusion(standings)) if table.note],
        "ranking": exhibits.add_tables(standings, ranking_table(standings))[0],
        "bars": [standings.bar(entry) for entry in standings.ranked],
        "charts": [saved for saved in figures if len(saved.content.panels) > 1],
        "curves": [saved for saved in figures if len(saved.content.panels) == 1 and saved.content.in_page],
        "intervals": [saved for saved in figures if not saved.content.in_page],
        "trained_on": exhibits.add_tables(standings, tables.trained_on(standings)),
        "findings": exhibits.add_tables(standings, *sweep_tables, *(make(standings) for make in FINDINGS + FURTHER)),
        "measures": exhibits.add_tables(standings, *(make(standings) for make in MEASURES)),
    }


def _page(**values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(cache_folder("templates"))),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"base64": lambda content: b64encode(content).decode(), "link": quote}
    return environment.get_template("report.html").render(values)
