"""What tests of the command share. Pillow, not gfilter, makes and reads their images."""

import json
import os
import pty
import random
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from PIL import Image

GFILTER = os.path.abspath(os.environ["GFILTER"])
ROOT = Path(__file__).resolve().parents[2]
DEVICE = os.environ.get("GFILTER_TEST_DEVICE", "opencl")
JOURNAL = ".gfilter-journal"

# Arguments for a job that runs until it is stopped.
ENDLESS = ("-k", "laplace", "-i", "10000000")

# Adds 10 to every level, so that a picture shows how many times it was filtered.
PLUS_TEN = ("-k", "identity", "--offset", "10")


def noise(width=24, height=16, mode="RGB", seed=0):
    """Random levels up to 200, which leaves room to add to them."""
    size = width * height * Image.getmodebands(mode)
    image = Image.frombytes(mode, (width, height), random.Random(seed).randbytes(size))
    return image.point(lambda level: level * 200 // 255)


def brightened(image, levels=10):
    return image.point(lambda level: level + levels)


def save(path, image=None, **options):
    """Writes `image`, or noise that depends on the name, and returns it."""
    image = image or noise(seed=os.fsencode(path))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return image


def load(path):
    with Image.open(path) as image:
        image.load()
        return image


def snapshot(folder="."):
    """The content of every file below `folder`, by relative path."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def temporaries(folder="."):
    return list(Path(folder).rglob(".gfilter-*.tmp"))


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never came true")
        time.sleep(0.002)


class CommandTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        self.environment = {**os.environ, "GFILTER_DEVICE": "cpu"}
        self.environment.pop("GFILTER_PATH", None)

    def gfilter(self, *arguments, status=0, under=(), **options):
        """Runs the command, behind the words of `under`, and checks its exit status."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [*under, GFILTER, *arguments]
        done = subprocess.run(command, env=self.environment, timeout=300, check=False, **options)
        self.assertEqual(done.returncode, status, f"{arguments}: {done.stderr}")
        return done

    def records(self, *arguments, **options):
        output = self.gfilter("--json", *arguments, **options).stdout
        return [json.loads(line) for line in output.decode().splitlines()]

    def refused(self, *arguments, saying, **options):
        """Expects one line of error that matches `saying`, and no change to any file."""
        before = snapshot()
        done = self.gfilter(*arguments, status=2, **options)
        self.assertRegex(done.stderr.decode(), r"\Agfilter: [^\n]+\n\Z")
        self.assertRegex(done.stderr.decode(), saying)
        self.assertEqual(snapshot(), before)

    def start(self, *arguments, **options):
        process = subprocess.Popen([GFILTER, *arguments], env=self.environment, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def start_on_terminal(self, *arguments):
        """Returns the process, and a function that gives more of what it shows; b"" at the end."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.environment["TERM"] = "xterm"
        process = self.start(*arguments, stdout=theirs, stderr=theirs)
        os.close(theirs)

        def read():
            try:
                return os.read(ours, 4096)
            except OSError:
                return b""

        return process, read

    def assert_pixels(self, path, expected):
        actual = load(path)
        self.assertEqual((actual.size, actual.mode), (expected.size, expected.mode), path)
        self.assertTrue(actual.tobytes() == expected.tobytes(), f"{path}: other pixels")
