"""Runs killed at random moments, then resumed, end in the same files as a clean run.

GFILTER_TEST_KILLS sets how many kills each test makes.
"""

import os
import random
import shutil
import signal
import time

from cli.support import JOURNAL, CommandTest, noise, save, snapshot

KILLS = int(os.environ.get("GFILTER_TEST_KILLS", "20"))


def images_in(folder):
    return {name: data for name, data in snapshot(folder).items() if name != JOURNAL}


class Kills(CommandTest):
    def reset(self):
        shutil.rmtree("out", ignore_errors=True)
        shutil.rmtree("photos", ignore_errors=True)
        shutil.copytree("originals", "photos")

    def survive(self, result, *options):
        for n in range(24):
            save(f"originals/{n % 3}/{n}.{'png' if n % 2 else 'jpg'}", noise(160, 120, seed=n))
        command = ("-k", "sharpen", "-r", "-j3", *options, "photos")
        self.reset()
        start = time.monotonic()
        self.gfilter(*command)
        duration = time.monotonic() - start
        expected = images_in(result)

        moments = random.Random(5)
        kills = 0
        while kills < KILLS:
            self.reset()
            # The resumed runs are killed too, until one gets to its end.
            resume = ("--resume",) if moments.random() < 0.5 else ()
            while True:
                process = self.start(*command, *resume)
                time.sleep(moments.uniform(0, duration))
                process.kill()
                if process.wait() != -signal.SIGKILL:
                    break
                kills += 1
                duration *= 1.1
                resume = ("--resume",)
            duration *= 0.7
            self.assertEqual(process.returncode, 0)
            self.assertTrue(images_in(result) == expected, f"other files after {kills} kills")

    def test_in_place(self):
        self.survive("photos", "--in-place")

    def test_into_a_folder(self):
        self.survive("out", "-o", "out")
