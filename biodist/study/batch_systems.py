"""The setting `scheduler`: a name or an address, or a batch system with the jobs to ask it for."""

import re
from contextlib import suppress
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biodist.study.section import Count, Names, Section, listed


def _matching(pattern: str, example: str) -> AfterValidator:
    """These values go into a job script, where a space or a new line would begin something else."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"Input should be {example}")
        return text

    return AfterValidator(check)


_Name = Annotated[str, _matching(r"[\w@*][\w@*.,:+/-]*", "a name without spaces or quotes")]
_Memory = Annotated[str, _matching(r"(?i)(?=[0.]*[1-9])\d+(\.\d+)? ?[MGT](i?B)?", "a size with its unit, such as 8GB")]
_Time = Annotated[str, _matching(r"(?=[0:-]*[1-9])(\d+-)?\d+(:\d\d?){0,2}", "a time such as 02:00:00")]
_Directive = Annotated[str, _matching(r"-.+", "one line of options, such as --qos=long")]
_Directives = Annotated[list[_Directive], BeforeValidator(listed, json_schema_input_type=list[str] | str)]


class WorkerJobs(Section):
    """The jobs in which workers run. `cores`, `memory` and `walltime` are those of each."""

    queue: _Name | None = Field(None, description="The queue or partition.")
    account: _Name | None = Field(None, description="The account or project to charge.")
    cores: Count = Field(description="For each job.")
    memory: _Memory = Field(description="For each job, such as 8GB.")
    walltime: _Time | None = Field(None, description="For each job, as the batch system writes it; 30 minutes.")
    workers: Count = Field(1, description="The most jobs at once.")
    processes: Count = Field(1, description="Among which a job's cores are shared, for slow descriptors of your own.")
    gpu: bool = Field(False, description="Ask for one GPU in each job.")
    directives: _Directives = Field([], description="More options for the submit command, such as --qos=long.")
    setup: Names = Field([], description="Shell commands to run before a worker starts, such as `module load cuda`.")
    interface: _Name | None = Field(None, description="This machine's network interface that the nodes can reach.")
    tls: bool = Field(True, description="Admit only this run's workers, by a temporary certificate.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.cores % self.processes:
            raise ValueError("`cores` must be a multiple of `processes`")
        return self


class BatchSystem(Section):
    """The batch system that starts a run's workers."""

    slurm: WorkerJobs | None = None
    pbs: WorkerJobs | None = None
    lsf: WorkerJobs | None = None
    sge: WorkerJobs | None = None

    @property
    def name(self) -> str:
        """Of the one system that is given."""
        return next(name for name, jobs in self if jobs)

    @property
    def jobs(self) -> WorkerJobs:
        """Its settings."""
        return getattr(self, self.name)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        self._exactly_one(*type(self).model_fields)
        if self.sge and self.sge.cores > 1 and not any(line.startswith("-pe ") for line in self.sge.directives):
            raise ValueError(
                "SGE gives a job several cores through a parallel environment, which each site names. "
                f"Add yours, as in `directives: ['-pe smp {self.sge.cores}']`"
            )
        return self


def _parsed(value: Any) -> Any:
    """A command line gives the mapping as text."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(yaml.YAMLError):
            value = yaml.load(value, yaml.BaseLoader)
    if isinstance(value, str) and value.lower() in BatchSystem.model_fields:
        raise ValueError(f"Give the jobs' size too, as in {{{value.lower()}: {{cores: 8, memory: 16GB, workers: 4}}}}")
    return BatchSystem.parse(value) if isinstance(value, dict) else value


Scheduler = Annotated[str | BatchSystem | None, BeforeValidator(_parsed)]
