"""Files in which every trial has a probe of its own, whose names would take more memory than all the rest.

Nobody can be identified in them. The measures then need only whose each probe is, and the names in the worst errors.
"""

import numpy as np

from biodist.data.blocks import read_blocks
from biodist.data.columnar import Excerpt
from biodist.data.scorefiles.sheets import Column
from biodist.measures.categories import Categories
from biodist.measures.details import LISTED
from biodist.measures.slicing import extremes, mapped


def pooled_names(
    columns: dict[str, Column], scores: np.ndarray, genuine: np.ndarray, attacks: np.ndarray
) -> dict[str, Categories]:
    """Stand-ins for those `probes` and `users` that are excerpts, or none if any probe's name comes twice.

    The trials with extreme scores keep their names. The others share one for each subject and kind of trial.
    """
    probes = columns.get("probes")
    if not (probes and probes.table and isinstance(start := probes.cells, Excerpt)):
        return {}
    if len(start.texts) < len(start.codes):
        return {}
    subjects = {"probes": "probe_subjects", "users": "user_subjects"}
    roles = [role for role in subjects if role in columns and isinstance(columns[role].cells, Excerpt)]
    scored = ~attacks & ~np.isnan(scores)
    kinds = scored & genuine, scored & ~genuine
    ends = [extremes(np.where(kind, scores, side * np.inf), side, LISTED) for kind in kinds for side in (1, -1)]
    rows, hashes, done = np.unique(np.concatenate(ends)), np.empty(len(scores), np.int64), 0
    names: dict[str, list[str]] = {role: [] for role in roles}
    for _, cells in read_blocks(probes.table, [], [columns[role].place for role in roles]):
        part = slice(done, done := done + len(cells[0]))
        hashes[part] = np.fromiter(map(hash, cells[0].to_pylist()), np.int64)
        for role, column in zip(roles, cells, strict=True):
            names[role] += [column[row - part.start].as_py() for row in rows[(part.start <= rows) & (rows < done)]]
    hashes.sort()
    if (hashes[1:] == hashes[:-1]).any():  # Two names with one hash only cost memory.
        return {}
    return {role: _pooled(columns[subjects[role]].categories, genuine, rows, names[role]) for role in roles}


def _pooled(subjects: Categories, genuine: np.ndarray, rows: np.ndarray, names: list[str]) -> Categories:
    """The named rows come first, so that they win any tie."""
    texts = names + [""] * (2 * len(subjects.texts))
    narrowest = np.min_scalar_type(len(texts))
    codes = mapped(lambda own, kinds: len(rows) + 2 * own.astype(int) + kinds, narrowest, subjects.codes, genuine)
    codes[rows] = np.arange(len(rows))
    return Categories(codes, texts)
