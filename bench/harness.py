"""What the benchmarks share: timing, Markdown tables, the machine, and peers that may be absent."""

from __future__ import annotations

import importlib
import os
import platform
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType


def race(
    contenders: Mapping[str, Callable[[], object]],
    rounds: int = 9,
    clock: Callable[[], float] = time.perf_counter,
    patience: float = 20.0,
    tidy: Callable[[], object] = lambda: None,
) -> dict[str, float]:
    """Each contender's median time in seconds, after one run to warm up.

    They take turns, so that a noisy spell slows all alike. After `patience` seconds, three rounds
    are enough. `tidy` precedes each run, off the clock.
    """
    for run in contenders.values():
        run()
    times: dict[str, list[float]] = {name: [] for name in contenders}
    deadline = time.monotonic() + patience
    for done in range(rounds):
        if done >= 3 and time.monotonic() > deadline:
            break
        for name, run in contenders.items():
            tidy()
            start = clock()
            run()
            times[name].append(clock() - start)
    return {name: statistics.median(samples) for name, samples in times.items()}


def command(*words: str | Path) -> Callable[[], object]:
    """A contender that runs a program, which must succeed."""
    return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def milliseconds(seconds: float | None) -> str:
    """Three significant digits or more; None stands for a peer that was skipped."""
    if seconds is None:
        return "skipped"
    value = seconds * 1000
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} ms"


def speedup(ours: float, theirs: float | None) -> str:
    return "" if theirs is None else f"{theirs / ours:.2f}x"


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, columns: Sequence[str]) -> None:
    """Starts a table, whose rows can then be printed as they are measured."""
    print(f"\n## {title}\n")
    print_row(columns)
    print_row("---" for _ in columns)


def available_cpus() -> int:
    return len(os.sched_getaffinity(0))


def machine() -> str:
    """One line on the processor, memory and system."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{next(names, platform.machine())}, {available_cpus()} CPUs, {memory:.0f} GiB, "
        f"{platform.system()} {platform.machine()}, load {os.getloadavg()[0]:.1f} at the start"
    )


def skip(peer: str, reason: str) -> None:
    print(f"Skipping {peer}: {reason}.\n", flush=True)


def find_program(peer: str, program: str) -> str | None:
    """The program's path, or None after saying that the peer is skipped."""
    path = shutil.which(program)
    if path is None:
        skip(peer, f"there is no `{program}` on PATH")
    return path


def find_module(peer: str, module: str) -> ModuleType | None:
    """The imported module, or None after saying that the peer is skipped."""
    try:
        return importlib.import_module(module)
    except ImportError:
        skip(peer, f"Python cannot import `{module}`")
        return None
