"""Holds the command to what release 1.0 did, as record.py recorded it.

A difference here breaks someone's script or stored file. Mend the code: never record from a later
version. It runs on the CPU, unless GFILTER_TEST_DEVICE names another device.
"""

import errno
import json
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from cli.support import GFILTER
from release.replay import RELEASE, contents, meaning_of, replay

DEVICE = os.environ.get("GFILTER_TEST_DEVICE", "cpu")
# stb decodes and encodes JPEG otherwise than libjpeg-turbo does.
PINS_JPEG = os.environ.get("GFILTER_FAST_CODECS") != "0"


def without_new_keys(actual, recorded):
    if isinstance(actual, dict) and isinstance(recorded, dict):
        return {key: without_new_keys(actual.get(key), recorded[key]) for key in recorded}
    if isinstance(actual, list) and isinstance(recorded, list) and len(actual) == len(recorded):
        return list(map(without_new_keys, actual, recorded))
    return actual


class Release(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        shutil.copytree(RELEASE / "in", self.scratch / "in")

    def check_case(self, case, folder):
        folder.mkdir()
        (folder / "in").symlink_to("../in")
        try:
            outcome, said = replay(GFILTER, case, folder, DEVICE)
        except OSError as error:
            if error.errno == errno.ENOTSUP:
                self.skipTest("the temporary folder has no extended attributes")
            raise
        outcome["stdout"] = without_new_keys(outcome["stdout"], case["stdout"])
        self.assertEqual(outcome, {key: case[key] for key in outcome}, said)
        if case["status"] == 2:
            self.assertRegex(said, r"(?m)^gfilter: (?!warning)")

    def check(self, kind):
        lines = (RELEASE / f"{kind}.jsonl").read_text().splitlines()
        self.assertTrue(lines)
        for number, line in enumerate(lines, 1):
            if PINS_JPEG or not re.search(r"(?i)[. ]jpe?g", line):
                case = json.loads(line)
                with self.subTest(f"{kind}.jsonl:{number}: gfilter {case['command']}"):
                    self.check_case(case, self.scratch / str(number))
        self.assertEqual(contents(self.scratch / "in"), contents(RELEASE / "in"))

    def test_filters_and_formats(self):
        self.check("filtering")

    def test_brightest_pixels_and_digests(self):
        self.check("examining")

    def test_batches(self):
        self.check("batches")

    def test_mistakes(self):
        self.check("mistakes")

    def test_kernel_files(self):
        self.check("kernels")

    def test_goldens(self):
        self.check("goldens")

    def test_fingerprints(self):
        self.check("fingerprints")

    def test_journals_and_receipts(self):
        self.check("journals")

    def test_every_abbreviation(self):
        for line in (RELEASE / "options.txt").read_text().splitlines():
            shortest, option, *argument = line.split()
            for length in range(len(shortest), len(option) + 1):
                with self.subTest(option[:length]):
                    self.assertEqual(meaning_of(GFILTER, option[:length], bool(argument)), option)
