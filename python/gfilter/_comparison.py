"""How two pictures differ."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gfilter import _native
from gfilter._arrays import Level, Rectangle, pack_rectangles, parse_level
from gfilter._files import Path, load

Ignored: TypeAlias = Sequence[Rectangle | Path | ArrayLike]

# Of gfilter_verdict.
MATCH, OTHER_SIZE = 0, 2


class Region(NamedTuple):
    """A place that changed, and how many of its pixels differ."""

    x: int
    y: int
    width: int
    height: int
    differing: int


@dataclass(frozen=True)
class Difference:
    differing: int
    """Pixels with a channel further off than the tolerance."""
    max_difference: float
    """In the range of the actual picture."""
    psnr: float
    """In decibels; infinite for equal pictures."""
    worst: tuple[int, int]
    """The (x, y) of the first pixel that is off by max_difference."""
    ignored: int
    excused: int
    """Pixels that ignore_antialiasing let pass."""
    regions: list[Region]
    """The separate places that changed, largest first."""


def criteria(tolerance: Level, ignore: Ignored, antialiasing: bool, hidden: bool) -> dict[str, Any]:
    """The options of a native comparison."""
    if isinstance(ignore, str | os.PathLike):
        raise TypeError("ignore is a list of rectangles and masks: put a single one in a list")
    rectangles, masks = [], []
    for item in ignore:
        if isinstance(item, str | os.PathLike) or np.ndim(item) > 1:
            masks.append(load(item))
        else:
            rectangles.append(item)
    return {
        "tolerance": parse_level(tolerance),
        "rectangles": pack_rectangles(rectangles),
        "masks": tuple(masks),
        "antialiasing": antialiasing,
        "hidden": hidden,
    }


def compare(
    expected: Path | ArrayLike,
    actual: Path | ArrayLike,
    *,
    tolerance: Level = 0,
    ignore: Ignored = (),
    ignore_antialiasing: bool = False,
    ignore_hidden: bool = False,
) -> Difference:
    """Compares the pixels of two arrays or files of one size, however they are stored.

    `tolerance` is in 8-bit levels at any depth or, as in "3raw", in the actual picture's range.
    `ignore` lists rectangles (x, y, width, height), and masks whose white is left out.
    """
    options = criteria(tolerance, ignore, ignore_antialiasing, ignore_hidden)
    verdict, text, _, regions, figures = _native.judge(load(expected), load(actual), options)
    if verdict == OTHER_SIZE:
        raise ValueError(text)
    return Difference(*figures, [Region(*region) for region in regions])
