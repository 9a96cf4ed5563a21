"""What a job asks of a cluster, from the sizes in the plan. The figures are generous, and grow with each retry."""

import math

from biodist.engine.planning.jobs import Job
from biodist.methods.part import Part

_STACK_MB = 600
_MB_FOR_A_SAMPLE = 0.01
_MB_TO_LEARN_A_SAMPLE = 0.25
_START_MINUTES = 10
_SECONDS_FOR_A_SAMPLE = 1.0
_SECONDS_FOR_A_PAIR = 2e-4
_USERS_CODE_FACTOR = 10
_MOST_MINUTES = 24 * 60


def _parts(job: Job) -> list[Part]:
    given = [getattr(value, "descriptor", value) for value in job.arguments.values()]
    return [part for part in given if isinstance(part, Part)]


def _samples(job: Job) -> int:
    tables = (source.arguments.get("samples") for source in job.lineage() if not source.inputs)
    return sum(len(getattr(table, "names", ())) for table in tables)


def needs_gpu(job: Job) -> bool:
    """Whether it calls a descriptor that has asked for one."""
    return any(part.needs_gpu for part in _parts(job))


def megabytes(job: Job, for_threads: int) -> int:
    """For the libraries, the threads' blocks and the samples' labels. What learns holds all its samples."""
    each = _MB_TO_LEARN_A_SAMPLE if job.stage == "fit" else _MB_FOR_A_SAMPLE
    return _STACK_MB + for_threads + math.ceil(each * _samples(job))


def minutes(job: Job, threads: int) -> int:
    """At most a day, which most queues allow."""
    trials = job.arguments.get("trials")
    seconds = _samples(job) * _SECONDS_FOR_A_SAMPLE + (sum(trials.counts) * _SECONDS_FOR_A_PAIR if trials else 0)
    factor = 1 if all(part.is_built_in for part in _parts(job)) else _USERS_CODE_FACTOR
    return min(_START_MINUTES + math.ceil(factor * seconds / threads / 60), _MOST_MINUTES)
