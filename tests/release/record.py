"""Records what release 1.0 does into 1.0/, for the tests in this folder to hold later versions to.

Build commit aa84c5f, then run this in tests/, with the packages of scripts/test:

    python3 -m release.record SOURCE BUILD

The cases are seeded. The pictures are drawn only if 1.0/in is missing.
"""

import argparse
import base64
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from release.cases import KINDS
from release.pictures import draw_all
from release.replay import RECEIPT, RELEASE, contents, meaning_of, receipt_for, replay, run


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as name:
        shutil.copytree(RELEASE / "in", Path(name, "in"))
        folder = Path(name, "case")
        folder.mkdir()
        (folder / "in").symlink_to("../in")
        yield folder


def record_options(program):
    """Returns the shortest abbreviation of each option."""
    usage = subprocess.check_output([program, "--help"], text=True)
    columns = "\n".join(line[2:].split("  ")[0] for line in usage.splitlines() if line[:3] == "  -")
    shortest, lines = {}, []
    for option, argument in re.findall(r"(--[a-z-]+)( [A-Z\d][^\s;]*)?", columns):
        starts = (option[:length] for length in range(3, len(option) + 1))
        shortest[option] = next(s for s in starts if meaning_of(program, s, argument) == option)
        lines.append(f"{shortest[option]} {option}{argument}\n")
    (RELEASE / "options.txt").write_text("".join(lines))
    return shortest


def abbreviated(command, shortest, chance):
    def shorten(match):
        option = match[0]
        if option not in shortest or chance.random() < 0.7:
            return option
        return option[: chance.randint(len(shortest[option]), len(option))]

    return re.sub(r"--[a-z-]+", shorten, command)


def take_step(program, step, folder):
    if callable(step):
        step(folder)
    elif isinstance(step, str):
        run(program, step, folder).check_returncode()
    else:
        command, call, count = step
        kill = f"inject=/^{call}:error=EIO:signal=KILL:when={count}"
        done = run(program, command, folder, under=("strace", "-f", "-e", kill))
        assert done.returncode == -9, f"{step} was not killed"


def stored_file(content):
    if re.fullmatch(rb"[\t\n\r -~]*", content):
        return {"text": content.decode()}
    return {"base64": base64.b64encode(content).decode()}


def record_receipt(program, case, folder):
    """Also proves receipt_for against the attribute that the release really left."""
    photos = folder / case["receipt"]["folder"]
    with scratch_folder() as other:
        shutil.copytree(photos, other / photos.name)
        take_step(program, f"{case['earlier'][0]} --resume", other)
        settings = (other / photos.name / ".gfilter-journal").read_text().split("\t")[1]
    assert receipt_for(photos, settings) == os.getxattr(photos, RECEIPT)
    return case["receipt"] | {"settings": settings}


def record_start(program, case):
    """Turns `files` and `earlier` into `before`."""
    start = {key: case[key] for key in ("command", "stdin") if key in case}
    with scratch_folder() as folder:
        for name, content in case.get("files", {}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            is_picture = isinstance(content, Path)
            (folder / name).write_bytes(
                (folder / "in" / content).read_bytes() if is_picture else content
            )
        for step in case.get("earlier", ()):
            take_step(program, step, folder)
        for name, content in contents(folder).items():
            date = {"modified": (folder / name).stat().st_mtime_ns} if "earlier" in case else {}
            start.setdefault("before", {})[name] = stored_file(content) | date
        if "receipt" in case:
            start["receipt"] = record_receipt(program, case, folder)
    return start


def record_cases(program, kind, shortest):
    chance = random.Random(kind.__name__)
    pictures = [f"in/{name}" for name in contents(RELEASE / "in")]
    with open(RELEASE / f"{kind.__name__}.jsonl", "w") as lines:
        for case in kind(chance, pictures):
            start = record_start(program, case)
            start["command"] = abbreviated(start["command"], shortest, chance)
            with scratch_folder() as folder:
                outcome, _ = replay(program, start, folder)
            print(json.dumps({"command": start["command"]} | outcome | start), file=lines)


def record_client(source, build):
    shutil.copy(source / "src/gfilter.h", RELEASE)
    with tempfile.TemporaryDirectory() as folder:
        client, library = Path(folder, "client"), build / "src/api"
        link = [f"-L{library}", f"-Wl,-rpath,{library}", "-lgfilter", "-o", client]
        subprocess.run(["cc", f"-I{RELEASE}", RELEASE.parent / "client.c", *link], check=True)
        (RELEASE / "client.txt").write_bytes(subprocess.check_output([client]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a checkout of the release")
    parser.add_argument("build", type=Path, help="its build folder")
    arguments = parser.parse_args()
    program = arguments.build.resolve() / "gfilter"
    if not subprocess.check_output([program, "--version"]).startswith(b"gfilter 1.0.0\n"):
        parser.error(f"{program} is not release 1.0.0")
    if not (RELEASE / "in").exists():
        draw_all(RELEASE / "in")
    shortest = record_options(program)
    for kind in KINDS:
        record_cases(program, kind, shortest)
    record_client(arguments.source, arguments.build.resolve())


if __name__ == "__main__":
    main()
