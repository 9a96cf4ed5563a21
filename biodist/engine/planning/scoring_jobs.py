"""From a method to the jobs that score it: its components, their fusion, and any normalisation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from biodist.data.protocols.pairings import ListedPairs
from biodist.data.protocols.trials import Trials
from biodist.data.scorefiles.scorefile import ScoreFile
from biodist.engine.planning.datasets import Data
from biodist.engine.planning.jobs import Job
from biodist.engine.planning.loaded_scores import check_fusion, loading_job
from biodist.engine.planning.matching_jobs import cross_fitted, learns_from_users, threads_for_trials
from biodist.engine.planning.source import KEYED_SCENARIOS, Source, labelled, scenarios
from biodist.errors import BiodistError
from biodist.methods.fusion import Scale
from biodist.study.models import TRAINED_RULES
from biodist.study.resolving import Fusion, Methods, Pipeline, Variant

_LEAST_COHORT = 4


def scores_job(source: Source, scenario: str) -> Job:
    """The method's scores, in which every impostor is a stranger."""
    if scenario != "control" and scenarios([source.method]) != KEYED_SCENARIOS:
        scenario = "standard"
    source = replace(source, whole=source.whole or _needs_rows(source.method, source.trials))
    label, normalisation = labelled(source.label, scenario), source.method.normalise
    job = _unnormalised(label, source, scenario)
    if normalisation == "none":
        return job
    _check_cohort(source.trials)
    arguments = {"scores": job, "by_probe": normalisation != "z", "strangers": not source.trials.closed_set}
    if normalisation != "cohort":
        if learns_from_users(source.method, source.trials):
            raise BiodistError(
                "Z- and S-normalisation need a cohort of images that nothing has learnt from. Use `normalise: "
                "cohort`, or a pairwise matcher with `train` or `folds` for any projection."
            )
        if isinstance(source.data, Data) and source.data.own_splits and not source.trials.tuning:
            raise BiodistError(
                "Z- and S-normalisation of loaded scores need the probes of people who are not tested. "
                "Give the protocol `folds` or `train: NUMBER`, or use `normalise: cohort`."
            )
        arguments["cohort"] = _unnormalised(
            f"{label}, cohort", source.on_clean(source.trials.cohort), "stolen-key", source
        )
    return Job("normalise", label, arguments, threads=job.threads)


def _unnormalised(label: str, source: Source, scenario: str, scaled_like: Source | None = None) -> Job:
    steps = source.method.steps
    if isinstance(steps, ScoreFile):
        assert isinstance(source.data, Data)
        return loading_job(label, source.data, steps, source.shown(scenario), source.whole)
    if isinstance(steps, Pipeline):
        return cross_fitted(label, [source], scenario, steps.matcher if steps.classifies else None)
    sources, models = (
        [replace(own, method=method) for method in steps.components] for own in (source, scaled_like or source)
    )
    return fusion_job(label, steps, sources, scenario, models)


def fusion_job(
    label: str, fusion: Fusion, sources: Sequence[Source], scenario: str, scaled_like: Sequence[Source] = ()
) -> Job:
    """The sources have the same users and probes, perhaps of different traits.

    What the fusion learns, it learns as it would for the sources that it is `scaled_like`.
    """
    if fusion.rule == "feature":
        matchers = [pipeline.matcher for source in sources for pipeline in source.method.pipelines]
        joining = next((matcher for matcher in matchers if matcher.needs.joins), None)
        return cross_fitted(label, sources, scenario, joining or Methods().part("matcher", "svm"))
    check_fusion([(s.data, file) for s in sources for file in s.method.score_files if isinstance(s.data, Data)])
    trials, scales = sources[0].trials, [scale_of(source.method) for source in sources]
    whole = sources[0].whole or _needs_rows(Variant(label, fusion), trials)
    sources, models = ([replace(source, whole=whole) for source in side] for side in (sources, scaled_like or sources))
    if fusion.rule == "product" and set(scales) != {"probability"}:
        _check_cohort(trials)
    components = [scores_job(source, scenario) for source in sources]
    arguments: dict[str, Any] = {"components": components, "rule": fusion.rule, "strangers": not trials.closed_set}
    if fusion.rule in TRAINED_RULES:
        if not all(tuning := [source.tuning for source in models]):
            raise BiodistError(
                f"The rule {fusion.rule} learns from people who are not tested. Give the protocol `folds`, "
                "`train: NUMBER` or `development`."
            )
        learning = {
            "components": [scores_job(source, "stolen-key") for source in tuning if source],
            "rule": fusion.rule,
        }
        return Job(
            "fuse", label, arguments | {"model": Job("fit_fusion", label, learning)}, threads=threads_for_trials(trials)
        )
    arguments |= {"scales": scales, "references": [scores_job(source.reference, scenario) for source in models]}
    arguments["weights"] = fusion.weights or [1.0] * len(sources)
    if fusion.rule == "weighted-sum" and not fusion.weights:
        arguments["weights"] = _weights_job(label, models)
        arguments["fold_weights"] = [
            (_weights_job(label, [s.in_fold(n, "standard") for s in sources]), sorted(left_out), sorted(members))
            for n, (_, left_out, members) in enumerate([] if models[0].tuning else trials.folds)
        ]
    return Job("fuse", label, arguments, threads=threads_for_trials(trials))


def _weights_job(label: str, sources: Sequence[Source]) -> Job:
    tuning = [source.tuning or source.on_clean(source.trials.held_out) for source in sources]
    return Job("weigh", label, {"components": [scores_job(source, "stolen-key") for source in tuning]})


def _needs_rows(method: Variant, trials: Trials) -> bool:
    """Whether a pair's score depends on the probe's other scores."""
    steps = method.steps
    # Z-normalisation takes its cohort from other probes. Ranks would need a second list, of closed-set scores.
    is_by_pair = method.normalise == "z" and isinstance(trials.pairs, ListedPairs) and not trials.ranked
    if not (is_by_pair or method.normalise == "none") or learns_from_users(method, trials):
        return True
    if not isinstance(steps, Fusion):
        return isinstance(steps, Pipeline) and bool(steps.select)
    return steps.rule == "product" or any(_needs_rows(component, trials) for component in steps.components)


def _check_cohort(trials: Trials) -> None:
    identities = len({user.identity for user in trials.users})
    if identities < _LEAST_COHORT and not trials.closed_set:
        raise BiodistError(
            "It normalises by a cohort, which holds neither the claimed user nor the probe's own. "
            f"That takes {_LEAST_COHORT} enrolled identities, and there are {identities}. Enrol more."
        )


def renormalises(fusion: Fusion, cohort: bool) -> bool:
    """Whether it normalises each probe's scores where a component does not, which can lower the EER by itself."""
    return (cohort or fusion.rule in ("product", "feature")) and "distance" in map(scale_of, fusion.components)


def scale_of(method: Variant) -> Scale:
    """What a method's scores are."""
    steps = method.steps
    if method.normalise != "none":
        return "cohort"
    if not isinstance(steps, Fusion):
        return "probability" if isinstance(steps, Pipeline) and steps.classifies else "distance"
    scales = set(map(scale_of, steps.components))
    keeps_scale = scales == {"probability"} and steps.rule not in TRAINED_RULES
    return "probability" if steps.rule in ("feature", "product") or keeps_scale else "distance"
