"""Makes each allocation and each write fail in turn, through shim.c.

Every run must end with the right result or with a clean error, and leave each file as it was or as
it should be. Under AddressSanitizer, a leak changes the exit status too. Its runs are slow, so
it fails only every third allocation, unless GFILTER_TEST_ROUNDS is set.
"""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from cli.support import GFILTER, ROOT, snapshot
from PIL import Image, PngImagePlugin

SOURCE = ROOT / "tests/golden/inputs/rgba8.png"
REPORTS = {"report.html", "junit.xml"}
SAMPLES = os.environ.get("GFILTER_SANITIZE") and "GFILTER_TEST_ROUNDS" not in os.environ


def make_inputs(folder):
    picture = Image.open(SOURCE)
    exif = Image.Exif()
    exif[0x0112] = 6
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "a comment", zip=True)
    for name in ("in", "golden"):
        (folder / name).mkdir()
    picture.save(folder / "in/a.png", pnginfo=text, icc_profile=bytes(200))
    picture.convert("RGB").save(folder / "in/b.jpg", exif=exif, icc_profile=bytes(200))
    picture.convert("P").save(folder / "golden/a.png")
    picture.save(folder / "golden/extra.png")
    (folder / "kernel.txt").write_text("1 2 1\n2 4 2\n1 2 1\n")


class Faults(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)
        self.original, self.folder = self.scratch / "original", self.scratch / "work"
        self.original.mkdir()
        make_inputs(self.original)

    def restore(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)

    def gfilter(self, command, **variables):
        return subprocess.run(
            [GFILTER, "-d", "cpu", "-j", "1", *command.split()],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            timeout=60,
        )

    def runs_with_faults(self, command, kind):
        mark = self.scratch / "mark"
        for number in itertools.count(1, 3 if SAMPLES and kind == "allocation" else 1):
            self.restore()
            done = self.gfilter(
                command,
                LD_PRELOAD=os.environ["FAULT_SHIM"],
                ASAN_OPTIONS="verify_asan_link_order=0",
                FAULT_KIND=kind,
                FAULT_NUMBER=str(number),
                FAULT_MARK=str(mark),
            )
            if not mark.exists():
                self.assertTrue(number > 1 or kind == "short", f"no {kind} was intercepted")
                return
            mark.unlink()
            yield number, done

    def assert_clean_error(self, done, before, after):
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertRegex(done.stderr.decode(), r"\A(gfilter: .+\n)+\Z")
        self.assertRegex(done.stderr.decode(), re.compile("memory|space|thread", re.IGNORECASE))
        files = snapshot(self.folder)
        self.assertLessEqual(before.keys(), files.keys())
        for name, content in files.items():
            if name in REPORTS:  # they tell of the error, so they need only be whole
                self.assertRegex(content, rb"</(html|testsuites)>\n\Z")
            elif ".gfilter-journal" not in name:
                self.assertTrue(content in (before.get(name), after.get(name)), name)

    def assert_survives(self, command, resumes=False):
        self.restore()
        before = snapshot(self.folder)
        clean = self.gfilter(command)
        self.assertEqual(clean.returncode, 0, clean.stderr)
        after = snapshot(self.folder)
        for kind in ("allocation", "write", "short"):
            for number, done in self.runs_with_faults(command, kind):
                with self.subTest(kind=kind, number=number):
                    if done.returncode == 0 or kind == "short":
                        self.assertEqual((done.returncode, done.stdout), (0, clean.stdout))
                        self.assertTrue(snapshot(self.folder) == after, "wrong files")
                        continue
                    self.assert_clean_error(done, before, after)
                    if resumes:
                        self.assertEqual(self.gfilter(f"{command} --resume").returncode, 0)
                        self.assertTrue(snapshot(self.folder).items() >= after.items())

    def test_png_replaced(self):
        self.assert_survives("-k kernel.txt -k unsharp --linear in/a.png in/a.png")

    def test_a_file_in_the_way(self):
        self.assert_survives("-k sharpen in/a.png golden/a.png")

    def test_jpeg_to_png(self):
        self.assert_survives("-k laplace -i 20 --hash --verify in/b.jpg out.png")

    def test_peaks(self):
        self.assert_survives("-k blur --top 3 --peaks 4 --mark marked.jpg --json in/a.png")

    def test_folder_in_place(self):
        self.assert_survives("-k sharpen --in-place in", resumes=True)

    def test_check_with_reports(self):
        self.assert_survives(
            "--check golden in --update --diff diff --report report.html --junit junit.xml"
        )
