"""Running filters on arrays and files."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gfilter import _arrays, _native
from gfilter._arrays import Array
from gfilter._chains import Border, Filter, Kernel, make_chain
from gfilter._contexts import Device, context_for
from gfilter._files import MAX_PIXELS, Path


def _tell(convergence: dict[str, float] | None, reached: dict[str, float]) -> None:
    if convergence is not None:
        convergence.update(reached)


def apply(
    image: ArrayLike,
    *filters: Filter | Kernel,
    border: Border = "clamp",
    linear: bool = False,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    convergence: dict[str, float] | None = None,
    device: Device = None,
    threads: int | None = None,
) -> Array:
    """Runs the filters in order, and rounds once at the end.

    The result has the image's type unless `dtype` is given, and white stays white: 255, 65535 or
    1.0. `out` receives the result instead of a new array, and may be the image itself.
    `convergence` receives how near inpaint came: its cycles, residual, error and converged.
    """
    source = _arrays.as_array(image)
    wanted = np.dtype(dtype) if dtype is not None else source.dtype if out is None else out.dtype
    if wanted != source.dtype:
        _arrays.check_conversion(source.dtype, wanted)
    pixels = _arrays.to_library(source)
    chain = make_chain(filters, border, linear, keep_nan=True)
    shape = _native.output_size(chain, *pixels.shape[:2]) + pixels.shape[2:]
    if out is not None and (out.shape != shape or out.dtype != wanted or not out.flags.writeable):
        raise ValueError(f"out must be a writable array of {wanted} with the shape {shape}")

    if out is not None and _arrays.is_usable(out):
        _tell(convergence, _native.apply(context_for(device, threads), chain, pixels, out))
        return out
    result = np.empty(shape, _arrays.sample_for(wanted))
    _tell(convergence, _native.apply(context_for(device, threads), chain, pixels, result))
    result = _arrays.from_library(result, wanted)
    if out is None:
        return result
    np.copyto(out, result)
    return out


def filter_file(
    source: Path,
    target: Path,
    *filters: Filter | Kernel,
    border: Border = "clamp",
    linear: bool = False,
    format: str | None = None,
    depth: int | None = None,
    quality: int | None = None,
    subsampling: int | None = None,
    progressive: bool = False,
    lossless: bool = False,
    compression: int = 1,
    overwrite: bool = False,
    strip: bool = False,
    strip_location: bool = False,
    keep_nan: bool = False,
    preserve_times: bool = False,
    to_srgb: bool = False,
    first_frame: bool = False,
    max_pixels: int = MAX_PIXELS,
    convergence: dict[str, float] | None = None,
    device: Device = None,
    threads: int | None = None,
) -> None:
    """Writes the bytes that the command would, metadata included. The paths may be the same."""
    options = {
        "format": format,
        "depth": depth,
        "quality": quality,
        "subsampling": subsampling,
        "progressive": progressive,
        "lossless": lossless,
        "compression": compression,
        "overwrite": overwrite,
        "strip": strip,
        "strip_location": strip_location,
        "preserve_times": preserve_times,
        "to_srgb": to_srgb,
        "first_frame": first_frame,
        "max_pixels": max_pixels,
    }
    chain = make_chain(filters, border, linear, keep_nan)
    context = context_for(device, threads)
    reached = _native.filter_file(context, chain, os.fsencode(source), os.fsencode(target), options)
    _tell(convergence, reached)
