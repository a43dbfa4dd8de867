"""gfilter's engine on NumPy arrays of shape (height, width, channels), through engine.c."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

# In the order of gf_isa and gf_sample.
ISAS = ("portable", "avx2", "avx512")
SAMPLES = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))


class _Image(ctypes.Structure):
    """A gf_image."""

    _fields_ = [
        ("width", ctypes.c_int),
        ("height", ctypes.c_int),
        ("channels", ctypes.c_int),
        ("has_alpha", ctypes.c_bool),
        ("sample", ctypes.c_int),
        ("pixels", ctypes.c_void_p),
        ("stride", ctypes.c_ssize_t),
    ]


def _view(pixels: Pixels) -> object:
    height, width, channels = pixels.shape
    layout = (width, height, channels, channels % 2 == 0, SAMPLES.index(pixels.dtype))
    return ctypes.byref(_Image(*layout, pixels.ctypes.data, pixels.strides[0]))


class Engine:
    def __init__(self, device: str, threads: int, isa: str) -> None:
        path = Path(__file__).with_name("libbench_engine.so")
        if not path.exists():
            raise SystemExit(
                "Build with -DGFILTER_BUILD_BENCH=ON, and run the copy in build/bench."
            )
        self._library = ctypes.CDLL(str(path))
        self._library.bench_create.restype = ctypes.c_void_p
        self._handle = ctypes.c_void_p(self._library.bench_create())
        self._top = 0
        self._call("start", device.encode(), threads, ISAS.index(isa))
        self.isa = self._text("isa_name", ISAS.index(isa))

    def close(self) -> None:
        self._library.bench_free(self._handle)

    def _text(self, name: str, *arguments: object) -> str:
        function = getattr(self._library, f"bench_{name}")
        function.restype = ctypes.c_char_p
        return str(function(*arguments).decode())

    def _call(self, name: str, *arguments: object) -> None:
        function = getattr(self._library, f"bench_{name}")
        function.restype = ctypes.c_bool
        if not function(self._handle, *arguments):
            raise SystemExit(f"gfilter: {self._text('error', self._handle)}")

    def load(self, path: Path) -> Pixels:
        image = _Image()
        self._call("load", bytes(path), ctypes.byref(image))
        data = ctypes.string_at(image.pixels, image.stride * image.height)
        ctypes.CDLL(None).free(ctypes.c_void_p(image.pixels))
        return np.frombuffer(data, SAMPLES[image.sample]).reshape(image.height, image.width, -1)

    def prepare(
        self,
        filters: Sequence[str],
        iterations: int,
        border: str,
        linear: bool,
        top: int,
        *,
        by_fft: bool = False,
        deconvolve: int = 0,
        mask: Pixels | None = None,
    ) -> None:
        """Says what `run` does from now on."""
        self._top = top
        self._call("new_job", border.encode(), linear, top)
        levels = None if mask is None else _view(mask)
        for spec in filters:
            self._call("add_filter", spec.encode(), iterations, by_fft, deconvolve, levels)

    def run(self, source: Pixels, target: Pixels | None, verify: bool = False) -> None:
        self._call("run", _view(source), None if target is None else _view(target), verify)

    def device(self) -> str:
        """Where the last run went."""
        return self._text("device", self._handle)

    def hits(self) -> Pixels:
        """The (x, y) that the last run listed."""
        positions = np.empty((self._top, 2), np.intc)
        pointer = ctypes.c_void_p(positions.ctypes.data)
        return positions[: self._library.bench_hit_positions(self._handle, pointer)]
