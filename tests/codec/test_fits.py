"""FITS, against Astropy. Labels: once"""

import io

import numpy
from astropy.io import fits
from codec.arrays import ArrayTest, npy, random
from codec.converting import needs_library


def saved(*units):
    file = io.BytesIO()
    fits.HDUList(list(units)).writeto(file, checksum=True)
    return file.getvalue()


@needs_library("libcfitsio")
class Fits(ArrayTest):
    def unit_of(self, file):
        units = fits.open(io.BytesIO(file), checksum=True)
        units.verify("exception")
        return units[0]

    def test_every_type_in_the_order_of_its_rows(self):
        for dtype in ("u1", "u2", "u4", "i2", "i4", "i8", "f4", "f8"):
            array = random(dtype, 70, 7)
            for piped in (False, True):
                with self.subTest(dtype, piped=piped):
                    file = saved(fits.PrimaryHDU(array))
                    self.assert_same(self.read(file, warning=None, piped=piped), array)

    def test_scaling_and_blanks(self):
        for dtype in ("u1", "i2"):
            unit = fits.PrimaryHDU(numpy.array([[1, 99, 3]], dtype))
            unit.header["BLANK"] = 99
            self.assert_same(self.read(saved(unit)), numpy.array([[1, numpy.nan, 3]]))
        unit.header.update(BSCALE=0.5, BZERO=10)
        self.assert_same(self.read(saved(unit)), numpy.array([[10.5, numpy.nan, 11.5]]))
        array = numpy.array([[numpy.nan, 1e-40, -2]], "f4")
        self.assert_same(self.read(saved(fits.PrimaryHDU(array))), array)

    def test_compressed_images(self):
        for method in ("RICE_1", "GZIP_2", "HCOMPRESS_1"):
            array = random("u2", 70, 20) // 2
            file = saved(fits.PrimaryHDU(), fits.CompImageHDU(array, compression_type=method))
            self.assert_same(self.read(file), array)

    def test_what_is_written(self):
        for dtype in ("u1", "u2", "f4"):
            for shape in ((5, 7), (5, 7, 3)):
                array = random(dtype, *shape)
                file = self.convert(npy(array), "fits", piped=dtype == "u2")
                planes = self.unit_of(file).data
                numpy.testing.assert_equal(
                    planes, numpy.moveaxis(array, 2, 0) if shape[2:] else array
                )
                self.assert_same(self.read(file), array)

    def test_the_header_is_carried_over(self):
        first = fits.PrimaryHDU()
        first.header.update(TELESCOP="Mine", OBJECT="Field")
        image = fits.CompImageHDU(random("i2", 8, 8))
        image.header.update(OBJECT="M13", CRPIX1=4.5, NOTE="long " * 30 + "end", HISTORY="Flat")
        header = self.unit_of(self.convert(saved(first, image), "fits")).header
        for keyword in ("OBJECT", "CRPIX1", "NOTE"):
            self.assertEqual(header[keyword], image.header[keyword])
        self.assertEqual((header["TELESCOP"], header["HISTORY"][0]), ("Mine", "Flat"))
        self.assertEqual((header.count("OBJECT"), "CHECKSUM" in header), (1, False))
        cropped = self.convert(saved(first, image), "fits", kernel="crop:1,1,4,4", warning="world")
        self.assertNotIn("CRPIX1", self.unit_of(cropped).header)
        self.convert(saved(first, image), "pfm", warning="FITS header")

    def test_what_is_no_single_picture(self):
        cube = random("u1", 2, 5, 7)
        for file in (
            saved(fits.PrimaryHDU(cube)),
            saved(fits.PrimaryHDU(cube[0]), fits.ImageHDU(cube[1])),
        ):
            self.assert_refused(file, "--first-frame")
            self.assert_same(self.read(file, "--first-frame"), cube[0])
        table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])])
        self.assert_refused(saved(fits.PrimaryHDU(), table), "no picture")
        self.read(saved(fits.PrimaryHDU(cube[0]), table), warning="table is not carried")
        self.assertEqual(self.gfilter("--in-place", self.source).returncode, 2)

    def test_a_file_cut_short(self):
        file = saved(fits.PrimaryHDU(random("u2", 100, 100)))
        for size in (100, 2880, 10000, 2880 + 19999):
            self.assert_refused(file[:size], "cut short")
        self.assert_same(self.read(file + bytes(2880)), random("u2", 100, 100))

    def test_a_folder_walk_passes_over_data(self):
        (self.folder / "a.fits").write_bytes(saved(fits.PrimaryHDU(random("u1", 5, 7))))
        (self.folder / "b.npy").write_bytes(npy(random("u1", 5, 7)))
        (self.folder / "c.pgm").write_bytes(b"P5 1 1 255\n.")
        self.assertEqual(self.gfilter("-o", self.folder / "out", self.folder).returncode, 0)
        self.assertEqual([path.name for path in self.folder.glob("out/[!.]*")], ["c.pgm"])
