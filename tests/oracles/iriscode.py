"""The iris code by Fourier transforms."""

import numpy as np


def panel_code(panel, wavelength, band):
    centred = panel[: len(panel) // band * band].astype(float)
    centred = (centred - centred.mean(axis=1, keepdims=True)).reshape(-1, band, panel.shape[1])
    far = abs(centred) > 5 * abs(centred).mean()
    rows = np.where(far, 0, centred).sum(axis=1)
    frequencies = np.fft.fftfreq(2 * rows.shape[1])
    gains = np.exp(-(np.log(np.maximum(frequencies, 1e-30) * wavelength) ** 2) / (2 * np.log(0.5) ** 2))
    response = np.fft.ifft(np.fft.fft(np.hstack([rows, rows[:, ::-1]])) * gains)[:, : rows.shape[1]]
    weak = abs(response) <= 0.2 * np.sqrt((abs(response) ** 2).mean(axis=1, keepdims=True))
    return np.where(weak | far.any(axis=1), 128, (response.real > 0) + 2 * (response.imag > 0))


def iriscode(image, wavelength=12, band=2):
    left, right = (panel_code(panel, wavelength, band) for panel in np.hsplit(image, [image.shape[1] // 2]))
    return np.hstack([left, np.full((len(left), 16), 128), right])
