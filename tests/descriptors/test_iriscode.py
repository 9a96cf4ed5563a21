import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from biodist.descriptors.iriscode import iriscode
from biodist.errors import BiodistError
from biodist.matchers.hamming import hamming


def texture(seed, shape=(32, 192)):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return (100 + 12 * field / field.std()).astype(np.uint8)


def oracle(panel, wavelength, band):
    centred = panel[: len(panel) // band * band].astype(float)
    centred = (centred - centred.mean(axis=1, keepdims=True)).reshape(-1, band, panel.shape[1])
    far = abs(centred) > 5 * abs(centred).mean()
    rows = np.where(far, 0, centred).sum(axis=1)
    frequencies = np.fft.fftfreq(2 * rows.shape[1])
    gains = np.exp(-(np.log(np.maximum(frequencies, 1e-30) * wavelength) ** 2) / (2 * np.log(0.5) ** 2))
    response = np.fft.ifft(np.fft.fft(np.hstack([rows, rows[:, ::-1]])) * gains)[:, : rows.shape[1]]
    weak = abs(response) <= 0.2 * np.sqrt((abs(response) ** 2).mean(axis=1, keepdims=True))
    return np.where(weak | far.any(axis=1), 128, (response.real > 0) + 2 * (response.imag > 0))


@pytest.mark.parametrize(("wavelength", "band"), [(12, 2), (6.5, 1), (20, 3)])
def test_it_equals_a_fourier_oracle(wavelength, band):
    image = texture(0, (32, 191))
    image[4:7, 30:33] = 255
    left, right = (oracle(panel, wavelength, band) for panel in np.hsplit(image, [95]))
    expected = np.hstack([left, np.full((len(left), 16), 128), right])
    np.testing.assert_array_equal(iriscode(image, wavelength=wavelength, band=band).values, expected)


@given(st.integers(1, 200), st.integers(0, 9000), st.sampled_from([np.uint16, np.float32]))
def test_contrast_and_brightness_do_not_matter(gain, offset, dtype):
    image = texture(1)
    changed = iriscode(image.astype(dtype) * dtype(gain) + dtype(offset)).values
    assert (changed != iriscode(image).values).mean() < 0.001


def test_a_turned_iris_matches_and_another_does_not():
    ring = texture(2, (32, 400))
    views = [np.hstack([ring[:, turn : turn + 96], ring[:, turn + 200 : turn + 296]]) for turn in (0, 6)]
    codes = np.array([iriscode(view).values for view in (*views, texture(3))])
    turned, other = hamming(codes[1:], codes[:1], shifts=(0, 8), bits=2)[:, 0]
    assert turned < 0.05
    assert other > 0.4


def test_glare_lashes_and_blank_images_are_masked():
    image = texture(4)
    image[4:6, 30:33], image[10:20, 50] = 255, 0
    codes = iriscode(image).values
    assert (codes[2, 30:33] == 128).all()
    assert (codes[5:10, 50] == 128).all()
    assert (iriscode(np.full((8, 64), 9, np.uint8)).values == 128).all()


def test_a_panel_shorter_than_the_wavelength_is_refused():
    with pytest.raises(BiodistError, match="wavelength"):
        iriscode(texture(5, (8, 16)))
