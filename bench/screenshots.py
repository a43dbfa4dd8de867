"""Prints how many of the tests' Chromium pages pass --ignore-antialiasing, and pixelmatch."""

from __future__ import annotations

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from harness import find_module, print_header, print_row
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]


def passed_by_gfilter(command: Path, goldens: Path, results: Path) -> int:
    words = [str(command), "--json", "--ignore-antialiasing", "--check", str(goldens), str(results)]
    lines = subprocess.run(words, capture_output=True, check=False).stdout.splitlines()
    return sum(json.loads(line)["check"]["verdict"] == "match" for line in lines)


def passed_by_pixelmatch(peer: ModuleType, goldens: Path, results: Path) -> int:
    pairs = ((Image.open(goldens / path.name), Image.open(path)) for path in results.iterdir())
    return sum(peer.pixelmatch(*pair, fail_fast=True) == 0 for pair in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gfilter", type=Path, default=ROOT / "gfilter")
    options = parser.parse_args()
    sys.path.insert(0, str(ROOT / "tests"))
    pages = importlib.import_module("golden.screenshots")

    peer = find_module("pixelmatch", "pixelmatch.contrib.PIL")
    print_header("Pages that pass", ["Change", "Should pass", "gfilter", "pixelmatch"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pages.render_all(folder)
        for change in pages.SHIFTS | pages.CHANGES:
            right = len(pages.STYLES) if change in pages.SHIFTS else 0
            ours = passed_by_gfilter(options.gfilter, folder / "golden", folder / change)
            theirs = peer and passed_by_pixelmatch(peer, folder / "golden", folder / change)
            print_row([change, right, ours, theirs if peer else "skipped"])


if __name__ == "__main__":
    main()
