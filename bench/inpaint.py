"""Times `inpaint`: beside SciPy's direct solver and PyAMG on the CPU, or beside diffusion on a GPU.

The plate's edge is a harmonic function, so every solver's error is known exactly.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import harness
import numpy as np
from engine import ISAS, Engine, Pixels
from gpu import Rig

SIDE = 1024
TOLERANCE = 0.05  # in 8-bit levels
STEPS_AT_ONCE = 50_000
MOST_STEPS = 5_000_000
UHD = (2160, 3840)


class Plate:
    """A saddle, whose inside has been cleared."""

    def __init__(self) -> None:
        y, x = np.mgrid[:SIDE, :SIDE] / (SIDE - 1)
        self.solution = (1 + x * x - y * y) / 2
        self.pixels = self.solution.astype(np.float32)[..., None]
        self.pixels[1:-1, 1:-1] = 0

    def error(self, inside: Pixels) -> float:
        return float(np.abs(inside.ravel() - self.solution[1:-1, 1:-1].ravel()).max() * 255)

    def right_side(self) -> Pixels:
        edge = self.pixels[..., 0].astype(float)
        return np.ravel(edge[:-2, 1:-1] + edge[2:, 1:-1] + edge[1:-1, :-2] + edge[1:-1, 2:])


def print_plate_row(name: str, seconds: float, error: float, ours: float | None) -> None:
    ahead = harness.speedup(ours, seconds) if ours else ""
    harness.print_row((name, harness.milliseconds(seconds), f"{error:.2g}", ahead))


def time_inpaint(engine: Engine, plate: Plate, options: argparse.Namespace) -> float:
    result = np.empty_like(plate.pixels)
    engine.prepare(["inpaint"], 1, "clamp", False, 0)
    run = partial(engine.run, plate.pixels, result)
    seconds = harness.race({"ours": run}, options.rounds, options.clock)["ours"]
    harness.print_header(
        f"{SIDE} x {SIDE} floats, all but the border, on {engine.device()}; from host to host",
        ("Solver", "Time", "Error in levels", "`inpaint` is ahead by"),
    )
    print_plate_row("`inpaint`", seconds, plate.error(result[1:-1, 1:-1]), None)
    return seconds


def cpu_peers(plate: Plate, options: argparse.Namespace) -> dict[str, Callable[[], Any]]:
    """Each gets its matrix for nothing. PyAMG is told how many cycles are just enough."""
    sparse = harness.find_module("SciPy", "scipy.sparse")
    linalg = sparse and harness.find_module("SciPy", "scipy.sparse.linalg")
    if not sparse or not linalg:
        return {}
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (SIDE - 2, SIDE - 2))
    matrix, right = sparse.kronsum(line, line, "csr"), plate.right_side()
    peers: dict[str, Callable[[], Any]] = {}
    if "spsolve" in options.only:
        # The ordering for symmetric matrices is its fastest.
        peers["SciPy's `spsolve`"] = partial(linalg.spsolve, matrix.tocsc(), right, "MMD_AT_PLUS_A")
    pyamg = harness.find_module("PyAMG", "pyamg") if "pyamg" in options.only else None
    if pyamg:
        errors: list[float] = []
        classical = pyamg.ruge_stuben_solver
        classical(matrix).solve(right, tol=1e-9, callback=lambda x: errors.append(plate.error(x)))
        cycles = 1 + sum(error > TOLERANCE for error in errors)
        peers[f"PyAMG, {cycles} cycles"] = lambda: classical(matrix).solve(
            right, tol=0, maxiter=cycles
        )
    return peers


def diffuse(engine: Engine, plate: Plate) -> tuple[int, float, float]:
    """Steps, seconds and error, when it is within the tolerance or has stopped gaining."""
    pixels, result = plate.pixels.copy(), np.empty_like(plate.pixels)
    engine.prepare(["laplace:1"], STEPS_AT_ONCE, "keep", False, 0)
    engine.run(pixels, result)
    steps, seconds, error = 0, 0.0, plate.error(pixels[1:-1, 1:-1])
    while error > TOLERANCE and steps < MOST_STEPS:
        start = time.perf_counter()
        engine.run(pixels, result)
        taken = time.perf_counter() - start
        left = plate.error(result[1:-1, 1:-1])
        if left >= error:
            break
        steps, seconds, error = steps + STEPS_AT_ONCE, seconds + taken, left
        pixels, result = result, pixels
    return steps, seconds, error


def race_on_the_plate(engine: Engine, options: argparse.Namespace) -> None:
    plate = Plate()
    peers = cpu_peers(plate, options) if options.device == "cpu" else {}
    ours = time_inpaint(engine, plate, options)
    for name, solve in peers.items():
        start = options.clock()
        inside = solve()
        print_plate_row(name, options.clock() - start, plate.error(inside), ours)
    if options.device != "cpu":
        steps, seconds, error = diffuse(engine, plate)
        print_plate_row(f"`laplace:1 -b keep -i {steps}`", seconds, error, ours)


def fill_a_photo(engine: Engine, folder: Path, options: argparse.Namespace) -> None:
    photo = engine.load(options.photo)
    rows, columns = (np.arange(side) % photo.shape[axis] for axis, side in enumerate(UHD))
    pixels = np.ascontiguousarray(photo[rows][:, columns])
    mask = (np.random.default_rng(0).random((*UHD, 1)) >= 0.05) * np.uint8(255)
    mask.tofile(folder / "mask.raw")
    rig = None if options.device == "cpu" else Rig(options.device, folder, pixels)
    harness.print_header(
        f"{UHD[1]} x {UHD[0]} RGB, from a random 5% of its pixels",
        ("Job", "From host to host", *(("On the device", "Frames a second") if rig else ())),
    )
    result = np.empty_like(pixels)
    for spec in options.specs:
        engine.prepare([spec], 1, "clamp", False, 0, mask=mask)
        run = partial(engine.run, pixels, result)
        cells = [
            harness.milliseconds(harness.race({spec: run}, options.rounds, options.clock)[spec])
        ]
        if rig:
            seconds = rig.time("filter", spec, mask=folder / "mask.raw").seconds
            cells += [harness.milliseconds(seconds), f"{1 / seconds:.0f}"]
        harness.print_row((f"`{spec}`", *cells))
    print("\nKämper, Chizhov and Weickert report over 60 frames a second on a GTX 1080 Ti.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="8-bit RGB; it is cut or tiled to 4K")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--isa", choices=ISAS, default=ISAS[-1], help="at most this")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--specs", nargs="+", default=("inpaint", "inpaint:1"), help="for 4K")
    parts = ("plate", "spsolve", "pyamg", "4k")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    options.clock = time.process_time if options.cpu_time else time.perf_counter
    print(harness.machine())
    engine = Engine(options.device, options.threads, options.isa)
    if set(options.only) - {"4k"}:
        race_on_the_plate(engine, options)
    if "4k" in options.only:
        with tempfile.TemporaryDirectory() as folder:
            fill_a_photo(engine, Path(folder), options)
    engine.close()


if __name__ == "__main__":
    main()
