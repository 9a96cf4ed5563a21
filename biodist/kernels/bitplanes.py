"""Masked Hamming distances over bit planes packed into 64-bit words.

Each vector lane holds one gallery image, so a word of the probe meets `LANES` images at once. An
alignment is a table of the probe's positions, so the loops know nothing of shifts or edges.
"""

from typing import Any

import numpy as np

from biodist.kernels.jit import inlined, kernel
from biodist.kernels.lanes import LANES, as_real, count_ones, if_greater, load, splat, store

MASKED = 128
WORD = 64
_BATCH_WORDS = 2**10
"""Of the probes that meet a block of the gallery while it is in the cache."""


@kernel
def _pack(code: np.ndarray, sources: np.ndarray, words: np.ndarray) -> None:
    """Fill `(word, plane)` from these positions. The last plane marks those that count."""
    bits = words.shape[1] - 1
    gathered = np.empty(sources.size, np.uint8)
    for slot in range(sources.size):
        gathered[slot] = code[sources[slot]]
    octets = gathered.view(np.uint64)
    for word in range(len(words)):
        for plane in range(bits + 1):
            bit = np.uint64(plane if plane < bits else 7)
            packed = np.uint64(0)
            # Eight positions a step. Their order in the word is the same for every code.
            for octet in range(8):
                spread = (octets[np.uint64(8 * word + octet)] >> bit) & np.uint64(0x0101010101010101)
                packed |= spread << np.uint64(octet)
            words[word, plane] = packed if plane < bits else ~packed


@kernel
def _pack_gallery(gallery: np.ndarray, slots: np.ndarray, blocks: np.ndarray) -> None:
    _, length, planes, _ = blocks.shape
    words = np.empty((length, planes), np.uint64)
    for image in range(len(gallery)):
        _pack(gallery[image], slots, words)
        for word in range(length):
            for plane in range(planes):
                blocks[image // LANES, word, plane, image % LANES] = words[word, plane]


@inlined
def _distances(
    probe: np.ndarray, unmasked: np.ndarray, blocks: np.ndarray, block: int, has_masks: bool | None, starts: np.ndarray
) -> Any:
    """Of one packed probe to a block of the gallery."""
    _, words, planes, _ = blocks.shape
    bits, alignments, patches = planes - 1, len(probe), len(starts) - 1
    zero, one, nothing = splat(np.float32(0)), splat(np.float32(1)), splat(np.uint64(0))
    all_differing, all_compared = zero, zero
    for patch in range(patches):
        first, last = starts[patch], starts[patch + 1]
        best, best_compared = splat(np.float32(planes)), zero
        for alignment in range(alignments):
            differing = nothing
            for word in range(first, last):
                at = (block * words + word) * planes * LANES
                valid = splat(probe[alignment, word, bits])
                for plane in range(bits):
                    mine = splat(probe[alignment, word, plane])
                    unequal = (mine ^ load(blocks, at + plane * LANES)) & valid
                    if has_masks is not None:
                        unequal = unequal & load(blocks, at + bits * LANES)
                    differing = differing + count_ones(unequal)
            compared = splat(unmasked[patch, alignment])
            if has_masks is not None:
                count = nothing
                for word in range(first, last):
                    theirs = load(blocks, ((block * words + word) * planes + bits) * LANES)
                    count = count + count_ones(splat(probe[alignment, word, bits]) & theirs)
                compared = as_real(count)
            share = as_real(differing) / compared
            best_compared = if_greater(best, share, compared, best_compared)
            best = if_greater(best, share, share, best)
        all_differing = all_differing + best * best_compared
        all_compared = all_compared + best_compared
    distance = all_differing / (all_compared * splat(np.float32(bits)))
    return if_greater(one, distance, distance, one)


@kernel
def _match(
    probes: np.ndarray,
    blocks: np.ndarray,
    has_masks: bool | None,
    sources: np.ndarray,
    starts: np.ndarray,
    distances: np.ndarray,
) -> None:
    _, words, planes, _ = blocks.shape
    alignments, patches = len(sources), len(starts) - 1
    batch = max(1, _BATCH_WORDS // (alignments * words * planes))
    packed = np.empty((batch, alignments, words, planes), np.uint64)
    unmasked = np.empty((batch, patches, alignments), np.float32)
    for first in range(0, len(probes), batch):
        count = min(batch, len(probes) - first)
        for probe in range(count):
            for alignment in range(alignments):
                _pack(probes[first + probe], sources[alignment], packed[probe, alignment])
                for patch in range(patches):
                    positions = np.uint64(0)
                    for word in range(starts[patch], starts[patch + 1]):
                        positions += count_ones(packed[probe, alignment, word, planes - 1])
                    unmasked[probe, patch, alignment] = positions
        for block in range(len(blocks)):
            for probe in range(count):
                shares = _distances(packed[probe], unmasked[probe], blocks, block, has_masks, starts)
                store(distances[first + probe], block * LANES, shares)


def _rows(codes: np.ndarray) -> np.ndarray:
    """One row a code, ending in the masked position that stands for everything outside it."""
    rows = np.full((len(codes), codes.shape[1] * codes.shape[2] + 1), MASKED, np.uint8)
    rows[:, :-1] = codes.reshape(len(codes), rows.shape[1] - 1)
    return rows


def best_alignments(
    probes: np.ndarray, gallery: np.ndarray, bits: int, slots: np.ndarray, sources: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """The share of differing bits, `(probe, gallery)`, with each patch in its best alignment.

    Parameters
    ----------
    slots
        The gallery's flat position for each bit of each word. One past the last is masked.
    sources
        `(alignment, slot)`: the probe's position that meets it, masked wherever the slot is.
    starts
        The first word of each patch, and the number of words.
    """
    blocks = np.zeros((-(-len(gallery) // LANES), starts[-1], bits + 1, LANES), np.uint64)
    _pack_gallery(_rows(gallery), slots, blocks)
    distances = np.empty((len(probes), len(blocks) * LANES), np.float32)
    # None compiles to a loop of its own, which never reads the gallery's masks.
    has_masks = True if gallery.max(initial=0) >= MASKED else None
    _match(_rows(probes), blocks, has_masks, sources, starts, distances)
    return np.ascontiguousarray(distances[:, : len(gallery)])
