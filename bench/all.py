"""Runs the benchmarks behind docs/performance.md that suit this machine, and prints their tables.

Without a GPU: CPU filters, whole commands and golden checks. With one: GPU kernels and folders.
Peers that are absent are skipped by name.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def has_gpu() -> bool:
    listed = subprocess.check_output([HERE.parent / "gfilter", "--list-devices"], text=True)
    return "No GPU is visible" not in listed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", help="JPEG photos; the first must be upright")
    parser.add_argument("--sweep", action="store_true", help="other sizes and layouts too")
    options = parser.parse_args()

    first = options.photos[0]
    sweeps = ["--sweep"] if options.sweep else []
    if has_gpu():
        sections = ("nvjpeg", "jobs", "auto", "disk", "opencv", "threads")
        folders = [f"--section={section}" for section in sections]
        runs = [["gpu.py", *sweeps], ["folders.py", *options.photos, *folders]]
        runs += [["photo_work.py", "--gpu"], ["rank.py", first, "--device=gpu"]]
        runs += [["fourier.py", first, "--device=gpu"], ["inpaint.py", first, "--device=gpu"]]
        runs += [["commands.py", *options.photos, "--section=threads"]]
    else:
        runs = [["cpu.py", first], ["photo_work.py", first], ["rank.py", first]]
        runs += [["measuring.py", first]]
        runs += [["fourier.py", first], ["inpaint.py", first]]
        runs += [["commands.py", *options.photos], ["check.py", first]]
        runs += [["folders.py", first, "--count=1", "--section=many"]]
        runs += [["cpu.py", first, sweep] for sweep in sweeps]
    for script, *arguments in runs:
        print(f"\n# {script}\n", flush=True)
        subprocess.run([sys.executable, HERE / script, *arguments], check=True)


if __name__ == "__main__":
    main()
