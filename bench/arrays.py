"""Times gfilter.apply beside SciPy and OpenCV as a Python program calls them, and checks results.

    python3 bench/arrays.py photo.jpg

It needs the gfilter package, and for the comparison scipy and opencv-python-headless.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cpu_peers
import gfilter
import harness
import numpy as np
from engine import Pixels

# On 8 bits, SciPy truncates after each axis, and OpenCV's blur has 8-bit weights.
MOST_LEVELS_FROM_A_PEER = 4
CALLS_A_ROUND = 1000


@dataclass(frozen=True)
class Job:
    name: str
    kernel: str | Pixels
    scipy: Callable[[Any, Pixels], Pixels]
    opencv: cpu_peers.Peer


def dense(name: str, kernel: str | Pixels, weights: Pixels) -> Job:
    """SciPy's integers would wrap around, so it gives floats and is spared the rounding."""
    return Job(
        name,
        kernel,
        lambda ndimage, image: ndimage.correlate(image, weights[..., None], np.float32, "nearest"),
        cpu_peers.dense(weights),
    )


def blur(sigma: int) -> Job:
    return Job(
        f"`blur:{sigma}`",
        f"blur:{sigma}",
        lambda ndimage, image: ndimage.gaussian_filter(image, (sigma, sigma, 0), mode="nearest"),
        cpu_peers.blur(sigma),
    )


def jobs() -> list[Job]:
    weights = np.random.default_rng(7).uniform(-0.5, 1.5, (7, 7))
    weights /= weights.sum()
    return [
        dense("`sharpen`", "sharpen", np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])),
        dense("a 7 x 7 array", weights, weights),
        blur(2),
        blur(10),
    ]


def check(name: str, ours: Pixels, theirs: Pixels) -> None:
    if ours.dtype == np.uint8:
        levels = np.abs(ours - theirs.astype(np.float32).clip(0, 255)).max()
    else:
        levels = np.abs(ours - theirs).max() * 255
    if not levels <= MOST_LEVELS_FROM_A_PEER:
        raise SystemExit(f"{name}: the result is {levels:g} levels from gfilter's")


def repeat(call: Callable[[], object], times: int) -> None:
    for _ in range(times):
        call()


def measure(
    job: Job, image: Pixels, ndimage: Any, cv2: Any, calls: int, options: argparse.Namespace
) -> tuple[float, float | None, float | None]:
    """Seconds a call for gfilter, SciPy and OpenCV's best route."""
    routes: dict[str, Callable[[], Pixels]] = {
        "gfilter": lambda: gfilter.apply(image, job.kernel, device="cpu", threads=options.threads)
    }
    if ndimage:
        routes["SciPy"] = partial(job.scipy, ndimage, image)
    if cv2:
        # Without a target, OpenCV returns a new array, as the others do.
        filters: dict[str, Any] = job.opencv(cv2, cv2.BORDER_REPLICATE)
        routes |= {name: partial(route, image, None) for name, route in filters.items()}
    ours = routes["gfilter"]()
    for name, route in routes.items():
        check(f"{job.name}, {name}", ours, route())
    clock = time.process_time if options.cpu_time else time.perf_counter
    rounds = {name: partial(repeat, route, calls) for name, route in routes.items()}
    times = {name: t / calls for name, t in harness.race(rounds, clock=clock, patience=5).items()}
    return times.pop("gfilter"), times.pop("SciPy", None), min(times.values(), default=None)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photo", type=Path, help="an 8-bit RGB picture")
    parser.add_argument("--threads", type=int, default=harness.available_cpus(), help="SciPy has 1")
    parser.add_argument("--cpu-time", action="store_true", help="instead of elapsed time")
    options = parser.parse_args()
    ndimage = harness.find_module("SciPy", "scipy.ndimage")
    cv2 = harness.find_module("OpenCV", "cv2")
    if cv2:
        cv2.setNumThreads(options.threads)
    photo = gfilter.read(options.photo)
    if photo.dtype != np.uint8 or photo.shape[2:] != (3,):
        raise SystemExit(f"{options.photo}: this needs an 8-bit RGB picture")
    print(f"{harness.machine()}.")
    print(f"{options.photo.name}, {photo.shape[1]} x {photo.shape[0]}; ", end="")
    print(f"threads: {options.threads}; {'CPU' if options.cpu_time else 'elapsed'} time.")
    modules = [sys.modules.get(name) for name in ("gfilter", "numpy", "scipy", "cv2")]
    print(", ".join(f"{module.__name__} {module.__version__}" for module in modules if module))

    columns = ["Job", "gfilter", "SciPy", "OpenCV"]
    harness.print_header("A whole call on one pixel", columns)
    for job in jobs():
        times = measure(job, photo[:1, :1].copy(), ndimage, cv2, CALLS_A_ROUND, options)
        cells = ["skipped" if t is None else f"{t * 1e6:.1f} µs" for t in times]
        harness.print_row([job.name, *cells])

    columns = ["Job", "Type", "gfilter", "SciPy", "OpenCV", "Against SciPy", "Against OpenCV"]
    harness.print_header("A photo, into a new array", columns)
    for image in (photo, gfilter.apply(photo, dtype=np.float32)):
        for job in jobs():
            times = measure(job, image, ndimage, cv2, 1, options)
            ratios = (harness.speedup(times[0], peer) for peer in times[1:])
            harness.print_row([job.name, image.dtype, *map(harness.milliseconds, times), *ratios])


if __name__ == "__main__":
    main()
