"""Whether a store that users' code has made is what that code would make now."""

import io
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from threadpoolctl import threadpool_limits

from biodist.engine.planning.jobs import Job, Role
from biodist.engine.storage.output import Output
from biodist.engine.storage.receipts import evidence_of
from biodist.engine.storage.stored_model import StoredModel
from biodist.errors import BiodistError, some
from biodist.files import write_whole
from biodist.methods.observations import ABSENT, Observation, named_by
from biodist.methods.observer import is_written, read_at_import
from biodist.methods.part import Part
from biodist.methods.users_code import UsersCode, has_users_code
from biodist.methods.watching import Recorder, Testimony
from biodist.methods.witnesses import MOST_BYTES, Witness, agree

_WITNESSES = 4


def _members(value: Any) -> dict[Any, Any]:
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if is_dataclass(value) and not isinstance(value, Job | Part | Role | type):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    return value if isinstance(value, dict) else {}


def _swapped(value: Any, folder: Path | None, parts: dict[str, Part]) -> Any:
    """A job's arguments with a watch folder in each of users' parts, which are entered in `parts`."""
    if isinstance(value, Part) and isinstance(value.code, UsersCode):
        parts[value.key] = value
        return replace(value, watch=folder / value.key) if folder else value
    # Long lists of samples and trials hold no parts, and are not searched.
    if isinstance(value, list | tuple) and len(value) > 64 and not isinstance(value[0], Part | dict):
        return value
    members = _members(value)
    new = {key: swapped for key, old in members.items() if (swapped := _swapped(old, folder, parts)) is not old}
    if not new:
        return value
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))((members | new).values())
    return value | new if isinstance(value, dict) else replace(value, **new)


class _Evidence(NamedTuple):
    """What the parts that made a store have read, and a few of their calls, both by the part's key."""

    seen: dict[str, Any]
    witnesses: dict[str, Witness]

    @classmethod
    def of(cls, store: Path) -> "_Evidence":
        with evidence_of(store).open("rb") as file, np.load(file) as entries:
            return cls(json.loads(entries["seen"].item()), Witness.all_in(entries))

    def calls(self, part: Part) -> list[Witness]:
        return [witness for name, witness in self.witnesses.items() if name.startswith(part.key)]

    def read(self, part: Part) -> Iterator[tuple[Observation, set[str]]]:
        """Each with its names: in a project that was moved or copied, a path may mean the old place or the new."""
        seen = self.seen.get(part.key, {"homes": _homes(part), "observations": []})
        moves = [pair for pair in zip(seen["homes"], _homes(part), strict=True) if len(set(pair)) > 1]
        for old in starmap(Observation, seen["observations"]):
            moved = [move for move in moves if old.is_path and Path(old.name).is_relative_to(move[0])]
            yield old, {old.name, *(new + old.name.removeprefix(home) for home, new in moved)}


class SpotChecks:
    """Made before any part is called, so that it finds the files that settings name as they were at first."""

    def __init__(self, jobs: Iterable[Job], trusting: bool = False) -> None:
        """A job in a process of its own is `trusting`: its parent has checked the stores."""
        self.trusting = trusting
        self._parts: dict[str, dict[str, Part]] = {}
        self._named: dict[str, set[Observation]] = {}
        self._observed_once = cache(Observation.of)
        for job in jobs if has_users_code() else ():
            _swapped(job.arguments, None, self._parts.setdefault(job.name, {}))
            for key, part in self._parts[job.name].items():
                if key not in self._named:
                    packages = (("package", name) for name in _code(part).installed)
                    self._named[key] = set(
                        starmap(self._observed_once, [*named_by(part.settings, _homes(part)), *packages])
                    )

    def concerns(self, job: Job) -> bool:
        """Whether the job calls a user's code."""
        return bool(self._parts.get(job.name))

    @contextmanager
    def watching(
        self, job: Job, arguments: dict[str, Any], output: Output, earlier: Path | None
    ) -> Iterator[dict[str, Any]]:
        """The arguments with which to do a job. If it then passes the checks, their evidence is kept.

        That includes the evidence of any `earlier` store from which it takes rows.
        """
        if not self.concerns(job):
            yield arguments
            return
        folder = output.new_draft()
        for key in self._parts[job.name]:
            (folder / key).mkdir()
        yield _swapped(arguments, folder, {})
        self._confirm(job, folder, output.stores / job.store, _Evidence.of(earlier) if earlier else _Evidence({}, {}))
        shutil.rmtree(folder)

    def _confirm(self, job: Job, folder: Path, store: Path, earlier: "_Evidence") -> None:
        """Refuse a finished job whose inputs have changed or whose workers disagree, or else keep the evidence."""
        threadpool_limits(1)  # As on the workers, for BLAS rounds differently on several threads.
        entries: dict[str, Any] = {}
        seen = {}
        for key, part in self._with_models(job, store):
            witnesses = Testimony.read(folder / key).witnesses
            replayed: list[list[Any]] = [[_replayed_anywhere(part, witness) for witness in own] for own in witnesses]
            Recorder(folder / key).send(_code(part).observer)
            observations = self._observations(part, Testimony.read(folder / key))
            steady = _steady(part, observations)
            steady |= {self._observed_once(old.kind, name) for old, names in earlier.read(part) for name in names}
            for theirs, ours in zip(chain(*witnesses), chain(*replayed), strict=True):
                # Another processor may tip a few codes over a threshold.
                if isinstance(ours, str) or not agree(theirs.results, ours.results, share=1e-3):
                    raise _disagreement(part, ours, observations)
            seen[key] = {"homes": _homes(part), "observations": sorted(steady)}
            for number, witness in enumerate(_few([earlier.calls(part), *replayed])):
                entries |= witness.entries(f"{key}-{number}")
        write_whole(evidence_of(store), _as_npz(entries | {"seen": np.array(np.bytes_(json.dumps(seen)))}))

    def change(self, job: Job, store: Path) -> str | None:
        """Why the job's store is out of date, if it is."""
        if not self.concerns(job):
            return None
        try:
            evidence = _Evidence.of(store)
        except Exception:  # zipfile, zlib and NumPy each have their own words for damage.
            return "the record of what its code read is missing or damaged"
        threadpool_limits(1)
        for _, part in self._with_models(job, store):
            # First, for a part may set the variables that it reads, and write the files that a setting names.
            same = all(_still_holds(part, witness) for witness in evidence.calls(part))
            if changed := {str(old) for old, names in evidence.read(part) if self._has_changed(old, names)}:
                return f"the {part.kind} {part.name} reads {some(sorted(changed), 3)}, which changed"
            if not same:
                return f"the {part.kind} {part.name} now gives other results for the samples checked"
        return None

    def _with_models(self, job: Job, store: Path) -> Iterator[tuple[str, Part]]:
        """A part that has learnt is checked with its stored model, and never fitted again."""
        for key, part in self._parts[job.name].items():
            fitting = job.arguments.get("model") if part.needs.learns else None
            yield key, replace(part, model=StoredModel(store.with_name(fitting.store))) if fitting else part

    def _observations(self, part: Part, testimony: Testimony) -> set[Observation]:
        """What another variant of a sweep has read from its own settings is that variant's input alone."""
        others = {by: {seen.name for seen in named} for by, named in self._named.items() if by != part.key}
        own = {
            seen
            for seen, by in testimony.notes
            if seen.kind not in ("file", "presence") or os.path.abspath(seen.name) not in others.get(by, ())  # noqa: PTH100
        }
        return own.union(self._named[part.key], *(read_at_import.get(name, ()) for name in _code(part).installed))

    def _has_changed(self, old: Observation, names: set[str]) -> bool:
        # A variable may say where to log.
        if any(map(is_written, names if old.is_path else filter(None, [os.environ.get(old.name)]))):
            return False
        states = {self._observed_once(old.kind, name).state for name in names}
        return (states - {ABSENT} or states) != {old.state}


def _as_npz(arrays: dict[str, np.ndarray]) -> bytes:
    """`np.savez_compressed` has no quick level, and would take longer than a small job."""
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)
    return content.getvalue()


def _code(part: Part) -> UsersCode:
    assert isinstance(part.code, UsersCode)
    return part.code


def _homes(part: Part) -> list[str]:
    """Where the part's relative paths may start."""
    return [str(Path.cwd()), str(_code(part).folder or Path.cwd())]


def _replayed(part: Part, witness: Witness) -> Witness | str:
    """The witness with this process's results, or the error in words."""
    try:
        return part.replay(witness)
    except BiodistError as error:
        return str(error)


def _replayed_anywhere(part: Part, witness: Witness) -> Witness | str:
    """A cluster's login node has no GPU, so a worker may have to stand in."""
    from biodist.steps.lazy import on_worker

    here = _replayed(part, witness)
    return on_worker(_replayed, part, witness) if part.needs_gpu and isinstance(here, str) else here


def _still_holds(part: Part, witness: Witness) -> bool:
    """A part that cannot run here for want of a GPU is judged by what it has read alone."""
    now = _replayed(part, witness)
    return agree(witness.results, now.results) if isinstance(now, Witness) else part.needs_gpu


def _steady(part: Part, observations: set[Observation]) -> set[Observation]:
    """The part's inputs as they are now, without what it changes itself. A file that another changed is refused."""
    names = {kind: {seen.name for seen in observations if seen.kind == kind} for kind in ("written", "unsteady")}
    starts_programs = any(seen.kind == "program" for seen in observations)
    steady, unsteady = set(), set()
    for seen in observations:
        if seen.kind in (*names, "program") or (seen.is_path and is_written(seen.name, names["written"])):
            continue
        steady.add(now := Observation.of(seen.kind, seen.name))
        # Workers have variables and packages of their own, and the witnesses show whether that matters.
        if seen.state and seen.kind != "variable" and now != seen:
            unsteady.add(now)
            may_be_own = starts_programs or os.path.abspath(seen.name) in names["unsteady"]  # noqa: PTH100
            if seen.kind in ("file", "package") and seen.state != ABSENT and not may_be_own:
                raise BiodistError(
                    f"{seen}, which the {part.kind} {part.name} reads, changed during the run, or a worker "
                    "has another file of that name. Leave it as it is, name it by its whole path, and run again. "
                    "A worker that has loaded a compiled library must be restarted."
                )
    return steady - unsteady


def _disagreement(part: Part, ours: Witness | str, observations: set[Observation]) -> BiodistError:
    if isinstance(ours, str):
        return BiodistError(f"The workers' results could not be checked in the process that runs the study. {ours}")
    looked_at = (seen for seen in observations if seen.kind in ("file", "variable"))
    suspects = sorted({str(seen) for seen in looked_at if Observation.of(seen.kind, seen.name) != seen})
    hint = f", and {some(suspects)} changed during the run or differs between processes" if suspects else ""
    return BiodistError(
        f"Workers disagree: the {part.kind} {part.name} gave other results when the same samples were computed "
        f"again{hint}. Seed whatever is random, such as weights made at import; leave its inputs unchanged during "
        "the run; and restart any workers that hold old modules."
    )


def _few(processes: list[list[Witness]]) -> Iterator[Witness]:
    """Those to keep: the late and the early of each process by turns, while they are small."""
    ranked = [(rank, n, w) for n, own in enumerate(processes) for rank, w in enumerate([*own[-1:], *own[:-1]])]
    size = 0
    for _, _, witness in sorted(ranked, key=lambda entry: entry[:2])[:_WITNESSES]:
        if not size or size + witness.bytes <= MOST_BYTES:
            size += witness.bytes
            yield witness
