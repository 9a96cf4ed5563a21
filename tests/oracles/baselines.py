"""The reviewed descriptors in vectorised NumPy. Each returns the bins of the pixels inside its border."""

from itertools import permutations

import numpy as np
from oracles import patterns


def shifted(image, border, down, right):
    rows, columns = image.shape
    return image[border + down : rows - border + down, border + right : columns - border + right]


def liop(image, radius=2):
    around = [shifted(image, radius, radius * i, radius * j) for i, j in ((0, 1), (-1, 0), (0, -1), (1, 0))]
    ranks = np.argsort(np.argsort(np.stack(around, axis=-1), kind="stable"))
    digits = 4 ** np.arange(3, -1, -1)
    return np.searchsorted(np.array(list(permutations(range(4)))) @ digits, ranks @ digits)


def excitation_angles(image, gain=1.0):
    image = image.astype(float)
    centre = shifted(image, 1, 0, 0)
    total = sum(shifted(image, 1, i, j) - centre for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
    return np.arctan2(gain * total, abs(centre))


def excitation(image, bins=64, gain=1.0):
    return np.minimum((excitation_angles(image, gain) / np.pi + 0.5) * bins + 1e-9, bins - 1).astype(int)


def llbp_lines(image, length=13):
    reach = length // 2
    centre, places = shifted(image, reach, 0, 0), [n for n in range(-reach, reach + 1) if n]
    return [
        sum((shifted(image, reach, i * n, j * n) >= centre) * 2 ** (abs(n) - 1) for n in places)
        for i, j in ((0, 1), (1, 0))
    ]


def llbp(image, length=13):
    return np.rint(np.hypot(*llbp_lines(image, length))).astype(int)


def lpq_filters(window, correlation):
    """The principal axes of the eight Fourier parts as `(bit, pixel)`, by a general eigensolver."""
    y, x = np.indices((window, window)).reshape(2, -1) - window // 2
    waves = np.exp(-2j * np.pi / window * np.array([x, y, x + y, x - y]))
    parts = np.concatenate([waves.real, waves.imag])
    covariance = parts @ correlation ** np.hypot(y[:, None] - y, x[:, None] - x) @ parts.T
    # The definition leaves the order, the signs and the axes of equal variance open. These fix them.
    (cx, cy), (sx, sy) = (
        np.cos(2 * np.pi / window * np.array([x, y])),
        np.sin(2 * np.pi / window * np.array([x, y])),
    )
    filters = []
    for family in ([sx, cy * sx], [sy, sy * cx], [cx + cy, cx * cy], [cx - cy], [sx * sy]):
        basis = np.linalg.lstsq(parts.T, np.transpose(family), rcond=None)[0]
        basis /= np.linalg.norm(basis, axis=0)
        axes = np.linalg.eigh(basis.T @ covariance @ basis)[1][:, ::-1]
        filters.extend((basis @ (axes * np.sign(axes.diagonal()))).T @ parts)
    return np.array(filters)


def lpq_responses(image, filters):
    window = round(filters.shape[1] ** 0.5)
    windows = np.lib.stride_tricks.sliding_window_view(image.astype(float), (window, window))
    return windows.reshape(*windows.shape[:2], -1) @ filters.T


def lpq(image, filters):
    return (lpq_responses(image, filters) > 1e-9) @ 2 ** np.arange(8)


def lbp_hf(image, points, radius, uniform_table, cells=(16, 32)):
    bins = uniform_table.max() + 1
    counts = patterns.histograms(uniform_table[patterns.lbp(image, points, radius)], bins, int(np.ceil(radius)), cells)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(points), np.arange(points // 2 + 1)) / points)
    spectra = []
    for ones in range(1, points):
        codes = [sum(1 << (first + n) % points for n in range(ones)) for first in range(points)]
        spectra.append(abs(counts[:, uniform_table[codes]] @ waves))
    return np.hstack([*spectra, counts[:, [0, bins - 2, bins - 1]]])


def dominant(enrolment, share=0.8):
    """The kept bins."""
    totals, kept = enrolment.astype(float).sum(axis=(0, 1)), []
    for index in sorted(range(len(totals)), key=lambda index: -totals[index]):
        kept.append(index)
        if totals[kept].sum() / totals.sum() >= share:
            break
    return kept
