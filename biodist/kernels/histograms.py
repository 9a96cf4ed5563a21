"""Cutting code images into cells and counting them."""

import numpy as np

from biodist.kernels.jit import kernel


def cell_edges(length: int, size: int) -> np.ndarray:
    """Cells of one size from the start. A remainder forms a smaller cell."""
    return np.append(np.arange(0, length, size), length)


def block_edges(length: int, blocks: int) -> np.ndarray:
    """So many cells, as equal as they can be."""
    return np.arange(blocks + 1) * length // blocks


@kernel
def count_codes(
    codes: np.ndarray,
    table: np.ndarray,
    bins: int,
    row_edges: np.ndarray,
    column_edges: np.ndarray,
    first_bin: int,
    cube: np.ndarray,
) -> None:
    """Add `(image, row, column)` codes to `cube`. A code whose bin is `bins` or more has no vote."""
    across, limit = len(column_edges) - 1, np.uint64(bins)
    for image in range(len(codes)):
        for down in range(len(row_edges) - 1):
            for cell in range(across):
                counts = cube[image, down * across + cell, first_bin:]
                left, right = np.uint64(column_edges[cell]), np.uint64(column_edges[cell + 1])
                for row in range(row_edges[down], row_edges[down + 1]):
                    line = codes[image, row]
                    for column in range(left, right):
                        index = np.uint64(table[np.uint64(line[column])])
                        if index < limit:
                            counts[index] += 1
