"""Times large kernels and deconvolution on a photo: beside OpenCV and scikit-image on the CPU, or
beside cuFFT and CuPy on a GPU.

Each peer is given floats ready-made and its fastest route, and its result is compared with ours.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import ModuleType

import harness
import numpy as np
from engine import ISAS, Engine, Pixels
from gpu import Rig, dense_weights, milliseconds
from nvidia_peers import Array

GPU_SHAPE = (4000, 6000)
SIDES = (63, 127)
BLUR_SIDE = 31
STEPS = 20


def kernel_file(folder: Path, side: int) -> str:
    path = folder / f"dense{side}.txt"
    np.savetxt(path, dense_weights(side))
    return str(path)


def require_close(peer: str, ours: Pixels, theirs: Pixels, margin: int, levels: float) -> None:
    """Away from the edges, where the borders differ."""
    inside = (slice(margin, -margin),) * 2
    worst = np.abs(ours[inside] - np.clip(theirs[inside], 0, 255)).max()
    if not worst <= levels:
        raise SystemExit(f"{peer}'s result is {worst} levels from ours: not the same job")


def filter2d_routes(
    cv2: ModuleType, pool: ThreadPoolExecutor, threads: int, floats: Pixels, weights: Pixels
) -> dict[str, Callable[[], object]]:
    """OpenCV's transforms use one thread, so it also gets a strip for each, whole or in planes."""
    reach = len(weights) // 2
    cuts = np.linspace(0, len(floats), threads + 1).astype(int)
    strips = [floats[max(cuts[i] - reach, 0) : cuts[i + 1] + reach] for i in range(threads)]
    planes = [np.ascontiguousarray(strip[..., c]) for strip in strips for c in range(3)]

    def route(parts: list[Pixels]) -> Callable[[], object]:
        results = [np.empty_like(part) for part in parts]
        return lambda: list(pool.map(lambda a, b: cv2.filter2D(a, -1, weights, b), parts, results))

    return {"one call": route([floats]), "strips": route(strips), "planes": route(planes)}


def on_the_cpu(engine: Engine, photo: Pixels, folder: Path, options: argparse.Namespace) -> None:
    clock = time.process_time if options.cpu_time else time.perf_counter
    pool = ThreadPoolExecutor(options.threads)
    floats = photo.astype(np.float32)
    ours = np.empty_like(floats)
    run = partial(engine.run, floats, ours)
    harness.print_header(
        f"{photo.shape[1]} x {photo.shape[0]} floats, {options.threads} threads of {engine.isa}",
        ("Job", "gfilter", "Peer", "Its route", "Ahead by"),
    )

    def report(job: str, seconds: float, peer: dict[str, float]) -> None:
        route = min(peer, key=peer.__getitem__, default="")
        times = map(harness.milliseconds, (seconds, peer.get(route)))
        harness.print_row((job, *times, route, harness.speedup(seconds, peer.get(route))))

    cv2 = harness.find_module("OpenCV", "cv2") if "fft" in options.only else None
    for side in SIDES if "fft" in options.only else ():
        engine.prepare([kernel_file(folder, side)], 1, "mirror", False, 0, by_fft=True)
        weights = dense_weights(side).astype(np.float32)
        routes = filter2d_routes(cv2, pool, options.threads, floats, weights) if cv2 else {}
        times = harness.race({"ours": run, **routes}, options.rounds, clock, patience=3)
        if cv2:
            require_close("OpenCV", ours, cv2.filter2D(floats, -1, weights), 1, 0.01)
        peer = {f"`filter2D`, {name}": times[name] for name in routes}
        report(f"dense {side} x {side}", times["ours"], peer)

    if "deconvolve" in options.only:
        engine.prepare([kernel_file(folder, BLUR_SIDE)], 1, "zero", False, 0, deconvolve=STEPS)
        seconds = harness.race({"ours": run}, 3, clock)["ours"]
        peer = scikit_image_seconds(floats, options.threads, clock)
        report(f"`--deconvolve {STEPS}`, {BLUR_SIDE} x {BLUR_SIDE}", seconds, peer)


def scikit_image_seconds(
    floats: Pixels, threads: int, clock: Callable[[], float]
) -> dict[str, float]:
    """One run, as it takes long. It starts from a flat grey, so its pixels are not ours."""
    restoration = harness.find_module("scikit-image", "skimage.restoration")
    fft = harness.find_module("scikit-image", "scipy.fft")
    if not restoration or not fft:
        return {}
    psf = dense_weights(BLUR_SIDE)[::-1, ::-1].astype(np.float32)
    planes = [np.ascontiguousarray(floats[..., c]) for c in range(3)]

    def restore(plane: Pixels) -> None:
        with fft.set_workers(threads):
            restoration.richardson_lucy(plane, psf, STEPS, clip=False)

    start = clock()
    with ThreadPoolExecutor(len(planes) if threads > 1 else 1) as pool:
        list(pool.map(restore, planes))
    return {"`richardson_lucy`, planes side by side": clock() - start}


class CuFft:
    """Circular correlation of whole planes, whose sides are already good ones for cuFFT. Its plans
    are called directly, since CuPy's own functions would add a copy and a scaling."""

    def __init__(self, cupy: ModuleType, pixels: Pixels) -> None:
        self.cupy = cupy
        self.observed = cupy.ascontiguousarray(cupy.asarray(pixels).transpose(2, 0, 1), np.float32)
        self.result = cupy.empty_like(self.observed)
        self.bins = cupy.ascontiguousarray(cupy.fft.rfft2(self.observed))
        from cupyx.scipy.fft import get_fft_plan  # noqa: PLC0415

        self.there = get_fft_plan(self.observed, axes=(1, 2), value_type="R2C")
        self.back = get_fft_plan(self.bins, GPU_SHAPE, axes=(1, 2), value_type="C2R")
        self.ratio = cupy.ElementwiseKernel(
            "float32 d, float32 b", "float32 r", "r = b > 0 ? fminf(d / b, 65536) : 0"
        )

    def spectrum(self, weights: Pixels) -> Array:
        padded = self.cupy.zeros(GPU_SHAPE, np.float32)
        padded[: len(weights), : len(weights)] = self.cupy.asarray(weights / padded.size)
        centred = self.cupy.roll(padded, (-(len(weights) // 2),) * 2, (0, 1))
        return self.cupy.fft.rfft2(centred).conj()

    def correlate(self, planes: Array, spectrum: Array) -> Array:
        self.there.fft(planes, self.bins, self.cupy.cuda.cufft.CUFFT_FORWARD)
        self.bins *= spectrum
        self.back.fft(self.bins, self.result, self.cupy.cuda.cufft.CUFFT_INVERSE)
        return self.result

    def deconvolve(self, spectrum: Array, adjoint: Array) -> Array:
        estimate = self.observed.copy()
        for _ in range(STEPS):
            blurred = self.correlate(estimate, spectrum)
            estimate *= self.correlate(self.ratio(self.observed, blurred, blurred), adjoint)
        return estimate

    def time(self, job: str, weights: Pixels) -> tuple[float, Pixels]:
        spectrum = self.spectrum(weights)
        run = partial(self.correlate, self.observed, spectrum)
        if job == "deconvolve":
            run = partial(self.deconvolve, spectrum, spectrum.conj())
        result = run().transpose(1, 2, 0).get()
        events = [self.cupy.cuda.Event() for _ in range(6)]
        for event in events:
            run()
            event.record()
        events[-1].synchronize()
        times = map(self.cupy.cuda.get_elapsed_time, events[:-1], events[1:])
        return float(statistics.median(times)) / 1000, result


def on_a_gpu(photo: Pixels, folder: Path, options: argparse.Namespace) -> None:
    rows, columns = (np.arange(side) for side in GPU_SHAPE)
    pixels = np.ascontiguousarray(photo[rows % photo.shape[0]][:, columns % photo.shape[1]])
    cupy = harness.find_module("cuFFT and CuPy", "cupy")
    peer = CuFft(cupy, pixels) if cupy else None
    rig = Rig(options.device, folder, pixels)
    jobs = [("fft", side, 1, f"dense {side} x {side}") for side in SIDES]
    jobs += [("deconvolve", BLUR_SIDE, STEPS, f"`--deconvolve {STEPS}`, 31 x 31")]
    for number, (job, side, count, title) in enumerate(
        each for each in jobs if each[0] in options.only
    ):
        ours = rig.time(job, kernel_file(folder, side), count)
        if number == 0:
            columns_named = ("Job", "gfilter", "cuFFT, through CuPy", "Ahead by")
            harness.print_header(f"6000 x 4000 RGB on {ours.device}", columns_named)
        theirs = None
        if peer:
            theirs, result = peer.time(job, dense_weights(side))
            rounded = np.fromfile(rig.output, np.uint8).reshape(pixels.shape)
            require_close("cuFFT", rounded, result, side * count, 0.6)
        times = map(milliseconds, (ours.seconds, theirs))
        harness.print_row((title, *times, harness.speedup(ours.seconds, theirs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="8-bit RGB; a GPU gets it tiled to 24 MP")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--isa", choices=ISAS, default=ISAS[-1], help="at most this")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    jobs = ("fft", "deconvolve")
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    options = parser.parse_args()
    print(harness.machine())
    engine = Engine("cpu", options.threads, options.isa)
    photo = engine.load(options.photo)
    with tempfile.TemporaryDirectory() as folder:
        if options.device == "cpu":
            on_the_cpu(engine, photo, Path(folder), options)
        else:
            on_a_gpu(photo, Path(folder), options)
    engine.close()


if __name__ == "__main__":
    main()
