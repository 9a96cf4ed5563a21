"""Image files as arrays: `(rows, columns)` or `(rows, columns, 3)` of uint8, uint16 or float32."""

import re
import struct

import numpy as np

from biodist.data.images.shown_pixels import MOST_PIXELS, Refusal, check_size, unsupported
from biodist.errors import AcquisitionError, BiodistError

_BMP_HEADER = struct.Struct("<2sI4xIIii2xHII")
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\0\0\0\0IEND\xaeB`\x82"
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# How Pillow and tifffile speak of a variant that they know of and cannot decode.
_NOT_DECODED = re.compile("unsupported|not supported|cannot handle|not implemented|not available", re.IGNORECASE)


class UnusableImage(AcquisitionError):
    """A file that shows no damage, but is of a kind that cannot be used."""


def decode(data: bytes, name: str) -> np.ndarray:
    """The pixels that a viewer shows. The content decides the format, and `name` is for messages."""
    try:
        pixels = _read(data, name)
    except Refusal as refusal:
        raise UnusableImage(f"{name} {refusal}") from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Decoders raise nearly every kind of error on damaged files.
        if isinstance(error, NotImplementedError) or _NOT_DECODED.search(str(error)):
            raise UnusableImage(f"{name} {unsupported(f'is a rare variant of its format ({error})')}") from None
        raise AcquisitionError(f"{name} is damaged or cut short ({error}). Restore it or remove it.") from None
    if pixels.ndim == 3 and (pixels.shape[2] == 1 or (_is_grey(pixels[len(pixels) // 2]) and _is_grey(pixels))):
        pixels = pixels[..., 0]
    return np.ascontiguousarray(pixels)


def _read(data: bytes, name: str) -> np.ndarray:
    if not data:
        raise ValueError("it is empty")
    if _is_plain_bmp(data):
        from imagecodecs import bmp_decode  # Pillow spends ten times as long on a small one's palette.

        return bmp_decode(data)
    if _is_plain_png(data):
        from imagecodecs import png_decode  # Pillow holds the GIL for half of the time that a small one takes.

        return png_decode(data)
    if data.startswith(_TIFF_STARTS):
        from biodist.data.images.tiff import read_tiff

        return read_tiff(data)
    from biodist.data.images.pillow import read_with_pillow

    return read_with_pillow(data, name)


def _is_plain_bmp(data: bytes) -> bool:
    """Whole, uncompressed and with 256 colours. imagecodecs trusts a header, so no other goes there."""
    if len(data) < _BMP_HEADER.size:
        return False
    magic, size, start, header, columns, rows, bits, compression, pixel_bytes = _BMP_HEADER.unpack_from(data)
    if (magic, start, header, bits, compression) != (b"BM", 1078, 40, 8, 0):
        return False
    check_size(abs(rows), columns)
    return len(data) >= max(size, start + pixel_bytes, start + abs(rows) * ((columns + 3) & ~3))


def _is_plain_png(data: bytes) -> bool:
    """Whole, grey or RGB of 8 bits, and without a chunk that could turn it or make it transparent."""
    if not data.startswith(_PNG_START) or data[24:29] not in (b"\x08\0\0\0\0", b"\x08\x02\0\0\0"):
        return False
    check_size(int.from_bytes(data[20:24]), int.from_bytes(data[16:20]))
    start = 33
    while data[start + 4 : start + 8] in (b"IDAT", b"pHYs"):
        start += int.from_bytes(data[start : start + 4]) + 12
    return data[start:] == _PNG_END


def _is_grey(pixels: np.ndarray) -> bool:
    return bool((pixels[..., 0] == pixels[..., 1]).all() and (pixels[..., 0] == pixels[..., 2]).all())


def crop(image: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    """The part at `(top, left, rows, columns)`, which must lie inside the image."""
    top, left, rows, columns = box
    if not (0 <= top < top + rows <= image.shape[0] and 0 <= left < left + columns <= image.shape[1]):
        raise BiodistError(
            f"crop: {list(box)} (top, left, rows, columns) does not fit an image of {image.shape[0]} rows "
            f"and {image.shape[1]} columns. Make it smaller."
        )
    return np.ascontiguousarray(image[top : top + rows, left : left + columns])


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To `(rows, columns)` by bicubic interpolation, which averages where it shrinks."""
    rows, columns = size
    if min(size) < 1 or rows * columns > MOST_PIXELS:
        raise BiodistError(f"resize: {list(size)} must give from 1 to {MOST_PIXELS:,} pixels. Change it.")
    if image.shape[:2] == (rows, columns):
        return image
    from PIL import Image

    def resized(pixels: np.ndarray) -> np.ndarray:
        return np.array(Image.fromarray(pixels).resize((columns, rows), Image.Resampling.BICUBIC))

    if image.dtype == np.uint8:
        return resized(image)
    if image.ndim == 3:
        return np.dstack([resize(image[..., channel], size) for channel in range(image.shape[2])])
    values = resized(image.astype(np.float32))
    return values if image.dtype.kind == "f" else np.rint(values).clip(0, 2**16 - 1).astype(image.dtype)
