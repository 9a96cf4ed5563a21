"""Repeats, folds and sweeps of `enrol` compare the same images again and again. One job does that for them all."""

from dataclasses import replace

from biodist.data.protocols.trials import Probe, Trials, User, samples_of
from biodist.engine.planning.jobs import Job, Role
from biodist.engine.planning.matching_jobs import threads_for_trials
from biodist.sources import fingerprint

_LEAST_GAIN = 1.5
_MOST_PAIRS = 2**28
"""That is 1 GiB. A larger store of distances may be at most twice as large as the scores that are picked from it."""


def with_shared_distances(jobs: dict[str, Job]) -> dict[str, Job]:
    """The same jobs under the same names, since their results stay the same, with any shortcuts before them."""
    groups: dict[str, list[Job]] = {}
    for job in filter(_goes_by_images, jobs.values()):
        groups.setdefault(fingerprint([job.recipe[key] for key in ("probes", "gallery", "matching")]), []).append(job)
    shortcuts = {job.name: shared for group in groups.values() if (shared := _distances_job(group)) for job in group}
    ordered: dict[str, Job] = {}
    for name, job in jobs.items():
        if shared := shortcuts.get(name):
            ordered.setdefault(shared.name, shared)
        ordered[name] = replace(job, shortcut=shared) if shared else job
    return ordered


def _goes_by_images(job: Job) -> bool:
    """Whether its scores follow from the distances of single images."""
    arguments = job.arguments
    is_plain = job.stage == "score" and arguments["whole"] and "keys" not in arguments
    return is_plain and arguments["matching"].templates != "centroid"


def _distances_job(group: list[Job]) -> Job | None:
    """Every image that any of them probes with against every image that any enrols, if that saves work."""
    if len(group) < 2:
        return None
    first, splits = group[0], [job.arguments["trials"] for job in group]
    probing = sorted({probe.sample for trials in splits for probe in trials.probes})
    enrolled = sorted({name for trials in splits for name in samples_of(trials.users)})
    pairs = len(probing) * len(enrolled)
    apart = sum(len(trials.probes) * len(samples_of(trials.users)) for trials in splits)
    scores = sum(len(trials.probes) * len(trials.users) for trials in splits)
    if apart < _LEAST_GAIN * pairs or pairs > max(_MOST_PAIRS, 2 * scores):
        return None
    trials = Trials([User(name, "", "", (name,)) for name in enrolled], [Probe(name, "", "", name) for name in probing])
    arguments = first.arguments | {
        # An image may be on both sides here. Each split is checked for that by itself.
        "probes": Role("probes_of", first.arguments["probes"].cube, replace(trials, ranked=False)),
        "gallery": Role("gallery_of", first.arguments["gallery"].cube, trials.users),
        "trials": trials,
    }
    threads = threads_for_trials(trials, first.arguments["matching"].matcher)
    return Job("score", f"{first.label}, all splits' images", arguments, threads=threads)
