"""--ignore-antialiasing on what a browser really draws."""

import unittest
from pathlib import Path

from cli.support import CommandTest
from golden.browser import CHROMIUM
from golden.screenshots import CHANGES, SHIFTS, STYLES, render_all


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class Screenshots(CommandTest):
    def test_shifts_pass_and_changes_fail(self):
        render_all(Path())
        for name in SHIFTS | CHANGES:
            with self.subTest(name):
                status, verdict = (0, "match") if name in SHIFTS else (1, "different")
                records = self.records(
                    "--check", "golden", name, "--ignore-antialiasing", status=status
                )
                checks = [record["check"] for record in records]
                self.assertEqual([check["verdict"] for check in checks], [verdict] * len(STYLES))
                if name in SHIFTS:
                    self.assertGreater(min(check["excused"] for check in checks), 50)
                    self.gfilter("--check", "golden", name, status=1)
