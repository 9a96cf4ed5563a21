import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from llvmlite import binding
from numba import njit
from oracles import vectors as oracle

from biodist.errors import BiodistError
from biodist.kernels.lanes import LANES
from biodist.methods.matchers import _chords
from biodist.methods.matchers import _product_tiles as tiles
from biodist.methods.matchers.cosine import cosine
from biodist.methods.matchers.euclidean import euclidean

both = pytest.mark.parametrize("matcher", [cosine, euclidean])

KINDS = {
    "normal": lambda random, shape: random.normal(size=shape),
    "positive": lambda random, shape: random.random(shape) + 0.01,
    "one dominant value": lambda random, shape: random.normal(size=shape) + 300 * (np.arange(shape[1]) == 0),
    "heavy tails": lambda random, shape: random.standard_cauchy(shape),
    "sparse counts": lambda random, shape: random.poisson(0.1, shape) + (np.arange(shape[1]) == 0),
    "large counts": lambda random, shape: random.integers(1, 2**16, shape),
    "two levels": lambda random, shape: np.where(random.random(shape) < 0.5, 0.7, random.normal(size=(shape[0], 1))),
    "far from the origin": lambda random, shape: 1e4 + random.normal(size=shape) / 100,
    "unequal lengths": lambda random, shape: random.normal(size=shape) * 10 ** random.uniform(-4, 4, (shape[0], 1)),
    "from equal to unrelated": lambda random, shape: (
        random.normal(size=shape[1]) + np.geomspace(1e-7, 3, shape[0])[:, None] * random.normal(size=shape)
    ),
}


def cube(seed, samples, bins=50):
    return np.random.default_rng(seed).normal(size=(samples, 3, bins)).astype(np.float32)


def test_small_example():
    vectors = np.array([[[3, 4]], [[-3, -4]], [[4, -3]], [[0, 0]]])
    np.testing.assert_allclose(cosine(vectors[:1], vectors), [[0, 2, 1, 1]], rtol=1e-6)
    np.testing.assert_allclose(euclidean(vectors[:1], vectors), [[0, 10, 50**0.5, 5]], rtol=1e-6)


def test_zero_vectors():
    vectors = np.concatenate([cube(0, 3), 0 * cube(0, 1)])
    distances = cosine(vectors, vectors)
    assert distances[3].tolist() == distances[:, 3].tolist() == [1, 1, 1, 1]
    np.testing.assert_allclose(euclidean(vectors, vectors), oracle.euclidean(vectors, vectors), rtol=1e-4)


@both
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 2**32),
    size=st.integers(1, 700),
    scale=st.sampled_from([1, 1, 1e-25, 1e25]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_every_distance_is_right_to_its_fourth_digit(matcher, kind, seed, size, scale, dtype):
    vectors = (KINDS[kind](np.random.default_rng(seed), (24, size)) * scale).astype(dtype)[:, None]
    distances, expected = matcher(vectors, vectors), getattr(oracle, matcher.__name__)(vectors, vectors)
    assert distances.dtype == np.float32
    # Between parallel vectors, the oracle's own rounding is all that is left.
    np.testing.assert_allclose(distances, expected, rtol=1e-4, atol=1e-24 if matcher is cosine else 0)
    assert not distances.diagonal().any()
    assert np.array_equal(distances, distances.T)
    rows, columns = np.indices(distances.shape).reshape(2, -1)
    assert np.array_equal(matcher.needs.listed(vectors, vectors, rows, columns), distances.ravel())


@both
@pytest.mark.parametrize("kind", ["normal", "two levels", "sparse counts", "from equal to unrelated"])
def test_very_long_vectors(matcher, kind):
    vectors = KINDS[kind](np.random.default_rng(0), (6, 100_000)).astype(np.float32)[:, None]
    expected = getattr(oracle, matcher.__name__)(vectors, vectors)
    np.testing.assert_allclose(matcher(vectors, vectors), expected, rtol=1e-4)


def test_counts_are_exact():
    counts = np.full((2, 4, 100), 65535, np.uint16)
    counts[1, 0, 0] -= 1
    assert euclidean(counts, counts).tolist() == [[0, 1], [1, 0]]
    counts = np.random.default_rng(0).poisson(5, (20, 4, 100)).astype(np.uint16)
    assert np.array_equal(euclidean(counts, counts), oracle.euclidean(counts, counts).astype(np.float32))


@both
def test_a_pair_does_not_depend_on_its_tile(matcher, monkeypatch):
    vectors = KINDS["from equal to unrelated"](np.random.default_rng(0), (170, 300)).astype(np.float32)[:, None]
    whole, order = matcher(vectors[::7], vectors), np.random.default_rng(0).permutation(170)
    assert matcher(vectors[:0], vectors).shape == (0, 170)
    assert np.array_equal(matcher(vectors[::7][::-1], vectors[order]), whole[::-1, order])
    for side in (1, 7):
        monkeypatch.setattr(_chords, "BLOCK_VALUES", side * 300)
        assert np.array_equal(matcher(vectors[::7], vectors), whole)


@pytest.mark.parametrize("feature", ["+avx512bw", "+avx2", "+sse2", "any"])
def test_each_instruction_set_gives_the_same_products(feature, monkeypatch):
    if feature != "any" and feature not in binding.get_host_cpu_features().flatten().split(","):
        pytest.skip(f"This processor lacks {feature}.")
    monkeypatch.setattr(tiles, "_INSTRUCTIONS", [entry for entry in tiles._INSTRUCTIONS if entry[0] == feature])
    vectors = np.random.default_rng(0).integers(-5000, 5000, (LANES, 2 * tiles.STRETCH), np.int16)
    products = np.empty((tiles.ROWS, tiles.COLUMNS), np.int32)
    njit(tiles.multiply_panels.py_func)(
        tiles.in_panels(vectors, tiles.ROWS)[0], tiles.in_panels(vectors, LANES), products
    )
    halves = np.split(vectors.astype(int), 2, axis=1)
    assert np.array_equal(products[:, :LANES], sum(half[: tiles.ROWS] @ half.T >> 1 for half in halves))


@both
def test_refusals(matcher):
    with pytest.raises(BiodistError, match="one size"):
        matcher(cube(0, 2), cube(0, 2, 51))
    for bad in (np.nan, np.inf):
        with pytest.raises(BiodistError, match="finite"):
            matcher(cube(0, 2), np.full((1, 3, 50), bad))
