"""The error rates of score files as text, as JSON and as a report."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from biodist import __version__
from biodist.cli.rating import RatedScores
from biodist.engine.publishing import publish
from biodist.errors import BiodistError
from biodist.measures.compare import against, fail_unequally, merit
from biodist.measures.rates import ErrorsAtThreshold, Measured, Share
from biodist.report.text import FLOOR, FLOOR_NOTE, Bounded, percent

_FOR_DRAWING: Any = {"curve": True, "histogram": True, "resampled": True, "open_set": {"curve"}}


def as_json(results: Sequence[RatedScores]) -> str:
    """An object for one set of scores, and a list for several."""
    objects = [
        {"name": result.name, "files": result.files}
        | {"readings": list(map(asdict, result.readings)), "attacks": result.attacks}
        | result.rates.model_dump(exclude=_FOR_DRAWING)
        | {"warnings": result.warnings}
        for result in results
    ]
    return json.dumps(objects if len(objects) > 1 else objects[0], indent=2)


def as_text(results: Sequence[RatedScores]) -> str:
    """A block for each set of scores, and a ranking of several."""
    blocks = [
        "\n".join([" and ".join(result.files), *(f"  {name:<20}{text}" for name, text in _rows(result))])
        for result in results
    ]
    blocks += [_ranking(results)] if len(results) > 1 else []
    return "\n\n".join([*blocks, FLOOR_NOTE] if any(f"%{FLOOR})" in block for block in blocks) else blocks)


def _counted(share: Share) -> str:
    return f"{percent(share.rate)}% ({share.count}/{share.of})"


def _bounded(measured: Measured, name: str = "eer") -> str:
    rate, low, high, _, is_floor = Bounded.of(measured, name)
    return f"{percent(rate)}% (95% interval {percent(low)}% to {percent(high)}%{FLOOR * is_floor})"


def _rows(result: RatedScores) -> Iterator[tuple[str, str]]:
    rates = result.rates

    def at(errors: ErrorsAtThreshold, name: str = "") -> Iterator[tuple[str, str]]:
        rule = f"score {'>=' if rates.similarities else '<='} {errors.threshold!r}"
        accepting = f"accepting {'nothing' if errors.threshold is None else rule}"
        yield name, f"FMR {_counted(errors.fmr)}, FNMR {_counted(errors.fnmr)}, {accepting}"
        yield "", f"FAR {_counted(errors.far)}, FRR {_counted(errors.frr)}, counting any failures"

    yield from (("Read", str(reading)) for reading in result.readings)
    kind = "similarities" if rates.similarities else "distances"
    yield "Trials", f"{rates.genuine:,} genuine and {rates.impostor:,} impostor, read as {kind}"
    if result.attacks:
        yield "Attacks", f"{result.attacks:,}, left out of every rate"
    if (failed := rates.failures).rate:
        counts = f"{failed.genuine:,} genuine and {failed.impostor:,} impostor"
        yield "Failures to acquire", f"{failed.genuine + failed.impostor:,} NaN, in FAR and FRR only: {counts}"
    yield "EER", f"{_bounded(rates)}, {rates.convention} convention"
    yield from at(rates)
    if rates.subjects is None:
        yield "", "No subjects are named, so intervals resample trials and may be too narrow."
    for point in rates.fnmr_at:
        name = f"At FMR {100 * point.target:g}%"
        yield from [(name, "too few trials")] if point.too_few else at(point, name)
    yield "AUC", f"{rates.auc:.6f}"
    if rates.d_prime is not None:
        yield "d'", f"{rates.d_prime:.4f}"
    if rates.cllr is not None:
        yield "Cllr", f"{rates.cllr:.4f}"
    yield "Least Cllr", f"{rates.min_cllr:.4f}"
    for accuracy in rates.ranks:
        yield f"Rank {accuracy.rank}", _counted(accuracy)
    if rates.development:
        yield "Development EER", _bounded(rates.development)
        yield from at(rates.development)
    if applied := rates.applied:
        yield "HTER", _bounded(applied, "hter")
        yield from at(applied)
    if open_set := rates.open_set:
        detected, alarms = _counted(open_set.detected), _counted(open_set.false_alarms)
        yield "Open set", f"detected and identified {detected}, false alarms {alarms}"
        for detection in open_set.detected_at:
            text = "too few trials" if detection.too_few else f"FNIR {_bounded(detection, 'fnir')}"
            yield f"At FPIR {detection.false_alarm_rate:.0%}", text


def _ranking(results: Sequence[RatedScores]) -> str:
    ranked = sorted(results, key=lambda result: merit(result.rates))
    methods = [result.rates for result in ranked]
    differences, unequal = against(methods, 0, picked=True), fail_unequally(methods)
    width = max(len(result.name) for result in results)
    lines = ["By EER, with failed genuine trials added as rejections" if unequal else "By EER"]
    for place, (result, rates) in enumerate(zip(ranked, methods, strict=True)):
        verdict = "best" if not place else "worse" if differences[place].real else "not shown to be worse"
        figure = f"{percent(rates.eer_with_failures)}%, from an EER of " * unequal + _bounded(rates)
        lines.append(f"  {result.name:<{width}}  {figure}  {verdict}")
    return "\n".join(lines)


def as_report(results: Sequence[RatedScores], command: str, output: Path) -> Path:
    """Publish the page, its tables and its figures in a folder, and return the page's path."""
    from biodist.report.contents import DatasetSummary, MethodResult, ReportContents
    from biodist.report.write import write_report

    kind = "similarities" if results[0].rates.similarities else "distances"
    notes = [warning for result in results for warning in result.warnings]
    notes += [f"Read {reading}." for result in results for reading in result.readings]
    notes += [f"{result.name}: left out {result.attacks:,} attacks." for result in results if result.attacks]
    dataset = DatasetSummary("scores", f"Score files, read as {kind}.", notes=notes)
    entries = [MethodResult(dataset.name, result.name, result.rates, preset="") for result in results]
    contents = ReportContents([dataset], entries, settings=command, versions={"biodist": __version__})
    place = output
    try:
        with TemporaryDirectory() as folder:
            write_report(contents, place := Path(folder))
            publish(Path(folder), place := output)
    except OSError as error:
        raise BiodistError(f"Cannot write the report in {place}: {error.strerror}. Choose another folder.") from None
    return output / "report.html"
