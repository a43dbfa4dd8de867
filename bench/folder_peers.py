"""The peers for folders of JPEG photos: nvJPEG with NPP, and OpenCV in a pool of threads."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any

import harness

LEAST_PSNR = 35  # both results went through JPEG, and nvJPEG's transforms and resampling differ


def build_nvjpeg_pipeline(folder: Path) -> Path | None:
    """The program, or None after saying that it is skipped."""
    compiler = harness.find_program("nvJPEG", "nvcc")
    if compiler is None:
        return None
    source, program = Path(__file__).with_name("nvjpeg_pipeline.cu"), folder / "nvjpeg_pipeline"
    libraries = ["-lnvjpeg", "-lnppif", "-lnppc"]
    words = [compiler, "-std=c++17", "-O2", "-x", "c++", str(source), "-o", str(program)]
    if subprocess.run([*words, *libraries], check=False).returncode != 0:
        harness.skip("nvJPEG", "its pipeline does not build")
        return None
    return program


def nvjpeg_settings(cores: int) -> list[list[str]]:
    """Its threads, and how they wait. Only threads that sleep can outnumber the cores."""
    settings = [(cores, "spin"), (cores, "sleep"), (2 * cores, "yield"), (2 * cores, "sleep")]
    return [[str(threads), wait] for threads, wait in settings]


def opencv_filter(cv2: ModuleType, job: str, image: Any) -> Any:
    import numpy

    if job == "sharpen":
        kernel = numpy.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], numpy.float32)
        return cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    # Quicker than its GaussianBlur.
    bell = cv2.getGaussianKernel(81, 10, cv2.CV_32F)
    return cv2.sepFilter2D(image, -1, bell, bell, borderType=cv2.BORDER_REPLICATE)


def opencv_read(cv2: ModuleType, path: Path) -> Any:
    """As stored: gfilter does not turn a JPEG either."""
    return cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)


def opencv_convert(cv2: ModuleType, job: str, photos: Sequence[Path], folder: Path) -> None:
    def convert(photo: Path) -> None:
        result = opencv_filter(cv2, job, opencv_read(cv2, photo))
        if not cv2.imwrite(str(folder / photo.name), result, [cv2.IMWRITE_JPEG_QUALITY, 90]):
            raise SystemExit(f"OpenCV could not write {photo.name}")

    cv2.setNumThreads(1)  # the pool fills the cores
    with ThreadPoolExecutor(harness.available_cpus()) as pool:
        list(pool.map(convert, photos))


def check_alike(ours: Path, theirs: Path) -> None:
    """A peer's picture must be gfilter's, but for rounding."""
    cv2 = harness.find_module("the check of a peer's pictures", "cv2")
    if cv2 and (psnr := cv2.PSNR(opencv_read(cv2, ours), opencv_read(cv2, theirs))) < LEAST_PSNR:
        raise SystemExit(f"{theirs} is only {psnr:.1f} dB from gfilter's picture")
