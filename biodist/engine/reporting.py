"""Error rates into the folder that is published: the page, its tables and figures, and an index of stores."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr

from biodist import variables as v
from biodist.data.sample_table import equal_groups
from biodist.engine import report_process
from biodist.engine.planning.jobs import COMPARING, DESCRIBING
from biodist.engine.planning.records import DatasetFacts, Entry
from biodist.engine.planning.splitting import refuse_shared
from biodist.engine.repeating import files_read, resolved_text, study_fingerprint, versions_of
from biodist.engine.storage.arrays import attributes_of, open_store
from biodist.engine.storage.index import IndexEntry, write_index
from biodist.engine.storage.output import RANKING
from biodist.engine.storage.products import open_product
from biodist.engine.storage.receipts import read_receipt
from biodist.errors import some
from biodist.measures.breakdown import Breakdown
from biodist.report.citations import bibtex
from biodist.report.contents import (
    ContactSheet,
    DatasetSummary,
    DegradedRates,
    MethodResult,
    ReportContents,
    SweptValues,
)
from biodist.report.looks import Look
from biodist.report.rankings import Rankings
from biodist.report.standings import ranking_tables
from biodist.report.text import for_file_name
from biodist.steps.lazy import on_worker
from biodist.steps.load import notes_on
from biodist.study.spelling_out import Provenance


def report(
    folder: Path,
    entries: Sequence[Entry[Path]],
    datasets: Sequence[DatasetFacts[Path]],
    settings: str,
    embed: bool,
    reference: str | None,
    looks: dict[str, Look],
    titles: dict[str, str],
    papers: bool,
    resolved: dict[str, Any],
    used: Provenance,
) -> None:
    """Fill an empty folder. With `embed`, the contact sheets go into the page itself."""
    files = files_read(entries)
    results, rankings = _results(entries, datasets, titles, reference)
    summaries = [
        replace(summary, sheets=_copy_sheets(dataset.sheets, folder, f"{number}-{dataset.name}", embed))
        for number, (dataset, summary) in enumerate(zip(datasets, results.datasets, strict=True), start=1)
    ]
    results = replace(
        results,
        datasets=summaries,
        settings=settings,
        resolved=resolved_text(resolved, used),
        sources=used.sources,
        bibtex=bibtex(used.built_in),
        versions=versions_of(used, files),
        looks=looks,
        papers=papers,
        fingerprint=study_fingerprint(entries, files),
    )
    report_process.write(results, folder, otherwise=on_worker)
    (folder / RANKING).write_text(rankings.as_text(), encoding="utf-8")
    images = {dataset.name: dataset.images.name if dataset.images else None for dataset in datasets}
    write_index(folder, images, list(map(_indexed, entries)), titles, reference)


def rankings_of(
    entries: Sequence[Entry[Path]],
    datasets: Sequence[DatasetFacts[Path]],
    titles: dict[str, str],
    reference: str | None,
    **_: Any,
) -> Rankings:
    """From the arguments of `report`, without waiting for its page."""
    return _results(entries, datasets, titles, reference)[1]


def _results(
    entries: Sequence[Entry[Path]],
    datasets: Sequence[DatasetFacts[Path]],
    titles: dict[str, str],
    reference: str | None,
) -> tuple[ReportContents, Rankings]:
    late_notes = {dataset.name: _late_notes(dataset) for dataset in datasets}
    summaries = [_dataset(dataset, late_notes[dataset.name]) for dataset in datasets]
    results = ReportContents(summaries, [_result(entry, titles) for entry in entries], reference=reference)
    notes = [f"{name}: {note}" for name, own in late_notes.items() for note in own]
    return results, Rankings(ranking_tables(results), notes)


def _late_notes(dataset: DatasetFacts[Path]) -> list[str]:
    """Those that planning cannot know, since it decodes nothing."""
    notes = [note for features in dataset.loaded for note in notes_on(open_store(features))]
    if dataset.images:
        images = open_product(dataset.images)
        groups = equal_groups(dict(zip(images[v.SAMPLE].values, images[v.CONTENT].values.tolist(), strict=True)))
        known = set(map(tuple, dataset.copies))
        if equal := [" = ".join(names) for names in groups if tuple(names) not in known]:
            notes.append(f"Sets of different files with identical pixels ({len(equal):,}): {some(equal)}.")
    return notes


def _result(entry: Entry[Path], titles: dict[str, str]) -> MethodResult:
    receipts = [read_receipt(store) or {} for store in entry.probe_path]
    return MethodResult(
        entry.dataset,
        entry.method,
        open_product(entry.rates),
        entry.scenario,
        image_seconds=_cost(receipts, DESCRIBING),
        comparison_seconds=_cost(receipts, COMPARING),
        template_bytes=attributes_of(entry.scores[0]).get(v.TEMPLATE_BYTES),
        settings=entry.settings,
        parts=entry.components,
        sweep=SweptValues(entry.sweep, entry.swept) if entry.sweep and entry.swept else None,
        enrol=entry.enrol,
        variant=entry.variant,
        titles=titles,
        preset=entry.preset,
        renormalises=entry.renormalises,
        degraded=[DegradedRates(own.kind, own.level, open_product(own.rates)) for own in entry.degraded],
        breakdown=open_product(entry.breakdown) if entry.breakdown else Breakdown(),
    )


def _cost(receipts: Sequence[dict[str, Any]], stages: Sequence[str]) -> float | None:
    """Unknown where some of that work was done elsewhere, since a part would pass for the whole."""
    seconds = [receipt.get("unit_seconds") for receipt in receipts if receipt.get("stage") in stages]
    unknown = {"load", "load_scores"} if stages == DESCRIBING else {"load_scores"}
    is_whole = seconds and None not in seconds and not any(receipt.get("stage") in unknown for receipt in receipts)
    return sum(filter(None, seconds)) if is_whole else None


def _dataset(dataset: DatasetFacts[Path], late_notes: list[str]) -> DatasetSummary:
    protocol, notes = dataset.counts, [*dataset.notes, *late_notes]
    counts = {"identities": protocol.users + protocol.unenrolled} if protocol.users and not protocol.folds else {}
    if dataset.images:
        images = open_product(dataset.images)
        _refuse_trained_images(dataset, images)
        failures = images[v.FAILURE].values.tolist()
        counts["images"] = len(failures)
        if failed := list(filter(None, failures)):
            notes.append(f"Images that could not be acquired ({len(failed):,} of {len(failures):,}): {some(failed)}")
    subjects = f" The subjects are {dataset.subjects}." if dataset.subjects else ""
    return DatasetSummary(
        dataset.name,
        f"{protocol.in_words()}.{subjects}",
        counts,
        protocol.enrol,
        protocol.probe,
        notes,
        dataset.generated,
        bool(dataset.subjects),
        dataset.fingerprint,
        training=_training(dataset),
        trained_on=dataset.trained_on,
        protocols=dataset.protocols,
    )


def _training(dataset: DatasetFacts[Path]) -> str:
    if not dataset.trained_on:
        return ""
    if dataset.counts.folds:
        return "In each fold, whatever learns was trained on the subjects of the other folds."
    source = f"all of {dataset.trainer}, with" if dataset.trainer else "the first"
    return f"Whatever learns was trained on {source} {dataset.counts.training:,} identities, who are not tested."


def _refuse_trained_images(dataset: DatasetFacts[Path], images: xr.DataArray) -> None:
    """Planning has compared the files. Only their pixels show an image that was saved twice in different ways."""
    if dataset.trainer and not dataset.trainer_images:
        return
    sides = open_product(dataset.trainer_images) if dataset.trainer_images else images, images
    contents = [dict(zip(side[v.SAMPLE].values, side[v.CONTENT].values.tolist(), strict=True)) for side in sides]
    for subjects in zip(dataset.trained_on, dataset.tested, strict=True):
        names = [
            side[v.SAMPLE].values[side[v.SUBJECT].to_index().isin(own)].tolist()
            for side, own in zip(sides, subjects, strict=True)
        ]
        refuse_shared(contents[0], names[0], contents[1], names[1], "trains")


def _copy_sheets(sheets: Path | None, folder: Path, name: str, embed: bool) -> list[ContactSheet]:
    copied = []
    for page in sorted(sheets.glob("[0-9][0-9].jpg")) if sheets else ():
        link = f"sheets/{for_file_name(name[:44])}-{page.name}"
        (folder / "sheets").mkdir(exist_ok=True)
        shutil.copyfile(page, folder / link)
        copied.append(ContactSheet(f"Sheet {int(page.stem)}", link, page.read_bytes() if embed else None))
    return copied


def _indexed(entry: Entry[Path]) -> IndexEntry:
    scores, development = ([store.name for store in stores] for stores in (entry.scores, entry.development))
    cube = entry.cube.name if entry.cube else None
    drawing = {key: getattr(entry, key) for key in ("preset", "sweep", "swept", "enrol", "variant")}
    drawing["breakdown"] = entry.breakdown and entry.breakdown.name
    drawing["degraded"] = [(own.kind, own.level, own.rates.name) for own in entry.degraded]
    return IndexEntry(
        entry.dataset, entry.method, entry.scenario, cube, scores, development, entry.rates.name, **drawing
    )
