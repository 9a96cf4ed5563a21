"""A matrix of all probes against all users, whose rows and columns are named by subject."""

from collections import Counter

import numpy as np

from biodist.data.scorefiles.scoreset import Reading, ScoreSet, Unlabelled
from biodist.data.scorefiles.sheets import Sheet
from biodist.errors import BiodistError, some
from biodist.measures.categories import Categories

DIAGONAL = "diagonal"
"""As `--label`: a square matrix without names, whose diagonal is genuine."""


def read_matrix(sheet: Sheet, label: str | None) -> ScoreSet | None:
    """The trials, or None for a sheet that is no such matrix."""
    first, *columns = sorted(sheet.columns, key=lambda column: bool(column.header))
    if label == DIAGONAL:
        columns = [column for column in sheet.columns if column.header] or sheet.columns
        if len(scores := sheet.scores(columns)) != len(columns):
            raise BiodistError(
                f"{sheet.path} has {len(scores):,} rows and {len(columns):,} columns, so it has no diagonal. "
                "Name its rows and columns by subject."
            )
        names = list(map(str, range(1, len(scores) + 1)))
        return _trials(sheet, scores, names, names, "on the diagonal")
    if label or len(columns) < 2:
        return None
    # A column of text is a remark. One without any score is still a user's.
    subjects = set() if first.is_fractional else set(first.first_texts)
    if len(columns := [column for column in columns if column.is_numeric or column.header in subjects]) < 2:
        return None
    headers = [column.header for column in columns]
    are_fractional = all(column.is_fractional for column in columns)
    is_square = first.is_numeric and first.length == len(sheet.columns) == len(columns) + 1
    if any(headers):
        if not subjects.isdisjoint(headers):
            rows = first.categories.spelt().tolist()
            return _trials(sheet, sheet.scores(columns), rows, headers, "row and column have the same name")
        if are_fractional and not first.is_numeric and len(subjects) > 3 and len(columns) == len(sheet.columns) - 1:
            raise Unlabelled(
                f"{sheet.path} has no labels, and no row ({some(first.categories.texts, 3)}) is named as a column "
                f"({some(headers, 3)}). Name the rows and columns of a matrix by subject."
            )
    elif is_square and (are_fractional or len(columns) > 4):
        raise BiodistError(
            f"{sheet.path} is a square matrix without names. If its diagonal is genuine and the rest impostors', "
            f"give --label {DIAGONAL}. Otherwise name its rows and columns by subject, or give files of one kind "
            "each as --genuine FILE --impostor FILE."
        )
    return None


def _trials(sheet: Sheet, scores: np.ndarray, probes: list[str], users: list[str], rule: str) -> ScoreSet:
    if "" in probes or "" in users:
        raise sheet.fault(probes.index("") if "" in probes else 0, "a row or column has no name. Give its subject.")
    # A user has one template more often than one probe.
    is_transposed = len(set(probes)) == len(probes) and len(set(users)) < len(users)
    if is_transposed:
        scores, probes, users = scores.T, users, probes
    notes = [f"{'columns' if is_transposed else 'rows'} are probes"]
    subjects = Categories.of(probes + users)
    probe_codes, user_codes = np.split(subjects.codes.astype(np.min_scalar_type(len(subjects.texts))), [len(probes)])
    genuine, compared = probe_codes[:, None] == user_codes, np.ones(scores.shape, bool)
    is_self_comparison = False
    if probes == users and len(probes) > 2:
        diagonal = np.diagonal(scores)
        is_symmetric = all(
            (np.isclose(row, column, atol=0) | np.isnan(row + column)).all()
            for row, column in zip(scores, scores.T, strict=True)
        )
        is_self_comparison = is_symmetric or (len(probes) > 3 and len(np.unique(diagonal)) == 1)
    if is_self_comparison:
        if len(subjects.texts) == len(probes):
            raise Unlabelled(
                f"{sheet.path} compares a set of samples with itself, as it is symmetric or its diagonal is "
                "constant, so the diagonal holds no genuine trials. Name its rows and columns by subject."
            )
        np.fill_diagonal(compared, False)
        if is_symmetric:
            compared = np.triu(compared)
            for row, column in zip(scores, scores.T, strict=True):
                np.fmax(row, column, out=row)
        notes = ["a sample is not compared with itself" + ", and each pair counts once" * is_symmetric]
    if 2 * np.count_nonzero(np.isnan(scores)) > scores.size:
        compared &= genuine | ~np.isnan(scores)
        notes.append("most cells are empty, so those of impostors are taken as not compared")
    places = (np.arange(length, dtype=np.min_scalar_type(length)) for length in scores.shape)
    rows, columns = (grid[compared] for grid in np.meshgrid(*places, indexing="ij", copy=False))
    return ScoreSet(
        scores[compared],
        genuine[compared],
        readings=[Reading(str(sheet.path), "matrix", f"{len(probes):,} probes by {len(users):,} users", rule, notes)],
        # Half of the pairs would give each probe too few rivals, and flatter the ranks.
        probes=None if is_self_comparison else Categories(rows, _distinct(probes)),
        probe_subjects=Categories(probe_codes[rows], subjects.texts),
        users=Categories(columns, _distinct(users)),
        user_subjects=Categories(user_codes[columns], subjects.texts),
    )


def _distinct(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
