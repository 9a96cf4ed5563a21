import numpy as np
import pytest
from oracles.rates import coverage, false_alarms, simulate
from scipy.special import stdtrit

from biodist.measures.compare import against
from biodist.measures.evaluation import evaluate
from biodist.measures.settings import Evaluation
from biodist.measures.uncertainty import critical_t, degrees_of_freedom


def test_intervals_cover_at_close_to_their_rate():
    assert 0.92 <= coverage(300, 0.15, 30, 2) <= 0.985


def test_pairing_finds_a_real_difference_and_no_other():
    matrices = [simulate(np.random.default_rng(0), eer, 60)[0] for eer in (0.1, 0.1, 0.17)]
    differences = against([evaluate([matrix], Evaluation()) for matrix in matrices], 0, picked=True)
    assert (differences[1].real, differences[2].real, differences[2].paired) == (False, True, True)


@pytest.mark.parametrize("picked", [False, True])
def test_weak_methods_and_copies_cost_no_power(picked):
    matrices = [simulate(np.random.default_rng(0), eer, 60, methods=2)[n] for n, eer in enumerate((0.1, 0.12))]
    matrices += [simulate(np.random.default_rng(seed), 0.45, 60)[0] for seed in range(1, 11)]
    best, near, *weak = (evaluate([matrix], Evaluation(fmr=())) for matrix in matrices)
    alone = against([best, near], 0, picked)[1].p
    assert 0.005 < alone == against([best, near, *weak], 0, picked)[1].p < 0.2
    assert against([best, *[near] * 10], 0, picked)[1].p < 2 * alone


def test_equal_methods_are_seldom_told_apart():
    assert max(false_alarms(50, 0.15, 30, methods=5)) <= 0.1


def test_a_bound_that_is_only_the_floor_is_marked_and_the_plain_bootstrap_has_none():
    few, many = (simulate(np.random.default_rng(0), eer, 60) for eer in (0.005, 0.2))
    cautious, plain = (evaluate(few, Evaluation(intervals=kind)) for kind in ("cautious", "bootstrap"))
    assert cautious.eer_high_is_floor and (1 - cautious.eer_high) ** 60 == pytest.approx(0.025)
    assert not plain.eer_high_is_floor and not evaluate(many, Evaluation()).eer_high_is_floor
    assert [plain.eer_low, plain.eer_high] == pytest.approx(np.quantile(plain.resampled.eer, [0.025, 0.975]), abs=1e-8)


def test_critical_t_is_scipys_for_every_number_of_subjects():
    freedoms = range(1, degrees_of_freedom(10**9) + 1)
    np.testing.assert_allclose(list(map(critical_t, freedoms)), stdtrit(freedoms, 0.975), rtol=1e-9)
