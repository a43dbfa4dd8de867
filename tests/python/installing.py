"""A wheel, and an install from a git URL, each work in a fresh virtual environment.

This fetches the build's requirements, NumPy and pytest from PyPI, so it is a step of .ci/run and no
part of the test suite:

    python3 tests/python/installing.py
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/python.md").read_text()
INPUT = ROOT / "tests/golden/inputs/rgb8.png"
EXPECTED = ROOT / "tests/golden/expected/sharpen.png"

MAIN_JOB = f"""
import importlib.metadata, pathlib, sys, gfilter
package = pathlib.Path(gfilter.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
assert gfilter.__version__ == importlib.metadata.version("gfilter")
result = gfilter.apply(gfilter.read("{INPUT}"), "sharpen")
assert (result == gfilter.read("{EXPECTED}")).all()
assert (result == gfilter.read("out.png")).all()
"""


class Installing(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.scratch)
        self.work = self.scratch / "work"
        self.work.mkdir()
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")} | {
            "PATH": f"{self.scratch}/venv/bin:{os.environ['PATH']}",
            # Without optimisation it builds several times faster, and must give the same pixels.
            "SKBUILD_CMAKE_BUILD_TYPE": "Debug",
            "CMAKE_ARGS": "-DCMAKE_C_FLAGS_DEBUG=-O0",
            # A function outside Python's stable ABI is undeclared.
            "CFLAGS": "-Werror=implicit-function-declaration",
            "PIP_NO_COMPILE": "0",
        }
        if shutil.which("ccache"):
            # The two builds then have the same relative paths, and the second comes from the cache.
            self.environment |= {
                "CMAKE_C_COMPILER_LAUNCHER": "ccache",
                "CCACHE_BASEDIR": tempfile.gettempdir(),
                "SKBUILD_BUILD_DIR": "build",
            }
        self.shell(f"{sys.executable} -m venv ../venv")

        # The working tree, so that changes count before they are committed.
        self.source = self.scratch / "source"
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (self.source / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.source / name)

    def shell(self, script, **variables):
        done = subprocess.run(
            ["bash", "-euc", script],
            cwd=self.work,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout[-4000:]}")

    def assert_does_the_main_job(self):
        shutil.rmtree(self.source)
        self.shell(f"../venv/bin/gfilter -k sharpen '{INPUT}' out.png")
        self.shell('python -c "$JOB"', JOB=MAIN_JOB)

    def test_wheel(self):
        self.shell("pip wheel --no-deps --wheel-dir ../wheels ../source")
        self.shell("pip install ../wheels/gfilter-*.whl")
        self.assert_does_the_main_job()

    def test_git_url_by_the_manuals_recipe(self):
        git = "git -C ../source -c user.name=test -c user.email=test@localhost"
        self.shell(f"{git} init; {git} add .; {git} commit --no-gpg-sign --no-verify -m gfilter")
        (example,) = re.findall(r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
        (self.work / "test_drawing.py").write_text(example)
        steps = [step for step in re.findall(r"- run: (.*)", PAGE) if "apt-get" not in step]
        self.shell(
            "\n".join(steps),
            GFILTER_URL=self.source.as_uri(),
            RUNNER_TEMP=str(self.scratch),
            GITHUB_STEP_SUMMARY="step.md",
            PYTEST_ADDOPTS="--update-goldens",
        )
        self.assertIn("3 updated", (self.work / "step.md").read_text())
        self.assertIn("3 updated", (self.work / "golden-report.html").read_text())
        self.assert_does_the_main_job()


if __name__ == "__main__":
    unittest.main()
