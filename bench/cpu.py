"""Times gfilter's engine on a photo in memory beside OpenCV and NumPy, and checks the results.

    python3 build/bench/cpu.py photo.jpg            the main table
    python3 build/bench/cpu.py photo.jpg --sweep    other sizes, layouts, borders and chains

It needs NumPy, and for the comparison opencv-python-headless.
"""

from __future__ import annotations

import argparse
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cpu_peers as peers
import harness
import numpy as np
from engine import ISAS, Engine, Pixels

# OpenCV's 8-bit blur has 8-bit weights, and its unsharp mask rounds twice.
MOST_LEVELS_FROM_OPENCV = 4


@dataclass(frozen=True)
class Job:
    name: str
    filters: tuple[str, ...] = ()
    peer: peers.Peer | None = None
    iterations: int = 1
    border: str = "clamp"
    linear: bool = False
    top: int = 0
    picture: str = "RGB"


def with_alpha(photo: Pixels, alpha: Pixels) -> Pixels:
    return np.dstack([photo, np.broadcast_to(alpha, photo.shape[:2]).astype(np.uint8)])


def ascending(photo: Pixels) -> Pixels:
    return np.linspace(0, 65535, photo.size).astype(np.uint16).reshape(photo.shape)


PICTURES: dict[str, Callable[[Pixels], Pixels]] = {
    "RGB": lambda photo: photo,
    "odd width": lambda photo: photo[:, : (photo.shape[1] - 2) | 1],
    "61 wide": lambda photo: np.resize(photo, (photo.size // 183, 61, 3)),
    "grey": lambda photo: photo[:, :, 1:2],
    "RGBA": lambda photo: with_alpha(photo, np.array(255)),
    "translucent": lambda photo: with_alpha(photo, photo[::-1, :, 0]),
    "16-bit": lambda photo: photo.astype(np.uint16) * 257,
    "float": lambda photo: photo.astype(np.float32) / 255,
    "flat": lambda photo: np.full_like(photo, 255),
    "blown out": lambda photo: np.minimum(photo, 63) * 4,
    "ascending": ascending,
}

SHARPEN = peers.dense(np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]))
DIFFUSE = peers.dense(np.array([[0, 0.225, 0], [0.225, 0.1, 0.225], [0, 0.225, 0]]))


def dense(size: int) -> Job:
    """Random weights, which allow neither side a shortcut."""
    kernel = np.random.default_rng(size).uniform(-0.5, 1.5, (size, size))
    kernel /= kernel.sum()
    matrix = "; ".join(" ".join(map(str, row)) for row in kernel)
    return Job(f"dense {size} x {size}", (matrix,), peers.dense(kernel))


def named(spec: str, peer: peers.Peer | None) -> Job:
    return Job(f"`{spec}`", (spec,), peer)


def blur(sigma: float) -> Job:
    return named(f"blur:{sigma}", peers.blur(sigma))


def laplace(steps: int) -> Job:
    peer = peers.in_floats([DIFFUSE] * steps)
    return Job(f"`laplace -i {steps}`", ("laplace",), peer, steps)


def top(count: int) -> Job:
    return Job(f"`--top {count}`", top=count)


def main_jobs() -> Iterator[Job]:
    yield named("sharpen", SHARPEN)
    yield from (dense(7), dense(15), blur(2), blur(10), laplace(100), top(10))


def sweep_jobs() -> Iterator[Job]:
    everyday = (named("sharpen", SHARPEN), dense(7), blur(2))
    for job in (*everyday, named("box:31", peers.box(31))):
        for picture in ("RGB", "odd width", "61 wide", "grey", "RGBA", "16-bit", "float"):
            yield replace(job, picture=picture)
        # OpenCV knows nothing of alpha or linear light.
        yield replace(job, picture="translucent", peer=None)
        yield replace(job, name=f"{job.name}, linear", linear=True, peer=None)
    for job in (*everyday, laplace(20)):
        for border in ("reflect", "mirror", "zero", "wrap", "keep"):
            peer = job.peer if border in peers.BORDERS else None
            yield replace(job, name=f"{job.name}, {border}", border=border, peer=peer)
    yield from map(dense, (3, 5, 9, 11, 13, 21, 31, 63, 95))
    yield from map(blur, (0.5, 1, 5, 20, 50, 100))
    yield from (named(f"box:{size}", peers.box(size)) for size in (3, 7, 15, 63, 127, 255))
    for size in (63, 127, 255):
        yield replace(named(f"box:{size}", peers.box(size)), picture="16-bit")
    yield from map(laplace, (1, 5, 20))
    yield from (named("unsharp", peers.unsharp(2)), named("sobel", peers.sobel))
    yield from (named(spec, None) for spec in ("disc:5", "motion:15,30", "log:2"))
    chain = peers.in_floats([peers.blur(1), SHARPEN])
    yield Job("`blur:1`, `sharpen`", ("blur:1", "sharpen"), chain)
    for count in (10, 1000, 1000000):
        for picture in ("RGB", "grey", "float", "flat", "blown out", "ascending"):
            yield replace(top(count), picture=picture)


def brightness(image: Pixels) -> Pixels:
    """Exact for integer pixels."""
    weights = [2126.0, 7152.0, 722.0] if image.shape[2] >= 3 else [1.0]
    return np.ravel(image[:, :, : len(weights)] @ np.array(weights))


def partition_routes(source: Pixels, count: int) -> dict[str, Callable[[], object]]:
    """NumPy is given ready-made brightness, in whichever type suits it, and need not sort."""
    exact = brightness(source)
    place = max(exact.size - count, 0)
    greys = [exact.astype(np.float32), exact.astype(np.int32)]
    if source.dtype == np.uint8:
        greys.append((exact * (255 / exact.max())).astype(np.uint8))
    return {f"argpartition, {grey.dtype}": partial(np.argpartition, grey, place) for grey in greys}


def check_hits(job: Job, source: Pixels, hits: Pixels) -> None:
    values = brightness(source)
    expected = np.argsort(-values, kind="stable")[: job.top]
    listed = hits[:, 1] * source.shape[1] + hits[:, 0]
    # Floats are ranked in single precision, so near ties may swap.
    close = source.dtype == np.float32 and np.allclose(values[listed], values[expected], rtol=1e-6)
    if not close and not np.array_equal(listed, expected):
        raise SystemExit(f"{job.name}: the list differs from a full sort")


def check_pixels(job: Job, ours: Pixels, theirs: Pixels) -> None:
    white = 1 if ours.dtype == np.float32 else np.iinfo(ours.dtype).max
    # OpenCV filters alpha like a colour.
    difference = np.abs(ours[:, :, :3].astype(np.float32) - theirs[:, :, :3]).max() * 255 / white
    if not difference <= MOST_LEVELS_FROM_OPENCV:
        raise SystemExit(f"{job.name}: the result is {difference:g} levels from OpenCV's")


def measure(job: Job, photo: Pixels, engine: Engine, cv2: Any, options: argparse.Namespace) -> None:
    source = PICTURES[job.picture](photo).copy()
    ours, theirs = np.empty_like(source), np.empty_like(source)
    engine.prepare(job.filters, job.iterations, job.border, job.linear, job.top)
    # The portable path is slow, so it checks a corner; the peer's result checks the whole.
    engine.run(source[:48, :500], None if job.top else ours[:48, :500], verify=True)

    routes = partition_routes(source, job.top) if job.top else {}
    filters = job.peer(cv2, getattr(cv2, peers.BORDERS[job.border])) if job.peer and cv2 else {}
    routes.update({name: partial(route, source, theirs) for name, route in filters.items()})
    routes["gfilter"] = partial(engine.run, source, None if job.top else ours)
    clock = time.process_time if options.cpu_time else time.perf_counter
    times = harness.race(routes, options.rounds, clock, patience=options.rounds / 3)
    if job.top:
        check_hits(job, source, engine.hits())
    elif filters:
        check_pixels(job, ours, theirs)

    own = times.pop("gfilter")
    best = min(times, key=times.__getitem__, default="")
    rival = harness.milliseconds(times.get(best)) if job.peer or job.top else "none"
    ratio = harness.speedup(own, times.get(best))
    harness.print_row([job.name, job.picture, harness.milliseconds(own), rival, best, ratio])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photo", type=Path, help="an 8-bit RGB picture")
    parser.add_argument("--sweep", action="store_true", help="look for cliffs")
    parser.add_argument("--only", default="", metavar="REGEX", help="pick by job and picture")
    parser.add_argument("--device", default="cpu", help="as for gfilter (default: cpu)")
    parser.add_argument("--threads", type=int, default=harness.available_cpus(), help="each side's")
    parser.add_argument("--isa", choices=ISAS, default=ISAS[-1], help="the most gfilter may use")
    parser.add_argument("--rounds", type=int, help="runs to take the median of, if they are quick")
    parser.add_argument("--cpu-time", action="store_true", help="instead of elapsed time")
    options = parser.parse_args()
    options.rounds = options.rounds or (5 if options.sweep else 21)
    return options


def main() -> None:
    options = parse_options()
    cv2 = harness.find_module("OpenCV", "cv2")
    if cv2:
        cv2.setNumThreads(options.threads)
    with closing(Engine(options.device, options.threads, options.isa)) as engine:
        photo = engine.load(options.photo)
        if photo.dtype != np.uint8 or photo.shape[2] != 3:
            raise SystemExit(f"{options.photo}: this needs an 8-bit RGB picture")
        engine.run(photo, np.empty_like(photo))
        print(f"{harness.machine()}.")
        print(f"{options.photo.name}, {photo.shape[1]} x {photo.shape[0]}.")
        print(f"gfilter on {engine.device()} ({engine.isa}), NumPy {np.__version__}", end="")
        print(f", OpenCV {cv2.__version__}" if cv2 else "", end="")
        print(f"; threads: {options.threads}; {'CPU' if options.cpu_time else 'elapsed'} time.")
        columns = ["Job", "Picture", "gfilter", "Peer", "The peer's best route", "Ratio"]
        harness.print_header("Sweep" if options.sweep else "CPU filters", columns)
        for job in sweep_jobs() if options.sweep else main_jobs():
            if re.search(options.only, f"{job.name} {job.picture}"):
                measure(job, photo, engine, cv2, options)


if __name__ == "__main__":
    main()
