"""The library's contexts, one for each device and number of threads."""

from __future__ import annotations

import functools
import os
from typing import TypeAlias

from gfilter import _native

Device: TypeAlias = str | int | None


@functools.cache
def _context(device: str, threads: int | None) -> _native.Context:
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be 1 or more, not {threads}")
    return _native.context_create(device, threads or 0)


# Another thread of the parent may have held a context's locks, so a child makes its own.
os.register_at_fork(after_in_child=_context.cache_clear)


def context_for(device: Device = "cpu", threads: int | None = None) -> _native.Context:
    """Contexts are kept, because starting a GPU takes far longer than filtering a photo."""
    if device is None:
        device = os.environ.get("GFILTER_DEVICE") or "auto"
    return _context(str(device), threads)
