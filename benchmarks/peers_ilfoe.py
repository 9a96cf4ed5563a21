"""ILFOE of range, median and Wiener for 8-bit grey images, in OpenCV and NumPy."""

from functools import cache

import cv2
import numpy as np

MIRROR = cv2.BORDER_REFLECT


def feature_maps(image, window):
    margin, size, square = window // 2, (window, window), np.ones((window, window), np.uint8)
    # A mirror shows no new values, so erosion and dilation need none.
    yield cv2.dilate(image, square) - cv2.erode(image, square)
    padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, MIRROR)
    yield cv2.medianBlur(padded, window)[margin:-margin, margin:-margin]
    mean = cv2.boxFilter(image, cv2.CV_64F, size, borderType=MIRROR)
    variance = cv2.sqrBoxFilter(image, cv2.CV_64F, size, borderType=MIRROR) - mean * mean
    noise = max(variance.mean(), 1e-200)
    yield (image - (image - mean) * noise / np.maximum(variance, noise) + 0.5).astype(np.uint8)


@cache
def first_bins(shape, blocks):
    rows, columns = (
        np.repeat(np.arange(n), np.diff(np.arange(n + 1) * length // n))
        for n, length in zip(blocks, shape, strict=True)
    )
    return 27 * np.add.outer(rows * blocks[1], columns[:-1])


def histograms(image, window=9, blocks=(3, 3)):
    """`(cell, bin)` counts at threshold 0."""
    symbols = np.zeros((image.shape[0], image.shape[1] - 1), np.uint8)
    for values in feature_maps(image, window):
        here, after = values[:, :-1], values[:, 1:]
        symbols = 3 * symbols + (after >= here) + (after > here)
    indices = first_bins(image.shape, blocks) + symbols
    return np.bincount(indices.ravel(), minlength=27 * blocks[0] * blocks[1]).reshape(-1, 27)
