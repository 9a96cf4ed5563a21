"""All the jobs of a study."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import Any

import yaml

from biodist.data.protocols.multimodal import join
from biodist.data.protocols.splits import Splits
from biodist.engine.planning.breakdown_jobs import with_breakdown, with_columns
from biodist.engine.planning.cross_references import check_names
from biodist.engine.planning.datasets import Data, Spread, read_dataset, with_trainer
from biodist.engine.planning.describing_jobs import cube_job
from biodist.engine.planning.facts import dataset_facts, has_virtual_subjects, share_a_folder
from biodist.engine.planning.jobs import Job, Role
from biodist.engine.planning.loaded_scores import require_names
from biodist.engine.planning.plan import Plan
from biodist.engine.planning.presenting import checked_looks
from biodist.engine.planning.records import Entry
from biodist.engine.planning.robustness_jobs import noting_undegraded, with_degraded
from biodist.engine.planning.scoring_jobs import fusion_job, renormalises, scores_job
from biodist.engine.planning.sharing import with_shared_distances
from biodist.engine.planning.source import Source, labelled, scenarios
from biodist.errors import SettingError, suggest, under
from biodist.methods.part import Part
from biodist.sources import PACKAGE, digest_of
from biodist.study.degrading import degradations_of
from biodist.study.models import Multimodal, Study
from biodist.study.resolving import Fusion, Methods, Variant, checked_fusion, presets
from biodist.study.spelling_out import provenance
from biodist.study.sweeps import variant_name

_RUN_ONLY = {"output", "scheduler", "chunk"}


def make_plan(study: Study, spread: Spread = lambda root: map) -> Plan:
    """Check everything that can be checked without computing, cheapest first."""
    methods, plan = Methods(study.methods), Plan(study)
    check_names(study, methods)
    variants = {name: methods.resolve(name) for name in used_methods(study)}
    plan.unused = list(methods.unused)
    for name, settings in study.datasets.items():
        with under("datasets", name):
            plan.datasets[name] = read_dataset(name, settings, methods, spread, methods_meeting(study, name, variants))
    degrading: list[Part] = []
    for name, data in plan.datasets.items():
        if trainer := data.settings.protocol.trainer:
            with under("datasets", name, "protocol", "train"):
                data = plan.datasets[name] = with_trainer(data, plan.datasets[trainer])
        with under("datasets", name):
            degradations = degradations_of(data.settings.degrade, methods)
            degrading += [degradation.part for degradation in degradations]
            data, columns = with_columns(data)
            data = plan.datasets[name] = noting_undegraded(data, [variants[own][0] for own in data.settings.methods])
        if data.protocols:
            plan.splits[name] = data.splits
        for number, method in enumerate(data.settings.methods):
            with under("datasets", name, "methods", number):
                for variant, (enrol, splits) in product(
                    variants[method], data.protocols_for(variants[method][0]).items()
                ):
                    swept = variant.swept | ({"enrol": enrol} if enrol else {})
                    entries = _entries(plan, name, variant_name(method, swept), data, variant, splits)
                    entries = (with_degraded(own, Source.each(data, variant, splits), degradations) for own in entries)
                    entries = (with_breakdown(own, columns) for own in entries)
                    names: dict[str, Any] = {"sweep": method if swept else None, "variant": variant.name}
                    plan.entries += [replace(e, swept=variant.swept, enrol=enrol or None, **names) for e in entries]
    for name, entry in study.multimodal.items():
        with under("multimodal", name):
            _add_multimodal(plan, name, entry, [variants[method] for method in entry.parts.values()])
    _check_reference(plan)

    settings_text = yaml.safe_dump(
        study.model_dump(mode="json", exclude_unset=True, exclude=_RUN_ONLY),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
    )
    datasets = [dataset_facts(plan, name) for name in plan.splits]
    arguments: dict[str, Any] = {"entries": plan.entries, "datasets": datasets, "settings": settings_text}
    arguments |= {"embed": study.report.images, "reference": study.evaluation.reference}
    arguments |= {"looks": checked_looks(study.report, plan.entries), "titles": study.report.names}
    regions = {name: region for name, data in plan.datasets.items() if (region := data.acquisition.region)}
    arguments["used"] = provenance(chain(*variants.values()), regions, degrading)
    arguments |= {"papers": study.report.papers, "resolved": study.model_dump(mode="json", exclude=_RUN_ONLY)}
    report = Job("report", "the study", arguments, {"layout": _report_layout()})
    plan.jobs = with_shared_distances({job.name: job for job in report.lineage()})
    return plan


def _report_layout() -> str:
    """The report's templates, which no Python file imports."""
    files = [path for path in (PACKAGE / "report").rglob("*.*") if path.suffix not in (".py", ".pyc")]
    return digest_of({path.name: path.read_bytes() for path in files})


def used_methods(study: Study) -> list[str]:
    """The names that any dataset or multimodal entry lists."""
    names = [name for dataset in study.datasets.values() for name in dataset.methods]
    return list(dict.fromkeys(names + [name for entry in study.multimodal.values() for name in entry.parts.values()]))


def methods_meeting(study: Study, name: str, variants: dict[str, list[Variant]]) -> list[Variant]:
    """The methods that are tested on a dataset, or else those that it trains."""
    dataset, parts = (
        study.datasets[name],
        [entry.parts[name] for entry in study.multimodal.values() if name in entry.parts],
    )
    tested = [variant for method in (*dataset.methods, *parts) for variant in variants[method]]
    if any(variant.pipelines for variant in tested) and not dataset.protocol.names_trials:
        raise SettingError(("protocol",), "Give `enrol` and `probe`, or `pairs`.")
    trained = [
        method for other in study.datasets.values() if other.protocol.trainer == name for method in other.methods
    ]
    return tested or [variant for method in trained for variant in variants[method] if not variant.score_files]


def _check_reference(plan: Plan) -> None:
    names = {name for entry in plan.entries for name in (entry.method, entry.variant, entry.sweep) if name}
    if (reference := plan.study.evaluation.reference) is not None and reference not in names:
        raise SettingError(("evaluation", "reference"), f"No dataset runs '{reference}'. {suggest(reference, names)}")


def _entry(
    plan: Plan, key: tuple[str, str, str], repeats: Sequence[list[Source]], job_of: Callable[..., Job], **details: Any
) -> Entry[Job]:
    """`job_of` gives the scores of one repeat's sources."""
    scores = [job_of(sources) for sources in repeats]
    development = [job_of([s.reference for s in sources]) for sources in repeats if sources[0].development]
    arguments: dict[str, Any] = {"scores": scores, "development": development}
    arguments |= {"settings": plan.study.evaluation.for_one_method, "disjoint": plan.splits[key[0]].disjoint}
    if scores[0].stage == "load_scores":  # Thresholds are given on the file's own scale.
        arguments["similarities"] = not scores[0].arguments["scores"].file.distances
    rates = Job("evaluate", labelled(", ".join(key[:2]), key[2]), arguments, threads=scores[0].threads)
    path = list({job.name: job for job in _probe_path(scores[0])}.values())
    return Entry(*key, rates, scores, development, list(scores[0].lineage()), path, **details)


def _probe_path(source: Any) -> Iterator[Job]:
    """Without what is done once, to learn or to enrol."""
    if isinstance(source, Role | list | tuple):
        for own in [source.cube] if isinstance(source, Role) else source:
            yield from _probe_path(own)
    elif isinstance(source, Job):
        yield source
        for key in ("scores", "everyone", "components", "probes", "cube", "images"):
            yield from _probe_path(source.arguments.get(key))


def _entries(plan: Plan, dataset: str, name: str, data: Data, method: Variant, splits: Splits) -> Iterator[Entry[Job]]:
    repeats = [[source] for source in Source.each(data, method, splits)]
    fusion = method.steps if isinstance(method.steps, Fusion) else None
    for scenario in scenarios([method]):
        yield _entry(
            plan,
            (dataset, name, scenario),
            repeats,
            lambda sources, scenario=scenario: scores_job(sources[0], scenario),
            settings=method.settings,
            preset=method.name if method.name in presets() else "",
            cube=None if fusion or method.score_files else cube_job(data, method, splits.evaluation[0]),
            components=[component.name for component in fusion.components] if fusion else [],
            renormalises=bool(fusion and renormalises(fusion, method.normalise != "none")),
        )


def _add_multimodal(plan: Plan, name: str, entry: Multimodal, variants: Sequence[list[Variant]]) -> None:
    if any(len(own) > 1 for own in variants) or any(len(plan.datasets[trait].protocols) > 1 for trait in entry.parts):
        raise SettingError(("parts",), "One of them is a sweep. Fuse methods that have one value each.")
    datasets, methods = [plan.datasets[trait] for trait in entry.parts], [own[0] for own in variants]
    require_names(
        [data.scores[file] for data, own in zip(datasets, methods, strict=True) for file in own.score_files], "fused"
    )
    is_virtual = has_virtual_subjects(plan, entry)
    joined = join(
        [data.splits for data in datasets], is_virtual, entry.seed, share_a_folder(plan, entry) and not is_virtual
    )
    plan.splits[name] = joined[0]
    names = [f"{data.name}:{method.name}" for data, method in zip(datasets, methods, strict=True)]
    traits = []
    for own_name, data, method, splits in zip(names, datasets, methods, joined, strict=True):
        plan.entries += _entries(plan, name, own_name, data, method, splits)
        traits.append(Source.each(data, method, splits))

    for rule in dict.fromkeys(entry.fusion):
        weights = [entry.weights[trait] for trait in entry.parts] if entry.weights and rule == "weighted-sum" else None
        fusion = checked_fusion(methods, rule, weights)
        plan.entries += [
            _entry(
                plan,
                (name, rule, scenario),
                list(map(list, zip(*traits, strict=True))),
                partial(fusion_job, f"{name}, {rule}", fusion, scenario=scenario),
                settings={"fuse": names, "rule": rule, "weights": weights},
                preset=rule,
                components=names,
                renormalises=renormalises(fusion, cohort=False),
            )
            for scenario in scenarios(methods)
        ]
