"""The competitive code and the masked Hamming distance, in plain NumPy and SciPy."""

import itertools
import math

import numpy as np
from scipy.signal import fftconvolve


def gabor_responses(image, sigma=4.85, aspect=1.92, wavelength=14.1, step=4):
    radius = math.ceil(1.8 * sigma * max(aspect, 1))
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    bank = []
    for angle in np.radians(range(0, 180, 30)):
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        envelope = np.exp(-0.5 * ((across / sigma) ** 2 + (along / (aspect * sigma)) ** 2))
        gabor = envelope * np.cos(2 * np.pi * across / wavelength)
        bank.append(gabor - gabor.mean())
    padded = np.pad(image.astype(float), radius, "symmetric")
    responses = fftconvolve(padded[None], np.array(bank), "valid", axes=(1, 2))
    top, left = (((size - 1) % step + 1) // 2 for size in image.shape)
    return responses[:, top::step, left::step]


def compcode(images, **settings):
    winners = np.array([gabor_responses(image, **settings).argmin(axis=0) for image in images])
    return np.array([0, 1, 3, 7, 6, 4], np.uint8)[winners]


def hamming(probes, gallery, shifts=(2, 2), bits=3, parts=(1, 1), stride=1, wrap=False):
    _, height, width = gallery.shape
    down, right = shifts
    padded = np.pad(probes, ((0, 0), (down, down), (0, 0)), constant_values=128)
    edge = {"mode": "wrap"} if wrap else {"constant_values": 128}
    padded = np.pad(padded, ((0, 0), (0, 0), (right, right)), **edge)
    lines = [np.arange((size - 1) % stride // 2, size, stride) for size in (height, width)]
    totals = np.zeros((2, len(probes), len(gallery)))
    for rows, columns in itertools.product(*map(np.array_split, lines, parts)):
        theirs = np.ascontiguousarray(gallery[:, rows[:, None], columns])
        best, counts = np.full(totals.shape[1:], np.inf), np.zeros_like(totals)
        for y, x in np.ndindex(2 * down + 1, 2 * right + 1):
            mine = np.ascontiguousarray(padded[:, None, rows[:, None] + y, columns + x])
            valid = (mine | theirs) < 128
            differing = (np.bitwise_count(mine ^ theirs) * valid).sum(axis=(2, 3))
            compared = bits * valid.sum(axis=(2, 3))
            share = np.where(compared > 0, differing / np.maximum(compared, 1), np.inf)
            counts = np.where(share < best, [differing, compared], counts)
            best = np.minimum(share, best)
        totals += counts
    return np.where(totals[1] > 0, totals[0] / np.maximum(totals[1], 1), 1)
