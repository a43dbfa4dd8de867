"""What tests of safety share: a memory card's file system, faults, and files worth keeping."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from cli.support import GFILTER, snapshot
from PIL import Image

FAULT_MARK = "fault-happened"
VIDEO = b"\0\0\0\x14ftypqt  \0\0\0\0qt  "


def taken_at(time):
    exif = Image.Exif()
    exif[0x8769] = {0x9003: time}
    return exif


def backups(folder="."):
    return {name: data for name, data in snapshot(folder).items() if name.endswith("~")}


def start_with_fault(test, kind, number, *arguments):
    """Starts the command under tests/faults/shim.c."""
    fault = {
        "LD_PRELOAD": os.environ["FAULT_SHIM"],
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "FAULT_KIND": kind,
        "FAULT_NUMBER": str(number),
        "FAULT_MARK": FAULT_MARK,
    }
    return subprocess.Popen(
        [GFILTER, *arguments],
        env=test.environment | fault,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )


def run_with_fault(test, kind, number, *arguments):
    """Returns the exit status and the messages."""
    with start_with_fault(test, kind, number, *arguments) as process:
        messages = process.communicate(timeout=300)[1].decode()
    return process.returncode, messages


def prepare(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise unittest.SkipTest(f"may not mount exFAT here: {done.stderr.strip()}")
    return done.stdout.strip()


class OnExfat:
    """Put before a CommandTest, this runs its tests on exFAT, in an image file of their own: with
    no extended attributes, hard links or letter case, and with times in whole seconds."""

    @classmethod
    def setUpClass(cls):
        if os.geteuid() != 0:
            raise unittest.SkipTest("only root may mount exFAT")
        for tool in "mkfs.exfat", "mount.exfat-fuse", "losetup":
            if not shutil.which(tool):
                raise unittest.SkipTest(f"{tool} is not installed")
        scratch = tempfile.mkdtemp()
        cls.addClassCleanup(shutil.rmtree, scratch)
        image, cls.card = Path(scratch, "image"), Path(scratch, "card")
        cls.card.mkdir()
        image.touch()
        os.truncate(image, 64 << 20)
        subprocess.run(["mkfs.exfat", image], capture_output=True, check=True)
        device = prepare("losetup", "--find", "--show", image)
        try:
            prepare("mount.exfat-fuse", device, cls.card)
            cls.addClassCleanup(subprocess.run, ["umount", "--lazy", cls.card], check=True)
        finally:  # the kernel puts this off until the unmounting
            subprocess.run(["losetup", "--detach", device], check=True)

    def setUp(self):
        # So that the test's folder, like any other temporary one, is on the card.
        self.addCleanup(setattr, tempfile, "tempdir", tempfile.tempdir)
        tempfile.tempdir = str(self.card)
        super().setUp()
        self.assertRaises(OSError, os.setxattr, ".", "user.probe", b"")
