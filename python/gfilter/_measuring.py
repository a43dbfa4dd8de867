"""The brightest pixels, peaks and statistics."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gfilter import _arrays, _native
from gfilter._arrays import Array, Level
from gfilter._chains import Border, Filter, Kernel, make_chain
from gfilter._contexts import Device, context_for

_MOST_HITS = 1_000_000


def _hit_type(coordinate: str) -> np.dtype[Any]:
    """With "i", the layout of gfilter_hit."""
    fields = [("x", coordinate), ("y", coordinate), ("brightness", "d"), ("color", "d", 3)]
    return np.dtype(fields, align=True)


def top(
    image: ArrayLike,
    count: int | None,
    *filters: Filter | Kernel,
    peaks: float | None = None,
    threshold: Level | None = None,
    subpixel: bool = False,
    darkest: bool = False,
    distinct: bool = False,
    border: Border = "clamp",
    linear: bool = False,
    device: Device = None,
    threads: int | None = None,
) -> Array:
    """Lists up to `count` pixels after the filters, brightest first and ties in row order.

    The result is a structured array with x, y, brightness and color, in the image's range and
    neither rounded nor clamped. `peaks` lists only local maxima that far apart, and `subpixel`
    makes their x and y fractional. `threshold` lists only hits that bright, in 8-bit levels or, as
    in "900raw", in the image's range; and `distinct` each brightness once. A `count` of None is the
    limit of a million.
    """
    if count is None:
        count = _MOST_HITS
    if count < 0:
        raise ValueError(f"count must be 0 or more, not {count}")
    if subpixel and peaks is None:
        raise ValueError("subpixel needs peaks")
    pixels = _arrays.to_library(image)
    chain = make_chain(filters, border, linear, keep_nan=True)
    height, width = _native.output_size(chain, *pixels.shape[:2])
    hits = np.empty(min(count, height * width), _hit_type("i"))
    positions = np.empty((len(hits) if subpixel else 0, 2))
    found = _native.top(
        context_for(device, threads),
        chain,
        pixels,
        hits,
        positions,
        darkest,
        distinct,
        peaks is not None,
        peaks or 0,
        threshold is not None,
        _arrays.parse_level(threshold or 0),
    )
    listed = hits[:found].astype(_hit_type("d" if subpixel else "i"))
    if subpixel:
        listed["x"], listed["y"] = positions[:found].T
    return listed


@dataclass(frozen=True)
class Statistics:
    """Of brightness, in the image's range."""

    min: float
    max: float
    mean: float
    stddev: float
    """Of the population, as NumPy's std."""
    pixels: int
    """Those that were counted: neither NaN nor fully transparent."""
    nan: int


def stats(
    image: ArrayLike,
    *filters: Filter | Kernel,
    border: Border = "clamp",
    linear: bool = False,
    device: Device = None,
    threads: int | None = None,
) -> Statistics:
    """Measures brightness after the filters, unrounded. Every device gives the same figures."""
    chain = make_chain(filters, border, linear, keep_nan=True)
    return Statistics(
        *_native.stats(context_for(device, threads), chain, _arrays.to_library(image))
    )
