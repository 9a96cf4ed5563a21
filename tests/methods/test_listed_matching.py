import numpy as np
import pytest

from biodist.methods.matching import Matching
from biodist.study.given import given_method


def absolute(probes, gallery):
    absolute.pairs += len(probes) * len(gallery)
    return abs(probes[:, None] - gallery).sum(axis=(2, 3))


@pytest.mark.parametrize("templates", ["min", "mean", "centroid"])
@pytest.mark.parametrize("matcher", ["cosine", "euclidean", "chi2", absolute])
def test_listed_pairs_have_the_bits_of_the_matrix(matcher, templates):
    random, absolute.pairs = np.random.default_rng(0), 0
    users = np.arange(20).repeat(random.integers(1, 4, 20))
    probes, gallery = (random.random((count, 2, 50), np.float32) ** 4 for count in (150, len(users)))
    rows, columns = random.integers(150, size=200), random.integers(20, size=200)
    matching = Matching(given_method("matcher", matcher, {}).steps.matcher, templates)
    listed = matching.listed(probes, gallery, users, rows, columns)
    assert absolute.pairs <= np.bincount(users)[columns].sum()
    assert np.array_equal(listed, matching(probes, gallery, users)[rows, columns])
