"""A job is a step with its arguments. Its store is named by their fingerprint and the step's code."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from biodist.sources import fingerprint, source_digest

PRODUCTS = {
    "acquire": "images",
    "sheets": "sheets",
    "enhance": "enhanced",
    "describe": "cube",
    "degrade": "degraded",
    "load": "features",
    "load_scores": "loaded",
    "fit": "model",
    "project": "projected",
    "select": "keys",
    "score": "scores",
    "score_pairs": "pairs",
    "classify": "classes",
    "cross_fit": "crossed",
    "normalise": "normalised",
    "weigh": "weights",
    "fit_fusion": "rule",
    "fuse": "fused",
    "evaluate": "rates",
    "assess": "quality",
    "break_down": "breakdown",
    "report": "report",
}
"""What each stage makes, which begins the name of its stores."""
WRITERS = {"sheets": "biodist.engine.contact_sheets", "report": "biodist.engine.reporting"}
"""The stages that are no steps: they are given a folder to fill, and the paths of their inputs."""
DESCRIBING = ("enhance", "describe", "project")
COMPARING = ("score", "score_pairs", "classify")
"""The stages whose time makes up the cost of an image, and of a comparison."""
_PLAIN_FOLDERS = {"fit", "fit_fusion", "evaluate", "break_down", *WRITERS}


class Record:
    """A dataclass among a job's arguments whose fields may hold other jobs."""


def substituted(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of nested dicts, lists, tuples and records with `change` applied to all else."""
    if isinstance(value, dict):
        return {key: substituted(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [substituted(item, change) for item in value]
    if isinstance(value, Record):
        record: Any = value
        return replace(record, **{f.name: substituted(getattr(record, f.name), change) for f in fields(record)})
    return change(value)


@dataclass(frozen=True, eq=False)
class Role:
    """Some samples of a cube, as a function of `steps.roles` picks them when the cube is opened."""

    function: Literal["probes_of", "gallery_of", "samples_in"]
    cube: Any
    chosen: Any

    @cached_property
    def digest(self) -> str:
        return getattr(self.chosen, "recipe", None) or fingerprint(self.chosen)


def _as_recipe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_recipe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_recipe, value))
    if isinstance(value, Record):
        return _as_recipe(vars(value))
    if isinstance(value, Job | Role):
        return value.name if isinstance(value, Job) else value.cube.name
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Path):  # Where an input lies changes nothing; its content is another argument.
        return None
    return getattr(value, "recipe", value)


@dataclass(frozen=True, eq=False)
class Job:
    """One store to make."""

    stage: str
    label: str
    """What the job is for, in a user's words."""
    arguments: dict[str, Any]
    context: dict[str, Any] = field(default_factory=dict)
    """What else decides its result."""
    threads: int = 1
    """The most that it can keep busy."""
    shortcut: "Job | None" = None
    """Another job that does most of its work, for it and others. The result is the same, and so is the name."""

    @property
    def _module(self) -> str:
        return WRITERS.get(self.stage, f"biodist.steps.{self.stage}")

    @property
    def step(self) -> Callable[..., Any]:
        return getattr(import_module(self._module), self.stage)

    @cached_property
    def _leaves(self) -> list[Any]:
        leaves: list[Any] = []
        substituted(self.arguments, leaves.append)
        return leaves

    @cached_property
    def recipe(self) -> dict[str, Any]:
        roles = [leaf.digest for leaf in self._leaves if isinstance(leaf, Role)]
        return _as_recipe(self.arguments) | self.context | {"roles": roles, "code": source_digest(self._module)}

    @cached_property
    def name(self) -> str:
        return f"{PRODUCTS[self.stage]}-{fingerprint(self.recipe)}"

    @property
    def store(self) -> str:
        return self.name if self.stage in _PLAIN_FOLDERS else f"{self.name}.zarr"

    @cached_property
    def inputs(self) -> list["Job"]:
        sources = (leaf.cube if isinstance(leaf, Role) else leaf for leaf in self._leaves)
        return list({job.name: job for job in (*sources, self.shortcut) if isinstance(job, Job)}.values())

    def lineage(self, seen: set[str] | None = None) -> Iterator["Job"]:
        """This job after all that it depends on, each once."""
        seen = set() if seen is None else seen
        if self.name not in seen:
            seen.add(self.name)
            for job in self.inputs:
                yield from job.lineage(seen)
            yield self

    def opened(self, product_of: Callable[["Job"], Any]) -> dict[str, Any]:
        """The arguments for its step, with the product of each job that is among them."""
        from biodist.steps import roles

        def value_of(leaf: Any) -> Any:
            if isinstance(leaf, Role):
                return getattr(roles, leaf.function)(value_of(leaf.cube), leaf.chosen)
            return product_of(leaf) if isinstance(leaf, Job) else leaf

        return substituted(self.arguments | ({"shortcut": self.shortcut} if self.shortcut else {}), value_of)
