"""A file with a trial on each line, which a label or two subjects show to be genuine or not."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from biodist.data.scorefiles.lone_probes import pooled_names
from biodist.data.scorefiles.scoreset import Reading, ScoreSet, Unlabelled, says_genuine
from biodist.data.scorefiles.sheets import HEAD, Column, Sheet, is_missing, score_choices
from biodist.errors import BiodistError
from biodist.measures.categories import Categories, distinct_pairs
from biodist.measures.slicing import mapped, slices

_IMPOSTOR, _GENUINE, _ATTACK, _UNKNOWN = range(4)
_WORDS = {
    _IMPOSTOR: "0 -1 false f no n nontarget imp impostor imposter different diff notsame nonmated nonmate nonmatch "
    "nomatch mismatch mismatched negative neg inter interclass",
    _GENUINE: "1 +1 true t yes y target tgt gen genuine client same mated mate match matched positive pos intra "
    "intraclass",
    _ATTACK: "spoof attack",
}
_KIND_OF = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_LABEL_NAME = re.compile(r"label|truth|\b(gt|y|y_true|key|class|(is_?)?(genuine|same|target|mated|match))\b")
# A system's own decisions, taken for the truth, would give an EER of 0.
_DECISION_NAME = re.compile(r"pred|decision|accept|verified|correct")
# The first name that a header has is used. Those with `reference` are from before bob 11.
_BOB_HEADERS = {
    "user_subjects": ("bio_ref_subject_id", "bio_ref_reference_id", "claimed_id", "claimed"),
    "probe_subjects": ("probe_subject_id", "probe_reference_id", "real_id", "real"),
    "users": ("bio_ref_template_id", "bio_ref_reference_id"),
    "probes": ("probe_key", "probe_template_id"),
}
_BOB_FIELDS = {
    4: ("user_subjects", "probe_subjects", "probes"),
    5: ("user_subjects", "users", "probe_subjects", "probes"),
}
_REMEDY = "Give --label with the labels' column, or with two columns that are equal for genuine trials, as in 1,2."


@dataclass(frozen=True)
class _Truth:
    """One way to tell the trials apart."""

    format: str
    rule: str
    kinds: np.ndarray
    label: Column | None = None
    names: dict[str, Column] = field(default_factory=dict)
    """By the fields of `ScoreSet`."""


def read_labelled(sheet: Sheet, score: str | None, label: str | None, all_names: bool) -> ScoreSet:
    """The trials, from the columns that the options give or that alone fit."""
    sheet.require_one_length(sheet.columns)
    scores = sheet.column(score) if score else None
    truth = _given(sheet, label) if label else _found(sheet, scores)
    genuine = truth.kinds == _GENUINE
    others = [column for column in sheet.columns if column is not truth.label and column not in truth.names.values()]
    scores = scores or _score_column(sheet, others, genuine)
    if scores is truth.label:
        raise BiodistError(f"{sheet.path}: {scores} cannot be both score and label. Change --score or --label.")
    values, attacks = sheet.scores([scores])[:, 0], _attacks(sheet, truth)
    pooled = {} if all_names else pooled_names(truth.names, values, genuine, attacks)
    names = {role: pooled.get(role) or column.categories for role, column in truth.names.items()}
    notes = []
    if not names and len(pair := [one for one in others if one is not scores and not one.is_numeric]) == 2:
        names = {"users": pair[0].categories, "probes": pair[1].categories} if all_names else {}
        if 0 < (own := np.count_nonzero(pair[0].equals(pair[1]))) < np.count_nonzero(genuine):
            notes = [f"{own:,} trials compare a name with itself, and count as they stand"]
    elif "probes" in names and _is_placeholder(names):
        del names["probes"]
    kept = ~attacks if attacks.any() else slice(None)
    return ScoreSet(
        values[kept],
        genuine[kept],
        readings=[Reading(str(sheet.path), truth.format, str(scores), truth.rule, notes)],
        attacks=int(np.count_nonzero(attacks)),
        **{role: replace(column, codes=column.codes[kept]) for role, column in names.items()},
    )


def _attacks(sheet: Sheet, truth: _Truth) -> np.ndarray:
    attacks = truth.kinds == _ATTACK
    for column in sheet.columns:
        if column.name == "probe_attack_type":
            types = column.categories
            is_attack = [not is_missing(text) and _word(text) not in ("licit", "bonafide") for text in types.texts]
            attacks |= np.array(is_attack)[types.codes]
    return attacks


def _given(sheet: Sheet, label: str) -> _Truth:
    wanted, _, genuine = label.partition("=")
    if "," in wanted:
        claimed, real = map(sheet.column, wanted.split(",", 1))
        bob = _bob_fields(sheet)
        if {bob.get("user_subjects"), bob.get("probe_subjects")} == {claimed, real}:
            return _by_subjects(sheet, f"bob-{len(sheet.columns)}col", bob)
        return _by_subjects(sheet, "subjects", {"user_subjects": claimed, "probe_subjects": real})
    column = sheet.column(wanted)
    if not genuine:
        return _by_label(sheet, column)
    kinds = np.array([text == genuine for text in column.categories.texts], np.int8)[column.categories.codes]
    return _Truth("labelled", f"{column} is {genuine}", kinds, column)


def _found(sheet: Sheet, scores: Column | None) -> _Truth:
    by_name = {column.name: column for column in sheet.columns}
    headed = {
        role: by_name[names[0]]
        for role, known in _BOB_HEADERS.items()
        if (names := [name for name in known if name in by_name])
    }
    if {"user_subjects", "probe_subjects"} <= headed.keys():
        return _by_subjects(sheet, "bob-csv", headed)
    columns = [
        column
        for column in sheet.columns
        if column is not scores and column.name != "score" and not _DECISION_NAME.search(column.name)
    ]
    labels = [column for column in columns if _looks_like_labels(column)]
    labels = [column for column in labels if _LABEL_NAME.search(column.name)] or labels
    bob = _bob_fields(sheet)
    if bob and _is_bob(sheet, bob, labels):
        return _by_subjects(sheet, f"bob-{len(sheet.columns)}col", bob)
    if len(sheet.columns) == 2 and len(labels) == 2 and "-1" in map(_word, labels[0].categories.texts):
        labels.pop()  # bob's two columns, with scores of 0 and 1.
    if len(labels) > 1 and any((_kinds(other) != _kinds(labels[0])).any() for other in labels[1:]):
        raise sheet.question("the labels", labels, "Give their column with --label.")
    # A column that should hold labels is read as such, so that the error shows what is wrong with it.
    labels += [column for column in columns if column.name == "label"]
    if len(sheet.columns) == 2 and any(column.is_fractional for column in sheet.columns):
        labels += [column for column in columns if not column.is_fractional]
    if not labels:
        remedy = f"{_REMEDY} Give files of one kind each as --genuine FILE --impostor FILE."
        raise Unlabelled(str(sheet.fault(0, f"nothing tells genuine trials from impostors'. {remedy}")))
    return _by_label(sheet, labels[0])


def _bob_fields(sheet: Sheet) -> dict[str, Column]:
    is_headed = sheet.columns[-1].header and not sheet.columns[0].header.startswith("#")
    if is_headed or not sheet.columns[-1].is_numeric:
        return {}
    return dict(zip(_BOB_FIELDS.get(len(sheet.columns), ()), sheet.columns, strict=False))


def _is_bob(sheet: Sheet, bob: dict[str, Column], labels: list[Column]) -> bool:
    """Four or five fields of which two are sometimes equal may also be a pair of names, a label and a score."""
    *fields, last = sheet.columns
    subjects = bob["user_subjects"], bob["probe_subjects"]
    if subjects[0].is_fractional != subjects[1].is_fractional:
        return False
    if not (equal := subjects[0].equals(subjects[1])).any():
        return False
    if all(column in labels for column in subjects) and not all(column in labels for column in fields):
        return True  # Two people, named 0 and 1.
    doubts = []
    for column in sheet.columns if any(column.is_fractional for column in fields) else fields:
        if column in labels:
            if not column.is_numeric and len(column.categories.texts[0]) > 1:
                return False
            if column not in subjects and (_kinds(column)[equal] == _GENUINE).all():
                return False
            doubts += [column] * (column in subjects or column is last or not _splits_a_pair(column, fields))
    probes = bob["probes"]
    has_two = len(probes.first_texts) <= 2 and len(probes.categories.texts) == 2
    if has_two and len(equal) > 20 and len(np.unique(probes.categories.codes[equal])) == 1:
        doubts.append(probes)  # Labels in other words.
    if doubts:
        raise BiodistError(
            f"{sheet.path} could be bob's {len(sheet.columns)} fields, or have labels in {doubts[0]}. Give --label "
            f"{subjects[0].place + 1},{subjects[1].place + 1} for the first, or --label {doubts[0].place + 1}."
        )
    return True


def _splits_a_pair(column: Column, fields: list[Column]) -> bool:
    """Whether the same names come with two of its values, as probes' numbers do and labels do not."""
    keys, counts = np.zeros(column.length, np.uint8), []
    for names in [other.categories for other in fields if other is not column] + [column.categories]:
        keys, distinct, _ = distinct_pairs(keys, names.codes)
        counts.append(len(distinct))
    return counts[-1] > counts[-2]


def _by_subjects(sheet: Sheet, format: str, names: dict[str, Column]) -> _Truth:
    claimed, real = names["user_subjects"], names["probe_subjects"]
    for side, subjects in (("reference", claimed.categories), ("probe", real.categories)):
        if "" in subjects.texts:
            row = int((subjects.codes == subjects.texts.index("")).argmax())
            raise sheet.fault(row, f"the {side} subject is empty. Correct the line or remove it.")
    return _Truth(format, f"{claimed} equals {real}", claimed.equals(real).view(np.int8), names=names)


def _by_label(sheet: Sheet, column: Column) -> _Truth:
    if len(column.first_texts) > HEAD:  # These are names, and the first few will show it.
        _by_label(sheet, column.head())
    labels, kinds = column.categories, _kinds(column)
    words = list(map(_word, labels.texts))
    wrong = kinds == _UNKNOWN
    if {"0", "-1"} <= set(words):  # The later one may mean "not known".
        wrong |= labels.codes == max(words.index("0"), words.index("-1"))
    if wrong.any():
        text = labels.texts[labels.codes[row := int(wrong.argmax())]]
        raise sheet.fault(
            row,
            f"the label is {text[:60]!r}, but labels are such as 1 and 0, 1 and -1, true and false, or target and "
            f"nontarget. Correct the line, or give the genuine trials' label as --label {column.place + 1}=VALUE.",
        )
    if says_genuine(column.name) is False and set(words) <= {"0", "1", "true", "false", "yes", "no"}:
        kinds = 1 - kinds  # Below a header such as `is_impostor`.
    genuine = kinds == _GENUINE
    rule = f"{column} is {labels.texts[labels.codes[genuine.argmax()]] if genuine.any() else 1}"
    is_bob = len(sheet.columns) == 2 and column.place == 0 and column.is_numeric
    return _Truth("bob-2col" if is_bob else "labelled", rule, kinds, column)


def _word(text: str) -> str:
    return re.sub(r"(?<=\w)[-_ ]|(?<=\d)[.,]0*(e\+00)?\Z", "", text.lower().replace("−", "-"))


def _kinds(column: Column) -> np.ndarray:
    labels = column.categories
    kinds = np.array([_KIND_OF.get(_word(text), _UNKNOWN) for text in labels.texts], np.int8)
    return mapped(kinds.take, np.int8, labels.codes)


def _looks_like_labels(column: Column) -> bool:
    """A few odd cells must not make it names: they are faults."""
    if column.is_fractional or len(column.first_texts) > 20 or len(column.categories.texts) > 20:
        return False
    kinds = _kinds(column)
    return _GENUINE in kinds and _IMPOSTOR in kinds and int(np.count_nonzero(kinds == _UNKNOWN)) / len(kinds) < 0.1


def _score_column(sheet: Sheet, columns: list[Column], genuine: np.ndarray) -> Column:
    choices = score_choices([column for column in columns if not _looks_like_labels(column)] or columns)
    if len(choices) > 1 and choices[0].is_row_count:
        del choices[0]
    if fractional := [column for column in choices if column.is_fractional]:
        # Whole numbers are names, unless they tell the trials apart far better, as beside a column of times.
        rivals = [column for column in choices if column not in fractional and len(genuine) > 20]
        least = max(0.3, 2 * _correlation(fractional[0], genuine)) if rivals else 0
        choices = fractional + [column for column in rivals if _correlation(column, genuine) > least]
    if len(choices) > 1:
        raise sheet.question("the scores", choices, "Give their column with --score.")
    return (choices or columns or sheet.columns)[-1]


def _correlation(column: Column, genuine: np.ndarray) -> float:
    if isinstance(column.cells, Categories) and not all(text.lstrip("-").isdecimal() for text in column.cells.texts):
        return 0
    try:
        values = column.numbers()
    except BiodistError:  # A word beyond its excerpt.
        return 0
    # Sums of products over slices, as `np.corrcoef` would copy both columns twice.
    origin, sums = np.nan_to_num(values[0]), np.zeros(3)
    with np.errstate(all="ignore"):
        for part in slices(len(values)):
            shifted = np.nan_to_num(values[part]) - origin
            sums += shifted.sum(), np.square(shifted).sum(), shifted[genuine[part]].sum()
        (mean, square, product), share = sums / len(values), np.count_nonzero(genuine) / len(values)
        return abs(product - mean * share) / np.sqrt((square - mean**2) * share * (1 - share))


def _is_placeholder(names: dict[str, Categories]) -> bool:
    """One name for all probes would pool a subject's probes and flatter the ranks."""
    if len(names["probes"].texts) > 1:
        return False
    places, pairs, _ = distinct_pairs(names["probe_subjects"].codes, names["user_subjects"].codes)
    return len(pairs) < len(places)
