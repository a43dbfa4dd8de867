"""Kills the command, or lets a rival in, at each of its steps in turn, through shim.c."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from cli.hazards import FAULT_MARK, OnExfat, backups, run_with_fault, start_with_fault
from cli.support import (
    JOURNAL,
    PLUS_TEN,
    CommandTest,
    brightened,
    noise,
    save,
    snapshot,
    temporaries,
)

IN_PLACE = (*PLUS_TEN, "-j1", "--in-place", "photos")


def clear():
    for path in Path().iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


class Interruptions(CommandTest):
    def steps(self):
        """Numbers from 1, each with an empty folder. The caller must get past a few."""
        for number in itertools.count(1):
            clear()
            self.last_step = number
            yield number

    def tearDown(self):
        self.assertGreater(self.last_step, 5)

    def stopped_at(self, number, *arguments):
        """The command, stopped before that step; None if it has fewer."""
        process = start_with_fault(self, "stop", number, *arguments)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        event = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        return process if event.si_code == os.CLD_STOPPED else None

    def go_on(self, process):
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.wait(), 0, process.stderr.read())

    def test_a_kill_while_making_a_backup(self):
        command = (*PLUS_TEN, "-j1", "in.bmp", "out.bmp")
        for number in self.steps():
            image = save("in.bmp")
            Path("out.bmp").write_bytes(b"original")
            if run_with_fault(self, "kill", number, *command)[0] == 0:
                break
            self.assertIn(b"original", snapshot().values())
            self.gfilter(*command)
            self.assert_pixels("out.bmp", brightened(image))
            self.assertEqual([data for data in backups().values() if data], [b"original"])
            self.assertEqual(temporaries(), [])

    def test_two_commands_make_backups_at_once(self):
        for number in self.steps():
            for name in "a.bmp", "b.bmp":
                save(name)
            Path("out.bmp").write_bytes(b"original")
            Path("out.bmp.~1~").write_bytes(b"older")
            if not (process := self.stopped_at(number, *PLUS_TEN, "-j1", "a.bmp", "out.bmp")):
                break
            self.gfilter(*PLUS_TEN, "b.bmp", "out.bmp")
            self.go_on(process)
            self.assertEqual(Path("out.bmp.~1~").read_bytes(), b"older")
            self.assertIn(b"original", backups().values())

    def test_a_photo_arrives_while_its_name_is_being_written(self):
        lost = []
        for number in self.steps():
            save("in.bmp")
            self.gfilter("-k", "blur", "in.bmp", "out.bmp")
            if not (process := self.stopped_at(number, *PLUS_TEN, "-j1", "in.bmp", "out.bmp")):
                break
            Path("arriving").write_bytes(b"original")
            os.rename("arriving", "out.bmp")
            self.go_on(process)
            lost += [number] * (b"original" not in snapshot().values())
        # No call checks a file and renames over it in one step.
        self.assertLessEqual(len(lost), 1, lost)

    def test_a_second_pass_in_place_is_resumed_as_one(self):
        """Killed before it has noted anything, it has not begun."""
        begun = False
        for number in self.steps():
            images = {name: save(f"photos/{name}") for name in ("a.bmp", "b.bmp")}
            self.gfilter(*IN_PLACE)
            status, _ = run_with_fault(self, "kill", number, *IN_PLACE)
            redone = self.records(*IN_PLACE, "--resume")
            begun = begun or any(record["status"] == "ok" for record in redone)
            for name, image in images.items():
                self.assert_pixels(f"photos/{name}", brightened(image, 20 if begun else 10))
            self.assertEqual(temporaries(), [])
            if status == 0:
                break
        self.assertTrue(begun)

    def test_no_record_is_lost_to_a_rewrite_of_the_journal(self):
        for number in self.steps():
            command = (*PLUS_TEN, "-j1", "--resume", "--shard", "1/1", "--in-place")
            for name in "a.bmp", "b.bmp":
                save(name)
            if not (process := self.stopped_at(number, *command, "a.bmp")):
                break
            rival = self.start(*command, "b.bmp")
            wait_until_blocked(rival)
            self.go_on(process)
            self.assertEqual(rival.wait(), 0)
            records = [line.split("\t") for line in Path(JOURNAL).read_text().splitlines()[1:]]
            self.assertCountEqual(
                [(r[0], r[2]) for r in records], [("replaced", "a.bmp"), ("replaced", "b.bmp")]
            )


def wait_until_blocked(process):
    """Or until it ends. Waiting too briefly makes a test less searching, but does not fail it."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(0.1)


class InterruptionsOnCard(OnExfat, Interruptions):
    pass


class NetworkShare(CommandTest):
    def test_nothing_is_open_when_it_is_renamed_over(self):
        image = save("photos/a.png")
        save("golden.png")
        save("out.png")
        for words in (
            "--in-place photos",
            "--in-place photos",
            "--in-place --resume photos",
            "photos/a.png photos/a.png",
            "photos/a.png out.png",
            "photos/a.png out.png",
            "--resume -o out photos",
            "--resume -o out --strip photos",
            "--check golden.png --update photos/a.png",
        ):
            status, messages = run_with_fault(self, "open-target", 1, *PLUS_TEN, *words.split())
            self.assertEqual(status, 0, messages)
            self.assertFalse(os.path.exists(FAULT_MARK), words)
        self.assert_pixels("photos/a.png", brightened(image, 30))

    def test_a_rename_that_removes_its_target_is_tried_again(self):
        image = save("a.png")
        self.assertEqual(
            run_with_fault(self, "lost-target", 1, *PLUS_TEN, "a.png", "a.png"), (0, "")
        )
        self.assert_pixels("a.png", brightened(image))

    def test_the_new_file_outlives_renames_that_always_fail(self):
        image = save("photos/a.png")
        status, messages = run_with_fault(self, "lost-target", 99, *IN_PLACE)
        self.assertEqual(status, 2)
        kept = re.search(r"kept as (\S+),", messages)[1]
        save("photos/a.png", noise(seed=1))
        self.gfilter(*IN_PLACE, "--resume")
        self.assert_pixels(kept, brightened(image))
