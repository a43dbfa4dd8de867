"""Times whole commands, from start to exit, beside libvips and ImageMagick.

    python3 commands.py PHOTO.jpg [--small PICTURE.png]

All sharpen with the same kernel and clamped borders, and their pixels must equal gfilter's. The
PNG is the photo, compressed at level 6 with a filter chosen for each row, as most programs would.
Peak memory is the resident size that GNU time reports.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness

Words = list[str | Path]

PEERS = {"libvips": "vips", "ImageMagick": "convert"}
VIPS_KERNEL = "3 3 1 0\n0 -1 0\n-1 5 -1\n0 -1 0\n"
VIPS_SAVING = {".jpg": "[Q=90,subsample-mode=on]", ".png": "[compression=1,filter=up]"}
MAGICK_KERNEL = "3x3: 0,-1,0 -1,5,-1 0,-1,0"
# Its default transform is in floats, and would give other pixels.
MAGICK_READING = ["-define", "jpeg:dct-method=islow"]
MAGICK_JPEG = ["-quality", "90", "-sampling-factor", "2x2", "-define", "jpeg:optimize-coding=false"]
# zlib's level 1 and the Up filter, as for libvips.
MAGICK_PNG = ["-define", "png:compression-level=1", "-define", "png:compression-filter=2"]
JPEG = ["-q", "90", "--subsampling", "420"]
SMALL = (768, 512)
TALLER = 10
SIZE_LIMIT = 1.05


@dataclass
class Job:
    name: str
    source: Path
    speedup: float
    tall_source: Path | None = None


@dataclass
class Bench:
    programs: dict[str, str | Path]
    folder: Path

    def output(self, program: str, source: Path) -> Path:
        return self.folder / f"{program}-{source.stem}{source.suffix}"

    def words(self, program: str, source: Path) -> Words:
        path, output = self.programs[program], self.output(program, source)
        jpeg = source.suffix == ".jpg"
        if program == "libvips":
            files: Words = [source, f"{output}{VIPS_SAVING[source.suffix]}"]
            return [path, "conv", *files, self.folder / "sharpen.mat", "--precision", "integer"]
        if program == "ImageMagick":
            saving = MAGICK_JPEG if jpeg else MAGICK_PNG
            sharpen = ["-morphology", "Correlate", MAGICK_KERNEL]
            return [path, *MAGICK_READING, source, *sharpen, *saving, output]
        return [path, "-k", "sharpen", *(JPEG if jpeg else []), source, output]

    def run(self, program: str, source: Path) -> None:
        """Into a new file: replacing one makes ext4 write it out at once, which times the disk."""
        self.output(program, source).unlink(missing_ok=True)
        harness.command(*self.words(program, source))()

    def gfilter(self, *words: str | Path, given: bytes | None = None) -> bytes:
        command = [self.programs["gfilter"], "--quiet", *words]
        return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout

    def prepare(self, photo: Path, small: Path | None) -> list[Job]:
        (self.folder / "sharpen.mat").write_text(VIPS_KERNEL)
        (self.folder / "photo.jpg").write_bytes(photo.read_bytes())
        ppm = self.gfilter("-k", "identity", "--strip", "-f", "ppm", photo, "-")
        _, size, _, pixels = ppm.split(b"\n", 3)
        width, height = map(int, size.split())

        def save(name: str, across: int, rows: bytes, *words: str) -> Path:
            header = b"P6 %d %d 255\n" % (across, len(rows) // (3 * across))
            self.gfilter("-k", "identity", *words, "-", self.folder / name, given=header + rows)
            return self.folder / name

        if small is None:
            across, down = min(SMALL[0], width), min(SMALL[1], height)
            first = (height - down) // 2 * width + (width - across) // 2
            starts = (3 * (first + y * width) for y in range(down))
            middle = b"".join(pixels[start : start + 3 * across] for start in starts)
            small = save("small.png", across, middle, "--compression", "6")
        tall_jpeg = None
        if height * TALLER <= 65500:
            tall_jpeg = save("tall.jpg", width, pixels * TALLER, *JPEG)
        png = save("photo.png", width, pixels, "--compression", "6")
        return [
            Job(f"JPEG, {width} x {height}", self.folder / "photo.jpg", 2, tall_jpeg),
            Job(f"PNG, {width} x {height}", png, 5, save("tall.png", width, pixels * TALLER)),
            Job("small PNG", small, 5),
        ]

    def check(self, job: Job) -> None:
        ours = self.output("gfilter", job.source)
        for peer in self.programs.keys() & PEERS.keys():
            try:
                self.gfilter("--check", self.output(peer, job.source), ours)
            except subprocess.CalledProcessError as failure:
                sys.exit(f"{job.name}: {peer} disagrees: {failure.stdout.decode()}")

    def peak_memory(self, time: str, program: str, source: Path) -> float:
        """In MB. Measured from here, a child's peak would count this process's memory too."""
        report = self.folder / "memory"
        harness.command(time, "-f", "%M", "-o", report, *self.words(program, source))()
        return int(report.read_text()) * 1024 / 1e6


def megabytes(value: float | None, digits: int = 1) -> str:
    return "skipped" if value is None else f"{value:.{digits}f} MB"


def share(ours: float, theirs: float | None, limit: float) -> str:
    if theirs is None:
        return ""
    return f"{ours / theirs:.2f} ({'meets' if ours <= limit * theirs else 'MISSES'} {limit:g})"


def print_times(bench: Bench, jobs: list[Job], rounds: int) -> None:
    harness.print_header("Time", ["sharpen", "gfilter", *PEERS, "against libvips"])
    for job in jobs:
        commands = {name: partial(bench.run, name, job.source) for name in bench.programs}
        times = harness.race(commands, rounds)
        bench.check(job)
        cells = [harness.milliseconds(times.get(name)) for name in ("gfilter", *PEERS)]
        ratio = harness.speedup(times["gfilter"], times.get("libvips"), job.speedup)
        harness.print_row([job.name, *cells, ratio])


def print_sizes(bench: Bench, jobs: list[Job]) -> None:
    harness.print_header("File size", ["sharpen", "gfilter", *PEERS, "of libvips's"])
    for job in jobs:
        sizes = {
            name: bench.output(name, job.source).stat().st_size / 1e6 for name in bench.programs
        }
        cells = [megabytes(sizes.get(name), 3) for name in ("gfilter", *PEERS)]
        ratio = share(sizes["gfilter"], sizes.get("libvips"), SIZE_LIMIT)
        harness.print_row([job.name, *cells, ratio])


def print_memory(bench: Bench, jobs: list[Job], time: str) -> None:
    columns = ["gfilter", *PEERS, "of libvips's", f"gfilter, {TALLER}x the height", "growth"]
    harness.print_header("Peak memory", ["sharpen", *columns])
    for job in jobs:
        peaks = {name: bench.peak_memory(time, name, job.source) for name in bench.programs}
        cells = [megabytes(peaks.get(name)) for name in ("gfilter", *PEERS)]
        cells.append(share(peaks["gfilter"], peaks.get("libvips"), 1))
        if job.tall_source:
            tall = bench.peak_memory(time, "gfilter", job.tall_source)
            cells += [megabytes(tall), share(tall, peaks["gfilter"], 2)]
        else:
            cells += ["", ""]
        harness.print_row([job.name, *cells])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, help="an upright colour JPEG")
    parser.add_argument("--small", type=Path, help="a PNG; the default is cut from the photo")
    parser.add_argument("--gfilter", type=Path, default=Path(__file__).parent.parent / "gfilter")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()

    print(harness.machine(), end="\n\n")
    programs: dict[str, str | Path] = {"gfilter": arguments.gfilter.resolve()}
    for peer, program in PEERS.items():
        if path := harness.find_program(peer, program):
            programs[peer] = path
    for executable in programs.values():
        print("-", subprocess.check_output([executable, "--version"], text=True).splitlines()[0])
    time = harness.find_program("peak memory", "time")

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(programs, Path(folder))
        jobs = bench.prepare(arguments.photo, arguments.small)
        print_times(bench, jobs, arguments.rounds)
        print_sizes(bench, jobs)
        if time:
            print_memory(bench, jobs, time)


if __name__ == "__main__":
    main()
