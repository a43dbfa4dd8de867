"""Times the GPU kernels beside NPP, torch.topk, a device copy and plain one-pixel kernels."""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import harness
import numpy as np
from nvidia_peers import Array, Npp, find_torch, topk_seconds

DIFFUSION_STEPS = 240


@dataclass
class Timing:
    seconds: float  # from the first kernel's start to the last one's end
    busy: float  # without the gaps between kernels: what baselines are given
    device: str


class Rig:
    """Runs gpu_kernels on one picture. That fails if a result differs from the CPU's."""

    def __init__(self, device: str, folder: Path, pixels: Array) -> None:
        self.device, self.pixels = device, pixels
        self.input, self.output = folder / "input.raw", folder / "output.raw"
        pixels.tofile(self.input)

    def time(
        self, job: str, spec: str = "identity", count: int = 1, mask: Path | None = None
    ) -> Timing:
        height, width, channels = self.pixels.shape
        shape = (width, height, channels, self.pixels.itemsize)
        program = Path(__file__).with_name("gpu_kernels")
        words = [program, self.device, self.input, *shape, job, spec, count, self.output]
        words += [mask] if mask else []
        line = subprocess.check_output([str(word) for word in words], text=True)
        seconds, busy, device = line.strip().split(" ", 2)
        return Timing(float(seconds), float(busy), device)

    def check_peer(self, theirs: Array) -> None:
        """NPP truncates, and does so twice in a separable filter."""
        ours = np.fromfile(self.output, np.uint8).reshape(self.pixels.shape)
        worst = int(np.abs(ours.astype(np.int16) - theirs).max())
        if worst > 2:
            raise SystemExit(f"NPP's result is {worst} levels from ours: not the same job")


def milliseconds(seconds: float | None) -> str:
    return "skipped" if seconds is None else f"{seconds * 1000:.3f} ms"


def dense_weights(side: int) -> Array:
    weights = np.random.default_rng(side).uniform(0.2, 1, (side, side))
    return weights / weights.sum()


def gaussian_weights(sigma: float) -> Array:
    radius = int(4 * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return weights / weights.sum()


def as_spec(weights: Array) -> str:
    return "; ".join(" ".join(f"{weight:.9g}" for weight in row) for row in weights)


def filters(rig: Rig, npp: Npp | None) -> None:
    copy = rig.time("copy")
    harness.print_header(
        f"Filters on {copy.device}, where a copy takes {milliseconds(copy.seconds)}",
        ("Job", "gfilter", "NPP", "Ahead by", "Plain kernel", "Copies' time"),
    )
    sharpen = np.array([[0.0, -1, 0], [-1, 5, -1], [0, -1, 0]])
    for name, spec, weights in (
        ("`sharpen`", "sharpen", sharpen),
        ("dense 7 x 7", as_spec(dense_weights(7)), dense_weights(7)),
        ("dense 15 x 15", as_spec(dense_weights(15)), dense_weights(15)),
        ("`blur:2`", "blur:2", gaussian_weights(2)),
        ("`blur:10`", "blur:10", gaussian_weights(10)),
    ):
        is_dense = weights.ndim == 2
        plain = milliseconds(rig.time("plain", spec).busy) if is_dense else ""
        ours = rig.time("filter", spec).seconds
        theirs = None
        if npp:
            theirs, result = npp.dense(weights) if is_dense else npp.separable(weights)
            rig.check_peer(result)
        times = (milliseconds(ours), milliseconds(theirs), harness.speedup(ours, theirs))
        harness.print_row((name, *times, plain, f"{ours / copy.seconds:.2f}"))


def diffusion(rig: Rig) -> None:
    ours = rig.time("filter", "laplace", DIFFUSION_STEPS)
    plain = rig.time("plain", "laplace", DIFFUSION_STEPS).busy
    harness.print_header(
        f"Diffusion of one float plane on {ours.device}",
        ("Job", "gfilter", "One step a launch", "Ahead by"),
    )
    cells = rig.pixels.size * DIFFUSION_STEPS
    rates = (f"{cells / seconds / 1e9:,.0f} G cells/s" for seconds in (ours.seconds, plain))
    job = f"`laplace -i {DIFFUSION_STEPS}`"
    harness.print_row((job, *rates, harness.speedup(ours.seconds, plain)))


def brightest(device: str, folder: Path, noise: Array, torch: ModuleType | None) -> None:
    harness.print_header("Brightest pixels", ("Job", "gfilter", "`torch.topk`", "Ahead by"))
    blown_out = noise.copy()
    blown_out[len(noise) // 8 : len(noise) // 2, noise.shape[1] // 4 :] = 255
    pictures = {"noise": noise, "flat": np.full_like(noise, 90), "blown out": blown_out}
    for name, pixels in pictures.items():
        rig = Rig(device, folder, pixels)
        for k in (10, 1000):
            ours = rig.time("top", count=k).seconds
            theirs = topk_seconds(torch, pixels, k) if torch else None
            times = (milliseconds(ours), milliseconds(theirs), harness.speedup(ours, theirs))
            harness.print_row((f"`--top {k}`, {name}", *times))


def sweep(rig: Rig, npp: Npp | None, folder: Path) -> None:
    """Looks for cliffs beside the cases above."""
    harness.print_header("Other sizes and layouts", ("Job", "gfilter", "NPP", "Ahead by"))

    def report(name: str, ours: Timing, theirs: float | None) -> None:
        peer = milliseconds(theirs) if theirs else ""
        harness.print_row(
            (name, milliseconds(ours.seconds), peer, harness.speedup(ours.seconds, theirs))
        )

    for side in (3, 5, 9, 11, 21, 31, 63):
        weights = dense_weights(side)
        theirs = npp.dense(weights)[0] if npp else None
        report(f"dense {side} x {side}", rig.time("filter", as_spec(weights)), theirs)
    for sigma in (1, 4, 5, 30, 100):
        theirs = npp.separable(gaussian_weights(sigma))[0] if npp else None
        report(f"`blur:{sigma}`", rig.time("filter", f"blur:{sigma}"), theirs)
    for size in (3, 31, 63, 127, 255):
        report(f"`box:{size}`", rig.time("filter", f"box:{size}"), None)
    layouts = {
        "odd width": rig.pixels[:, :-1],
        "grey": rig.pixels[:, :, :1],
        "16-bit": rig.pixels.astype(np.uint16) * 257,
        "float": rig.pixels.astype(np.float32) / 255,
    }
    for layout, pixels in layouts.items():
        other = Rig(rig.device, folder, pixels)
        specs = {"`sharpen`": "sharpen", "dense 15 x 15": as_spec(dense_weights(15))}
        specs.update({f"`{spec}`": spec for spec in ("blur:2", "box:255")})
        for name, spec in specs.items():
            report(f"{name}, {layout}", other.time("filter", spec), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--size", nargs=2, type=int, default=(6000, 4000), metavar=("W", "H"))
    parser.add_argument("--sweep", action="store_true", help="other sizes and layouts too")
    options = parser.parse_args()

    width, height = options.size
    noise = np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)
    print(f"{width} x {height} 8-bit RGB noise; {harness.machine()}\n")
    torch = find_torch()
    npp = Npp.find(torch, noise) if torch else None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        filters(Rig(options.device, folder, noise), npp)
        diffusion(Rig(options.device, folder, noise[:, :, :1].astype(np.float32)))
        brightest(options.device, folder, noise, torch)
        if options.sweep:
            sweep(Rig(options.device, folder, noise), npp, folder)


if __name__ == "__main__":
    main()
