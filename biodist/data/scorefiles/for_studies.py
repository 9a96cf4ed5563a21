"""A score file as a study reads it. There a pattern can tell who is who, so names may stand in for labels."""

import re
from typing import Any

import numpy as np

from biodist.data.scorefiles.loading import load_sheet
from biodist.data.scorefiles.reading import Source, read_scores
from biodist.data.scorefiles.scoreset import Reading, ScoreSet, Unlabelled
from biodist.data.scorefiles.sheets import Sheet, score_choices
from biodist.errors import BiodistError
from biodist.measures.categories import Categories, distinct_pairs
from biodist.measures.roc import require_trials

_BY_NAMES = "the names are of one identity"


def fields_of(source: Source, distances: bool, score: str | None, label: str | None) -> dict[str, Any]:
    """Those of `FileTrials`."""
    try:
        trials, fault = _read(source, score, label)
    except BiodistError as error:
        raise BiodistError(_with_keys(error)) from None
    values = trials.scores if distances else 0.0 - trials.scores
    notes = [f"Read {reading}; {'lower' if distances else 'higher'} is better." for reading in trials.readings]
    notes += [f"{source[0]}: {trials.attacks:,} presentation attacks are left out."] * bool(trials.attacks)
    if not fault:
        kinds = trials.genuine[~np.isnan(values)]
        try:
            require_trials(int(kinds.sum()), int((~kinds).sum()))
        except BiodistError as error:
            raise BiodistError(f"{source[0]}: {error}") from None
    probes, probe_labels = _side(trials.probes, trials.probe_subjects, len(values))
    users, user_labels = _side(trials.users, trials.user_subjects, len(values))
    fields = {
        "distances": values,
        "genuine": None if fault else trials.genuine,
        "why_unlabelled": fault,
        "notes": notes,
    }
    return fields | {"probes": probes, "users": users, "probe_labels": probe_labels, "user_labels": user_labels}


def _with_keys(error: BiodistError) -> str:
    """In a study's words, and not those of the command's options."""
    return re.sub(r"(?<= )--(score|label|genuine|impostor)\b", r"`\1:`", str(error))


def _read(source: Source, score: str | None, label: str | None) -> tuple[ScoreSet, str]:
    """With the reason, if they have no labels."""
    try:
        return read_scores(source, score, label), ""
    except Unlabelled as error:
        if trials := _by_names(load_sheet(source[0], score), score):
            return trials, _with_keys(error)
        raise


def _by_names(sheet: Sheet, score: str | None) -> ScoreSet | None:
    """Two names and a score on each line, or a matrix whose rows and columns are named by sample."""
    names = [column.categories for column in sheet.columns if not column.is_numeric]
    numeric = [column for column in sheet.columns if column.is_numeric]
    if len(names) == 2 and numeric:
        column, *others = choices = [sheet.column(score)] if score else score_choices(numeric)
        if others:
            raise sheet.question("the scores", choices, "Give their column with --score.")
        (users, probes), scores = names, sheet.scores([column])[:, 0]
        reading = Reading(str(sheet.path), "pairs of names", str(column), _BY_NAMES)
    elif len(names) == 1 and len(numeric) > 1 and all(column.header for column in numeric) and not score:
        matrix, headers = sheet.scores(numeric), [column.header for column in numeric]
        compared = names[0].spelt()[:, None] != np.array(headers, object)
        if names[0].spelt().tolist() == headers and not (abs(matrix - matrix.T) > 1e-5 * abs(matrix)).any():
            matrix, compared = np.fmax(matrix, matrix.T), np.tril(compared)  # Each pair counts once.
        rows, columns = compared.nonzero()
        probes, users = Categories(names[0].codes[rows], names[0].texts), Categories(columns, headers)
        scores, reading = matrix[compared], Reading(str(sheet.path), "matrix", "rows are probes", _BY_NAMES)
    else:
        return None
    return ScoreSet(scores, np.zeros(len(scores), bool), readings=[reading], probes=probes, users=users)


def _side(names: Categories | None, subjects: Categories | None, count: int) -> tuple[np.ndarray, list[list[str]]]:
    """Each trial's place among the distinct pairs of a name and a subject, and those."""
    blank = Categories(np.zeros(count, np.int8), [""])
    names, subjects = names or blank, subjects or blank
    places, *pairs = distinct_pairs(names.codes, subjects.codes)
    labels = zip(*(codes.tolist() for codes in pairs), strict=True)
    return places.astype(np.int32), [[names.texts[name], subjects.texts[subject]] for name, subject in labels]
