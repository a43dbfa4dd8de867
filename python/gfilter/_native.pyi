"""Arrays here are those that _arrays.is_usable accepts, and bytes are paths or a filter's text."""

from typing import Any, NewType, TypeAlias

from gfilter._arrays import Array

Context = NewType("Context", object)
Chain = NewType("Chain", object)

_Options: TypeAlias = dict[str, Any]
_Level: TypeAlias = tuple[float, bool]  # and whether it is raw
_Convergence: TypeAlias = dict[str, float]
_Figures: TypeAlias = tuple[int, float, float, tuple[int, int], int, int]
# The verdict, its text, the report's entry, the regions, and the first fields of a Difference.
_Finding: TypeAlias = tuple[int, str, bytes, list[tuple[int, int, int, int, int]], _Figures]

version: str

class GfilterWarning(UserWarning): ...

def context_create(device: str, threads: int, /) -> Context: ...
def chain_create(border: int, linear: bool, keep_nan: bool, /) -> Chain: ...
def chain_add(
    chain: Chain,
    kernel: bytes | Array,
    search_path: bytes,
    /,
    iterations: int = ...,
    normalize: bool = ...,
    flip: bool = ...,
    abs: bool = ...,
    offset: _Level = ...,
    anchor: tuple[int, int] | None = ...,
    regions: bytes = ...,
    mask: Array | None = ...,
    luma: bool = ...,
    scale: float = ...,
    method: int = ...,
    deconvolve: int = ...,
) -> None: ...
def output_size(chain: Chain, height: int, width: int, /) -> tuple[int, int]: ...
def apply(context: Context, chain: Chain, image: Array, out: Array, /) -> _Convergence: ...
def top(
    context: Context,
    chain: Chain,
    image: Array,
    hits: Array,
    positions: Array,
    darkest: bool,
    distinct: bool,
    peaks: bool,
    peak_distance: float,
    has_threshold: bool,
    threshold: _Level,
    /,
) -> int: ...
def stats(
    context: Context, chain: Chain, image: Array, /
) -> tuple[float, float, float, float, int, int]: ...

# The pixels' owner, their address, their shape and their gfilter_sample.
def read(
    context: Context, path: bytes, options: _Options, /
) -> tuple[object, int, tuple[int, int, int], int]: ...
def write(context: Context, image: Array, path: bytes, options: _Options, /) -> None: ...
def filter_file(
    context: Context, chain: Chain, source: bytes, target: bytes, options: _Options, /
) -> _Convergence: ...
def judge(expected: Array, actual: Array, options: _Options, /) -> _Finding: ...
def check(
    context: Context, actual: bytes | Array, golden: bytes, options: _Options, /
) -> _Finding: ...
def write_report(path: bytes, entries: tuple[bytes, ...], /) -> None: ...
