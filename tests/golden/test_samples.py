"""The worked examples in samples/ pass, catch a change, and accept it when told to."""

import os
import shutil
import subprocess
from pathlib import Path

from cli.support import GFILTER, ROOT, CommandTest, noise, save

SAMPLES = ROOT / "samples"


class Samples(CommandTest):
    def shell(self, command, succeeds=True):
        path = f"{Path(GFILTER).parent}:{SAMPLES}:{os.environ['PATH']}"
        done = subprocess.run(
            command, shell=True, env=self.environment | {"PATH": path}, capture_output=True
        )
        self.assertEqual(done.returncode == 0, succeeds, done)
        return done.stdout

    def test_shell(self):
        save("a.png", noise())
        save("b.png", noise())
        self.shell("golden-test.sh --update golden cp a.png b.png")
        self.shell("golden-test.sh golden cp a.png b.png")
        self.assertIn(b"extra golden", self.shell("golden-test.sh golden cp a.png", succeeds=False))
        save("b.png", noise(seed=2))
        self.shell("golden-test.sh golden cp a.png b.png", succeeds=False)
        for name in ("report.html", "junit.xml", "diff/b.png"):
            self.assertTrue(Path("golden-results", name).exists())

    def test_ctest(self):
        shutil.copytree(SAMPLES / "golden-ctest", ".", dirs_exist_ok=True)
        test = "cmake --build build && ctest --test-dir build --output-on-failure"
        self.shell(f"cmake -G Ninja -B build && {test}")
        self.shell("sed -i 's/RINGS = 3/RINGS = 4/' rings.c")
        self.assertIn(b"differs from", self.shell(test, succeeds=False))
        self.shell(f"cmake --build build --target update-goldens && {test}")
