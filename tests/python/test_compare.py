"""gfilter.compare."""

import math

import gfilter
import numpy as np
import pytest
from pictures import noise, save_pnm

BLACK = np.zeros((100, 200), np.uint8)


def spotted():
    image = BLACK.copy()
    image[10:12, 20:23] = 2
    image[80, 150] = 9
    return image


def test_figures_and_regions():
    found = gfilter.compare(BLACK, spotted())
    assert (found.differing, found.max_difference, found.worst) == (7, 9, (150, 80))
    assert found.psnr == pytest.approx(10 * math.log10(255**2 / ((6 * 4 + 81) / BLACK.size)))
    assert found.regions == [(20, 10, 3, 2, 6), (150, 80, 1, 1, 1)]
    assert gfilter.compare(BLACK, spotted(), tolerance=2).differing == 1


def test_storage_does_not_count():
    save_pnm("a.ppm", noise())
    found = gfilter.compare("a.ppm", noise().astype(">u2") * 257)
    assert (found.differing, found.psnr, found.regions) == (0, math.inf, [])


def test_rectangles_and_masks_are_ignored():
    save_pnm("mask.pgm", (spotted() == 9) * np.uint8(255))
    for ignore, left in [
        ([(20, 10, 2, 2)], 3),
        (np.array([[20, 10, 2, 2]]), 3),
        ([spotted() == 2], 1),
        (["mask.pgm"], 6),
        ([spotted() == 2, "mask.pgm"], 0),
        (["mask.pgm", [0, 0, 99, 99]], 0),
    ]:
        assert gfilter.compare(BLACK, spotted(), ignore=ignore).differing == left


def test_hidden_colour_is_ignored_on_request():
    one, other = (noise((5, 5, 4), seed=seed) * np.uint8([1, 1, 1, 0]) for seed in (0, 1))
    assert gfilter.compare(one, other).differing == 25
    assert gfilter.compare(one, other, ignore_hidden=True).differing == 0


def test_antialiasing_is_excused_on_request():
    def disc(centre):
        y, x = np.ogrid[:40, :40]
        return np.rint(np.clip(12 - np.hypot(x - centre, y - 20), 0, 1) * 255).astype(np.uint8)

    moved = np.count_nonzero(disc(20) != disc(20.2))
    assert gfilter.compare(disc(20), disc(20.2)).differing == moved
    found = gfilter.compare(disc(20), disc(20.2), ignore_antialiasing=True)
    assert (found.differing, found.excused) == (0, moved)
    assert gfilter.compare(disc(20), disc(23), ignore_antialiasing=True).differing > 0


@pytest.mark.parametrize(
    ("actual", "options", "error", "message"),
    [
        (BLACK[1:], {}, ValueError, "200 x 99"),
        (BLACK, {"tolerance": -1}, ValueError, "tolerance"),
        (BLACK, {"ignore": (0, 0, 5, 5)}, ValueError, "four integers"),
        (BLACK, {"ignore": [(0, 0, 5.5, 5)]}, ValueError, "four integers"),
        (BLACK, {"ignore": "mask.png"}, TypeError, "list"),
        (BLACK, {"ignore": [BLACK[1:]]}, ValueError, "mask"),
    ],
)
def test_bad_input_is_named(actual, options, error, message):
    with pytest.raises(error, match=message):
        gfilter.compare(BLACK, actual, **options)
