"""TIFF, against tifffile and Pillow. Labels:"""

import io
import os
import struct
from pathlib import Path

import numpy
import tifffile
from codec.arrays import ArrayTest, npy, random
from codec.converting import needs_library, opened
from codec.files import encoded, jpeg, noise, segment
from PIL import ImageOps

from codec import files


def tiff(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def decoded(file):
    return tifffile.imread(io.BytesIO(file))


@needs_library("libtiff")
class Tiff(ArrayTest):
    def copied(self, file, *words):
        self.source.write_bytes(file)
        self.tool("tiffcp", *words, self.source, self.folder / "copy.tif")
        return (self.folder / "copy.tif").read_bytes()

    def test_every_type(self):
        for dtype in ("u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"):
            for shape, order in (((5, 7), "<"), ((5, 7, 3), ">")):
                with self.subTest(dtype, shape=shape):
                    array = random(dtype, *shape)
                    model = "rgb" if shape[2:] else "minisblack"
                    file = tiff(array, byteorder=order, photometric=model)
                    self.assert_same(self.read(file, warning=None), array)

    def test_strips_tiles_and_planes(self):
        array = random("u2", 50, 40, 4)
        for planar in (False, True):
            stored = numpy.moveaxis(array, 2, 0) if planar else array
            for options in ({"rowsperstrip": 7}, {"tile": (16, 32), "bigtiff": True}):
                options |= {"planarconfig": "separate" if planar else "contig", "predictor": True}
                file = tiff(stored, photometric="rgb", compression="zlib", **options)
                self.assert_same(self.read(file, piped=planar), array)

    def test_large_files_on_any_threads(self):
        array = numpy.tile(random("u2", 11, 3000, 3), (273, 1, 1))
        for planar, options in (
            (False, {"rowsperstrip": 3003}),
            (True, {"rowsperstrip": 3003}),
            (False, {"tile": (256, 256)}),
        ):
            stored = numpy.moveaxis(array, 2, 0) if planar else array
            file = tiff(
                stored,
                photometric="rgb",
                compression="zlib",
                compressionargs={"level": 0},
                **options,
            )
            result = self.convert(file, "tif", "-j", "3", "--compression", "0")
            self.assertTrue(numpy.array_equal(decoded(result), array))
        small = npy(array[:200])
        one, three = (self.convert(small, "tif", "--compression", "2", "-j", j) for j in "13")
        self.assertTrue(one == three)

    def test_every_depth_of_packed_bits(self):
        for bits in range(1, 16):
            with self.subTest(bits):
                largest, white = (1 << bits) - 1, 255 if bits <= 8 else 65535
                levels = random("u2", 3, 5).astype(int) & largest
                rows = ("".join(f"{level:0{bits}b}" for level in row) for row in levels)
                size = -(-5 * bits // 8)
                data = b"".join(
                    int(row.ljust(8 * size, "0"), 2).to_bytes(size, "big") for row in rows
                )
                numbers = {256: 5, 257: 3, 258: bits, 262: bits % 2, 273: 200, 279: len(data)}
                header = files.tiff({tag: files.short(value) for tag, value in numbers.items()})
                expected = (levels * white + largest // 2) // largest
                expected = expected if bits % 2 else white - expected
                self.assertEqual(
                    self.read(header.ljust(200, b"\0") + data).tolist(), expected.tolist()
                )

    def test_compressions_and_colour_models(self):
        photo = noise(size=(48, 32))
        cases = [(photo, name) for name in ("tiff_lzw", "packbits", "jpeg", "lzma", "zstd")]
        cases += [(photo.quantize(50), "raw"), (photo.convert("1"), "group4"), (noise("LA"), "raw")]
        cases += [(photo.convert("YCbCr"), "tiff_lzw")]
        sources = [encoded(image, "TIFF", compression=name) for image, name in cases]
        sources += [
            self.copied(encoded(photo, "TIFF"), "-c", "jpeg", *words)
            for words in (["-r", "16"], ["-t"])
        ]
        for number, file in enumerate(sources):
            with self.subTest(number):
                found = opened(self.convert(file, "png"))
                self.assert_same_pixels(found, opened(file).convert(found.mode))

    def test_associated_alpha(self):
        array = numpy.array([[[10, 20, 51, 51], [0, 0, 0, 0], [1, 2, 3, 255]]], "u1")
        found = self.read(tiff(array, photometric="rgb", extrasamples=["assocalpha"]))
        self.assertEqual(found.tolist(), [[[50, 100, 255, 51], [0, 0, 0, 0], [1, 2, 3, 255]]])

    def test_cmyk_stays_cmyk(self):
        image = noise("CMYK")
        file = encoded(image, "TIFF")
        self.assert_same_pixels(opened(self.convert(file, "tif")), image)
        found = numpy.array(opened(self.convert(file, "jpg", "-q", "100")))
        self.assert_same(found, numpy.array(image), 3)
        self.assert_same(self.read(file, warning="CMYK"), numpy.array(image.convert("RGB")), 1)

    def test_every_orientation(self):
        for orientation in range(1, 9):
            file = tiff(numpy.array(noise()), extratags=[(274, "H", 1, orientation)])
            marked = opened(files.png(files.chunk(b"eXIf", files.camera_exif(orientation))))
            result = self.convert(file, "tif")
            self.assert_same(decoded(result), numpy.array(ImageOps.exif_transpose(marked)))
            self.assertEqual(opened(result).getexif().get(274, 1), 1)

    def test_what_is_written(self):
        for dtype in ("u1", "u2", "f4"):
            for channels, level in ((1, "1"), (2, "0"), (3, "2"), (4, "9")):
                with self.subTest(dtype, channels=channels):
                    array = random(dtype, 5, 7, channels).squeeze()
                    file = self.convert(
                        npy(array), "tif", "--compression", level, piped=channels == 3
                    )
                    self.assert_same(decoded(file), array)
                    self.assert_same(self.read(file), array)
            self.assert_valid(self.convert(npy(array), "tif"))

    def test_a_compressed_tiff_stays_compressed(self):
        for compression, expected in ((None, 1), ("zlib", 8)):
            result = self.convert(tiff(random("u2", 5, 7), compression=compression), "tif")
            self.assertEqual(opened(result).tag_v2[259], expected)

    def test_metadata_there_and_back(self):
        profile = files.profile()
        file = jpeg(
            files.exif_segment(files.camera_exif(1, files.preview(), b"a maker's note")),
            segment(0xE1, files.XMP + files.xmp()),
            files.photoshop_segment(files.resource(1028, files.CAPTION)),
            segment(0xFE, b"Words"),
            icc_profile=profile,
            dpi=(300, 150),
        )
        expected = {
            "Make": "Maker",
            "DateTimeOriginal": "2020:01:02 03:04:05",
            "Rating": 4,
            "Caption-Abstract": "A caption",
            "ImageDescription": "Words",
            "YResolution": 150,
        }
        place = file.index(b"a maker's note") - file.index(b"MM\0*")
        for extension in ("tif", "tif", "jpg"):
            file = self.convert(file, extension)
            tags = self.tags(file)
            self.assertEqual({name: tags.get(name) for name in expected}, expected)
            self.assertIn(profile, file)
            self.assertNotIn(files.preview()[-40:-2], file)
            self.assertEqual(file.index(b"a maker's note") - file.index(b"MM\0*"), place)

    def test_calibration_and_map_tags_stay_until_a_crop(self):
        tags = [(33550, "d", 3, (30.0, 30.0, 0.0)), (65001, "s", 0, "mine")]
        options = {"resolution": ((37, 10), (37, 10)), "resolutionunit": 1, "extratags": tags}
        file = self.convert(tiff(random("u1", 8, 8), **options), "tif", warning="tag 65001")
        found = tifffile.TiffFile(io.BytesIO(file)).pages[0].tags
        self.assertEqual(
            [found[tag].value for tag in (282, 296, 33550)], [(37, 10), 1, (30, 30, 0)]
        )
        cropped = self.convert(file, "tif", kernel="crop:1,1,4,4", warning="position on the map")
        self.assertNotIn(33550, tifffile.TiffFile(io.BytesIO(cropped)).pages[0].tags)

    def test_pages_need_consent_but_previews_do_not(self):
        stack = random("u1", 2, 20, 20)
        for options in ({}, {"imagej": True, "truncate": True}, {"planarconfig": "separate"}):
            file = tiff(stack, photometric="minisblack", **options)
            self.assert_refused(file, "--first-frame")
            self.assert_same(self.read(file, "--first-frame"), stack[0])
        file = io.BytesIO()
        with tifffile.TiffWriter(file) as writer:
            writer.write(stack[1, :5, :5], subfiletype=1, metadata=None)
            writer.write(stack[0], metadata=None)
        self.assert_same(self.read(file.getvalue(), warning=None), stack[0])

    def test_stale_offsets_cost_only_their_tags(self):
        array = random("u1", 5, 7)
        file = tiff(array, extratags=[(65000, "I", 1, 1 << 30)])
        stale = file.replace(struct.pack("<HH", 65000, 4), struct.pack("<HH", 34665, 4))
        self.assert_same(self.read(stale, warning="damaged EXIF"), array)

    def test_layers_are_not_lost_in_place(self):
        self.read(tiff(random("u1", 5, 7), extratags=[(37724, 7, 5, b"layer")]), warning="layers")
        self.assertEqual(self.gfilter("--in-place", self.source).returncode, 2)

    def test_the_library_is_loaded_only_for_a_tiff(self):
        paths = os.environ["GFILTER_LIBRARIES"].split(":")
        library = next(Path(path).resolve() for path in paths if "libtiff" in path)
        (self.folder / ".".join(library.name.split(".")[:3])).write_bytes(b"not a library")
        others = os.environ.get("LD_LIBRARY_PATH", "")
        broken = os.environ | {"LD_LIBRARY_PATH": f"{self.folder}:{others}".rstrip(":")}
        self.assert_refused(encoded(noise(), "TIFF"), r"needs the package libtiff\d", env=broken)
        self.source.write_bytes(files.png())
        self.assertEqual(self.gfilter(self.source, "-", env=broken).returncode, 0)

    def test_camera_raw_is_named(self):
        preview = {256: files.short(1), 254: files.long(1), 271: files.text("NIKON")}
        for tags in (
            {50706: (1, b"\1\4\0\0")},
            {262: files.short(32803)},
            preview | {330: {256: files.short(9)}},
        ):
            self.assert_refused(files.tiff(tags), "camera raw")
        self.assert_refused(b"II*\0\x10\1\0\0IIIICwaR" + bytes(999), r"camera raw \(IIQ\)")

    def test_pixels_after_the_header_are_no_signature(self):
        for row in b"IIIIIIII", b"WEBPVP8 ":
            array = numpy.frombuffer(row * 4, "u1").reshape(4, 8)
            self.source.write_bytes(tiff(array))
            written = self.folder / "written.tif"
            self.assertEqual(self.gfilter("--overwrite", self.source, written).returncode, 0)
            self.assertEqual(written.read_bytes()[8:16], row)
            self.assert_same(self.read(written.read_bytes()), array)

    def test_damage_is_refused_in_one_line(self):
        array = random("u1", 64, 64, 3) // 64
        for compression in (None, "zlib"):
            file = tiff(array, compression=compression, rowsperstrip=16)
            for size in (6, 40, len(file) // 2, len(file) - 5):
                self.assert_refused(file[:size], "cut short")
        self.assert_refused(file[:-300] + bytes(20) + file[-280:], "damaged TIFF")
        file = encoded(noise(size=(64, 64)), "TIFF", compression="jpeg")
        self.assert_refused(file[:2000] + b"\xff\xd9" + file[2002:], "damaged TIFF")

    def test_limits_come_first(self):
        file = tiff(random("u1", 16, 16), tile=(16, 16))

        def claiming(size, *tags):
            claim = file
            for tag in tags:
                entry = struct.pack("<HHI", tag, 4, 1)
                claim = claim.replace(
                    entry + struct.pack("<I", 16), entry + struct.pack("<I", size)
                )
            return claim

        self.assert_refused(claiming(60000, 256, 257, 322, 323), "--max-pixels")
        self.assert_refused(claiming(1 << 16, 322, 323), "limit of 1 GiB")
