import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import patterns as oracle
from skimage.feature import local_binary_pattern

from biodist.kernels.local_patterns import deviations, local_patterns
from biodist.kernels.mappings import bin_table

RINGS = [(8, 1.0), (16, 2.0), (8, 2.0), (8, 3.0), (24, 3.0), (4, 1.0), (5, 1.5), (12, 2.5)]
rings = st.sampled_from(RINGS)


@st.composite
def images(draw):
    """Few grey levels make many ties."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(7, 70)), draw(st.integers(7, 70))
    return random.integers(0, draw(st.sampled_from([2, 5, 200])), shape).astype(np.uint8)


def inner(image, points, radius, threshold=None):
    border = math.ceil(radius)
    thresholds = None if threshold is None else np.array([threshold])
    layers = local_patterns(np.ascontiguousarray(image[None]), points, radius, thresholds)
    return np.array([layer[0, border:-border, border:-border] for layer in layers])


@given(images(), rings, st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_lbp_equals_the_oracle(image, ring, dtype):
    np.testing.assert_array_equal(inner(image.astype(dtype), *ring)[0], oracle.lbp(image, *ring))


@given(images(), rings, st.sampled_from([0.0, 0.1, 3.0, 900.0]), st.sampled_from([np.uint8, np.uint16]))
def test_ltp_equals_the_oracle(image, ring, threshold, dtype):
    level = threshold * deviations(image.reshape(1, -1))[0] / 10
    np.testing.assert_array_equal(inner(image.astype(dtype), *ring, level), oracle.ltp(image, *ring, threshold))


def test_ltp_is_inclusive_above_and_exclusive_below():
    image = np.array([[0, 7, 0], [6, 10, 13], [0, 12, 0]], np.uint8)
    assert inner(image, 4, 1.0, 3.0).ravel().tolist() == [0b0001, 0b0100]


@given(images())
def test_lbp_equals_scikit_image_but_for_ties_that_it_rounds_away(image):
    ties = sum((abs(d) < oracle.TIE).astype(int) << p for p, d in enumerate(oracle.differences(image, 8, 1)))
    theirs = local_binary_pattern(image, 8, 1)[1:-1, 1:-1].astype(int)
    np.testing.assert_array_equal(inner(image, 8, 1.0)[0], theirs | ties)


@pytest.mark.parametrize("ring", RINGS)
def test_flat_images_are_all_ones(ring):
    levels = np.arange(256).reshape(-1, 1, 1) * np.ones((9, 9), int)
    for flat in (
        levels.astype(np.uint8),
        (levels / 255).astype(np.float32),
        (levels * 257).astype(np.uint16),
    ):
        assert (local_patterns(flat, *ring)[0][:, 3:-3, 3:-3] == 2 ** ring[0] - 1).all()


def test_a_ramp_has_one_code():
    ramp = (np.add.outer(np.arange(32), np.arange(32)) + 50).astype(np.uint8)
    assert np.unique(inner(ramp, 16, 2.0)).tolist() == [0b1111110000000111]


@given(images(), rings, st.integers(0, 55))
def test_codes_survive_shifting_cropping_brightening_and_deepening(image, ring, lift):
    codes = inner(image, *ring)
    np.testing.assert_array_equal(inner(image + np.uint8(lift), *ring), codes)
    np.testing.assert_array_equal(inner(image.astype(np.uint16) * 257, *ring), codes)
    np.testing.assert_array_equal(inner(np.pad(image, ((3, 0), (5, 0))), *ring)[:, 3:, 5:], codes)


@given(images(), st.floats(0, 0.2))
def test_ties_survive_scaling_to_fractions(image, lift):
    np.testing.assert_array_equal(inner((image / 255 + lift).astype(np.float32), 8, 1.0), inner(image, 8, 1.0))


def test_an_image_wider_than_the_working_span():
    image = np.random.default_rng(0).integers(0, 256, (9, 5000), np.uint8)
    np.testing.assert_array_equal(inner(image, 16, 2.0)[0], oracle.lbp(image, 16, 2))


@pytest.mark.parametrize("mapping", ["u", "ri", "riu"])
@pytest.mark.parametrize("points", [2, 3, 4, 8, 11])
def test_tables_equal_the_oracle(points, mapping):
    np.testing.assert_array_equal(bin_table(points, mapping)[0], oracle.table(points, mapping))


def test_numbers_of_bins():
    bins = [bin_table(points, mapping)[1] for mapping in ("u", "ri", "riu") for points in (8, 16)]
    assert bins == [59, 243, 36, 4116, 10, 18]


def test_the_oldest_processor_gives_the_same_bits(tmp_path):
    script = (
        "import hashlib, numpy, biodist\n"
        "cube = biodist.describe(numpy.random.default_rng(0).integers(0, 9, (40, 50, 50), 'u1'), 'ltp-u-16-2')\n"
        "reals = (cube.values[:, :1] ** 0.5 + numpy.arange(40)[:, None, None] / 30).astype('f4')\n"
        "arrays = cube, biodist.chi2(cube, cube), biodist.match(reals, reals, 'cosine')\n"
        "print(hashlib.sha256(b''.join(array.values.tobytes() for array in arrays)).hexdigest())"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    digests = {subprocess.check_output([sys.executable, "-c", script], env=env) for env in (generic, os.environ)}
    assert len(digests) == 1
