"""Pictures for the tests, and the command, which the package must agree with."""

import subprocess
from pathlib import Path

import numpy as np
from cli.support import GFILTER


def noise(shape=(20, 30, 3), dtype=np.uint8, seed=0):
    values = np.random.default_rng(seed).random(shape)
    if np.dtype(dtype).kind != "f":
        values *= min(np.iinfo(dtype).max, 65535)
    return values.astype(dtype)


def command(*words):
    return subprocess.run([GFILTER, *map(str, words)], check=True, stdout=subprocess.PIPE).stdout


def save_pnm(path, array):
    """Writes PGM, PPM or PFM without gfilter."""
    size = f"{array.shape[1]} {array.shape[0]}"
    if array.dtype == np.float32:
        header, array = f"P{'F' if array.ndim == 3 else 'f'}\n{size}\n-1\n", array[::-1]
    else:
        header = f"P{6 if array.ndim == 3 else 5}\n{size}\n{np.iinfo(array.dtype).max}\n"
    order = "<" if array.dtype == np.float32 else ">"
    Path(path).write_bytes(header.encode() + array.astype(order + array.dtype.char).tobytes())


def load_pnm(path):
    magic, size, white, samples = Path(path).read_bytes().split(b"\n", 3)
    shape = (*map(int, reversed(size.split())), *([3] if magic in (b"P6", b"PF") else []))
    if magic in (b"PF", b"Pf"):
        return np.frombuffer(samples, "<f4").reshape(shape)[::-1]
    stored = np.frombuffer(samples, "u1" if white == b"255" else ">u2").reshape(shape)
    return stored.astype(stored.dtype.char)


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()
