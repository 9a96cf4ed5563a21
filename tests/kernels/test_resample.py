import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from biodist.kernels.resample import Rectangle, cut, shrink, unshrink


def noise(shape, dtype=np.float32):
    return (np.random.default_rng(0).random(shape) * (65535 if dtype == np.uint16 else 255)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [(), (3,)])
@given(factor=st.integers(1, 7))
def test_shrinking_gives_block_means(dtype, channels, factor):
    photo = noise((23, 31, *channels), dtype)
    rows, columns = 23 // factor, 31 // factor
    blocks = photo[: rows * factor, : columns * factor].reshape(rows, factor, columns, factor, *channels)
    np.testing.assert_allclose(shrink(photo, factor), blocks.mean((1, 3), dtype=float), rtol=1e-6)


def test_a_shrunken_pixel_lies_at_the_centre_of_its_block():
    assert unshrink(np.array([0, 2]), 4).tolist() == [1.5, 9.5]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_an_upright_cut_at_full_size_is_a_slice(dtype, channels):
    photo = noise((20, 30, *channels), dtype)
    pixels = cut(photo, Rectangle(6.5, 12, 8, 5), (8, 5))
    assert pixels.dtype == dtype
    np.testing.assert_array_equal(pixels, photo[3:11, 10:15])


def test_at_90_degrees_the_top_faces_left():
    photo = noise((9, 9), np.uint8)
    rectangle = Rectangle(4, 4, 9, 9, 90)
    np.testing.assert_array_equal(cut(photo, rectangle, (9, 9)), np.rot90(photo, -1))
    np.testing.assert_allclose(rectangle.outline()[:2], [[8.5, -0.5], [-0.5, -0.5]])


@given(degrees=st.floats(-180, 180), slant=st.floats(-30, 30), row=st.floats(-10, 50))
def test_a_cut_is_bilinear_and_repeats_the_edge(degrees, slant, row):
    photo = noise((40, 50))
    rectangle = Rectangle(row, 22.3, 17, 21, degrees, slant)
    corner, right, _, below, _ = rectangle.outline()
    down, across = (np.mgrid[:16, :16][..., None] + 0.5) / 16
    points = corner + down * (below - corner) + across * (right - corner)
    expected = ndimage.map_coordinates(photo, np.moveaxis(points, -1, 0), order=1, mode="nearest")
    np.testing.assert_allclose(cut(photo, rectangle, (16, 16)), expected, atol=1e-3)


def test_fine_texture_does_not_alias():
    stripes = np.tile(np.array([0, 200], np.uint8), (200, 100))
    assert np.abs(cut(stripes, Rectangle(100, 100, 130, 130, 3), (16, 16)) - 100.0).max() < 15


def test_a_rectangle_that_is_nowhere_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        cut(noise((9, 9)), Rectangle(np.nan, 4, 3, 3), (3, 3))
