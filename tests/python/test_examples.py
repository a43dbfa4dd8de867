"""Runs the examples of docs/python.md. installing.py runs its GitHub Actions recipe."""

import doctest
import re
from pathlib import Path

from cli.support import ROOT
from PIL import Image

PAGE = (ROOT / "docs/python.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_sessions():
    Path("samples").symlink_to(ROOT / "samples")
    Image.open("samples/landscape.png").convert("RGB").save("in.jpg")
    session = doctest.DocTestParser().get_doctest("\n".join(blocks("pycon")), {}, "page", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert (failed, attempted > 10) == (0, True)


def test_pytest_example(pytester, run_pytest):
    (example,) = blocks("python")
    pytester.makepyfile(test_drawing=example)
    run_pytest("--update-goldens").assert_outcomes(passed=3)
    run_pytest().assert_outcomes(passed=3)
    named = set(re.findall(r"`(goldens/\S+\.png)`", PAGE))
    assert named and named <= set(map(str, Path().glob("goldens/*/*")))
