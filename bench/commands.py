"""Times whole commands on one photo at a time, from start to exit, as ranges over the photos.

    python3 commands.py PHOTO.jpg|FOLDER... [--section peers|threads|memory] [--baseline GFILTER]

All sharpen with the same kernel and clamped borders, and a peer's pixels must equal gfilter's. PNG
inputs are written by libpng at its default settings. Peak memory is the resident size that GNU time
reports. It needs Pillow and NumPy.
"""

from __future__ import annotations

import argparse
import ctypes
import importlib
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import harness

Image = importlib.import_module("PIL.Image")
numpy = importlib.import_module("numpy")

Words = list[str | Path]
Times = dict[str, float]

PEERS = {"libvips": "vips", "ImageMagick": "convert"}
VIPS_KERNEL = "3 3 1 0\n0 -1 0\n-1 5 -1\n0 -1 0\n"
VIPS_SAVING = {".jpg": "[Q=90,subsample-mode=on]", ".png": "[compression=1,filter=up]", ".tif": ""}
MAGICK_KERNEL = "3x3: 0,-1,0 -1,5,-1 0,-1,0"
# Its default transform is in floats, and would give other pixels.
MAGICK_READING = ["-define", "jpeg:dct-method=islow"]
MAGICK_JPEG = ["-quality", "90", "-sampling-factor", "2x2", "-define", "jpeg:optimize-coding=false"]
# zlib's level 1 and the Up filter, as for libvips.
MAGICK_PNG = ["-define", "png:compression-level=1", "-define", "png:compression-filter=2"]
JPEG = ["-q", "90", "--subsampling", "420"]
SMALL = (768, 512)
TALLER = 10
# Below this a photo takes about as long as starting threads does.
LARGE_PIXELS = 4_000_000
ORIENTATION_TAG = 274


class PngImage(ctypes.Structure):
    """libpng's png_image."""

    RGB, SIXTEEN_BITS, PALETTE = 2, 4, 8
    _fields_ = (
        ("opaque", ctypes.c_void_p),
        ("version_size_format_flags_colours_status", ctypes.c_uint32 * 7),
        ("message", ctypes.c_char * 64),
    )


def write_png(path: Path, size: tuple[int, int], rows: bytes, kind: int, palette: bytes) -> None:
    image = PngImage(None, (1, *size, PngImage.RGB | kind, 0, len(palette) // 3))
    write = ctypes.CDLL("libpng16.so.16").png_image_write_to_file
    if not write(ctypes.byref(image), bytes(path), 0, rows, 0, palette or None):
        sys.exit(f"libpng: {image.message.decode()}")


def save_png(photo: Any, path: Path) -> None:
    write_png(path, photo.size, photo.tobytes(), 0, b"")


def save_small_png(photo: Any, path: Path) -> None:
    left, top = (photo.width - SMALL[0]) // 2, (photo.height - SMALL[1]) // 2
    save_png(photo.crop((left, top, left + SMALL[0], top + SMALL[1])), path)


def save_palette_png(photo: Any, path: Path) -> None:
    indexed = photo.quantize(256, Image.FASTOCTREE)
    write_png(path, photo.size, indexed.tobytes(), PngImage.PALETTE, bytes(indexed.getpalette()))


def save_grey_palette_png(photo: Any, path: Path) -> None:
    """Its result fits a palette too, which gfilter knows only at the end."""
    greys = bytes(level for level in range(256) for _ in "RGB")
    write_png(path, photo.size, photo.convert("L").tobytes(), PngImage.PALETTE, greys)


def deepened(photo: Any) -> bytes:
    """A mean of neighbours, so that the low bytes are not copies of the high ones."""
    levels = numpy.asarray(photo, numpy.uint32)
    deep = (levels + 2 * numpy.roll(levels, 1, 0) + 4 * numpy.roll(levels, 1, 1)) * 257 // 7
    return bytes(deep.astype(numpy.uint16).tobytes())


def save_deep_png(photo: Any, path: Path) -> None:
    write_png(path, photo.size, deepened(photo), PngImage.SIXTEEN_BITS, b"")


def save_deep_tiff(photo: Any, path: Path) -> None:
    """Uncompressed, by libvips: Pillow writes no 16-bit colour."""
    save_deep_png(photo, path.with_suffix(".png"))
    harness.command("vips", "copy", path.with_suffix(".png"), path)()


def copy_jpeg(photo: Any, path: Path) -> None:
    path.write_bytes(Path(photo.filename).read_bytes())


def save_turned_jpeg(photo: Any, path: Path) -> None:
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = 6
    photo.save(path, quality="keep", exif=exif)


def save_progressive_jpeg(photo: Any, path: Path) -> None:
    photo.save(path, quality="keep", progressive=True)


@dataclass(frozen=True)
class Job:
    name: str
    save: Callable[[Any, Path], None]
    source: str
    target: str
    with_magick: bool = False
    shrinks: bool = False  # and sharpens, which the peer is not asked to; so the pixels differ


JPEG_JOB = Job("JPEG to JPEG", copy_jpeg, ".jpg", ".jpg", with_magick=True)
PNG_JOB = Job("PNG to PNG", save_png, ".png", ".png", with_magick=True)
JOBS = [
    JPEG_JOB,
    PNG_JOB,
    Job("palette PNG", save_palette_png, "-palette.png", ".png"),
    Job("palette PNG of greys", save_grey_palette_png, "-greys.png", ".png"),
    Job("16-bit PNG", save_deep_png, "-deep.png", ".png"),
    Job("turned JPEG to PNG", save_turned_jpeg, "-turned.jpg", ".png"),
    Job("progressive JPEG", save_progressive_jpeg, "-progressive.jpg", ".jpg"),
    Job("web copy of a JPEG", copy_jpeg, ".jpg", ".jpg", shrinks=True),
    Job("TIFF to TIFF, 16 bits", save_deep_tiff, "-deep.tif", ".tif"),
    Job(f"{SMALL[0]} x {SMALL[1]} PNG", save_small_png, "-small.png", ".png", with_magick=True),
]


@dataclass
class Bench:
    programs: dict[str, str | Path]
    photos: list[Path]
    folder: Path
    rounds: int
    jobs: list[Job]
    turn: int = 0

    def sources(self, job: Job) -> list[Path]:
        def save(photo: Path) -> Path:
            path = self.folder / f"{photo.stem}{job.source}"
            if not path.exists():
                job.save(Image.open(photo), path)
            return path

        with ThreadPoolExecutor(harness.available_cpus()) as pool:
            return list(pool.map(save, self.photos))

    def output(self, program: str, job: Job) -> Path:
        return self.folder / "out" / f"{program}-{self.turn}{job.target}"

    def clear(self) -> None:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()

    def words(self, program: str, job: Job, source: Path, *options: str) -> Words:
        path, output = self.programs[program], self.output(program, job)
        jpeg = job.target == ".jpg"
        if program == "libvips" and job.shrinks:
            return [
                path,
                "thumbnail",
                source,
                f"{output}{VIPS_SAVING['.jpg']}",
                "1600",
                "--size=down",
                "--no-rotate",
            ]
        if program == "libvips":
            turning = "[autorotate]" if source.suffix != job.target else ""
            files = [f"{source}{turning}", f"{output}{VIPS_SAVING[job.target]}"]
            return [path, "conv", *files, self.folder / "sharpen.mat", "--precision", "integer"]
        if program == "ImageMagick":
            saving = MAGICK_JPEG if jpeg else MAGICK_PNG
            sharpen = ["-morphology", "Correlate", MAGICK_KERNEL]
            return [path, *MAGICK_READING, source, *sharpen, *saving, output]
        chain = ["-k", "resize:1600", "-k", "unsharp"] if job.shrinks else ["-k", "sharpen"]
        return [path, "--quiet", *chain, *(JPEG if jpeg else []), *options, source, output]

    def run(self, program: str, job: Job, source: Path, *options: str) -> Path:
        """Into a new file: replacing one makes ext4 write it out at once, which times the disk."""
        self.turn += 1
        harness.command(*self.words(program, job, source, *options))()
        return self.output(program, job)

    def race(self, contenders: dict[str, Callable[[], object]]) -> Times:
        """Results that piled up would need fresh memory, which a virtual machine gets slowly."""
        self.clear()
        return harness.race(contenders, self.rounds, patience=40, tidy=self.clear)

    def compare(self, job: Job, source: Path, names: list[str]) -> dict[str, float]:
        """Checks the pixels, and returns the files' sizes."""
        self.clear()
        files = {name: self.run(name, job, source) for name in names}
        for name in set() if job.shrinks else files.keys() - {"gfilter"}:
            check: Words = [self.programs["gfilter"], "--check", files[name], files["gfilter"]]
            if subprocess.run(check, check=False, capture_output=True).returncode:
                sys.exit(f"{job.name}, {source.name}: {name} disagrees")
        return {name: file.stat().st_size for name, file in files.items()}

    def peak_memory(self, time: str, program: str, job: Job, source: Path) -> float:
        """In MB. Measured from here, a child's peak would count this process's memory too."""
        report = self.folder / "memory"
        self.clear()
        harness.command(time, "-f", "%M", "-o", report, *self.words(program, job, source))()
        return int(report.read_text()) * 1024 / 1e6


def span(values: list[float], unit: str, digits: int) -> str:
    ends = dict.fromkeys(f"{end(values):,.{digits}f}{unit}" for end in (min, max) if values)
    return " to ".join(ends)


def milliseconds(runs: list[Times], name: str) -> str:
    return span([1000 * times[name] for times in runs if name in times], "", 0)


def ratio(runs: list[Times], over: str, under: str, unit: str = "x") -> str:
    both = [times for times in runs if over in times and under in times]
    return span([times[over] / times[under] for times in both], unit, 2)


def print_peers(bench: Bench) -> None:
    others = [name for name in bench.programs if name != "gfilter"]
    columns = [f"{name}, ms" for name in bench.programs] + [f"{name} / gfilter" for name in others]
    harness.print_header("Beside the peers", ["sharpen", *columns, "size, of libvips's"])
    for job in bench.jobs:
        names = [name for name in bench.programs if job.with_magick or name != "ImageMagick"]
        if job.shrinks or job.target == ".tif":
            if "libvips" not in names:
                continue
            names = ["gfilter", "libvips"]
        runs, sizes = [], []
        for source in bench.sources(job):
            sizes.append(bench.compare(job, source, names))
            runs.append(bench.race({n: partial(bench.run, n, job, source) for n in names}))
        cells = [milliseconds(runs, name) for name in bench.programs]
        cells += [ratio(runs, name, "gfilter") for name in others]
        harness.print_row([job.name, *cells, ratio(sizes, "gfilter", "libvips", "")])


class InflateState(ctypes.Structure):
    """The start of ISA-L's inflate_state, and room for the rest."""

    _fields_ = (
        ("next_out", ctypes.c_void_p),
        ("avail_out", ctypes.c_uint32),
        ("total_out", ctypes.c_uint32),
        ("next_in", ctypes.c_char_p),
        ("read_in", ctypes.c_uint64),
        ("avail_in", ctypes.c_uint32),
        ("rest", ctypes.c_char * (256 << 10)),
    )


def inflater(png: Path) -> Callable[[], object]:
    """ISA-L merely inflating an RGB file's data: in memory, in one call, without its checksum."""
    file, at, chunks = png.read_bytes(), 8, []
    while at < len(file):
        size, kind = struct.unpack_from(">I4s", file, at)
        chunks += [file[at + 8 : at + 8 + size]] * (kind == b"IDAT")
        at += size + 12
    stream = b"".join(chunks)[2:]
    width, height = struct.unpack_from(">II", file, 16)
    rows = ctypes.create_string_buffer((3 * width + 1) * height)
    library, state = ctypes.CDLL("libisal.so.2"), InflateState()

    def inflate() -> None:
        library.isal_inflate_init(ctypes.byref(state))
        state.next_in, state.avail_in = stream, len(stream)
        state.next_out, state.avail_out = ctypes.addressof(rows), len(rows)
        if library.isal_inflate_stateless(ctypes.byref(state)) or state.avail_out:
            sys.exit(f"ISA-L cannot inflate {png.name}")

    return inflate


def print_threads(bench: Bench) -> None:
    counts = [f"-j{count}" for count in dict.fromkeys((1, 2, harness.available_cpus()))]
    ratios = [("-j1", counts[-1]), (counts[-1], "inflating")]
    ratios += [("baseline -j1", "-j1")] * ("baseline" in bench.programs)
    columns = [f"{count}, ms" for count in counts] + [f"{a} / {b}" for a, b in ratios]
    harness.print_header("Threads, on the large photos", ["sharpen", *columns])
    for job in (JPEG_JOB, PNG_JOB):
        runs = []
        for source in bench.sources(job):
            width, height = Image.open(source).size
            if width * height < LARGE_PIXELS:
                continue
            run = partial(bench.run, "gfilter", job, source)
            contenders: dict[str, Callable[[], object]] = {j: partial(run, j) for j in counts}
            if "baseline" in bench.programs:
                contenders["baseline -j1"] = partial(bench.run, "baseline", job, source, "-j1")
            if job is PNG_JOB:
                contenders["inflating"] = inflater(source)
            runs.append(bench.race(contenders))
        cells = [milliseconds(runs, count) for count in counts]
        harness.print_row([job.name, *cells, *(ratio(runs, a, b) for a, b in ratios)])


def print_memory(bench: Bench) -> None:
    time = harness.find_program("peak memory", "time")
    if not time:
        return
    columns = [*bench.programs, f"gfilter, {TALLER}x the height"]
    harness.print_header("Peak memory on the first photo, MB", ["sharpen", *columns])
    photo = Image.open(bench.photos[0])
    height = min(photo.height * TALLER, 65500)
    rows = (photo.tobytes() * TALLER)[: 3 * photo.width * height]
    for job in (JPEG_JOB, PNG_JOB):
        source, tall = bench.sources(job)[0], bench.folder / f"tall{job.source}"
        saving: Words = [bench.programs["gfilter"], "-k", "identity", "-", tall]
        subprocess.run(saving, input=b"P6 %d %d 255\n" % (photo.width, height) + rows, check=True)
        peaks = [bench.peak_memory(time, name, job, source) for name in bench.programs]
        peaks.append(bench.peak_memory(time, "gfilter", job, tall))
        harness.print_row([job.name, *(f"{peak:.1f}" for peak in peaks)])


SECTIONS = {"peers": print_peers, "threads": print_threads, "memory": print_memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path, help="colour JPEGs, or folders of them")
    parser.add_argument("--section", action="append", choices=SECTIONS)
    parser.add_argument("--job", default="", help="only the peers' rows whose names start so")
    parser.add_argument("--gfilter", type=Path, default=Path(__file__).parent.parent / "gfilter")
    parser.add_argument("--baseline", type=Path, help="another gfilter, to be timed beside it")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--scratch", type=Path, default="/dev/shm", help="a folder in memory")
    arguments = parser.parse_args()
    photos = [
        photo
        for path in arguments.photos
        for photo in (sorted(path.glob("*.jpg")) if path.is_dir() else [path])
    ]
    jobs = [job for job in JOBS if job.name.startswith(arguments.job)]

    print(harness.machine(), end="\n\n")
    programs: dict[str, str | Path] = {"gfilter": arguments.gfilter.resolve()}
    for peer, program in PEERS.items():
        if path := harness.find_program(peer, program):
            programs[peer] = path
    if arguments.baseline:
        programs["baseline"] = arguments.baseline.resolve()
    for executable in programs.values():
        print("-", subprocess.check_output([executable, "--version"], text=True).splitlines()[0])

    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        bench = Bench(programs, photos, Path(folder), arguments.rounds, jobs)
        (bench.folder / "sharpen.mat").write_text(VIPS_KERNEL)
        for section in arguments.section or SECTIONS:
            SECTIONS[section](bench)


if __name__ == "__main__":
    main()
