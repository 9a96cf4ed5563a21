"""Which of a file's names means which sample."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from biodist.data.listing.folders import folded, tails, tidy, without_media_extension
from biodist.errors import BiodistError, some

Wanted = Sequence[str] | Callable[[Sequence[str]], list[str]]
"""The samples' paths; or where the file itself will give them, a function from any names to their samples' paths."""
_REMEDY = "Name each vector by its image's whole path from the dataset's root."


def join(source: Path, names: Sequence[str], paths: Sequence[str]) -> dict[str, int]:
    """The place among the names of each path that has one."""
    candidates = _candidates(names, paths)
    owners: dict[int, str] = {}
    for path, (place, *others) in candidates.items():
        if others:
            raise BiodistError(
                f"{source} has several entries for {path}: {some(names[place] for place in candidates[path])}. "
                f"Keep one. {_REMEDY}"
            )
        if owners.setdefault(place, path) != path:
            raise BiodistError(f"{source}: '{names[place]}' could be {owners[place]} or {path}. {_REMEDY}")
    spare = [name for place, name in enumerate(names) if place not in owners]
    # Many images without a name, beside many names without an image, are spelt differently.
    if len(owners) < len(paths) / (2 if len(spare) >= len(owners) else 10):
        raise BiodistError(
            f"{source} has no features for {some((path for path in paths if path not in candidates), 3)}, "
            f"of {len(paths):,} images. Its names are: {some(spare or names, 3) or 'none'}. {_REMEDY}"
        )
    return {path: place for place, path in owners.items()}


def best_fitting(lists: Mapping[str, Sequence[str]], paths: Wanted) -> list[str]:
    """The lists that name most paths, but one of any that say the same. Where none fits, the most varied."""
    if len(lists) < 2:
        return list(lists)
    if callable(paths):
        paths = max((list(dict.fromkeys(paths(names))) for names in lists.values()), key=len)
    joins = {key: _certain(_candidates(names, paths)) for key, names in lists.items()}
    if not (most := max(map(len, joins.values()))):
        return [max(lists, key=lambda key: (len(set(lists[key])), len("".join(lists[key]))))]
    best = {frozenset(places.items()): key for key, places in reversed(joins.items()) if len(places) == most}
    return sorted(best.values())


def _certain(candidates: dict[str, list[int]]) -> dict[str, int]:
    claims = Counter(places[0] for places in candidates.values())
    return {path: places[0] for path, places in candidates.items() if len(places) == claims[places[0]] == 1}


def _candidates(names: Sequence[str], paths: Sequence[str]) -> dict[str, list[int]]:
    """The places of the names that fit each path. They may start at another folder or lack the extension."""
    if len(exact := {name: place for place, name in enumerate(map(tidy, names))}) == len(names):
        with suppress(KeyError):
            return {path: [exact[path]] for path in paths}
    candidates: dict[str, list[int]] = {}
    for spell in (tidy, lambda name: folded(without_media_extension(tidy(name)))):
        if not (waiting := [path for path in paths if path not in candidates]):
            break
        whole: dict[str, list[int]] = {}
        longer: dict[str, list[int]] = {}
        for place, name in enumerate(map(spell, names)):
            whole.setdefault(name, []).append(place)
            for tail in tails(name):
                longer.setdefault(tail, []).append(place)
        for path in waiting:
            name = spell(path)
            shorter = (whole[tail] for tail in tails(name) if tail in whole)
            if places := whole.get(name) or longer.get(name) or next(shorter, []):
                candidates[path] = places
    return candidates
