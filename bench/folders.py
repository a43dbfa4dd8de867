"""Times gfilter on a folder of JPEG photos, beside OpenCV in a pool of threads.

    python3 folders.py PHOTO.jpg...

The folder is filled with copies of the photos given. Every run writes quality 90 and 4:2:0 into an
empty folder, and includes gfilter's start-up but not Python's. Outputs are checked.
"""

from __future__ import annotations

import argparse
import hashlib
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import harness

JOBS = {
    "identity": ["-k", "identity"],
    "sharpen": ["-k", "sharpen"],
    "blur:10": ["-k", "blur:10"],
    "laplace -i 200": ["-k", "laplace", "-i", "200"],
}
TARGETS = {"sharpen": 1.6, "blur:10": 6.0}
ENCODING = ["-q", "90", "--subsampling", "420"]
LEAST_PSNR = 38  # OpenCV's blur is in fixed point, and both results went through JPEG
AUTO_LIMIT = 1.15
DIFFUSION_SHARE = 0.7


# Fills the folder that it is given, and returns the seconds that took.
Run = Callable[[Path], float]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def opencv_filter(cv2: ModuleType, job: str, image: Any) -> Any:
    if job == "sharpen":
        import numpy

        kernel = numpy.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], numpy.float32)
        return cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE)
    if job == "blur:10":
        return cv2.GaussianBlur(image, (81, 81), 10, borderType=cv2.BORDER_REPLICATE)
    return image


def opencv_read(cv2: ModuleType, path: Path) -> Any:
    """As stored: gfilter does not turn a JPEG either."""
    return cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)


@dataclass
class Bench:
    gfilter: Path
    photos: list[Path]  # photo i is a copy of source i % sources
    sources: int
    scratch: Path
    rounds: int
    patience: float
    digests: dict[tuple[str, int], bytes] = field(default_factory=dict)

    def race(self, runs: dict[str, Run]) -> dict[str, float]:
        """Median times. As in harness.race they take turns, but each has a folder of its name,
        which is emptied off the clock."""
        times: dict[str, list[float]] = {name: [] for name in runs}
        for _ in range(self.rounds):
            for name, run in runs.items():
                if sum(times[name]) >= self.patience:
                    continue
                folder = self.scratch / name
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                times[name].append(run(folder))
        return {name: statistics.median(samples) for name, samples in times.items()}

    def check_bytes(self, job: str, folder: Path, count: int) -> None:
        """Every copy of a photo, on every device and any number of threads, gives one file."""

        def digest(photo: Path) -> bytes:
            return hashlib.sha1((folder / photo.name).read_bytes()).digest()

        with ThreadPoolExecutor() as pool:
            for index, found in enumerate(pool.map(digest, self.photos[:count])):
                if self.digests.setdefault((job, index % self.sources), found) != found:
                    raise SystemExit(f"{job}: {self.photos[index].name} came out differently")

    def by_gfilter(self, job: str, *options: str, count: int | None = None) -> Run:
        photos = self.photos[:count]
        words: list[str | Path] = [*JOBS[job], *ENCODING, "--quiet", *options, *photos]

        def run(folder: Path) -> float:
            seconds = timed(harness.command(self.gfilter, *words, "-o", folder))
            self.check_bytes(job, folder, len(photos))
            return seconds

        return run

    def by_opencv(self, cv2: ModuleType, job: str) -> Run:
        def convert(photo: Path, out: Path) -> None:
            result = opencv_filter(cv2, job, opencv_read(cv2, photo))
            if not cv2.imwrite(str(out / photo.name), result, [cv2.IMWRITE_JPEG_QUALITY, 90]):
                raise SystemExit(f"OpenCV could not write {photo.name}")

        def convert_all(out: Path) -> None:
            with ThreadPoolExecutor(harness.available_cpus()) as pool:
                list(pool.map(convert, self.photos, [out] * len(self.photos)))

        cv2.setNumThreads(1)  # the pool fills the cores
        return lambda folder: timed(lambda: convert_all(folder))

    def check_opencv(self, cv2: ModuleType, job: str) -> None:
        for photo in self.photos[: self.sources]:
            pair = (self.scratch / tool / photo.name for tool in ("gfilter", "opencv"))
            if cv2.PSNR(*(opencv_read(cv2, path) for path in pair)) < LEAST_PSNR:
                raise SystemExit(f"{job}: gfilter and OpenCV disagree")

    def rate(self, seconds: float | None) -> str:
        return "skipped" if seconds is None else f"{len(self.photos) / seconds:.1f}"


def against_opencv(bench: Bench) -> None:
    cv2 = harness.find_module("OpenCV", "cv2")
    peer = f"OpenCV {cv2.__version__}" if cv2 else "OpenCV"
    harness.print_header("Folders, in photos a second", ["Job", "gfilter", peer, "Ratio"])
    for job in "identity", "sharpen", "blur:10":
        rival = {"opencv": bench.by_opencv(cv2, job)} if cv2 else {}
        times = bench.race({"gfilter": bench.by_gfilter(job), **rival})
        if cv2:
            bench.check_opencv(cv2, job)
        ours, theirs = times["gfilter"], times.get("opencv")
        ratio = harness.speedup(ours, theirs, TARGETS.get(job))
        harness.print_row([f"`{job}`", bench.rate(ours), bench.rate(theirs), ratio])


def diffusion(bench: Bench) -> None:
    harness.print_header("Diffusion, in photos a second", ["Job", "gfilter", "Against `sharpen`"])
    times = bench.race({job: bench.by_gfilter(job) for job in ("laplace -i 200", "sharpen")})
    ours = times["laplace -i 200"]
    ratio = harness.speedup(ours, times["sharpen"], DIFFUSION_SHARE)
    harness.print_row(["`laplace -i 200`", bench.rate(ours), ratio])


def compare_devices(bench: Bench, title: str, count: int | None, has_gpu: bool) -> None:
    harness.print_header(title, ["Job", "auto", "cpu", "gpu", "auto over the better"])
    for job in "sharpen", "blur:10", "laplace -i 200":
        devices = ["auto", "cpu", "gpu"] if has_gpu else ["auto", "cpu"]
        times = bench.race(
            {name: bench.by_gfilter(job, "-d", name, count=count) for name in devices}
        )
        auto, cpu, gpu = times["auto"], times["cpu"], times.get("gpu")
        ratio = auto / min(cpu, gpu or cpu)
        verdict = f"{ratio:.2f}x ({'meets' if ratio <= AUTO_LIMIT else 'MISSES'} {AUTO_LIMIT}x)"
        harness.print_row([f"`{job}`", *map(harness.milliseconds, (auto, cpu, gpu)), verdict])


def scaling(bench: Bench) -> None:
    harness.print_header("`sharpen` on the CPU, by threads", ["Threads", "Photos/s", "Growth"])
    cpus = harness.available_cpus()
    rates: list[float] = []
    for threads in sorted({cpus, *(2**power for power in range(cpus.bit_length()))}):
        count = min(2 * bench.sources * threads, len(bench.photos))
        run = bench.by_gfilter("sharpen", "-d", "cpu", f"-j{threads}", count=count)
        seconds = bench.race({"gfilter": run})["gfilter"]
        rates.append(count / seconds)
        harness.print_row([threads, f"{rates[-1]:.1f}", f"{rates[-1] / rates[0]:.1f}x"])


def many_files(bench: Bench) -> None:
    timer = harness.find_program("the small files", "time")
    if timer is None:
        return
    title = "Small files, with `--resume`"
    harness.print_header(title, ["Files", "Time", "CPU time a file", "Peak memory"])
    for count in 10_000, 100_000:
        inputs, outputs = (bench.scratch / f"{name}-{count}" for name in ("in", "out"))
        for index in range(count):
            folder = inputs / str(index // 1000)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{index}.pgm").write_bytes(b"P5 16 16 255\n" + bytes(range(256)))
        words = [bench.gfilter, "-k", "sharpen", "--quiet", "--resume", "-r", "-o", outputs, inputs]
        # A child of Python would start from Python's own peak of memory.
        timed = [timer, "--format=%e %U %S %M", *map(str, words)]
        report = subprocess.run(timed, capture_output=True, text=True, check=True).stderr
        seconds, user, system, kibibytes = map(float, report.split())
        if sum(1 for _ in outputs.rglob("*.pgm")) != count:
            raise SystemExit("some small files were not written")
        times = map(harness.milliseconds, (seconds, (user + system) / count))
        harness.print_row([f"{count:,}", *times, f"{kibibytes / 1024:.0f} MiB"])


def warm_gpu(bench: Bench) -> bool:
    """Fills the program cache, as a user's earlier runs have. False if there is no GPU."""
    for job in JOBS.values():
        words = [bench.gfilter, *job, "-d", "gpu", "-o", bench.scratch / "warm"]
        words += bench.photos[: bench.sources]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            harness.skip("-d gpu", done.stderr.strip().rstrip("."))
            return False
    return True


def parse_arguments() -> argparse.Namespace:
    names = ["opencv", "diffusion", "batches", "single", "threads", "many"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="JPEG photos of 10 to 20 MP")
    parser.add_argument("--gfilter", type=Path, default=Path(__file__).parent / "../gfilter")
    parser.add_argument("--count", type=int, default=280, help="photos in the folder")
    parser.add_argument("--rounds", type=int, default=5, help="runs behind each median")
    parser.add_argument(
        "--patience", type=float, default=15, help="seconds that end one side's rounds"
    )
    parser.add_argument("--scratch", type=Path, help="where the folders go")
    parser.add_argument("--section", action="append", choices=names, help="repeatable")
    arguments = parser.parse_args()
    arguments.section = arguments.section or names
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(f"{harness.machine()}; {arguments.count} photos\n")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        sources = arguments.photos[: arguments.count]
        photos = [Path(scratch, f"{n:04}.jpg") for n in range(arguments.count)]
        for index, photo in enumerate(photos):
            shutil.copyfile(sources[index % len(sources)], photo)
        limits = arguments.rounds, arguments.patience
        bench = Bench(arguments.gfilter.resolve(), photos, len(sources), Path(scratch), *limits)
        has_gpu = warm_gpu(bench)

        sections: dict[str, Callable[[], None]] = {
            "opencv": lambda: against_opencv(bench),
            "diffusion": lambda: diffusion(bench),
            "batches": lambda: compare_devices(bench, "The folder, by device", None, has_gpu),
            "single": lambda: compare_devices(bench, "One photo, by device", 1, has_gpu),
            "threads": lambda: scaling(bench),
            "many": lambda: many_files(bench),
        }
        for name, section in sections.items():
            if name in arguments.section:
                section()


if __name__ == "__main__":
    main()
