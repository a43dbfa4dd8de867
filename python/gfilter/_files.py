"""Reading and writing image files."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gfilter import _arrays, _native
from gfilter._arrays import Array
from gfilter._contexts import context_for

Path: TypeAlias = str | os.PathLike[str]

# In the order of gfilter_sample.
_SAMPLES = (_arrays.U8, _arrays.U16, _arrays.F32)
MAX_PIXELS = 1_000_000_000


def read(
    path: Path, *, to_srgb: bool = False, first_frame: bool = False, max_pixels: int = MAX_PIXELS
) -> Array:
    """A file's pixels, upright, as uint8, uint16 or float32. Grey is (height, width)."""
    options = {"to_srgb": to_srgb, "first_frame": first_frame, "max_pixels": max_pixels}
    owner, address, shape, sample = _native.read(context_for(), os.fsencode(path), options)
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": shape if shape[2] > 1 else shape[:2],
        "typestr": _SAMPLES[sample].str,
    }
    # The array keeps this object as its base, and with it the library's memory.
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


def write(
    path: Path,
    image: ArrayLike,
    *,
    format: str | None = None,
    depth: int | None = None,
    quality: int | None = None,
    subsampling: int | None = None,
    progressive: bool = False,
    lossless: bool = False,
    compression: int = 1,
    overwrite: bool = False,
) -> None:
    """Writes a file, whole or not at all, in the format that its extension names.

    A file in the way that gfilter did not write is kept as NAME.~1~, unless `overwrite` is set.
    """
    options = {
        "format": format,
        "depth": depth,
        "quality": quality,
        "subsampling": subsampling,
        "progressive": progressive,
        "lossless": lossless,
        "compression": compression,
        "overwrite": overwrite,
    }
    _native.write(context_for(), _arrays.to_library(image), os.fsencode(path), options)


def load(image: Path | ArrayLike) -> Array:
    """A file's pixels or an array's, as the library takes them."""
    return read(image) if isinstance(image, str | os.PathLike) else _arrays.to_library(image)
