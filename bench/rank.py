"""Times medians and dilations on a photo: beside OpenCV on the CPU, or beside NPP on a GPU.

Each peer's result must equal gfilter's, and each peer is given its fastest route.
"""

from __future__ import annotations

import argparse
import ctypes
import ctypes.util
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

import harness
import numpy as np
from engine import ISAS, Engine, Pixels
from gpu import Rig, milliseconds
from nvidia_peers import Npp, Pair, Surface, device_seconds, find_torch

GPU_SHAPE = (4000, 6000)
SLOW_SECONDS = 0.02  # a route of NPP's that takes longer is timed by a single call


@dataclass
class Job:
    name: str
    size: int
    disc: bool = False

    def spec(self) -> str:
        return f"{self.name}:{self.size}{',disc' if self.disc else ''}"

    def footprint(self) -> Pixels:
        radius = self.size // 2
        y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
        return np.array((x * x + y * y <= radius * radius) | (not self.disc), np.uint8)


JOBS = (
    Job("median", 3),
    Job("median", 5),
    Job("median", 9),
    Job("median", 15),
    Job("median", 31),
    Job("dilate", 15),
    Job("dilate", 31),
    Job("dilate", 31, disc=True),
)


def deeper(photo: Pixels) -> tuple[Pixels, Pixels]:
    """As 16 bits and as floats, with noise in the bits that the photo lacks."""
    levels = photo + np.random.default_rng(0).random(photo.shape, np.float32)
    return np.minimum(levels * 256, 65535).astype(np.uint16), levels / 256


def on_the_cpu(engine: Engine, photo: Pixels, jobs: list[Job], options: argparse.Namespace) -> None:
    cv2 = harness.find_module("OpenCV", "cv2")
    if cv2:
        cv2.setNumThreads(options.threads)
    peer = f"OpenCV {cv2.__version__}" if cv2 else "OpenCV"
    harness.print_header(
        f"{photo.shape[1]} x {photo.shape[0]} RGB, {options.threads} threads of {engine.isa}",
        ("Job", "gfilter", peer, "Ahead by", "16 bits", "Floats"),
    )
    pictures = dict(zip(("ours", "words", "floats"), (photo, *deeper(photo)), strict=True))
    results = {name: np.empty_like(picture) for name, picture in pictures.items()}
    theirs = np.empty_like(photo)
    for job in jobs:
        engine.prepare([job.spec()], 1, "clamp", False, 0)
        contenders = {name: partial(engine.run, pictures[name], results[name]) for name in pictures}
        if cv2 and job.name == "median":
            contenders["peer"] = partial(cv2.medianBlur, photo, job.size, theirs)
        elif cv2:
            contenders["peer"] = partial(cv2.dilate, photo, job.footprint(), theirs)
        clock = time.process_time if options.cpu_time else time.perf_counter
        times = harness.race(contenders, options.rounds, clock, patience=5)
        if cv2 and not np.array_equal(results["ours"], theirs):
            raise SystemExit(f"{job.spec()}: OpenCV's result differs")
        ours = times["ours"]
        harness.print_row(
            (
                f"`{job.spec()}`",
                *map(harness.milliseconds, (ours, times.get("peer"))),
                harness.speedup(ours, times.get("peer")),
                *(f"{times[name] / ours:.1f}x the time" for name in ("words", "floats")),
            )
        )


class NppRanks:
    """These functions have no border, so the margins are filled outside the timing."""

    def __init__(self, torch: ModuleType, npp: Npp) -> None:
        self.torch, self.npp = torch, npp
        name = ctypes.util.find_library("nppim") or "/usr/local/cuda/lib64/libnppim.so"
        self.morphology = Npp(torch, ctypes.CDLL(name), npp.pixels)
        margin = max(job.size for job in JOBS) // 2
        self.sources, self.halves = npp.surfaces(margin), npp.surfaces(margin)
        self.targets = npp.surfaces(0)

    def step(
        self, name: str, window: Pixels, source: Surface, target: Surface, extra_rows: int
    ) -> Callable[[], None]:
        size = Pair(self.npp.size.x, self.npp.size.y + 2 * extra_rows)
        images = (
            source.row(-extra_rows),
            source.pitch,
            target.row(-extra_rows),
            target.pitch,
            size,
        )
        height, width = window.shape
        shape = (Pair(width, height), Pair(width // 2, height // 2))
        memory = self.torch.from_numpy(window.copy()).cuda()
        if name == "FilterMedian":
            needed = ctypes.c_uint32()
            self.npp.call("FilterMedianGetBufferSize", size, shape[0], ctypes.byref(needed))
            memory = self.torch.empty(needed.value + 1, dtype=self.torch.uint8, device="cuda")

        def run() -> None:
            address = ctypes.c_void_p(memory.data_ptr())
            if name == "Dilate":
                self.morphology.call(name, *images, address, *shape)
            else:
                self.npp.call(name, *images, *shape, *([address] if name == "FilterMedian" else []))

        return run

    def route(self, name: str, job: Job, two_passes: bool) -> float:
        window = job.footprint()
        rounds = [
            [
                self.step(name, window[:1], source, half, job.size // 2),
                self.step(name, window[:, :1], half, target, 0),
            ]
            if two_passes
            else [self.step(name, window, source, target, 0)]
            for source, half, target in zip(self.sources, self.halves, self.targets, strict=True)
        ]

        def once() -> float:
            self.torch.cuda.synchronize()
            start = time.perf_counter()
            for step in rounds[0]:
                step()
            self.torch.cuda.synchronize()
            return time.perf_counter() - start

        # The first call also loads the kernel, which is nothing beside a second.
        seconds = once()
        seconds = seconds if seconds > 1 else once()
        if seconds > SLOW_SECONDS:
            return seconds
        return device_seconds(self.torch, lambda i: [step() for step in rounds[i]])

    def best(self, job: Job, expected: Pixels) -> tuple[float, str]:
        routes = [("FilterMedian" if job.name == "median" else "Dilate", False)]
        if job.name == "dilate" and not job.disc:
            routes += [("FilterMax", False), ("Dilate", True), ("FilterMax", True)]
        times = []
        for name, two_passes in routes:
            times.append((self.route(name, job, two_passes), name + two_passes * ", twice"))
            if not np.array_equal(self.targets[0].inside.cpu().numpy(), expected):
                raise SystemExit(f"{job.spec()}: the result of NPP's {name} differs")
        return min(times)


def on_a_gpu(device: str, photo: Pixels, jobs: list[Job], depths: bool) -> None:
    rows, columns = (np.arange(side) for side in GPU_SHAPE)
    pixels = np.ascontiguousarray(photo[rows % photo.shape[0]][:, columns % photo.shape[1]])
    torch = find_torch()
    npp = Npp.find(torch, pixels) if torch else None
    peer = NppRanks(torch, npp) if torch and npp else None
    with tempfile.TemporaryDirectory() as top:
        pictures = (pixels, *(deeper(pixels) if depths else ()))
        rig, *deep = (Rig(device, Path(tempfile.mkdtemp(dir=top)), each) for each in pictures)
        copy = rig.time("copy")
        harness.print_header(
            f"6000 x 4000 RGB on {copy.device}, where a copy takes {milliseconds(copy.seconds)}",
            ("Job", "gfilter", "NPP", "Its route", "Ahead by", "Copies' time")
            + depths * ("16 bits", "Floats"),
        )
        for job in jobs:
            ours = rig.time("filter", job.spec()).seconds
            result = np.fromfile(rig.output, np.uint8).reshape(pixels.shape)
            theirs, route = peer.best(job, result) if peer else (None, "")
            harness.print_row(
                (
                    f"`{job.spec()}`",
                    *map(milliseconds, (ours, theirs)),
                    route,
                    harness.speedup(ours, theirs),
                    f"{ours / copy.seconds:.1f}",
                    *(f"{d.time('filter', job.spec()).seconds / ours:.1f}x the time" for d in deep),
                )
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="8-bit RGB; a GPU gets it tiled to 24 MP")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--isa", choices=ISAS, default=ISAS[-1], help="at most this")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--bytes-only", action="store_true", help="no other depths on a GPU")
    parser.add_argument("--only", nargs="+", metavar="SPEC", help="such as median:3")
    options = parser.parse_args()
    jobs = [job for job in JOBS if not options.only or job.spec() in options.only]
    print(harness.machine())
    engine = Engine("cpu", options.threads, options.isa)
    photo = engine.load(options.photo)
    if options.device == "cpu":
        on_the_cpu(engine, photo, jobs, options)
    else:
        on_a_gpu(options.device, photo, jobs, not options.bytes_only)
    engine.close()


if __name__ == "__main__":
    main()
