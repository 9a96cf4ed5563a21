"""A dataset's methods in order of their EER, and which of them can be told from the reference or the best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from biodist.errors import some
from biodist.measures.compare import Difference, against, fail_unequally, merit
from biodist.report.contents import RANKED, DatasetSummary, MethodResult, ReportContents, chosen_variants
from biodist.report.tabular import ReportTable
from biodist.report.text import ABSENT, Bounded, p_value, percent, span


@dataclass(frozen=True)
class Standings:
    """One dataset's ranking."""

    dataset: DatasetSummary
    entries: list[MethodResult]
    """All of the dataset's, in the study's order."""
    ranked: list[MethodResult]
    reference: int | None
    """Its place in `ranked`, if the study names one of these methods."""
    picked: bool
    """Whether these rates chose what the others are compared with."""
    drawn_from: "Standings | None" = None
    """The whole ranking, if this holds only the methods of a figure."""

    def only(self, methods: Sequence[str]) -> "Standings":
        """For drawing: these methods and sweeps in this order, or all if none is named."""
        if not methods:
            return self
        named = {
            entry.method: entry
            for method in methods
            for entry in self.entries
            if entry.scenario in RANKED
            and (
                method in (entry.method, entry.name)
                or (method in entry.names and any(entry is own for own in self.ranked))
            )
        }
        entries = [entry for entry in self.entries if entry.names & set(methods)]
        return replace(self, entries=entries, ranked=list(named.values()), reference=None, drawn_from=self)

    @property
    def anchor(self) -> int:
        """The place of what the others are compared with."""
        return self.reference or 0

    @property
    def anchor_title(self) -> str:
        """What that is called."""
        return "the best" if self.reference is None else "the reference"

    @cached_property
    def differences(self) -> dict[int, Difference]:
        """Of the others from that, by their places."""
        return against([entry.rates for entry in self.ranked], self.anchor, self.picked)

    def verdict(self, place: int) -> str:
        """How a method stands against that."""
        if self.reference is None and self.figure(self.ranked[place]) == self.figure(self.ranked[0]):
            return "best"
        if place == self.reference:
            return "reference"
        difference = self.differences[place]
        return "not told apart" if not difference.real else "worse" if difference.eer > 0 else "better"

    @property
    def label(self) -> str:
        """The dataset's name, marked if a program drew its images."""
        return self.dataset.name + (" (generated images)" if self.dataset.generated else "")

    @property
    def level(self) -> list[int]:
        """The places of the reference or the best, and of those that cannot be told from it."""
        return [place for place in range(len(self.ranked)) if self.verdict(place) not in ("better", "worse")]

    @property
    def anything_failed(self) -> bool:
        """Whether any ranked method has a user, a probe or a trial that failed."""
        return any(entry.rates.failures.rate for entry in self.ranked)

    @cached_property
    def counts_failures(self) -> bool:
        """Whether the methods fail unequally, and are therefore ranked and compared with their failures."""
        return fail_unequally([entry.rates for entry in (self.drawn_from or self).ranked])

    @property
    def measure(self) -> str:
        """The name of what ranks them."""
        return "EER with failures" if self.counts_failures else "EER"

    def bar(self, entry: MethodResult) -> Bounded:
        """A method's value of that measure, with its interval."""
        return Bounded.of(entry.rates, "eer_with_failures" if self.counts_failures else "eer")

    def figure(self, entry: MethodResult) -> float:
        """A method's value of that measure."""
        return self.bar(entry).rate

    @property
    def split(self) -> str:
        """The word for one of the matrices that a method's rates come from."""
        return "fold" if self.ranked[0].rates.disjoint else "split"

    def row(self, entry: MethodResult) -> str:
        """A method's name beside other protocols, whose development sets may choose other variants of its sweep."""
        is_alone = sum(other.sweep_key == entry.sweep_key for other in self.ranked) == 1
        if entry.sweep and entry.rates.development and is_alone:
            return replace(entry, variant=entry.sweep.base).label
        return entry.label

    def find(self, method: str, scenario: str) -> MethodResult | None:
        """A method's entry in a scenario, if it has that."""
        return next((e for e in self.entries if e.method == method and e.scenario == scenario), None)


def standings_of(contents: ReportContents) -> list[Standings]:
    """For each dataset, and each value of a swept `enrol`.

    A sweep that was decided on a development set takes one place, so the probes choose nothing.
    """
    datasets, chosen = [], chosen_variants(contents.entries)
    for dataset in contents.datasets:
        own = [entry for entry in contents.entries if entry.dataset == dataset.name]
        for enrol in dict.fromkeys(entry.enrol for entry in own):
            entries = [entry for entry in own if entry.enrol == enrol]
            kept = [
                e
                for e in entries
                if e.method == chosen.get(e.sweep_key, e.method) or contents.reference in (e.method, e.name)
            ]
            ranked = sorted((e for e in kept if e.scenario in RANKED), key=lambda entry: merit(entry.rates))
            named = [place for place, entry in enumerate(ranked) if contents.reference in entry.names]
            if ranked:
                summary = _at_enrolment(dataset, enrol) if enrol else dataset
                datasets.append(Standings(summary, entries, ranked, named[0] if named else None, len(named) != 1))
    return datasets


def _at_enrolment(dataset: DatasetSummary, enrol: int) -> DatasetSummary:
    return replace(
        dataset, name=f"{dataset.name}, enrol {enrol}", enrol=enrol, protocol=dataset.protocols.get(enrol, "")
    )


def answer(standings: Standings) -> str:
    """Which method is best, and which can be told from it or from the reference."""
    best, others, level = standings.ranked[0], len(standings.ranked) - 1, len(standings.level) - 1
    rates, bar = best.rates, standings.bar(best)
    lowest, figure = bar.rate, f"{percent(bar.rate)}% (95% interval {bar.interval}%)".replace("*%", "%*")
    if not others:
        return f"{best.label} has an EER of {figure}."
    equal = sum(standings.figure(entry) == lowest for entry in standings.ranked) > 1
    lead = f"{best.label} {'shares' if equal else 'has'} the lowest {standings.measure}, {figure}."
    if best.sweep and not rates.development:
        lead += " It is one of a sweep, and the lowest of a sweep is optimistic."
    if standings.reference is not None:
        verdicts = Counter(map(standings.verdict, standings.differences))
        counts = ", ".join(f"{verdicts[word]} {word}" for word in ("better", "worse", "not told apart"))
        return f"{lead} Against the reference, {standings.ranked[standings.reference].label}: {counts}."
    if not level:
        return f"{lead} Its lead over {'every' if others > 1 else 'the'} other method is more than chance."
    if level == others:
        return f"{lead} {'No other method can' if others > 1 else 'The other method cannot'} be told from it."
    return f"{lead} Of the {others} other methods, {level} cannot be told from it."


def basis(standings: Standings) -> str:
    """What the figures rest on."""

    def amount(key: str) -> str:
        values = sorted({getattr(entry.rates, key) for entry in standings.ranked} - {None})
        return f"{values[0]:,}" + (f" to {values[-1]:,}" if len(values) > 1 else "")

    results = [entry.rates for entry in standings.ranked]
    text = f"{amount('genuine')} genuine and {amount('impostor')} impostor trials"
    if standings.split == "fold":
        text += f" in all, over {amount('splits')} folds of different subjects"
        pooled = [entry.label for entry in standings.ranked if entry.rates.pooled]
        text += ", whose calibrated scores are pooled" if len(pooled) == len(results) else " whose rates are averaged"
        text += f" (the calibrated scores of {some(pooled)} are pooled)" * (0 < len(pooled) < len(results))
    elif any(rates.splits > 1 for rates in results):
        text += f" in all, over {amount('splits')} random splits whose rates are averaged"
    text += "."
    if any(rates.subjects for rates in results):
        text += f" Intervals resample {amount('subjects')} subjects."
    if results[0].intervals == "bootstrap":
        text += " They are the resamples' plain percentiles, which are too narrow where errors are few."
    if not all(rates.subjects for rates in results):
        text += " Scores without subjects are resampled as independent trials, so intervals may be too narrow."
    if not all(difference.paired for difference in standings.differences.values()):
        text += " Methods not known to share their subjects are compared unpaired."
    if standings.reference is not None:
        text += f" The reference is {standings.ranked[standings.reference].label}."
    if standings.anything_failed:
        text += " Trials that failed are left out of the EER and the ranks, but not of FAR and FRR (at its threshold)."
    if standings.counts_failures:
        text += " The methods fail unequally, so failed genuine trials are added as rejections to rank them."
    if any(rates.accuracy is not None for rates in results):
        text += (
            " Accuracy is the mean over the folds of pairs, each at the others' best threshold, ± its standard error."
        )
    if results[0].convention != "interpolated":
        text += f" EERs follow the {results[0].convention} convention."
    return text


def ranking_table(standings: Standings) -> ReportTable:
    """The methods from best to worst."""
    rows, figures, versus = [], list(map(standings.figure, standings.ranked)), f"Against {standings.anchor_title}"
    for place, entry in enumerate(standings.ranked):
        rates, figure = entry.rates, figures[place]
        failures = {
            "FTE %": percent(getattr(rates.failures.to_enrol, "rate", None)),
            "FTA %": percent(rates.failures.to_acquire.rate),
            "FAR %": percent(rates.far.rate),
            "FRR %": percent(rates.frr.rate),
        }
        rows.append(
            {
                "#": str(figures.index(figure) + 1),
                "Method": entry.label,
                f"{standings.measure} %": percent(figure),
                "95% interval": standings.bar(entry).interval,
                "EER %": percent(rates.eer),
                f"SD of {standings.split}s": percent(rates.eer_sd),
                "Accuracy %": f"{percent(rates.accuracy)} ± {percent(rates.accuracy_se)}"
                if rates.accuracy is not None
                else ABSENT,
                **(failures if standings.anything_failed else {}),
                "HTER %": percent(getattr(rates.applied, "hter", None)),
                "Unenrolled EER %": percent(getattr(rates.unenrolled, "eer", None)),
                "Rank 1 %": percent(rates.rank1),
                "SD of rank 1": percent(rates.rank1_sd),
                versus: standings.verdict(place) if len(figures) > 1 else ABSENT,
            }
        )
    best = {(place, f"{standings.measure} %") for place, figure in enumerate(figures) if figure == figures[0]}
    return ReportTable("ranking", "Methods by equal error rate", rows, ("Method", versus), basis(standings), best)


def differences_table(standings: Standings) -> ReportTable:
    """How far each method is from the reference or the best."""
    rows = [
        {
            "Method": standings.ranked[place].label,
            f"{standings.measure} %": str(standings.bar(standings.ranked[place])),
            f"Above {standings.anchor_title}, points": percent(difference.eer),
            "95% interval": span(difference.low, difference.high),
            "Corrected p": p_value(difference.p),
        }
        for place, difference in standings.differences.items()
    ]
    note = (
        f"Against {standings.ranked[standings.anchor].label}. Each interval stands alone; p steps down by max-T over "
        f"all these comparisons{', and allows for that method having been picked afterwards' * standings.picked}. "
        "Not being told apart does not show two methods equal."
    )
    return ReportTable("differences", f"Differences from {standings.anchor_title}", rows, note=note)


def ranking_tables(contents: ReportContents) -> dict[str, ReportTable]:
    """Each dataset's methods from best to worst, by its label."""
    return {standings.label: ranking_table(standings) for standings in standings_of(contents)}
