import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lists import evaluate_trials, trial_list
from oracles.rates import matrix, plain_eer, points, simulate
from sklearn.isotonic import IsotonicRegression

import biodist.measures.pieces
from biodist.errors import BiodistError
from biodist.measures.evaluation import evaluate
from biodist.measures.rates import Rates
from biodist.measures.settings import Evaluation

QUICK = Evaluation(resamples=100)
scores = st.lists(st.integers(0, 8) | st.floats(-9, 9, width=32), min_size=1, max_size=30)


def listed(genuine, impostor, **chosen):
    trials = trial_list(np.array([*genuine, *impostor]), np.arange(len(genuine) + len(impostor)) < len(genuine))
    return evaluate_trials(trials, Evaluation(resamples=100, **chosen))


@settings(max_examples=100)
@given(scores, scores, st.sampled_from([0.0, 0.1, 0.5]))
def test_measures_equal_their_definitions(genuine, impostor, target):
    result, path = listed(genuine, impostor, fmr=[target]), points(genuine, impostor)
    json.dumps(result.model_dump(), allow_nan=False)
    assert Rates.model_validate_json(result.model_dump_json()) == result
    assert result.eer_low <= result.eer == plain_eer(genuine, impostor) <= result.eer_high
    assert result.fmr.count == sum(score <= result.threshold for score in impostor)
    assert result.fnmr.count == sum(score > result.threshold for score in genuine)
    assert result.auc == pytest.approx(np.mean([(g < i) + (g == i) / 2 for g in genuine for i in impostor]))
    assert sum(result.histogram.impostor) == len(impostor)
    closest = min(path, key=lambda point: abs(point[0] - point[1]))
    assert listed(genuine, impostor, convention="bob").eer == pytest.approx(float(sum(closest) / 2))
    (point,) = result.fnmr_at
    assert point.too_few == (0 < target * len(impostor) < 1)
    if not point.too_few:
        assert point.fnmr.rate == float(min(fnmr for fmr, fnmr in path if float(fmr) <= target))


@given(scores, scores)
def test_cllr_and_its_least_equal_their_definitions(genuine, impostor):
    values, own = np.array([*genuine, *impostor], float), np.arange(len(genuine) + len(impostor)) < len(genuine)

    def cost(posterior):
        return -(np.log2(posterior[own]).mean() + np.log2(1 - posterior[~own]).mean()) / 2

    order = -np.unique(values, return_inverse=True)[1]  # scikit-learn takes scores that nearly agree for ties.
    weights = 1 / np.where(own, len(genuine), len(impostor))
    result = evaluate_trials(trial_list(-values, own), QUICK, similarities=True, calibrated=True)
    assert result.min_cllr == pytest.approx(cost(IsotonicRegression().fit(order, own, weights).predict(order)))
    assert result.cllr == pytest.approx(cost(1 / (1 + np.exp(values))))
    assert listed(genuine, impostor).cllr is None


def test_no_error_has_a_threshold_and_an_upper_bound():
    result = listed([1e-4, 2e-4], [3e-4, 4e-4])
    assert (result.eer, result.eer_low, result.threshold) == (0, 0, pytest.approx(2.5e-4))
    assert result.eer_high > 0.5


def test_ties():
    assert listed([1, 1], [1, 1]).eer == 0.5
    assert listed([0] * 4, [0, 1, 1, 1]).eer == 0.2
    assert evaluate([matrix(np.ones((3, 3)), "abc", "abc")], QUICK).cmc == (0, 0, 1)


def test_operating_points():
    assert listed([1, 2, 3, 4], [0, 5, 5, 5], fmr=[0]).fnmr_at[0].fnmr.rate == 1
    assert listed([1], range(4000), fmr=[1e-5]).fnmr_at[0].model_dump() == {"target": 1e-5, "too_few": True}


@pytest.mark.parametrize(
    ("genuine", "impostor", "message"),
    [
        ([], [1], "no genuine"),
        ([], [], "no genuine"),
        ([1], [np.nan], "no impostor"),
        ([1], [np.inf], "infinite"),
    ],
)
def test_unusable_scores_are_refused(genuine, impostor, message):
    with pytest.raises(BiodistError, match=message):
        listed(genuine, impostor)


def test_failures_count_and_uncompared_pairs_do_not():
    distances = np.array([[0, 5, np.inf], [np.nan] * 3, [1, 6, 2]], np.float32)
    result = evaluate([matrix(distances, "abc", "abc")], QUICK)
    assert (result.genuine, result.impostor) == (2, 3)
    assert (result.failures.genuine, result.failures.impostor, result.failures.to_acquire.rate) == (1, 2, 3 / 8)
    assert dict(result.ranks[0]) == {"rank": 1, "rate": 0.5, "count": 1, "of": 2}
    assert [*map(dict, result.worst.false_matches)] == [{"probe": "c/2.png", "user": "a", "score": 1}]
    assert [*map(dict, result.hardest)] == [{"identity": "c", "count": 1, "of": 1}]


def test_an_identity_with_several_templates_takes_one_rank():
    assert evaluate([matrix(np.array([[1.0, 9, 2, 3]]), "b", "abab")], QUICK).cmc == (0, 1)


class OnDisk:
    def __init__(self, array):
        self.array = array

    def __getitem__(self, rows):
        assert rows.stop - rows.start <= 7
        return self.array[rows]


def from_the_right(function, items):
    first, *rest = (pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(item))) for item in items)
    return first + sum(rest[1:], rest[0]) if rest else first


def test_blocks_schedulers_and_lists_agree(monkeypatch):
    (whole,) = simulate(np.random.default_rng(0), 0.1, 20, strangers=10)
    whole.distances[3] = np.nan
    expected = evaluate([whole], QUICK)
    columns = np.broadcast_arrays(whole.probes[:, None], whole.probe_subjects[:, None], whole.users, whole.users)
    flat = trial_list(whole.distances.ravel(), (columns[1] == columns[2]).ravel(), *(c.ravel() for c in columns))
    as_list = evaluate_trials(flat, QUICK)
    for key in ("eer", "threshold", "auc", "cmc", "open_set", "hardest", "worst", "failures", "rank1_low"):
        assert getattr(as_list, key) == getattr(expected, key)

    monkeypatch.setattr(biodist.measures.pieces, "PIECE", 50)
    blocked = replace(whole, distances=OnDisk(whole.distances), block=7)
    result = evaluate([blocked], QUICK, from_the_right)
    assert result == evaluate([blocked], QUICK)
    assert dict(result) == dict(expected) | {"d_prime": pytest.approx(expected.d_prime)}


def test_never_enrolled_impostors():
    (scores,) = simulate(np.random.default_rng(1), 0.1, 15, strangers=10)
    result = evaluate([scores], QUICK)
    own = scores.probe_identities[:, None] == scores.user_identities
    genuine, strangers = scores.distances[own], scores.distances[60:]
    assert result.eer == plain_eer(genuine.tolist(), scores.distances[~own].tolist())
    assert result.unenrolled.eer == plain_eer(genuine.tolist(), strangers.ravel().tolist())
    assert result.open_set.false_alarms.count == (strangers.min(1) <= result.threshold).sum()
    found = (genuine == scores.distances[:60].min(1)) & (genuine < np.sort(strangers.min(1))[4])
    assert [getattr(point, "count", None) for point in result.open_set.detected_at] == [found.sum(), None]
    point, curve = result.open_set.detected_at[0], result.open_set.curve
    assert point.fnir_low < point.fnir == pytest.approx(1 - found.mean()) and point.fnir < point.fnir_high
    first = np.where(genuine == scores.distances[:60].min(1), genuine, np.inf)
    refused = np.append(np.sort(strangers.min(1)), np.inf)
    assert curve.fnir == pytest.approx([(first >= refused[round(40 * fpir)]).mean() for fpir in curve.fpir])
    assert (curve.fpir[0], curve.fpir[-1]) == (1 / 40, 1)


def test_the_development_threshold_is_applied():
    development = matrix(np.float32([[1, 3], [3, 1]]), "xy", "xy")
    result = evaluate([matrix(np.float32([[2, 1.5], [9, 2.5]]), "ab", "ab")], QUICK, development=[development])
    assert result.development.eer == 0
    assert (result.applied.threshold, result.applied.hter) == (2, 0.5)


def test_repeating_a_split_adds_no_certainty():
    first, second = simulate(np.random.default_rng(2), 0.1, 30, methods=2)
    once, other, both = (evaluate(splits, QUICK) for splits in ([first], [second], [first, second]))
    assert evaluate([first] * 4, QUICK).eer_high == pytest.approx(once.eer_high)
    assert both.eer == pytest.approx((once.eer + other.eer) / 2)
    assert both.eer_sd == pytest.approx(abs(once.eer - other.eer) / 2**0.5)


def test_the_bound_without_errors_counts_people_not_hands():
    hands = [f"{person}{side}" for person in range(50) for side in "LR"]
    result = evaluate([matrix(1 - np.eye(100), hands, hands, subject=lambda name: name[:-1])], QUICK)
    assert (1 - result.eer_high) ** 50 == pytest.approx(0.025) == result.rank1_low**50


def test_failures_to_enrol_are_not_failures_to_acquire():
    distances, enrolled = 1 - np.eye(10), np.arange(10) >= 3
    distances[:, ~enrolled] = np.nan
    scores = matrix(distances, range(10), range(10))
    result = evaluate([replace(scores, user_enrolled=enrolled, probe_acquired=np.ones(10, bool))], QUICK)
    assert (result.failures.to_enrol.rate, result.failures.to_acquire.rate) == (0.3, 0)
    assert (result.eer, result.fnmr.rate, result.frr.rate, result.eer_with_failures) == (0, 0, 0.3, 0.3)
    assert (result.fmr.of, result.far.of) == (63, 90)


@pytest.mark.parametrize("seed", range(5))
def test_far_and_frr_count_every_trial(seed):
    random = np.random.default_rng(seed)
    (scores,), (development,) = (simulate(random, 0.2, 12, strangers=4) for _ in range(2))
    scores.distances[random.random(scores.distances.shape) < 0.2] = np.nan
    result = evaluate([scores], Evaluation(resamples=100, fmr=[0.1]), development=[development])
    own, strangers = scores.probe_identities[:, None] == scores.user_identities, np.arange(64)[:, None] >= 48
    everyone = [(errors, ~own) for errors in (result, result.applied, *result.fnmr_at)]
    for errors, impostor in [*everyone, (result.unenrolled, ~own & strangers)]:
        accepted = scores.distances.astype(float) <= errors.threshold
        assert (errors.far.rate, errors.frr.rate) == (accepted[impostor].mean(), (~accepted[own]).mean())


@pytest.mark.parametrize("developed", [False, True])
def test_the_closed_set_gives_ranks_and_the_open_set_on_its_own_scale(developed):
    random = np.random.default_rng(0)
    verifying, closed, tuning, closed_tuning = (simulate(random, 0.15, 15, strangers=10)[0] for _ in range(4))
    closed, closed_tuning = (replace(side, distances=side.distances * 3 + 50) for side in (closed, closed_tuning))
    plain = evaluate([verifying], QUICK, development=[tuning] * developed)
    expected = evaluate([closed], QUICK, development=[closed_tuning] * developed)
    result = evaluate(
        [replace(verifying, closed_set=closed.distances)],
        QUICK,
        development=[replace(tuning, closed_set=closed_tuning.distances)] * developed,
    )
    for name, value in result:
        if name != "open_set":
            assert value == getattr(expected if name.startswith(("rank", "cmc", "unenrolled")) else plain, name)
    threshold = (expected.development or expected.unenrolled).threshold
    assert result.open_set.false_alarms.count == (closed.distances[60:].min(1) <= threshold).sum() > 0
    assert result.open_set.detected_at == expected.open_set.detected_at
