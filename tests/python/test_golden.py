"""gfilter.testing.Golden, and the plugin as pytest runs it."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from gfilter.testing import Golden
from pictures import assert_same, command, noise
from PIL import Image

SUITE = """
import os
import numpy as np
import pytest

def picture(level):
    image = np.full((20, 30), level, np.uint8)
    image[2, 3:5] += int(os.environ.get("FAULT", 0)) * (level % 2)
    return image

@pytest.mark.parametrize("level", range(4))
def test_level(golden, level):
    golden.check(picture(level))

class TestPage:
    def test_steps(self, golden, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        golden.check(picture(10))
        golden.check(picture(20))
        golden.check(picture(30), "last")
"""


def checker(update=False):
    return Golden("goldens", "a", update=update)


def test_arrays_files_and_bytes_are_one_picture():
    picture = Image.fromarray(noise())
    picture.save("shot.png")
    checker(update=True).check(Path("shot.png").read_bytes())
    assert_same(np.asarray(Image.open("goldens/a.png")), noise())
    command("--check", "goldens/a.png", "shot.png")
    for same in (noise(), picture, "shot.png", Path("shot.png")):
        checker().check(same)
    Image.fromarray(noise(seed=1)).save("shot.png")
    for other in (noise(seed=1), "shot.png", Path("shot.png").read_bytes()):
        with pytest.raises(AssertionError, match="600 of 600 pixels"):
            checker().check(other)
    with pytest.raises(AssertionError, match="30 x 19"):
        checker().check(noise()[1:])


def test_floats_have_exact_goldens():
    image = noise((4, 5), np.float32) * 1000
    image[0, 0] = np.nan
    checker(update=True).check(image)
    assert os.listdir("goldens") == ["a.pfm"]
    checker().check(image)
    with pytest.raises(AssertionError, match="19 of 20"):
        checker().check(image + 1)


@pytest.mark.parametrize(
    ("enough", "too_little"),
    [
        ({"tolerance": 2}, {"tolerance": 1.5}),
        ({"max_differing": 6}, {"max_differing": 5}),
        ({"max_differing": "1%"}, {"max_differing": "0.9%"}),
        ({"ignore": [(0, 0, 3, 2)]}, {"ignore": [(0, 0, 2, 3)]}),
    ],
)
def test_allowances(enough, too_little):
    image = noise()
    checker(update=True).check(image)
    image[:2, :3] ^= 2
    checker().check(image, **enough)
    with pytest.raises(AssertionError, match="differs"):
        checker().check(image, **too_little)


def test_awkward_names_stay_apart_and_in_their_folder():
    names = ["t[a/b]", "t[a:b]", "t[a_b]", "t[/../../x]", "t[é]", "t" * 300, "t" * 301]
    for name in names:
        Golden("goldens", name, update=True).check(noise())
    assert os.listdir() == ["goldens"]
    assert len(os.listdir("goldens")) == len(names)
    assert all(re.fullmatch(r"[\w.\[\]-]{1,143}", name, re.ASCII) for name in os.listdir("goldens"))


def test_a_name_serves_once():
    golden = checker(update=True)
    golden.check(noise(), "x")
    with pytest.raises(ValueError, match="a-x"):
        golden.check(noise(seed=1), "x")


def test_a_suite_from_missing_goldens_to_a_fault(pytester, run_pytest, monkeypatch):
    pytester.makepyfile(**{"sub/test_suite": SUITE})
    goldens, report = Path("sub/goldens/test_suite"), Path("golden-report.html")
    missing = run_pytest()
    missing.assert_outcomes(failed=5)
    missing.stdout.fnmatch_lines(["*missing*test_level[[]0].png*", "*--update-goldens*"])
    assert not goldens.exists()

    updated = run_pytest("--update-goldens", "-p", "xdist.plugin", "-n2")
    updated.assert_outcomes(passed=5)
    updated.stdout.fnmatch_lines(["*TestPage.test_steps-last.png*"])
    levels = {path.name: Image.open(path).getpixel((0, 0)) for path in goldens.iterdir()}
    assert levels == {f"test_level[{level}].png": level for level in range(4)} | {
        "TestPage.test_steps.png": 10,
        "TestPage.test_steps-2.png": 20,
        "TestPage.test_steps-last.png": 30,
    }

    monkeypatch.setenv("FAULT", "50")
    faulty = run_pytest()
    faulty.assert_outcomes(passed=3, failed=2)
    faulty.stdout.fnmatch_lines(
        ["*2 of 600 pixels*", "*x=3, y=2, width=2*", f"*report: */{report}"]
    )
    page = report.read_text()
    assert "2 failed, 5 passed" in page
    assert "sub/test_suite.py::test_level[3]" in page and "data:image/png;base64," in page
    assert list(Path().glob("golden-report*")) == [report]

    reports = ["--golden-report=out/page.html", "--golden-report=out/summary.md"]
    run_pytest("-p", "xdist.plugin", "-n2", *reports).assert_outcomes(passed=3, failed=2)
    assert Path("out/page.html").read_text() == page
    assert "|" in Path("out/summary.md").read_text()


def test_a_report_that_cannot_be_written_fails_the_run(pytester, run_pytest):
    pytester.makepyfile(SUITE)
    Path("file").write_text("in the way")
    result = run_pytest("--update-goldens", "--golden-report=file/report.html")
    result.stdout.fnmatch_lines(["no golden report: *file*"])
    assert result.ret != 0


def test_other_suites_pay_nothing(pytester, run_pytest):
    pytester.makepyfile("import sys\ndef test_it(): assert 'gfilter' not in sys.modules")
    run_pytest().assert_outcomes(passed=1)
    assert not Path("golden-report.html").exists()
