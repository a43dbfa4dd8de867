"""The benchmark's filters as OpenCV does them. Each gives every route worth trying, by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from engine import Pixels

# Filters a source into a target of the same shape and type.
Route = Callable[[Pixels, Pixels], object]
Routes = dict[str, Route]

# Given the cv2 module and a border type.
Peer = Callable[[Any, int], Routes]

# OpenCV's filters have no `wrap` or `keep`.
BORDERS = {
    "clamp": "BORDER_REPLICATE",
    "reflect": "BORDER_REFLECT",
    "mirror": "BORDER_REFLECT_101",
    "zero": "BORDER_CONSTANT",
}


def dense(kernel: Pixels) -> Peer:
    weights = kernel.astype(np.float32)
    return lambda cv2, border: {
        "filter2D": lambda source, target: cv2.filter2D(
            source, -1, weights, target, borderType=border
        )
    }


def blur(sigma: float) -> Peer:
    size = 2 * int(4 * sigma + 0.5) + 1

    def routes(cv2: Any, border: int) -> Routes:
        weights = cv2.getGaussianKernel(size, sigma, cv2.CV_32F)

        def gaussian(**options: int) -> Route:
            return lambda source, target: cv2.GaussianBlur(
                source, (size, size), sigma, target, borderType=border, **options
            )

        found: Routes = {"GaussianBlur": gaussian()}
        found["sepFilter2D"] = lambda source, target: cv2.sepFilter2D(
            source, -1, weights, weights, target, borderType=border
        )
        if hasattr(cv2, "ALGO_HINT_APPROX"):
            found["GaussianBlur, approximate"] = gaussian(hint=cv2.ALGO_HINT_APPROX)
        return found

    return routes


def box(size: int) -> Peer:
    return lambda cv2, border: {
        "blur": lambda source, target: cv2.blur(source, (size, size), target, borderType=border)
    }


def unsharp(sigma: float) -> Peer:
    def routes(cv2: Any, border: int) -> Routes:
        def after(blurring: Route) -> Route:
            return lambda source, target: (
                blurring(source, target),
                cv2.addWeighted(source, 2, target, -1, 0, target),
            )

        blurs = blur(sigma)(cv2, border)
        return {f"{name} and addWeighted": after(route) for name, route in blurs.items()}

    return routes


def sobel(cv2: Any, border: int) -> Routes:
    kept: list[Pixels | None] = [None, None]

    def route(source: Pixels, target: Pixels) -> None:
        for axis in (0, 1):
            kept[axis] = cv2.Sobel(
                source, cv2.CV_32F, 1 - axis, axis, kept[axis], borderType=border
            )
        cv2.convertScaleAbs(cv2.magnitude(kept[0], kept[1], kept[0]), target)

    return {"Sobel and magnitude": route}


def in_floats(steps: list[Peer]) -> Peer:
    """8-bit pixels through several filters unrounded, each by its first route."""

    def routes(cv2: Any, border: int) -> Routes:
        chosen = [next(iter(step(cv2, border).items())) for step in steps]
        kept: list[Pixels] = []

        def route(source: Pixels, target: Pixels) -> None:
            if not kept:
                kept.extend(np.empty(source.shape, np.float32) for _ in range(2))
            front, back = kept
            np.copyto(front, source)
            for _, step in chosen:
                step(front, back)
                front, back = back, front
            cv2.add(front, (0.0,) * 4, target, dtype=cv2.CV_8U)

        return {", ".join(dict(chosen)) + " on floats": route}

    return routes
