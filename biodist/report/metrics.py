"""metrics.csv and comparisons.csv, which a rerun repeats byte for byte."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from biodist.measures.rates import Measured, Rates
from biodist.report.contents import MethodResult, ReportContents, SweepKey, chosen_variants
from biodist.report.standings import Standings
from biodist.report.tabular import write_csv

PLAIN = (
    *("eer", "eer_low", "eer_high", "rank1", "rank1_low", "rank1_high", "genuine", "impostor"),
    *("subjects", "splits", "eer_sd", "rank1_sd", "convention", "threshold", "auc", "d_prime", "min_cllr"),
)


def write_metrics(contents: ReportContents, path: Path) -> None:
    """A row for each dataset, method and scenario. A control is a column of its own-key row."""
    generated = {dataset.name: dataset.generated for dataset in contents.datasets}
    controls = {(e.dataset, e.method): e.rates.eer for e in contents.entries if e.scenario == "control"}
    chosen = chosen_variants(contents.entries)
    rows = [
        {
            "dataset": entry.dataset,
            "method": entry.method,
            "scenario": entry.scenario,
            **{key: getattr(entry.rates, key) for key in PLAIN},
            "control_eer": controls.get((entry.dataset, entry.method)) if entry.scenario == "own-key" else None,
            "generated": generated[entry.dataset],
            **_further(entry.rates),
            **_choice(entry, chosen),
        }
        for entry in contents.entries
        if entry.scenario != "control"
    ]
    _write_named(path, rows, ())


def write_comparisons(datasets: Sequence[Standings], path: Path) -> None:
    """Each ranked method's EER minus that of the reference or the best, as a fraction."""
    rows = [
        [
            *(
                standings.ranked[place].dataset,
                standings.ranked[place].method,
                standings.ranked[standings.anchor].method,
            ),
            *map(_cell, difference),
            "eer_with_failures" if standings.counts_failures else "eer",
        ]
        for standings in datasets
        for place, difference in standings.differences.items()
    ]
    heads = ["dataset", "method", "against", "difference", "low", "high", "p", "paired", "measure"]
    write_csv(path, heads, rows, heads[:3])


def write_rows(path: Path, rows: Sequence[tuple[MethodResult, dict[str, Any]]], words: Sequence[str] = ()) -> None:
    """Rows about methods, if there are any. `words` names those of their columns that hold users' text."""
    named = [{"dataset": of.dataset, "method": of.method, **row, "scenario": of.scenario} for of, row in rows]
    if named:
        _write_named(path, named, words)


def _write_named(path: Path, rows: Sequence[dict[str, Any]], words: Sequence[str]) -> None:
    heads = list(dict.fromkeys(head for row in rows for head in row))
    write_csv(path, heads, ([_cell(row.get(head)) for head in heads] for row in rows), ("dataset", "method", *words))


def _choice(entry: MethodResult, chosen: Mapping[SweepKey, str]) -> dict[str, bool]:
    best = chosen.get(entry.sweep_key)
    return {"chosen": best == entry.method} if best else {}


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return float(f"{value:.12g}") if isinstance(value, float) else value


def _bounded(measured: Measured | None, name: str, column: str | None = None) -> dict[str, Any]:
    ends = ("", "_low", "_high", "_high_is_floor")
    return {(column or name) + end: measured and getattr(measured, name + end) for end in ends}


def _further(rates: Rates) -> dict[str, Any]:
    row: dict[str, Any] = {
        "eer_high_is_floor": rates.eer_high_is_floor,
        "rank1_low_is_floor": None if rates.rank1 is None else rates.rank1_low_is_floor,
        "false_matches": rates.fmr.count,
        "false_non_matches": rates.fnmr.count,
        "failed_genuine": rates.failures.genuine,
        "failed_impostor": rates.failures.impostor,
        "failure_to_enrol": rates.failures.to_enrol and rates.failures.to_enrol.rate,
        "failure_to_acquire": rates.failures.to_acquire.rate,
        "far": rates.far.rate,
        "frr": rates.frr.rate,
    }
    row |= _bounded(rates, "eer_with_failures")
    row |= {key: value for key in ("cllr", "accuracy", "accuracy_se") if (value := getattr(rates, key)) is not None}
    for point in rates.fnmr_at:
        row[f"fnmr_at_fmr_{point.target:g}"] = None if point.too_few else point.fnmr.rate
        row[f"frr_at_fmr_{point.target:g}"] = None if point.too_few else point.frr.rate
    row |= {f"rank{at.rank}": at.rate for at in rates.ranks}
    if development := rates.development:
        row["development_eer"] = development.eer
    if applied := rates.applied:
        row |= _bounded(applied, "hter")
        row["applied_threshold"] = applied.threshold
        row |= {f"applied_{key}": getattr(applied, key).rate for key in ("fmr", "fnmr", "far", "frr")}
    if unenrolled := rates.unenrolled:
        row |= _bounded(unenrolled, "eer", "unenrolled_eer") | {"unenrolled_impostor": unenrolled.impostor}
    if open_set := rates.open_set:
        row |= {f"open_set_{key}": getattr(open_set, key).rate for key in ("detected", "false_alarms")}
        for at in open_set.detected_at:
            row |= _bounded(None if at.too_few else at, "fnir", f"fnir_at_fpir_{at.false_alarm_rate:g}")
    return row
