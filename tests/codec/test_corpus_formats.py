"""Other people's files, if GFILTER_CORPUS names a folder with formats/ in it."""

import os
import unittest
from pathlib import Path

import numpy
import tifffile
from astropy.io import fits
from codec.arrays import ArrayTest
from codec.converting import needs_library, opened
from PIL import Image, ImageOps

FORMATS = Path(os.environ.get("GFILTER_CORPUS", "")) / "formats"
SEVERAL = {
    *("arange", "o4sp040b0_raw", "test0", "colors-animated-8bpc", "zPug_3"),
    *("multipage", "seq-1c-8b-multipage-adeefdcc", "iss634", "random_lossless", "random_lossy"),
}


@unittest.skipUnless(
    os.environ.get("GFILTER_CORPUS") and FORMATS.is_dir(), "GFILTER_CORPUS is not set to a folder"
)
class Corpus(ArrayTest):
    def check(self, reference, *folders):
        paths = [path for folder in folders for path in sorted((FORMATS / folder).iterdir())]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                several = path.stem in SEVERAL
                if several:
                    self.assert_refused(path.read_bytes(), "--first-frame")
                found = self.read(path.read_bytes(), *["--first-frame"] * several)
                self.assert_same(found, *reference(path, found))

    def from_pillow(self, path, found):
        mode = {2: "L", 3: "RGB", 4: "RGBA"}[found.shape[2] if found.ndim > 2 else 2]
        with Image.open(path) as image:
            # It turns a TIFF as it loads it.
            image.load()
            upright = image if image.format == "TIFF" else ImageOps.exif_transpose(image)
            return numpy.array(upright.convert(mode)), image.mode == "CMYK"

    def from_tifffile(self, path, found):
        # tiffcp cannot copy this one, which holds the same picture as the other.
        path = path.with_name(path.name.replace("tiff_tiled_planar_16bit", "tiff_16bit"))
        with tifffile.TiffFile(path) as file:
            page = file.pages[0]
        if page.photometric not in (1, 2) or page.compression == 7:
            return self.from_pillow(path, found)
        # Without further codecs, tifffile reads only whole bytes and some compressions.
        plain = self.folder / "plain.tif"
        if page.bitspersample == 12:
            data = b"".join(path.read_bytes()[at:][:384] for at in page.dataoffsets)
            levels = [int(data.hex()[at : at + 3], 16) for at in range(0, 2 * len(data), 3)]
            array = (numpy.reshape(levels, page.shape) * (65535 / 4095)).round().astype("u2")
        else:
            self.tool("tiffcp", "-c", "none", f"{path},0", plain)
            array = tifffile.imread(plain)
        if array.ndim > 2 and page.planarconfig == 2:
            array = numpy.moveaxis(array, 0, 2).copy()
        if page.extrasamples == (1,):
            white, alpha = numpy.iinfo(array.dtype).max, array[..., -1:].astype(float)
            colours = array[..., :-1] * float(white) / numpy.maximum(alpha, 1) * (alpha > 0)
            array[..., :-1] = numpy.minimum(colours + 0.5, white)
        return array, 0

    def from_astropy(self, path, found):
        with fits.open(path) as units:
            data = next(unit.data for unit in units if unit.data is not None)
            array = numpy.array(data[0] if data.ndim > 2 else data)
        # Older releases do not find the one NaN that this file was made to have.
        if path.stem == "compressed_with_nan":
            array[1, 1] = numpy.nan
        return array, 1e-4

    def from_libheif(self, path, found):
        # It goes by the main brand, and writes every image, of which the primary one is wanted.
        self.source.write_bytes(path.read_bytes().replace(b"ftypavis", b"ftypavif"))
        self.tool("heif-convert", self.source, self.folder / f"{path.stem}.png")
        results = sorted(self.folder.glob(f"{path.stem}*.png"))
        file = results[path.stem == "zPug_3"].read_bytes()
        if found.dtype == "u1":
            return numpy.array(opened(file)), 0
        # It shifts the bits up, so its white falls short.
        return self.read(file), 63

    @needs_library("libtiff")
    def test_tiff(self):
        self.check(self.from_tifffile, "tiff")

    @needs_library("libwebp")
    def test_webp(self):
        self.check(self.from_pillow, "webp")

    @needs_library("libcfitsio")
    def test_fits(self):
        self.check(self.from_astropy, "fits")

    @needs_library("libheif")
    def test_heif(self):
        self.check(self.from_libheif, "heic", "avif")
