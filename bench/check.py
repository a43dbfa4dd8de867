#!/usr/bin/env python3
"""Times --check on a folder of PNG pairs, beside a loop over ImageMagick's compare."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

PAIRS = 200
PICTURES = 10  # the pairs are copies of so many; in one of them a pixel differs


def make_pairs(convert: str, source: Path, size: str, folder: Path) -> list[str]:
    """Has ImageMagick write the files, so that they are not in the form gfilter reads best."""
    names = [f"{number:03}.png" for number in range(PAIRS)]
    for side in ("golden", "actual"):
        (folder / side).mkdir()
    for number, name in enumerate(names):
        for side in ("golden", "actual"):
            target = folder / side / name
            if number >= PICTURES:
                shutil.copy(folder / side / names[number % PICTURES], target)
                continue
            edits = ["-resize", f"{size}!", "-roll", f"+{number * 50}+0"]
            if side == "actual" and number == 0:
                edits += ["-fill", "magenta", "-draw", "point 40,30"]
            subprocess.run([convert, source, *edits, f"PNG24:{target}"], check=True)
    return names


def measure(gfilter: str, compare: str, folder: Path, names: list[str], jobs: int) -> list[float]:
    """Both sides must find just the pairs that differ."""
    expected = [number % PICTURES == 0 for number in range(PAIRS)]

    def ours() -> None:
        command = [gfilter, "-j", str(jobs), "--json", "--check", "golden", "actual"]
        lines = subprocess.run(command, cwd=folder, capture_output=True).stdout.splitlines()
        assert [json.loads(line)["check"]["differing"] > 0 for line in lines] == expected

    def differs(name: str) -> bool:
        # The loop has the cores; OpenMP's threads would only fight over them.
        environment = os.environ | {"MAGICK_THREAD_LIMIT": "1"}
        command = [compare, "-metric", "AE", f"golden/{name}", f"actual/{name}", "null:"]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        return done.returncode != 0

    def theirs() -> None:
        with ThreadPoolExecutor(jobs) as pool:
            assert list(pool.map(differs, names)) == expected

    return list(harness.race({"gfilter": ours, "compare": theirs}).values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="a photo, or samples/landscape.png")
    parser.add_argument("--gfilter", default=Path(__file__).parent.parent / "gfilter")
    parser.add_argument("--size", default="1024x768", help="of each picture")
    parser.add_argument("--jobs", type=int, default=harness.available_cpus())
    arguments = parser.parse_args()

    print(harness.machine())
    compare = harness.find_program("ImageMagick", "compare")
    convert = compare and harness.find_program("ImageMagick", "convert")
    if not compare or not convert:
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = make_pairs(convert, arguments.picture, arguments.size, folder)
        gfilter = os.path.abspath(arguments.gfilter)
        ours, theirs = measure(gfilter, compare, folder, names, arguments.jobs)
    harness.print_header("Golden images", ["Job", "gfilter", "ImageMagick compare", "Speed-up"])
    job = f"{PAIRS} pairs of {arguments.size} PNG, {arguments.jobs} jobs"
    times = [harness.milliseconds(ours), harness.milliseconds(theirs)]
    harness.print_row([job, *times, harness.speedup(ours, theirs)])


if __name__ == "__main__":
    main()
