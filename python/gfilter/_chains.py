"""Filters and their options, as the library's chains."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from gfilter import _native
from gfilter._arrays import Array, Level, Rectangle, pack_rectangles, parse_level
from gfilter._files import Path, load

# In the order of gfilter_border.
Border: TypeAlias = Literal["clamp", "reflect", "mirror", "wrap", "zero", "keep"]
Kernel: TypeAlias = Path | ArrayLike

_BORDERS = get_args(Border)
# In the order of gfilter_method.
_METHODS = (None, "direct", "fft")


@dataclass(frozen=True, eq=False)
class Filter:
    """A filter with the options that follow -k on the command line.

    `kernel` is a name such as "blur:1.5", a kernel file, an image file, or a 2D array of weights,
    which are laid on the image as written. `anchor` is (x, y). `offset` is in 8-bit levels or, as
    in "-100raw", in the image's own range. Only the pixels in `regions`, each
    (x, y, width, height), or under the white of `mask` change, so an empty list changes none.
    `deconvolve` undoes the kernel in so many steps.
    """

    kernel: Kernel
    _: KW_ONLY
    iterations: int = 1
    normalize: bool = False
    flip: bool = False
    anchor: tuple[int, int] | None = None
    abs: bool = False
    scale: float = 1
    offset: Level = 0
    method: Literal["direct", "fft"] | None = None
    deconvolve: int = 0
    luma: bool = False
    regions: Sequence[Rectangle] | None = None
    mask: Path | ArrayLike | None = None

    def __post_init__(self) -> None:
        if self.iterations < 1:
            raise ValueError(f"iterations must be 1 or more, not {self.iterations}")
        if self.method not in _METHODS:
            raise ValueError(f"unknown method {self.method!r}: use direct or fft")


def _native_kernel(kernel: Kernel) -> bytes | Array:
    if isinstance(kernel, str | os.PathLike):
        return os.fsencode(kernel)
    weights = np.asarray(kernel)
    if weights.ndim != 2 or weights.dtype.kind not in "buif":
        raise ValueError(
            "a filter is a name, a path or a 2D array of real weights, "
            f"not {weights.dtype} of shape {weights.shape}"
        )
    return np.require(weights, np.float64, ("C", "A"))


def make_chain(
    filters: Sequence[Filter | Kernel], border: Border, linear: bool, keep_nan: bool
) -> _native.Chain:
    """Chains are not cached, since a kernel file or the working folder may have changed."""
    if border not in _BORDERS:
        raise ValueError(f"unknown border {border!r}: use one of {', '.join(_BORDERS)}")
    chain = _native.chain_create(_BORDERS.index(border), linear, keep_nan)
    search_path = os.environb.get(b"GFILTER_PATH", b"")
    for step in filters:
        if not isinstance(step, Filter):
            _native.chain_add(chain, _native_kernel(step), search_path)
            continue
        regions = pack_rectangles(() if step.regions is None else step.regions)
        # A search that found nothing gives an empty list, which the library would take for all.
        if step.regions is not None and not regions:
            continue
        _native.chain_add(
            chain,
            _native_kernel(step.kernel),
            search_path,
            iterations=step.iterations,
            normalize=step.normalize,
            flip=step.flip,
            anchor=step.anchor,
            abs=step.abs,
            scale=step.scale,
            offset=parse_level(step.offset),
            method=_METHODS.index(step.method),
            deconvolve=step.deconvolve,
            luma=step.luma,
            regions=regions,
            mask=None if step.mask is None else load(step.mask),
        )
    return chain
