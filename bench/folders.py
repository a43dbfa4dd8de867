"""Times gfilter on a folder of JPEG photos, beside nvJPEG with NPP and beside OpenCV.

    python3 folders.py PHOTO.jpg...

The folder is filled with copies of the photos given. Every run writes quality 90 and 4:2:0 into an
empty folder, and is timed from the start of its process to the end, but for OpenCV, whose Python
is already running. gfilter's files must be those of `-d cpu`, byte for byte.
"""

from __future__ import annotations

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import folder_peers
import harness

ENCODING = ["-q", "90", "--subsampling", "420"]
JOBS = {
    "sharpen": ["-k", "sharpen", *ENCODING],
    "blur:10": ["-k", "blur:10", *ENCODING],
    "laplace -i 200": ["-k", "laplace", "-i", "200", *ENCODING],
    "resize:1600, unsharp": ["-k", "resize:1600", "-k", "unsharp", *ENCODING],
    "--top 10": ["--top", "10"],
}
FEW_PHOTOS = 320  # for the sides that would take minutes over all

# Fills the folder that it is given, and returns the seconds that took.
Run = Callable[[Path], float]


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_parallel(work: Callable[..., object], *arguments: Iterable[Path]) -> list[object]:
    with ThreadPoolExecutor(harness.available_cpus()) as pool:
        return list(pool.map(work, *arguments))


def same_bytes(first: Path, second: Path) -> bool:
    return first.read_bytes() == second.read_bytes()


def pinned(run: Run, cores: int) -> Run:
    def run_on_cores(folder: Path) -> float:
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        seconds = run(folder)
        os.sched_setaffinity(0, allowed)
        return seconds

    return run_on_cores


@dataclass
class Bench:
    gfilter: Path
    sources: list[Path]
    count: int
    scratch: Path
    disk: Path
    rounds: int
    patience: float

    @cached_property
    def photos(self) -> list[Path]:
        (self.scratch / "photos").mkdir()
        photos = [self.scratch / "photos" / f"{n:04}.jpg" for n in range(self.count)]
        in_parallel(shutil.copyfile, itertools.cycle(self.sources), photos)
        return photos

    def race(self, runs: dict[str, Run], rounds: int | None = None) -> dict[str, float]:
        """Median times. As in harness.race they take turns, but each writes into a folder that is
        emptied off the clock."""
        times: dict[str, list[float]] = {name: [] for name in runs}
        folder = self.scratch / "results"
        for _ in range(rounds or self.rounds):
            for name, run in runs.items():
                if sum(times[name]) < self.patience:
                    folder.mkdir()
                    times[name].append(run(folder))
                    in_parallel(Path.unlink, list(folder.iterdir()))
                    folder.rmdir()
        return {name: statistics.median(samples) for name, samples in times.items()}

    def expected(self, job: str, photo: int) -> Path:
        """What the CPU makes of a photo."""
        folder, sources = self.scratch / f"expected {job}", self.photos[: len(self.sources)]
        if not folder.exists():
            harness.command(self.gfilter, *JOBS[job], "--quiet", "-dcpu", "-o", folder, *sources)()
        return folder / sources[photo % len(sources)].name

    def by_gfilter(self, job: str, *options: str, count: int | None = None) -> Run:
        photos = self.photos[:count]
        words: list[str | Path] = [self.gfilter, *JOBS[job], "--quiet", *options, *photos]
        if "--top" in job:
            return lambda _: timed(harness.command(*words))
        expected = [self.expected(job, n) for n in range(len(photos))]

        def run(folder: Path) -> float:
            seconds = timed(harness.command(*words, "-o", folder))
            if not all(in_parallel(same_bytes, [folder / p.name for p in photos], expected)):
                raise SystemExit(f"{job}: a file differs from the CPU's")
            return seconds

        return run

    def by_peer(self, job: str, convert: Callable[[Path], object]) -> Run:
        def run(folder: Path) -> float:
            seconds = timed(partial(convert, folder))
            for n, photo in enumerate(self.photos[: len(self.sources)]):
                folder_peers.check_alike(self.expected(job, n), folder / photo.name)
            return seconds

        return run


def against_nvjpeg(bench: Bench) -> None:
    program = folder_peers.build_nvjpeg_pipeline(bench.scratch)
    if program is None:
        return

    def by_nvjpeg(settings: Sequence[str], photos: Sequence[Path]) -> Run:
        return bench.by_peer(
            "sharpen", lambda folder: harness.command(program, *settings, folder, *photos)()
        )

    columns = ["Cores", "gfilter", "nvJPEG and NPP", "Its threads", "Ratio"]
    harness.print_header("`sharpen`, in photos a second", columns)
    for cores in sorted({harness.available_cpus(), 4}, reverse=True):
        sample = bench.photos[: 100 * cores]
        trials = {
            ", ".join(settings): pinned(by_nvjpeg(settings, sample), cores)
            for settings in folder_peers.nvjpeg_settings(cores)
        }
        times = bench.race(trials, rounds=1)
        best = min(times, key=times.__getitem__)
        peer = by_nvjpeg(best.split(", "), bench.photos)
        sides = {"gfilter": bench.by_gfilter("sharpen"), "peer": peer}
        ours, theirs = bench.race({name: pinned(sides[name], cores) for name in sides}).values()
        rates = [f"{bench.count / seconds:,.0f}" for seconds in (ours, theirs)]
        harness.print_row([cores, *rates, best, harness.speedup(ours, theirs)])


def other_jobs(bench: Bench) -> None:
    harness.print_header("Other jobs, in photos a second", ["Job", "gfilter", "Of `sharpen`'s"])
    times = bench.race({job: bench.by_gfilter(job) for job in JOBS})
    for job, seconds in times.items():
        share = f"{times['sharpen'] / seconds:.0%}"
        harness.print_row([f"`{job}`", f"{bench.count / seconds:,.0f}", share])


def against_opencv(bench: Bench) -> None:
    cv2 = harness.find_module("OpenCV", "cv2")
    if cv2 is None:
        return
    photos = bench.photos[:FEW_PHOTOS]
    columns = ["Job", "gfilter", f"OpenCV {cv2.__version__}", "Ratio"]
    harness.print_header(f"{len(photos)} photos without a GPU, in photos a second", columns)
    for job in "sharpen", "blur:10":
        ours, theirs = bench.race(
            {
                "gfilter": bench.by_gfilter(job, "-dcpu", count=len(photos)),
                "peer": bench.by_peer(job, partial(folder_peers.opencv_convert, cv2, job, photos)),
            }
        ).values()
        rates = [f"{len(photos) / seconds:.1f}" for seconds in (ours, theirs)]
        harness.print_row([f"`{job}`", *rates, harness.speedup(ours, theirs)])


def compare_devices(bench: Bench) -> None:
    columns = ["Job", "Photos", "auto", "cpu", "gpu", "auto over the better"]
    harness.print_header("Choosing a device", columns)
    cases = [("sharpen", count) for count in (1, 10, 100, 1000)]
    for job, count in [*cases, ("blur:10", 10), ("laplace -i 200", 1), ("laplace -i 200", 10)]:
        devices = "auto", "cpu", "gpu"
        runs = {name: bench.by_gfilter(job, "-d", name, count=count) for name in devices}
        auto, cpu, gpu = bench.race(runs).values()
        times = map(harness.milliseconds, (auto, cpu, gpu))
        harness.print_row([f"`{job}`", count, *times, f"{auto / min(cpu, gpu):.2f}x"])


def from_disk(bench: Bench) -> None:
    """The photos are dropped from the page cache first."""
    with tempfile.TemporaryDirectory(dir=bench.disk) as scratch:
        on_disk = replace(bench, scratch=Path(scratch), count=min(bench.count, 1000))
        convert = on_disk.by_gfilter("sharpen")

        def run(folder: Path) -> float:
            os.sync()
            for photo in on_disk.photos:
                with photo.open("rb") as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            return convert(folder)

        seconds = on_disk.race({"gfilter": run})["gfilter"]
        megabytes = sum(photo.stat().st_size for photo in on_disk.photos) / 1e6
    harness.print_header("`sharpen` from a disk", ["Photos", "Photos a second", "MB read a second"])
    rates = [f"{amount / seconds:,.0f}" for amount in (on_disk.count, megabytes)]
    harness.print_row([on_disk.count, *rates])


def scaling(bench: Bench) -> None:
    harness.print_header("`sharpen` on the CPU, by threads", ["Threads", "Photos/s", "Growth"])
    cpus = harness.available_cpus()
    rates: list[float] = []
    for threads in sorted({cpus, *(2**power for power in range(cpus.bit_length()))}):
        count = min(2 * len(bench.sources) * threads, bench.count)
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
        words = [bench.gfilter, *job, "-v", "-d", "gpu", "-o", bench.scratch / "warm"]
        words = [*(words[:-2] if "--top" in job else words), *bench.sources]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            harness.skip("the GPU", done.stderr.strip().rstrip("."))
            return False
    print(next(line for line in done.stderr.splitlines() if "OpenCL device" in line))
    return True


ON_GPU = {"nvjpeg": against_nvjpeg, "jobs": other_jobs, "auto": compare_devices, "disk": from_disk}
ON_CPU = {"opencv": against_opencv, "threads": scaling, "many": many_files}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+", help="JPEG photos of 10 to 20 MP")
    parser.add_argument("--gfilter", type=Path, default=Path(__file__).parent / "../gfilter")
    parser.add_argument("--count", type=int, default=5000, help="photos in the folder")
    parser.add_argument("--rounds", type=int, default=5, help="runs behind each median")
    parser.add_argument(
        "--patience", type=float, default=15, help="seconds that end one side's rounds"
    )
    parser.add_argument("--scratch", type=Path, default="/dev/shm", help="a folder in memory")
    parser.add_argument("--disk", type=Path, default="/var/tmp", help="a folder on a disk")
    parser.add_argument("--section", action="append", choices=ON_GPU | ON_CPU, help="repeatable")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    print(f"{harness.machine()}; {arguments.count} photos\n")
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        bench = Bench(
            arguments.gfilter.resolve(),
            arguments.photos[: arguments.count],
            arguments.count,
            Path(scratch),
            arguments.disk,
            arguments.rounds,
            arguments.patience,
        )
        sections = ON_GPU | ON_CPU if warm_gpu(bench) else ON_CPU
        for name, section in sections.items():
            if name in (arguments.section or sections):
                section(bench)


if __name__ == "__main__":
    main()
