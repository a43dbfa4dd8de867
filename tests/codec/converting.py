"""Runs the command on files that are given and returned as bytes."""

import io
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from PIL import Image

GFILTER = os.environ["GFILTER"]
FAST_CODECS = os.environ.get("GFILTER_FAST_CODECS") != "0"
SANITIZED = bool(os.environ.get("GFILTER_SANITIZE"))

ANY = "^"  # matches any warning, or none

needs_fast_codecs = unittest.skipUnless(FAST_CODECS, "this build has only stb")


def needs_library(package):
    """One of the optional libraries, of which the stb-only build has none."""
    built = package in os.environ["GFILTER_LIBRARIES"]
    reason = f"{package} is not installed" if FAST_CODECS else "this build has only stb"
    return unittest.skipUnless(built, reason)


def opened(file):
    return Image.open(io.BytesIO(file))


class ConvertingTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.source = self.folder / "in"

    def tool(self, *words, file=None, statuses=(0,)):
        """What another program prints, given a file on its standard input."""
        result = self.attempt(*words, file=file)
        self.assertIn(result.returncode, statuses, f"{words[0]} failed: {result.stderr!r}")
        return result.stdout

    def attempt(self, *words, file=None):
        if not shutil.which(words[0]):
            self.skipTest(f"{words[0]} is not installed")
        return subprocess.run(words, input=file, capture_output=True, check=False)

    def tags(self, file, *words):
        return json.loads(self.tool("exiftool", "-json", "-n", *words, "-", file=file))[0]

    def gfilter(self, *words, kernel="identity", **options):
        """Keeps what it says in self.messages."""
        command = [GFILTER, "-d", "cpu", "-k", kernel, *words]
        result = subprocess.run(command, capture_output=True, check=False, timeout=120, **options)
        self.messages = result.stderr.decode()
        return result

    def convert(self, file, extension, *words, warning=None, piped=False, kernel="identity"):
        """The warning must be as given, apart from the stb build's about its own limits."""
        if piped:
            result = self.gfilter(*words, "-f", extension, "-", "-", kernel=kernel, input=file)
        else:
            self.source.write_bytes(file)
            target = self.folder / f"out.{extension}"
            result = self.gfilter(*words, self.source, target, kernel=kernel)
        self.assertEqual(result.returncode, 0, self.messages)
        if warning is None:
            lines = self.messages.splitlines()
            self.assertEqual([line for line in lines if "FAST_CODECS" not in line], [])
        else:
            self.assertRegex(self.messages, warning)
        return result.stdout if piped else target.read_bytes()

    def assert_refused(self, file, reason, *words, **options):
        self.source.write_bytes(file)
        target = self.folder / "refused.png"
        self.assertEqual(self.gfilter(*words, self.source, target, **options).returncode, 2)
        self.assertRegex(self.messages, reason)
        self.assertEqual(len(self.messages.splitlines()), 1, self.messages)
        self.assertFalse(target.exists())

    def assert_same_pixels(self, found, expected):
        self.assertEqual((found.mode, found.size), (expected.mode, expected.size))
        self.assertTrue(found.tobytes() == expected.tobytes(), "the pixels differ")
