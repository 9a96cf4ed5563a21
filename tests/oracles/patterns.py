"""Paper 1's descriptors and distance in plain NumPy."""

import math

import numpy as np

TIE = 1e-9


def differences(image, points, radius):
    """Each neighbour less the centre, for the pixels inside the border."""
    border = math.ceil(radius)
    padded = np.pad(image.astype(float), (0, 1))
    rows, columns = (length - 2 * border for length in image.shape)

    def shifted(down, right):
        return padded[border + down : border + down + rows, border + right : border + right + columns]

    centre = shifted(0, 0)
    for point in range(points):
        angle = 2 * math.pi * point / points
        y, x = round(-radius * math.sin(angle), 13), round(radius * math.cos(angle), 13)
        top, left = math.floor(y), math.floor(x)
        corners = [(top + i, left + j) for i in (0, 1) for j in (0, 1)]
        weights = [(1 - abs(y - row)) * (1 - abs(x - column)) for row, column in corners]
        yield sum(w * (shifted(*corner) - centre) for w, corner in zip(weights, corners, strict=True) if w)


def lbp(image, points, radius):
    return sum((d >= -TIE).astype(int) << p for p, d in enumerate(differences(image, points, radius)))


def ltp(image, points, radius, threshold=0.1):
    level = threshold * image.astype(float).std() / 10
    upper = lower = 0
    for point, difference in enumerate(differences(image, points, radius)):
        upper = upper + ((difference >= level - TIE).astype(int) << point)
        lower = lower + ((difference < -level - TIE).astype(int) << point)
    return upper, lower


def table(points, mapping):
    words = [format(code, f"0{points}b") for code in range(2**points)]
    uniform = [sum(a != b for a, b in zip(w, w[1:] + w[0], strict=True)) <= 2 for w in words]
    if mapping == "ri":
        labels = [min(int(w[i:] + w[:i], 2) for i in range(points)) for w in words]
    else:
        label = (lambda w: int(w, 2)) if mapping == "u" else (lambda w: w.count("1"))
        labels = [label(w) if u else 2**points for w, u in zip(words, uniform, strict=True)]
    return np.unique(labels, return_inverse=True)[1]


def hlbp(image, uniform_table):
    bins = np.full([length - 6 for length in image.shape], 174)
    for level, radius in ((2, 1), (1, 2), (0, 3)):
        trim = 3 - radius
        found = uniform_table[lbp(image, 8, radius)][trim : trim + bins.shape[0], trim : trim + bins.shape[1]]
        bins = np.where(found < 58, 58 * level + found, bins)
    return bins


def histograms(inner_bins, bins, border, cells=(16, 32)):
    rows, columns = (length + 2 * border for length in inner_bins.shape)
    down, across = -(-rows // cells[0]), -(-columns // cells[1])
    cell = np.add.outer(
        np.arange(border, rows - border) // cells[0] * across, np.arange(border, columns - border) // cells[1]
    )
    return np.bincount((cell * bins + inner_bins).ravel(), minlength=down * across * bins).reshape(-1, bins)


def chi2(probes, gallery):
    a = probes.reshape(len(probes), 1, -1).astype(float)
    b = gallery.reshape(1, len(gallery), -1).astype(float)
    return ((a - b) ** 2 / np.where(a + b > 0, a + b, 1)).sum(axis=2)
