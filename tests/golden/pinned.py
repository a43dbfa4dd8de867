#!/usr/bin/env python3
"""Checks a gfilter binary against the pinned pixels, or writes them afresh.

expected/ holds each built-in filter's 8-bit result on inputs/rgb8.png. Rounding to 8 bits would
hide a change in the order of operations, so digests.txt pins each filter's floats too, along with
other depths, alpha, linear light and the borders. To pin more, add a line with any digest, and
--update.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
DIGESTS = HERE / "digests.txt"
# For the filters that have no defaults.
ARGUMENTS = {"crop": ":3,2,20,9", "resize": ":20"}


def spec(name):
    return name + ARGUMENTS.get(name, "")


class Pins:
    def __init__(self, program, device, update, every):
        self.command = [Path(program).resolve(), "--device", device]
        self.update = update
        self.every = every
        self.problems = []
        self.unsuited = []

    def run(self, *arguments):
        environment = {name: text for name, text in os.environ.items() if name != "GFILTER_PATH"}
        done = subprocess.run(
            [*self.command, *arguments], cwd=HERE, env=environment, capture_output=True, text=True
        )
        if done.returncode != 0 and "flushes denormals" in done.stderr and not self.update:
            self.unsuited.append(arguments)
        elif done.returncode != 0:
            self.problems.append(f"{shlex.join(arguments)}: {done.stdout}{done.stderr}".strip())
        return done.stdout if done.returncode == 0 else ""

    def filters(self):
        return re.findall(r"^([a-z][a-z0-9-]*)", self.run("--list-filters"), re.MULTILINE)

    def check_golden(self, name):
        update = ["--update"] if self.update else []
        golden = f"expected/{name}.png"
        print(self.run("-k", spec(name), "--check", golden, *update, "inputs/rgb8.png"), end="")

    def digest(self, case):
        output = self.run(*shlex.split(case), "--hash", "--no-output", "--json")
        return json.loads(output)["hash"] if output else None

    def check(self):
        names = self.filters()
        pinned = dict(line.split("  ", 1)[::-1] for line in DIGESTS.read_text().splitlines())
        for name in names:
            pinned.setdefault(f"-k {spec(name)} inputs/grey.pfm", "not pinned")
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            goldens, cases = names[:: self.every], list(pinned)[:: self.every]
            list(pool.map(self.check_golden, goldens))
            found = dict(zip(cases, pool.map(self.digest, cases), strict=True))

        changes = [
            f"{case}: {digest}, was {pinned[case]}"
            for case, digest in found.items()
            if digest not in (pinned[case], None)
        ]
        for golden in (HERE / "expected").iterdir():
            if golden.stem not in names:
                self.problems.append(f"{golden}: no such filter any more")
        if not self.update:
            self.problems += changes
        elif not self.problems:
            DIGESTS.write_text("".join(f"{digest}  {case}\n" for case, digest in found.items()))
            print(*changes, sep="\n")
        print(f"{len(goldens)} goldens and {len(found)} digests, {len(self.problems)} problems")
        if self.every > 1:
            print("SKIPPED: the others; set GFILTER_TEST_DEVICE to check them all")
        if self.unsuited:
            print(f"SKIPPED: {len(self.unsuited)} of them, because the device flushes denormals")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gfilter", help="the binary")
    parser.add_argument("--device", default=os.environ.get("GFILTER_TEST_DEVICE"))
    parser.add_argument("--update", action="store_true", help="rewrite what has changed")
    arguments = parser.parse_args()
    # Where no device is named it is usually PoCL, which takes a second to compile each case.
    every = 1 if arguments.device or arguments.update else 3
    pins = Pins(arguments.gfilter, arguments.device or "opencl", arguments.update, every)
    pins.check()
    return "\n".join(pins.problems) or None


if __name__ == "__main__":
    sys.exit(main())
