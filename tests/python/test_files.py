"""gfilter.read, gfilter.write and gfilter.filter_file."""

import gc
import os
import warnings
from pathlib import Path

import gfilter
import numpy as np
import pytest
from pictures import assert_same, command, load_pnm, noise, save_pnm
from PIL import Image, ImageCms


@pytest.mark.parametrize("shape", [(9, 7), (9, 7, 2), (9, 7, 3), (9, 7, 4)])
def test_pillow_agrees(shape):
    image = noise(shape)
    Image.fromarray(image).save("theirs.png")
    assert_same(gfilter.read("theirs.png"), image)
    gfilter.write(Path("ours.png"), image[::-1])
    assert_same(np.asarray(Image.open("ours.png")), image[::-1])


@pytest.mark.parametrize(("dtype", "name"), [(np.uint16, "a.ppm"), (np.float32, "a.pfm")])
def test_deep_samples_survive(dtype, name):
    image = noise(dtype=dtype)
    if dtype == np.float32:
        image[1, 2] = np.nan
    gfilter.write(name, image.astype(image.dtype.newbyteorder()))
    assert_same(load_pnm(name), image)
    save_pnm(name, image[::-1])
    assert_same(gfilter.read(name), image[::-1])


def test_a_view_keeps_what_was_read_alive():
    save_pnm("a.ppm", noise((300, 300, 3)))
    view = gfilter.read("a.ppm")[5:]
    gc.collect()
    view[0] = 0
    assert_same(view[1:], noise((300, 300, 3))[6:])


def save_photo(path):
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x0112: 6, 0x8825: {1: "N", 2: (1.0, 2.0, 3.0)}})
    Image.fromarray(noise()).save(path, exif=exif)
    os.utime(path, (1e9, 1e9))


def test_read_is_upright():
    save_photo("a.png")
    assert_same(gfilter.read("a.png"), np.rot90(noise(), -1))


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.jpg", {}, ""),
        ("out.jpg", {"quality": 50, "subsampling": 444}, "-q 50 --subsampling 444"),
        ("out.jpg", {"progressive": True, "strip": True}, "--progressive --strip"),
        ("out.jpg", {"strip_location": True}, "--strip-location"),
        ("out.jpg", {"border": "zero", "linear": True}, "-b zero --linear"),
        ("out.png", {"depth": 16, "compression": 0}, "--depth 16 --compression 0"),
        ("out.webp", {"lossless": True}, "--lossless"),
        ("out.tiff", {"depth": 32}, "--depth float"),
        ("out", {"format": "png", "compression": 9}, "-f png --compression 9"),
    ],
)
def test_filter_file_writes_the_commands_bytes(name, options, words):
    save_photo("in.jpg")
    gfilter.filter_file("in.jpg", name, "blur:1", "sharpen", **options)
    command("-k", "blur:1", "-k", "sharpen", *words.split(), "in.jpg", f"command-{name}")
    assert Path(name).read_bytes() == Path(f"command-{name}").read_bytes()


def test_colours_are_converted_on_request():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    Image.fromarray(noise()).save("in.png", icc_profile=swapped)
    assert_same(gfilter.read("in.png"), noise())
    gfilter.filter_file("in.png", "out.png", to_srgb=True)
    for converted in (gfilter.read("in.png", to_srgb=True), gfilter.read("out.png")):
        assert np.abs(converted.astype(int) - noise()[..., ::-1]).max() <= 1


def test_filter_file_in_place():
    save_pnm("a.ppm", noise())
    os.utime("a.ppm", (1e9, 1e9))
    gfilter.filter_file("a.ppm", "a.ppm", "sharpen", preserve_times=True)
    assert_same(load_pnm("a.ppm"), gfilter.apply(noise(), "sharpen"))
    assert (os.listdir(), os.stat("a.ppm").st_mtime) == (["a.ppm"], 1e9)


def test_filter_file_keeps_nan_on_request():
    save_pnm("in.pfm", np.float32([[np.nan, 1]]))
    with pytest.warns(gfilter.GfilterWarning, match="NaN"):
        gfilter.filter_file("in.pfm", "out.pfm", "identity")
    assert load_pnm("out.pfm")[0, 0] == 0
    gfilter.filter_file("in.pfm", "out.pfm", "identity", keep_nan=True)
    assert np.isnan(load_pnm("out.pfm")[0, 0])


def test_a_file_in_the_way_is_kept_with_a_warning():
    Path("a.png").write_text("precious")
    with pytest.warns(gfilter.GfilterWarning, match=r"a\.png\.~1~") as caught:
        gfilter.write("a.png", noise())
    assert caught[0].filename == __file__
    assert Path("a.png.~1~").read_text() == "precious"

    Path("b.png").write_text("spare")
    gfilter.write("b.png", noise(), overwrite=True)
    assert sorted(os.listdir()) == ["a.png", "a.png.~1~", "b.png"]


def test_a_warning_can_be_made_an_error():
    with warnings.catch_warnings(), pytest.raises(gfilter.GfilterWarning, match="pgn"):
        warnings.simplefilter("error")
        gfilter.write("a.pgn", noise())


def test_names_need_not_be_utf8():
    name = os.fsdecode(b"caf\xe9.png")
    with pytest.raises(FileNotFoundError, match="caf"):
        gfilter.read(name)
    gfilter.write(name, noise())
    assert os.listdir(b".") == [b"caf\xe9.png"]


def test_unreadable_files_are_named():
    save_photo("a.png")
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:900])
    with pytest.raises(OSError, match="cut.png"):
        gfilter.read("cut.png")
    with pytest.raises(ValueError, match="max_pixels"):
        gfilter.read("a.png", max_pixels=100)
    with pytest.raises(FileNotFoundError, match="absent.png"):
        gfilter.filter_file("absent.png", "out.png", "blur")


def test_further_frames_are_lost_only_on_request():
    first, second = (Image.fromarray(noise(seed=seed)) for seed in (0, 1))
    first.save("moving.png", save_all=True, append_images=[second])
    with pytest.raises((OSError, ValueError), match="first.frame"):
        gfilter.filter_file("moving.png", "moving.png", "identity")
    assert_same(gfilter.read("moving.png", first_frame=True), noise())


@pytest.mark.parametrize(
    "options",
    [{"quality": 0}, {"quality": 101}, {"depth": 12}, {"compression": -1}, {"format": "gif"}],
)
def test_bad_options_write_nothing(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gfilter.write("a.jpg", noise(), **options)
    assert os.listdir() == []
