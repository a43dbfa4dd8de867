"""Arrays of any type and layout, to and from those that the library takes."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
# In 8-bit levels or, as a text such as "100raw", in the image's own range.
Level: TypeAlias = float | str
Rectangle: TypeAlias = tuple[int, int, int, int]

U8, U16, F32 = np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32)

# The arrays of Pillow's other modes hold palette indices, inks or another colour model.
_PILLOW_MODES = {"1", "L", "LA", "RGB", "RGBA", "I", "I;16", "I;16B", "I;16L", "F"}


def as_array(image: ArrayLike) -> Array:
    if hasattr(image, "getbands"):
        picture: Any = image
        if "transparency" in picture.info and not picture.mode.startswith("I"):
            image = picture.convert("RGBA")
        elif picture.mode not in _PILLOW_MODES:
            image = picture.convert("RGBA" if picture.mode in ("PA", "RGBa") else "RGB")
    if np.ma.is_masked(image):
        raise TypeError("an array's own mask would be ignored: pass its .filled(np.nan) or .data")
    array = np.asarray(image)
    if array.ndim == 0:
        raise TypeError(f"{type(image).__name__} is no array: gfilter.read makes one of a file")
    if array.ndim not in (2, 3):
        raise ValueError(
            f"an image is (height, width) or (height, width, channels), not {array.shape}"
        )
    return array


def sample_for(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The library's type that stands in for `dtype`."""
    if dtype.kind not in "buif":
        raise TypeError(f"pixels are real numbers, not {dtype}")
    if dtype.kind in "bu" and dtype.itemsize <= 2:
        return U8 if dtype.itemsize == 1 else U16
    return F32


def check_conversion(source: np.dtype[Any], target: np.dtype[Any]) -> None:
    """uint8 and uint16 are scaled to their white, and other integers have none to scale to."""
    for one, other in ((source, target), (target, source)):
        if one.kind in "iu" and sample_for(one) == F32 and sample_for(other) != F32:
            raise TypeError(f"{one} has no white to match that of {other}: use astype")


def is_usable(array: Array) -> bool:
    """Whether the library can take the array where it lies: as rows of packed pixels."""
    if array.dtype != sample_for(array.dtype):
        return False
    return array.flags.c_contiguous or (
        array[0].flags.c_contiguous and abs(array.strides[0]) >= array[0].nbytes
    )


def to_library(image: ArrayLike) -> Array:
    array = as_array(image)
    if array.dtype.kind == "b":
        array = array * np.uint8(255)
    return array if is_usable(array) else array.astype(sample_for(array.dtype), order="C")


def from_library(pixels: Array, dtype: np.dtype[Any]) -> Array:
    """`pixels` have the type that stands in for `dtype`."""
    if dtype.kind == "b":
        return pixels >= 128
    if dtype.kind in "iu" and pixels.dtype == F32:
        limits = np.iinfo(dtype)
        # As a double, the largest 64-bit integer rounds up and out of its range.
        highest = limits.max if limits.bits < 64 else np.nextafter(float(limits.max), 0)
        pixels = np.rint(np.nan_to_num(pixels).astype(np.float64)).clip(limits.min, highest)
    return pixels.astype(dtype, copy=False)


def parse_level(level: Level) -> tuple[float, bool]:
    """The number, and whether it is raw."""
    if not isinstance(level, str):
        return level, False
    text = level.strip().lower()
    try:
        return float(text.removesuffix("raw")), text.endswith("raw")
    except ValueError:
        raise ValueError(f'a level is a number or a text such as "100raw", not {level!r}') from None


def pack_rectangles(rectangles: Iterable[Any]) -> bytes:
    """As an array of gfilter_rectangle."""
    packed = b""
    for rectangle in rectangles:
        try:
            packed += struct.pack("4i", *rectangle)
        except (struct.error, TypeError):
            raise ValueError(
                f"a rectangle is four integers (x, y, width, height), not {rectangle!r}"
            ) from None
    return packed
