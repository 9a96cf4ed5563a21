"""ILFOE in SciPy and NumPy."""

from itertools import pairwise

import numpy as np
from oracles import patterns
from scipy import ndimage


def box_sum(values, window):
    return ndimage.correlate1d(ndimage.correlate1d(values, np.ones(window), 0), np.ones(window), 1)


def mean_and_variance(image, window):
    values, area = image.astype(float), window**2
    total = box_sum(values, window)
    return total / area, np.maximum(area * box_sum(values**2, window) - total**2, 0) / area**2


def wiener(image, mean, variance):
    noise = variance.mean()
    value = mean + np.maximum(variance - noise, 0) / np.maximum(variance, noise or 1) * (image - mean)
    return (value if image.dtype.kind == "f" else np.floor(value + 0.5)).astype(image.dtype)


def entropy(values):
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return -(shares * np.log2(shares)).sum()


def feature_map(image, name, window):
    if name == "range":
        return ndimage.maximum_filter(image, window) - ndimage.minimum_filter(image, window)
    if name == "median":
        return ndimage.median_filter(image, window)
    if name == "wiener":
        return wiener(image, *mean_and_variance(image, window))
    if name == "std":
        return np.sqrt(mean_and_variance(image, window)[1])
    if name == "entropy":
        levels = image.astype(float)
        if image.dtype != np.uint8:
            levels = np.minimum(np.floor(256 * (levels - levels.min()) / (np.ptp(levels) or 1)), 255)
        return ndimage.generic_filter(levels, entropy, window)
    codes = patterns.lbp(np.pad(image, window // 2, "symmetric"), 8, window // 2)
    if name == "lbp":
        return codes
    return np.min([(codes << turn | codes >> (8 - turn)) & 255 for turn in range(8)], axis=0)


def codes(image, features=("range", "median", "wiener"), window=9, threshold=0, panels=1):
    """The symbol of each pixel of a grey or colour image, and 3ⁿ for those with no successor."""
    planes = np.atleast_3d(image)
    result = np.full(image.shape[:2], 3 ** (len(features) * planes.shape[2]))
    edges = np.arange(panels + 1) * image.shape[1] // panels
    for left, right in pairwise(edges):
        symbols = 0
        for name in features:
            limit = threshold + (1e-11 if name == "entropy" else 0)
            for plane in np.moveaxis(planes[:, left:right], 2, 0):
                change = np.diff(feature_map(plane, name, window).astype(float))
                symbols = 3 * symbols + 1 + (change > limit) - (change < -limit)
        result[:, left : right - 1] = symbols
    return result


def block_histograms(symbols, bins, blocks):
    """`(cell, bin)` counts, without the symbol `bins`."""
    rows, columns = (np.arange(n + 1) * length // n for n, length in zip(blocks, symbols.shape, strict=True))
    cells = [cell for band in np.split(symbols, rows[1:-1]) for cell in np.split(band, columns[1:-1], axis=1)]
    return np.array([np.bincount(cell.ravel(), minlength=bins + 1)[:bins] for cell in cells])


def histograms(image, features=("range", "median", "wiener"), window=9, threshold=0, panels=1, blocks=(3, 3)):
    symbols = codes(image, features, window, threshold, panels)
    return block_histograms(symbols, symbols[0, -1], blocks)
