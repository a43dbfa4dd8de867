"""gfilter.apply, against the command and against NumPy."""

import json
import tracemalloc
from pathlib import Path

import gfilter
import numpy as np
import pytest
from cli.support import DEVICE
from gfilter import Filter
from pictures import assert_same, command, load_pnm, noise, save_pnm
from PIL import Image

SKEWED = [[1, 2, 0], [0, 3, -1]]
SAMPLES = [np.uint8, np.uint16, np.float32]


def by_command(image, *words):
    name = "pfm" if image.dtype == np.float32 else "ppm" if image.ndim == 3 else "pgm"
    save_pnm(f"in.{name}", image)
    command(*words, f"in.{name}", f"out.{name}")
    return load_pnm(f"out.{name}")


def test_every_named_filter_equals_the_commands():
    names = [
        line.split()[0].split(":")[0] for line in command("--list-filters").decode().splitlines()
    ]
    assert "sharpen" in names
    arguments = {"crop": "crop:3,2,11,7", "resize": "resize:17"}
    for spec in (arguments.get(name, name) for name in names):
        for image in (noise(), noise((20, 30), np.uint16), noise(dtype=np.float32)):
            assert_same(gfilter.apply(image, spec), by_command(image, "-k", spec))


@pytest.mark.parametrize(
    ("filters", "options", "words"),
    [
        (["blur:1", "sobel"], {}, "-k blur:1 -k sobel"),
        (["blur:1"], {"linear": True}, "-k blur:1 --linear"),
        (["sharpen"], {"device": DEVICE}, "-k sharpen -d cpu"),
        (["blur"], {"threads": 1}, "-k blur"),
        ([Filter("laplace", iterations=7)], {}, "-k laplace -i 7"),
        ([Filter("sobel-x", abs=True, offset=9.5)], {}, "-k sobel-x --abs --offset 9.5"),
        ([Filter("sobel", scale=0.3, offset="9raw")], {}, "-k sobel --scale 0.3 --offset 9raw"),
        ([Filter("blur", scale=0, offset=4)], {}, "-k blur --scale 0 --offset 4"),
        ([Filter("disc:4", method="fft")], {}, "-k disc:4 --method fft"),
        ([Filter("blur:1", deconvolve=5)], {}, "-k blur:1 --deconvolve 5"),
        ([Filter("sharpen", luma=True)], {}, "-k sharpen --luma"),
        ([Filter(SKEWED, normalize=True)], {}, "-k 1,2,0;0,3,-1 --normalize"),
        ([Filter(SKEWED, flip=True)], {}, "-k 1,2,0;0,3,-1 --flip"),
        ([Filter(SKEWED, anchor=(2, 0))], {}, "-k 1,2,0;0,3,-1 --anchor 2,0"),
        ([np.array(SKEWED, ">f4").T], {}, "-k 1,0;2,3;0,-1"),
        (["crop:4,5,9,99", "blur"], {}, "-k crop:4,5,9,99 -k blur"),
        (
            [Filter("blur", regions=[(1, 2, 5, 6), (20, 3, 4, 9)])],
            {},
            "-k blur --region 1,2,5,6 --region 20,3,4,9",
        ),
        ([Filter("blur", mask=noise((20, 30), seed=1))], {}, "-k blur --mask mask.pgm"),
        ([Filter("blur", mask="mask.pgm")], {}, "-k blur --mask mask.pgm"),
        *(
            (["box:5"], {"border": border}, f"-k box:5 -b {border}")
            for border in ("clamp", "reflect", "mirror", "wrap", "zero", "keep")
        ),
    ],
)
def test_options_equal_the_commands(filters, options, words):
    save_pnm("mask.pgm", noise((20, 30), seed=1))
    assert_same(gfilter.apply(noise(), *filters, **options), by_command(noise(), *words.split()))


@pytest.mark.parametrize("channels", [2, 4])
def test_alpha_equals_the_commands(channels):
    image = noise((20, 30, channels))
    Image.fromarray(image).save("in.png")
    command("-k", "blur", "-k", "sharpen", "in.png", "out.png")
    assert_same(gfilter.apply(image, "blur", "sharpen"), np.asarray(Image.open("out.png")))


def test_weights_lie_on_the_image_as_written():
    image = noise((9, 11)).astype(np.int32)
    padded = np.pad(image, ((1, 0), (1, 1)))
    expected = sum(w * padded[y : y + 9, x : x + 11] for (y, x), w in np.ndenumerate(SKEWED))
    assert_same(gfilter.apply(image, SKEWED, border="zero"), expected.astype(np.int32))


def test_kernel_files_are_found_and_read_afresh(monkeypatch):
    Path("kernels").mkdir()
    monkeypatch.setenv("GFILTER_PATH", "kernels")
    for weight in (2, 3):
        Path("kernels/mine.txt").write_text(f"{weight}\n")
        for kernel in ("mine", Path("kernels/mine.txt")):
            assert gfilter.apply(np.ones((1, 1), np.uint8), kernel) == weight


def unaligned(image):
    shifted = np.empty(image.nbytes + 1, np.uint8)[1:].view(image.dtype).reshape(image.shape)
    shifted[...] = image
    return shifted


LAYOUTS = {
    "rectangle": lambda a: a[2:-3, 4:-1],
    "upside down": lambda a: a[::-1],
    "mirrored": lambda a: a[:, ::-1],
    "every other row": lambda a: a[::2],
    "every third column": lambda a: a[:, ::3],
    "BGR": lambda a: a[..., ::-1],
    "one channel": lambda a: a[..., 1],
    "one channel, kept": lambda a: a[..., 1:2],
    "one row": lambda a: a[3:4, 2:9],
    "one column": lambda a: a[::2, 5:6],
    "a new axis": lambda a: a[None, 4, :, 0],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "Fortran": np.asfortranarray,
    "repeated row": lambda a: np.broadcast_to(a[0], a.shape),
    "overlapping rows": lambda a: np.lib.stride_tricks.sliding_window_view(a.ravel()[:40], 9),
    "read-only": lambda a: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape),
    "unaligned": unaligned,
    "swapped bytes": lambda a: a.astype(a.dtype.newbyteorder()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", SAMPLES)
def test_any_layout_gives_the_same_pixels(layout, dtype):
    view = LAYOUTS[layout](noise(dtype=dtype))
    plain = np.array(view, dtype, order="C")
    expected = gfilter.apply(plain, "emboss").astype(view.dtype)
    assert_same(gfilter.apply(view, "emboss"), expected)
    assert gfilter.top(view, 3).tobytes() == gfilter.top(plain, 3).tobytes()
    assert gfilter.compare(view, plain).differing == 0
    assert np.array_equal(view, plain)
    if view.flags.writeable:
        assert gfilter.apply(view, "emboss", out=view) is view
        assert_same(view, expected)


@pytest.mark.parametrize("layout", ["rectangle", "every other row", "read-only"])
def test_rows_of_packed_pixels_are_not_copied(layout):
    view = LAYOUTS[layout](noise((600, 600, 3)))
    out = np.empty(view.shape, np.uint8)
    tracemalloc.start()
    gfilter.apply(view, "sharpen", out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < view.nbytes / 10


def test_out_leaves_its_surroundings_alone():
    canvas = np.full((30, 40, 3), 7, np.uint8)
    expected = canvas.copy()
    expected[5:25, 5:35] = gfilter.apply(noise(), "blur")
    gfilter.apply(noise(), "blur", out=canvas[5:25, 5:35])
    assert_same(canvas, expected)


def test_white_stays_white_between_types():
    levels = np.array([[0, 51, 255]], np.uint8)
    assert gfilter.apply(levels, dtype=np.uint16).tolist() == [[0, 13107, 65535]]
    assert_same(gfilter.apply(levels, dtype="f4"), np.float32([[0, 0.2, 1]]))
    assert_same(gfilter.apply([[-1, 0.2, 2]], dtype=np.uint8), levels)
    assert_same(
        gfilter.apply(levels, out=np.empty((1, 3), ">u2")), (levels * np.uint16(257)).astype(">u2")
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_other_floats_are_filtered_as_float32(dtype):
    image = noise(dtype=dtype)
    expected = gfilter.apply(image.astype(np.float32), "sharpen").astype(dtype)
    assert_same(gfilter.apply(image, "sharpen"), expected)


@pytest.mark.parametrize("dtype", [np.int8, np.int16, ">i4", np.uint32, np.int64, np.uint64])
def test_other_integers_are_rounded_and_clamped_in_their_own_range(dtype):
    limits, image = np.iinfo(dtype), np.array([[0, 3, 100]], dtype)
    assert_same(gfilter.apply(image, [[0.6]]), np.array([[0, 2, 60]], dtype))
    assert gfilter.apply(image, *[[[-1e6]]] * 5)[0, 1] == limits.min
    assert gfilter.apply(image, *[[[1e6]]] * 5)[0, 1] >= limits.max * (1 - 1e-15)
    assert gfilter.apply(image, dtype=float).tolist() == [[0, 3, 100]]


def test_booleans_are_black_and_white():
    image = np.array([[1, 1, 0, 1, 0, 0]], bool)
    assert_same(gfilter.apply(image, "box:3"), np.array([[1, 1, 1, 0, 0, 0]], bool))
    for same in (image, Image.fromarray(image)):
        assert gfilter.apply(same, dtype=np.uint8).tolist() == [[255, 255, 0, 255, 0, 0]]


def test_nan_is_kept():
    image = np.ones((5, 5), np.float32)
    image[0, 0] = np.nan
    assert np.isnan(gfilter.apply(image)).sum() == 1
    assert np.argwhere(np.isnan(gfilter.apply(image, "box:3"))).tolist() == [
        [0, 0], [0, 1], [1, 0], [1, 1]
    ]  # fmt: skip


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "RGB"])
def test_pillow_images_give_their_colours(mode):
    picture = Image.fromarray(noise()).convert(mode)
    assert_same(gfilter.apply(picture), np.asarray(picture.convert("RGB")))
    if mode == "P":
        picture.info["transparency"] = picture.getpixel((0, 0))
        assert gfilter.apply(picture)[0, 0, 3] == 0


@pytest.mark.parametrize(
    ("image", "filters", "options", "error", "message"),
    [
        (np.zeros(5), [], {}, ValueError, r"not \(5,\)"),
        (np.zeros((0, 5)), [], {}, ValueError, "5 x 0"),
        (np.zeros((3, 9, 9)), [], {}, ValueError, "channels is 9"),
        (np.zeros((2, 2), complex), [], {}, TypeError, "complex"),
        ("in.png", [], {}, TypeError, "gfilter.read"),
        (np.ma.masked_greater(noise(), 9), [], {}, TypeError, "own mask"),
        (noise(), ["sharpn"], {}, ValueError, "sharpen"),
        (noise(), ["blur:-1"], {}, ValueError, "sigma"),
        (noise(), ["blur\0"], {}, ValueError, "null"),
        (noise(), ["crop:99,99,5,5"], {}, ValueError, "crop"),
        (noise(), [[1, 2, 1]], {}, ValueError, "2D array"),
        (noise(), [["blur", "sharpen"]], {}, ValueError, "2D array"),
        (noise(), [[[np.nan]]], {}, ValueError, "weight"),
        (noise(), [Filter("blur", regions=(1, 2, 3, 4))], {}, ValueError, "four integers"),
        (noise(), [Filter("blur", mask=np.ones((2, 2)))], {}, ValueError, "mask"),
        (noise(), [], {"border": "nearest"}, ValueError, "clamp, reflect"),
        (noise(), [], {"device": "tpu"}, ValueError, "tpu"),
        (noise(), [], {"device": 99}, RuntimeError, "99"),
        (noise(), [], {"threads": 0}, ValueError, "threads"),
        (noise(), [], {"dtype": np.int16}, TypeError, "no white"),
        (noise(), [], {"out": noise((20, 30))}, ValueError, r"\(20, 30, 3\)"),
        (noise(), [], {"out": LAYOUTS["read-only"](noise())}, ValueError, "writable"),
    ],
)
def test_bad_input_is_named(image, filters, options, error, message):
    with pytest.raises(error, match=message):
        gfilter.apply(image, *filters, **options)


def test_the_default_device_is_the_commands(monkeypatch):
    monkeypatch.setenv("GFILTER_DEVICE", "99")
    with pytest.raises(RuntimeError, match="99"):
        gfilter.apply(noise(), "blur")
    assert_same(gfilter.apply(noise(), device="cpu"), noise())


def test_an_empty_list_of_regions_changes_nothing():
    assert_same(gfilter.apply(noise(), Filter("inpaint", regions=[])), noise())
    assert_same(gfilter.apply(noise(), Filter("blur", regions=np.empty((0, 4), int))), noise())


def test_inpaint_tells_how_near_it_came():
    image = noise((60, 70))
    save_pnm("in.pgm", image)
    hole = Filter("inpaint", regions=[(5, 5, 50, 40)])
    words = "-k", "inpaint", "--region=5,5,50,40", "--json", "in.pgm", "out.pgm"
    printed = json.loads(command(*words))["inpaint"]
    from_array, from_file, unsolved = {}, {}, {}
    assert_same(gfilter.apply(image, hole, convergence=from_array), load_pnm("out.pgm"))
    gfilter.filter_file("in.pgm", "out.pgm", hole, convergence=from_file)
    assert from_array == from_file == pytest.approx(printed)
    assert printed["cycles"] > 0 and printed["converged"]
    gfilter.apply(image, "blur", convergence=unsolved)
    assert unsolved == {"cycles": 0, "residual": 0, "error": 0, "converged": True}


def test_inpaint_warns_if_it_falls_short():
    reached = {}
    with pytest.warns(gfilter.GfilterWarning, match="inpaint stopped"):
        gfilter.apply(noise((60, 70), np.float32), "inpaint:0.000001", convergence=reached)
    assert not reached["converged"]
