"""Times resize, bilateral and diffuse: on a photo beside OpenCV, or on a GPU beside NVIDIA's code.

python3 build/bench/photo_work.py photo.jpg
python3 build/bench/photo_work.py --gpu
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import harness
import numpy as np
from engine import ISAS, Engine
from gpu import Rig, milliseconds
from nvidia_peers import Npp, find_torch, resize_seconds

COLUMNS = ("Job", "gfilter", "Peer", "The peer", "Ahead by")
SIGMAS = (1.5, 3.5)
RANGE = 20
STEPS = 100
DIFFUSE = f"`diffuse -i {STEPS}`"
LAPLACE = f"`laplace -i {STEPS}`"


def on_cpu(options: argparse.Namespace) -> None:
    cv2 = harness.find_module("OpenCV", "cv2")
    clock = time.process_time if options.cpu_time else time.perf_counter
    with closing(Engine("cpu", options.threads, options.isa)) as engine:
        photo = engine.load(options.photo)
        height, width, _ = photo.shape
        scale = min(1600 / max(width, height), 1)
        small = np.empty((int(height * scale + 0.5), int(width * scale + 0.5), 3), np.uint8)
        full = np.empty_like(photo)

        def ours(spec: str, steps: int = 1) -> None:
            engine.prepare([spec], steps, "mirror", False, 0)
            engine.run(photo, small if spec.startswith("resize") else full)

        def row(name: str, own: Callable[[], object], by: str, peer: Callable[[], object]) -> None:
            times = harness.race({"own": own, "peer": peer}, options.rounds, clock)
            cells = map(harness.milliseconds, (times["own"], times["peer"]))
            harness.print_row((name, *cells, by, harness.speedup(times["own"], times["peer"])))

        title = f"{options.photo.name} ({engine.isa}; threads: {options.threads})"
        harness.print_header(title, COLUMNS)
        if cv2:
            cv2.setNumThreads(options.threads)
            shrink = partial(cv2.resize, photo, small.shape[1::-1], small, 0, 0, cv2.INTER_AREA)
            row("`resize:1600`", partial(ours, "resize:1600"), "`INTER_AREA`", shrink)
            for sigma in SIGMAS:
                diameter = 2 * int(2 * sigma + 0.5) + 1
                smooth = partial(cv2.bilateralFilter, photo, diameter, RANGE, sigma, full)
                spec = f"bilateral:{sigma}"
                row(f"`{spec}`", partial(ours, spec), "`bilateralFilter`", smooth)
        row(DIFFUSE, partial(ours, "diffuse", STEPS), LAPLACE, partial(ours, "laplace", STEPS))


def on_gpu() -> None:
    noise = np.random.default_rng(1).integers(0, 256, (4000, 6000, 3), np.uint8)
    torch = find_torch()
    npp = Npp.find(torch, noise) if torch else None
    harness.print_header("6000 x 4000 8-bit RGB on the GPU", COLUMNS)

    def row(name: str, own: float, by: str, peer: float | None) -> None:
        cells = (milliseconds(own), milliseconds(peer))
        harness.print_row((name, *cells, by, harness.speedup(own, peer)))

    with tempfile.TemporaryDirectory() as folder:
        rig = Rig("gpu", Path(folder), noise)
        theirs = resize_seconds(torch, noise, 0.25) if torch else None
        row("`resize:25%`", rig.time("filter", "resize:25%").seconds, "PyTorch", theirs)
        for sigma in SIGMAS:
            spec = f"bilateral:{sigma}"
            theirs = npp.bilateral(sigma, RANGE) if npp else None
            row(f"`{spec}`", rig.time("filter", spec).seconds, "NPP", theirs)
        diffuse, laplace = (rig.time("filter", name, STEPS) for name in ("diffuse", "laplace"))
        row(DIFFUSE, diffuse.seconds, LAPLACE, laplace.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("photo", nargs="?", type=Path, help="an upright 8-bit RGB picture")
    where.add_argument("--gpu", action="store_true")
    parser.add_argument("--threads", type=int, default=harness.available_cpus(), help="each side's")
    parser.add_argument("--isa", choices=ISAS, default=ISAS[-1], help="the most gfilter may use")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--cpu-time", action="store_true", help="instead of elapsed time")
    options = parser.parse_args()
    if options.gpu:
        on_gpu()
    else:
        on_cpu(options)


if __name__ == "__main__":
    main()
