"""Times --peaks and --stats on a tall grey JPEG beside OpenCV and libvips, with their peak memory.

gfilter and libvips are timed as whole commands. OpenCV is spared the time that Python takes to
start, though not its memory. Each peer's result is checked against gfilter's.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
import numpy as np

GFILTER = Path(__file__).resolve().parents[1] / "gfilter"
COUNT, DISTANCE, SIGMA = 100, 10, 1.5
JOBS = {
    "peaks": ("-k", f"blur:{SIGMA}", "--top", str(COUNT), "--peaks", str(DISTANCE)),
    "stats": ("--stats",),
    "sharpness": ("-k", "laplacian", "--stats"),
}


def peaks_by_opencv(cv2: Any, image: Any) -> list[float]:
    """Only the best few candidates are sorted, which is a gamble in its favour."""
    weights = cv2.getGaussianKernel(2 * int(4 * SIGMA + 0.5) + 1, SIGMA, cv2.CV_32F)
    blurred = cv2.sepFilter2D(image, cv2.CV_32F, weights, weights, borderType=cv2.BORDER_REPLICATE)
    places = np.flatnonzero(cv2.compare(blurred, cv2.dilate(blurred, None), cv2.CMP_GE))
    values = blurred.ravel()[places]
    best = np.argpartition(-values, min(100 * COUNT, len(values) - 1))[: 100 * COUNT]
    kept: list[tuple[int, int, float]] = []
    for i in best[np.argsort(-values[best], kind="stable")]:
        y, x = divmod(int(places[i]), image.shape[1])
        if all((x - a) ** 2 + (y - b) ** 2 >= DISTANCE**2 for a, b, _ in kept):
            kept.append((x, y, float(values[i])))
        if len(kept) == COUNT:
            break
    return [value for _, _, value in kept]


def act_as_opencv(job: str, path: str) -> None:
    cv2 = harness.find_module("OpenCV", "cv2")
    assert cv2
    start = time.perf_counter()
    image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    if job == "peaks":
        figures = peaks_by_opencv(cv2, image)
    else:
        if job == "sharpness":
            image = cv2.Laplacian(image, cv2.CV_16S, scale=-1, borderType=cv2.BORDER_REPLICATE)
        moments = cv2.meanStdDev(image)
        figures = [*cv2.minMaxLoc(image)[:2], *(moment.item() for moment in moments)]
    print(json.dumps({"seconds": time.perf_counter() - start, "figures": figures}))


@dataclass
class Contender:
    words: tuple[str | Path, ...]
    read: Callable[[str], dict[str, Any]]


def read_gfilter(output: str) -> dict[str, Any]:
    record = json.loads(output)
    if "top" in record:
        return {"figures": [hit["brightness"] for hit in record["top"]]}
    return {"figures": [record["stats"][name] for name in ("min", "max", "mean", "stddev")]}


def read_vips(output: str) -> dict[str, Any]:
    least, most, _, _, mean, deviation = map(float, output.split()[:6])
    return {"figures": [least, most, mean, deviation]}


def run(contender: Contender, gnu_time: str | None) -> dict[str, Any]:
    """Measured from here, a child's peak would count this process's memory too."""
    words = ((gnu_time, "-f", "%M") if gnu_time else ()) + contender.words
    start = time.perf_counter()
    done = subprocess.run(words, check=True, capture_output=True, text=True)
    result = {"seconds": time.perf_counter() - start} | contender.read(done.stdout)
    memory = f", {int(done.stderr.split()[-1]) * 1024 / 1e6:,.0f} MB" if gnu_time else ""
    return result | {"memory": memory}


def make_tall(photo: Path, height: int, folder: Path) -> tuple[Path, int]:
    """Each copy of the photo is a little darker, so that few peaks tie."""
    array, tall = folder / "tall.npy", folder / "tall.jpg"
    subprocess.run([GFILTER, "--quiet", "-d", "cpu", "-k", "1", photo, array], check=True)
    grey = np.atleast_3d(np.load(array))[..., 0]
    copies = [grey * np.float32(0.9 - 0.003 * i) for i in range(height // len(grey) + 1)]
    np.save(array, np.concatenate([copy.astype(np.uint8) for copy in copies])[:height])
    subprocess.run([GFILTER, "-d", "cpu", "-k", "1", array, tall], check=True)
    return tall, grey.shape[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--height", type=int, default=24000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--as-opencv", choices=JOBS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_opencv:
        act_as_opencv(options.as_opencv, str(options.photo))
        return

    gnu_time = harness.find_program("peak memory", "time")
    vips = harness.find_program("libvips", "vips")
    has_opencv = harness.find_module("OpenCV", "cv2")
    with tempfile.TemporaryDirectory() as folder:
        tall, width = make_tall(options.photo, options.height, Path(folder))
        harness.print_header(
            f"{width} x {options.height} grey JPEG on {harness.machine()}",
            ("Job", "gfilter", "OpenCV", "libvips"),
        )
        for job, words in JOBS.items():
            field = [Contender((GFILTER, "-d", "cpu", "--json", *words, tall), read_gfilter)]
            if has_opencv:
                field += [
                    Contender((sys.executable, __file__, "--as-opencv", job, tall), json.loads)
                ]
            if vips and has_opencv and job == "stats":
                field += [
                    Contender((vips, "stats", f"{tall}[access=sequential]", ".csv"), read_vips)
                ]
            rounds = [[run(each, gnu_time) for each in field] for _ in range(options.rounds)]
            cells = []
            for results in zip(*rounds, strict=True):
                if not np.allclose(results[0]["figures"], rounds[0][0]["figures"], 1e-3, 1e-3):
                    raise SystemExit(f"{job}: a peer's result differs")
                seconds = statistics.median(result["seconds"] for result in results)
                cells.append(harness.milliseconds(seconds) + results[-1]["memory"])
            harness.print_row((f"`{' '.join(words)}`", *cells, *[""] * (3 - len(cells))))


if __name__ == "__main__":
    main()
