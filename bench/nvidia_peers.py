"""NPP and torch.topk, timed by CUDA events on data that is already on the GPU."""

from __future__ import annotations

import ctypes
import ctypes.util
import statistics
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import harness

BUFFERS = 4
ROUNDS = 20
REPLICATE = 2  # NPP_BORDER_REPLICATE
PITCH_ALIGNMENT = 512  # what nppiMalloc gives

Array = Any  # NumPy's or PyTorch's, neither of which need be installed


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_memory", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


def find_torch() -> ModuleType | None:
    torch = harness.find_module("NPP and torch.topk", "torch")
    if torch and not torch.cuda.is_available():
        harness.skip("NPP and torch.topk", "PyTorch sees no CUDA device")
        return None
    return torch


def device_seconds(torch: ModuleType, job: Callable[[int], object]) -> float:
    """The median over calls that are queued back to back, so that the host adds no gaps."""
    for buffer in range(BUFFERS):
        job(buffer)
    events = [torch.cuda.Event(enable_timing=True) for _ in range(ROUNDS + 1)]
    events[0].record()
    for done in range(ROUNDS):
        job(done % BUFFERS)
        events[done + 1].record()
    torch.cuda.synchronize()
    times = (events[i].elapsed_time(events[i + 1]) for i in range(ROUNDS))
    return float(statistics.median(times)) / 1000


def topk_seconds(torch: ModuleType, pixels: Array, k: int) -> float:
    """It is given the brightness ready-made, as floats, and need not sort its answer."""
    weights = torch.tensor([0.2126, 0.7152, 0.0722], device="cuda")
    brightness = (torch.from_numpy(pixels).cuda().float() * weights).sum(2).flatten()
    copies = [brightness.clone() for _ in range(BUFFERS)]
    return device_seconds(torch, lambda i: torch.topk(copies[i], k, sorted=False))


def resize_seconds(torch: ModuleType, pixels: Array, scale: float) -> float:
    """Antialiased bicubic, given floats ready-made in whichever order suits it."""
    floats = torch.from_numpy(pixels).cuda().float().permute(2, 0, 1)[None]

    def seconds(source: Array) -> float:
        copies = [source.clone() for _ in range(BUFFERS)]
        options = {"scale_factor": scale, "mode": "bicubic", "antialias": True}
        resize = torch.nn.functional.interpolate
        return device_seconds(torch, lambda i: resize(copies[i], **options))

    return min(seconds(floats), seconds(floats.contiguous()))


class Surface:
    """8-bit RGB on the GPU with aligned rows, inside `margin` replicated pixels."""

    def __init__(self, torch: ModuleType, pixels: Array, margin: int) -> None:
        height, width, _ = pixels.shape
        self.margin = margin
        self.left = -(-margin // PITCH_ALIGNMENT) * PITCH_ALIGNMENT
        padded_width = -(-(self.left + width + margin) // PITCH_ALIGNMENT) * PITCH_ALIGNMENT
        rows = torch.arange(-margin, height + margin).clamp(0, height - 1)
        columns = torch.arange(-self.left, padded_width - self.left).clamp(0, width - 1)
        self.all = torch.from_numpy(pixels).cuda()[rows][:, columns].contiguous()
        self.inside = self.all[margin : margin + height, self.left : self.left + width]
        self.pitch = padded_width * 3

    def row(self, y: int) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.inside.data_ptr() + y * self.pitch)


class Npp:
    """Each method returns the seconds of NPP's fastest route, and its result."""

    def __init__(self, torch: ModuleType, library: ctypes.CDLL, pixels: Array) -> None:
        self.torch, self.library, self.pixels = torch, library, pixels
        self.size = Pair(pixels.shape[1], pixels.shape[0])
        gpu = torch.cuda.get_device_properties(0)
        self.context = StreamContext(
            multiprocessors=gpu.multi_processor_count,
            threads_per_multiprocessor=gpu.max_threads_per_multi_processor,
            threads_per_block=1024,
            shared_memory=gpu.shared_memory_per_block,
            major=gpu.major,
            minor=gpu.minor,
        )

    @classmethod
    def find(cls, torch: ModuleType, pixels: Array) -> Npp | None:
        for name in (ctypes.util.find_library("nppif"), "/usr/local/cuda/lib64/libnppif.so"):
            try:
                return cls(torch, ctypes.CDLL(name or "libnppif.so"), pixels)
            except OSError:
                continue
        harness.skip("NPP", "there is no libnppif")
        return None

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, f"nppi{name}_8u_C3R_Ctx")(*arguments, self.context)
        if status != 0:
            raise RuntimeError(f"nppi{name} returned {status}")

    def surfaces(self, margin: int) -> Sequence[Surface]:
        return [Surface(self.torch, self.pixels, margin) for _ in range(BUFFERS)]

    def dense(self, weights: Array) -> tuple[float, Array]:
        sources, targets = self.surfaces(0), self.surfaces(0)
        side = len(weights)
        # NPP convolves, so it is given the kernel turned round.
        floats = self.torch.tensor(weights).flip(0, 1).float().cuda()

        def route(name: str, kernel: Array, *divisor: int) -> float:
            def job(i: int) -> None:
                source = (sources[i].row(0), sources[i].pitch, self.size, Pair(0, 0))
                target = (targets[i].row(0), targets[i].pitch, self.size)
                shape = (Pair(side, side), Pair(side // 2, side // 2))
                address = ctypes.c_void_p(kernel.data_ptr())
                self.call(name, *source, *target, address, *shape, *divisor, REPLICATE)

            return device_seconds(self.torch, job)

        seconds = route("FilterBorder32f", floats)
        if (weights == weights.round()).all():
            seconds = min(seconds, route("FilterBorder", floats.int(), 1))
        return seconds, targets[0].inside.cpu().numpy()

    def separable(self, weights: Array) -> tuple[float, Array]:
        """These functions have no border, so the margins are filled outside the timing."""
        radius = len(weights) // 2
        sources, halves, targets = self.surfaces(radius), self.surfaces(radius), self.surfaces(0)
        floats = self.torch.tensor(weights).float().cuda()
        kernel = (ctypes.c_void_p(floats.data_ptr()), len(weights), radius)
        taller = Pair(self.size.x, self.size.y + 2 * radius)

        def job(i: int) -> None:
            source, half, target = sources[i], halves[i], targets[i]
            across = (source.row(-radius), source.pitch, half.row(-radius), half.pitch, taller)
            down = (half.row(0), half.pitch, target.row(0), target.pitch, self.size)
            self.call("FilterRow32f", *across, *kernel)
            self.call("FilterColumn32f", *down, *kernel)

        return device_seconds(self.torch, job), targets[0].inside.cpu().numpy()

    def bilateral(self, sigma: float, levels: float) -> float:
        """Only the seconds: its window is a square, so its pixels are not ours."""
        sources, targets = self.surfaces(0), self.surfaces(0)
        variances = (ctypes.c_float(levels**2), ctypes.c_float(sigma**2))
        window = (int(2 * sigma + 0.5), 1, *variances, REPLICATE)

        def job(i: int) -> None:
            source = (sources[i].row(0), sources[i].pitch, self.size, Pair(0, 0))
            target = (targets[i].row(0), targets[i].pitch, self.size)
            self.call("FilterBilateralGaussBorder", *source, *target, *window)

        return device_seconds(self.torch, job)
