"""Dot products of 16-bit integers, of which a processor multiplies twice as many at once as of float32.

A *word* is two neighbouring values of a vector, held as one int32. A *panel* holds a few vectors side by side, as
`(word, vector)`. Sums of integers have no order, so every processor gets the same ones from its own instructions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from biodist.kernels.jit import inlined, intrinsic, kernel
from biodist.kernels.lanes import LANES

ROWS = 6
"""With two registers of a panel, the running sums of so many probes fill AVX2's registers."""
COLUMNS = 4 * LANES
"""So many of the gallery stay in the cache while all probes pass."""
STRETCH = 64
"""So many products are added up as int32, which their sum must fit."""

_INT16, _INT32 = ir.IntType(16), ir.IntType(32)
_INSTRUCTIONS = (
    ("+avx512bw", 16, "llvm.x86.avx512.pmaddw.d.512"),
    ("+avx2", 8, "llvm.x86.avx2.pmadd.wd"),
    ("+sse2", 4, "llvm.x86.sse2.pmadd.wd"),
)
"""A processor's feature, the words in its registers, and their product. LLVM joins that to the sum if it has VNNI."""


@inlined
def shift_for(size: int) -> int:
    """The low bits that each stretch's sum loses, so that the total for so many values fits int32 too."""
    shift = 0
    while STRETCH << shift < size:
        shift += 1
    return shift


def _multiplier(context: Any, builder: Any) -> tuple[int, Callable]:
    """The words in this processor's widest register, and what multiplies two registers word by word."""

    def portable(left: Any, right: Any) -> Any:
        sixteen = ir.Constant(left.type, [16] * left.type.count)
        low = (builder.ashr(builder.shl(words, sixteen), sixteen) for words in (left, right))
        high = (builder.ashr(words, sixteen) for words in (left, right))
        return builder.add(builder.mul(*low), builder.mul(*high))

    features = context.codegen().magic_tuple()[2].split(",")
    for feature, width, name in _INSTRUCTIONS:
        if feature in features:
            values = ir.VectorType(_INT16, 2 * width)
            kind = ir.FunctionType(ir.VectorType(_INT32, width), [values, values])
            native = cgutils.get_or_insert_function(builder.module, kind, name)
            return width, lambda *sides: builder.call(native, [builder.bitcast(side, values) for side in sides])  # noqa: B023
    return 4, portable


@intrinsic
def _add_stretch(_: Any, sums: Any, corner: Any, probes: Any, mine: Any, gallery: Any, theirs: Any, shift: Any) -> Any:
    """Add one stretch's products, shifted, to `(ROWS, LANES)` sums. A flat index follows each array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        width, multiply = _multiplier(context, builder)
        register = ir.VectorType(_INT32, width)
        number, blank = arguments[1].type, ir.Constant(register, None)

        def spread(value: Any) -> Any:
            return builder.shuffle_vector(builder.insert_element(blank, value, _INT32(0)), blank, blank)

        def address(array: int, line: Any, length: int, offset: int, kind: Any) -> Any:
            data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
            start = builder.gep(data, [builder.add(arguments[array + 1], builder.mul(line, number(length)))])
            return builder.bitcast(builder.gep(start, [number(offset)]), kind.as_pointer())

        for strip in range(0, LANES, 2 * width):
            lanes = strip, strip + width
            running = {(row, lane): cgutils.alloca_once_value(builder, blank) for row in range(ROWS) for lane in lanes}
            with cgutils.for_range(builder, number(STRETCH // 2)) as word:
                right = {lane: builder.load(address(4, word.index, LANES, lane, register), align=4) for lane in lanes}
                for (row, lane), slot in running.items():
                    left = spread(builder.load(address(2, word.index, ROWS, row, _INT32)))
                    builder.store(builder.add(builder.load(slot), multiply(left, right[lane])), slot)
            for (row, lane), slot in running.items():
                total = address(0, number(row), COLUMNS, lane, register)
                more = builder.ashr(builder.load(slot), spread(arguments[6]))
                builder.store(builder.add(builder.load(total, align=4), more), total, align=4)

    return types.none(sums, types.intp, probes, types.intp, gallery, types.intp, types.int32), emit


@kernel
def in_panels(vectors: np.ndarray, width: int) -> np.ndarray:
    """int16 `(vector, value)` as `(panel, word, width)`, padded with zeros."""
    words = vectors.view(np.int32)
    panels = np.zeros((-(-len(words) // width), words.shape[1], width), np.int32)
    for vector in range(len(words)):
        panel, lane = divmod(vector, width)
        for word in range(words.shape[1]):
            panels[panel, word, lane] = words[vector, word]
    return panels


@inlined
def multiply_panels(probes: np.ndarray, gallery: np.ndarray, products: np.ndarray) -> None:
    """Fill int32 `(ROWS, COLUMNS)` from one panel of `ROWS` probes and some panels of `LANES` of the gallery."""
    products[:], shift = 0, shift_for(2 * len(probes))
    for panel in range(len(gallery)):
        for word in range(0, len(probes), STRETCH // 2):
            theirs = (panel * len(probes) + word) * LANES
            _add_stretch(products, panel * LANES, probes, word * ROWS, gallery, theirs, shift)


@inlined
def multiply_pair(left: np.ndarray, row: int, right: np.ndarray, column: int) -> int:
    """One of the same products, from int16 `(vector, value)`."""
    product, shift = 0, shift_for(left.shape[1])
    for start in range(0, left.shape[1], STRETCH):
        stretch = np.int32(0)
        for at in range(STRETCH):
            place = np.uint64(start + at)
            stretch = np.int32(stretch + left[row, place] * right[column, place])
        product += stretch >> shift
    return product
