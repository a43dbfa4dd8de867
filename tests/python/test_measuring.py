"""gfilter.top and gfilter.stats, against the command and against NumPy."""

import json

import gfilter
import numpy as np
import pytest
from pictures import command, noise, save_pnm


def test_top_is_a_stable_sort():
    image = noise((20, 30))
    order = np.argsort(-image.ravel().astype(int), kind="stable")
    hits = gfilter.top(image, 10**12)
    assert (hits["y"] * 30 + hits["x"]).tolist() == order.tolist()
    assert hits["brightness"].tolist() == image.ravel()[order].tolist()
    assert len(gfilter.top(image, 0)) == 0
    with pytest.raises(ValueError, match="count"):
        gfilter.top(image, -1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"peaks": 5}, "--peaks=5"),
        ({"darkest": True}, "--darkest"),
        ({"distinct": True}, "--distinct"),
        ({"threshold": 4.5}, "--threshold=4.5"),
    ],
)
def test_top_equals_the_commands(options, words):
    image = noise() // 128
    save_pnm("in.ppm", image)
    listed = json.loads(command("-k", "sharpen", "--top=30", words, "--json", "in.ppm"))["top"]
    hits = gfilter.top(image, 30, "sharpen", **options)
    assert hits[["x", "y"]].tolist() == [(hit["x"], hit["y"]) for hit in listed]
    assert hits["brightness"] == pytest.approx([hit["brightness"] for hit in listed], abs=1e-4)
    filtered = gfilter.apply(image.astype(int), "sharpen")
    assert hits["color"].tolist() == filtered[hits["y"], hits["x"]].tolist()


def test_positions_between_pixels_equal_the_commands():
    image = noise((20, 30), np.uint16)
    save_pnm("in.pgm", image)
    words = "--peaks=3", "--threshold=60000raw", "--subpixel", "--json"
    listed = json.loads(command(*words, "in.pgm"))["top"]
    hits = gfilter.top(image, None, peaks=3, threshold="60000raw", subpixel=True)
    assert len(hits) > 5
    for field in "x", "y", "brightness":
        assert hits[field] == pytest.approx([hit[field] for hit in listed], abs=1e-4)
    with pytest.raises(ValueError, match="peaks"):
        gfilter.top(image, 1, subpixel=True)
    with pytest.raises(ValueError, match="100raw"):
        gfilter.top(image, 1, threshold="bright")


def test_an_enlarged_picture_has_more_pixels_to_list():
    assert len(gfilter.top(noise((2, 2)), None, "resize:8x8,mode=exact")) == 64


def test_a_threshold_of_0_counts():
    assert gfilter.top(np.array([[-1, 0, 2]]), None, threshold=0)["x"].tolist() == [2, 1]


def test_statistics_are_numpys():
    image = noise((20, 30), np.float32)
    image[3, 4] = np.nan
    found = gfilter.stats(image, gfilter.Filter("identity", scale=2))
    values = 2 * image[~np.isnan(image)].astype(float)
    assert (found.min, found.max, found.pixels, found.nan) == (values.min(), values.max(), 599, 1)
    assert (found.mean, found.stddev) == pytest.approx((values.mean(), values.std()), rel=1e-14)


def test_a_raw_tolerance():
    pair = np.uint16([[1000]]), np.uint16([[1007]])
    assert [gfilter.compare(*pair, tolerance=t).differing for t in ("6raw", "7raw")] == [1, 0]
