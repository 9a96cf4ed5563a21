"""Hierarchical multiscale LBP (Guo, Zhang, Zhang and Mou, 2010)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from biodist.kernels.jit import kernel
from biodist.kernels.mappings import Points, Radius, bin_table
from biodist.kernels.patterns import local_patterns
from biodist.parts.contracts import Codes, descriptor


@kernel
def _claim_uniform(codes: np.ndarray, top: int, first: int, merged: np.ndarray) -> None:
    for pixel in range(codes.size):
        code = np.uint32(codes[pixel])
        changes = np.uint32(code ^ ((code >> np.uint32(1)) | ((code & np.uint32(1)) << np.uint32(top))))
        for _ in range(2):
            changes = np.uint32(changes & (changes - np.uint32(1)))
        merged[pixel] = np.uint32(first) + code if changes == 0 else merged[pixel]


@descriptor(stack=True)
def hlbp(
    images: np.ndarray,
    *,
    points: Annotated[Points, Field(le=16)] = 8,
    radii: Annotated[tuple[Radius, ...], Field(min_length=1, max_length=8)] = (3.0, 2.0, 1.0),
) -> Codes:
    """Hierarchical LBP: a pixel votes at the largest radius where its pattern is uniform."""
    table, bins = bin_table(points, "u")
    uniform, others = bins - 1, len(radii) * table.size
    merged = np.full(images.shape, others, np.min_scalar_type(others))
    for level, radius in reversed(list(enumerate(sorted(radii, reverse=True)))):
        (codes,) = local_patterns(images, points, radius)
        _claim_uniform(codes.ravel(), points - 1, level * table.size, merged.ravel())
    by_level = np.add.outer(np.arange(len(radii)) * uniform, table)
    last = len(radii) * uniform
    return Codes([merged], last + 1, np.append(by_level, last).astype(np.uint16), math.ceil(max(radii)))
