import numpy as np
import pytest
from lists import evaluate_trials, trial_list

from biodist.measures import roc, slicing
from biodist.measures.categories import distinct_pairs
from biodist.measures.settings import Evaluation


@pytest.mark.parametrize("seed", range(6))
def test_the_length_of_slices_changes_no_figure(monkeypatch, seed):
    random = np.random.default_rng(seed)
    probes, users = random.integers([[300], [24]], size=(2, 2000))
    names = [probes // 14, probes % 14, users, users // 2]
    genuine = names[1] == names[3]
    scores = (random.normal(size=2000) - seed % 3 * genuine).round(seed + 1)
    scores[random.random(2000) < 0.03] = np.nan
    trials = trial_list(scores, genuine, *(column.astype(str) for column in names * (seed % 2)))
    whole = evaluate_trials(trials, Evaluation(resamples=100), threshold=0, calibrated=True)
    monkeypatch.setattr(slicing, "SLICE", 37)
    monkeypatch.setattr(roc, "_SEARCHED", 5)
    with slicing.sharing_slices(seed % 3 + 1):
        sliced = evaluate_trials(trials, Evaluation(resamples=100), threshold=0, calibrated=True)
    assert sliced.model_dump(exclude={"d_prime", "cllr"}) == whole.model_dump(exclude={"d_prime", "cllr"})
    assert (sliced.d_prime, sliced.cllr) == pytest.approx((whole.d_prime, whole.cllr), rel=1e-9)


@pytest.mark.parametrize("is_decided", [True, False])
def test_distinct_pairs_of_narrow_codes(is_decided):
    first, second = np.random.default_rng(0).integers(256, size=(2, 400), dtype=np.uint8)
    second = first // 3 if is_decided else second
    places, *pairs = distinct_pairs(first, second)
    expected, inverse = np.unique([first, second], axis=1, return_inverse=True)
    assert (places.tolist(), np.array(pairs).tolist()) == (inverse.ravel().tolist(), expected.tolist())
