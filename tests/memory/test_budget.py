"""--max-memory holds the whole process to its budget, wherever one file fits it."""

import shutil
import unittest
from pathlib import Path

from cli.support import CommandTest, noise, save

TIME = "/usr/bin/time"
FILES = 8


@unittest.skipUnless(Path(TIME).exists(), "time is not installed")
class Budget(CommandTest):
    def fill(self, folder, extension, seed=0, **options):
        """Each picture is 12 MB: small enough for the allocator to keep when it is freed."""
        first = Path(folder, f"0.{extension}")
        save(first, noise(40, 32, seed=seed).resize((2400, 1700)), **options)
        for number in range(1, FILES):
            shutil.copy(first, first.with_stem(str(number)))

    def peak(self, *arguments, status):
        """In KiB."""
        self.gfilter(*arguments, status=status, under=(TIME, "-qf", "%M", "-o", "peak"))
        return int(Path("peak").read_text())

    def assert_within_budget(self, *arguments, status=0):
        (first,) = Path("in").glob("0.*")
        budget = self.peak("-j1", *arguments, str(first), status=status) * 3 // 2
        peak = self.peak(
            f"-j{FILES}", "--max-memory", f"{budget}K", *arguments, "in", status=status
        )
        self.assertLessEqual(peak, 1.1 * budget)

    def test_bmp_in(self):
        self.fill("in", "bmp")
        self.assert_within_budget("-k", "sharpen", "-f", "jpeg", "-o", "out")

    def test_bmp_out(self):
        self.fill("in", "jpg")
        self.assert_within_budget("-k", "sharpen", "-f", "bmp", "-o", "out")

    def test_progressive_jpeg_in_and_out(self):
        self.fill("in", "jpg", progressive=True)
        self.assert_within_budget("-k", "sharpen", "--progressive", "-o", "out")

    def test_peaks(self):
        self.fill("in", "jpg")
        self.assert_within_budget("-k", "blur", "-n", "--top", "9", "--peaks", "5")

    def test_a_check_with_a_report(self):
        self.fill("in", "jpg")
        self.fill("golden", "jpg", quality=70)
        self.assert_within_budget("--check", "golden", "--report", "report.html", status=1)
