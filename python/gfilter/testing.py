"""Golden-image checks, which pytest offers as the fixture `golden`."""

from __future__ import annotations

import contextlib
import hashlib
import os
import pathlib
import re
import tempfile
from collections.abc import Iterable

from numpy.typing import ArrayLike

from gfilter import _arrays, _native
from gfilter._comparison import MATCH, Ignored, Region, criteria
from gfilter._contexts import context_for
from gfilter._files import Path, load

__all__ = ["Golden", "write_report"]

_LONGEST_NAME = 120
_REGIONS_SHOWN = 5


def _file_name(name: str) -> str:
    """A name that any file system takes. A digest keeps apart those that had to be changed."""
    plain = re.sub(r"[^A-Za-z0-9_.,+=\[\]-]", "_", name)[:_LONGEST_NAME]
    if plain == name:
        return name
    return f"{plain}-{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:8]}"


class Golden:
    """One test's goldens: the files in `folder` whose names start with `name`."""

    def __init__(self, folder: Path, name: str, *, title: str = "", update: bool = False) -> None:
        self.entries: list[bytes] = []
        """One for each check, for write_report."""
        self.updates: list[str] = []
        """A line on each golden that was written."""
        self._folder = pathlib.Path(folder).absolute()
        self._name = name
        self._title = title or name
        self._update = update
        self._suffixes: set[str] = set()
        self._unnamed = 0

    def check(
        self,
        picture: Path | bytes | ArrayLike,
        name: str | None = None,
        *,
        tolerance: _arrays.Level = 0,
        max_differing: int | str = 0,
        ignore: Ignored = (),
        ignore_antialiasing: bool = False,
        ignore_hidden: bool = False,
        stretch: bool = False,
    ) -> None:
        """Raises AssertionError if the golden is missing or differs, unless it is being updated.

        `picture` is an array, a file, or a file's bytes. `name` tells apart a test's several
        goldens, which are otherwise numbered. `max_differing` is a count of pixels, or a share such
        as "0.1%". `stretch` shows the pictures in their own range in a report. The rest is as for
        gfilter.compare.
        """
        __tracebackhide__ = True
        suffix = self._claim_suffix(name)
        options = criteria(tolerance, ignore, ignore_antialiasing, ignore_hidden) | {
            "max_differing": float(str(max_differing).removesuffix("%")),
            "percent": str(max_differing).endswith("%"),
            "update": self._update,
            "stretch": stretch,
            "name": os.fsencode(self._title + suffix),
        }
        with tempfile.NamedTemporaryFile(prefix="picture-") as spool:
            if isinstance(picture, bytes):
                spool.write(picture)
                spool.flush()
                picture = spool.name
            pixels = load(picture)
            extension = ".pfm" if pixels.dtype == _arrays.F32 else ".png"
            golden = self._folder / (_file_name(self._name + suffix) + extension)
            # Shorter in messages and reports.
            with contextlib.suppress(ValueError, OSError):
                golden = golden.relative_to(os.getcwd())
            if self._update:
                self._folder.mkdir(parents=True, exist_ok=True)
            # Given the file itself, the library heeds its colour profile too.
            actual = os.fsencode(picture) if isinstance(picture, str | os.PathLike) else pixels
            finding = _native.check(context_for(), actual, os.fsencode(golden), options)
        verdict, text, entry, regions, _ = finding
        self.entries.append(entry)
        if verdict != MATCH and self._update:
            self.updates.append(text)
        elif verdict != MATCH:
            places = [f"  {Region(*region)}" for region in regions[:_REGIONS_SHOWN]]
            remedy = "If this picture is right, run pytest with --update-goldens."
            raise AssertionError("\n".join([text, *places, remedy]))

    def _claim_suffix(self, name: str | None) -> str:
        if name is None:
            self._unnamed += 1
            suffix = f"-{self._unnamed}" if self._unnamed > 1 else ""
        else:
            suffix = f"-{name}"
        if suffix in self._suffixes:
            raise ValueError(f"this test has already checked the golden {self._name}{suffix}")
        self._suffixes.add(suffix)
        return suffix


def write_report(path: Path, entries: Iterable[bytes]) -> None:
    """Writes a Markdown summary for .md, JUnit XML for .xml, and otherwise the HTML page."""
    _native.write_report(os.fsencode(path), tuple(entries))
