"""The smaller formats, channels that a format lacks, foreign files and the limits."""

import resource
import struct
import subprocess
import unittest
import zlib

from codec.converting import (
    ANY,
    FAST_CODECS,
    GFILTER,
    SANITIZED,
    ConvertingTest,
    needs_fast_codecs,
    opened,
)
from codec.files import chunk, encoded, noise
from PIL import Image

from codec import files

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\r\noid sha256:%064d\r\nsize 123\r\n" % 0


def bare_png(width, height, stream, depth=8, interlace=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 0, 0, 0, interlace))
    return files.PNG_SIGNATURE + header + chunk(b"IDAT", stream) + chunk(b"IEND")


class Formats(ConvertingTest):
    def test_reads_what_pillow_writes(self):
        cases = [
            ("BMP", "1", "RGB", {}),
            ("BMP", "L", "RGB", {}),
            ("BMP", "RGB", "RGB", {}),
            ("BMP", "RGBA", "RGBA", {}),
            ("PPM", "L", "L", {}),
            ("PPM", "RGB", "RGB", {}),
            *(
                ("TGA", mode, mode, {"rle": rle, "orientation": 1 if rle else -1})
                for mode in ("L", "LA", "RGB", "RGBA")
                for rle in (False, True)
            ),
        ]
        for format, mode, result, options in cases:
            with self.subTest(format=format, mode=mode, **options):
                image = noise(mode, (13, 7))
                found = self.convert(encoded(image, format, **options), "png")
                self.assert_same_pixels(opened(found), image.convert(result))

    def test_reads_palettes(self):
        image = noise().quantize(50)
        for format in ("BMP", "TGA"):
            found = self.convert(encoded(image, format), "png")
            self.assert_same_pixels(opened(found), image.convert("RGB"))

    def test_reads_each_version_of_bmp(self):
        source = encoded(noise(size=(13, 7)), "PNG")
        kinds = ["", "-monochrome", "-colors 16", "-colors 200", "-colors 200 -compress none"]
        cases = [f"{kind} {version}:-" for kind in kinds for version in ("bmp2", "bmp3", "bmp")]
        cases += [
            "-alpha set -channel A -fx r bmp:-",
            "-posterize 2 -type TrueColor -define bmp:subtype=RGB565 bmp:-",
        ]
        for words in cases:
            with self.subTest(words):
                file = self.tool("convert", "-", *words.split(), file=source)
                # Raw, since ImageMagick 6 writes a palette image's PNG differently from run to run.
                pixels = self.tool("convert", "-", "-depth", "8", "rgba:-", file=file)
                expected = Image.frombytes("RGBA", (13, 7), pixels)
                found = opened(self.convert(file, "png"))
                self.assert_same_pixels(found.convert("RGBA"), expected)

    def test_bmp_runs_repeat_list_and_skip(self):
        greys = bytes([10, 20, 30, 0, 0, 0, 0, 70, 50, 50, 0, 0])
        for bits, runs in (
            (8, "0205 00020101 0107 0000 000301020300 0001"),
            (4, "0255 00020101 0170 0000 00031230 0001"),
        ):
            file = files.bmp_with_runs(bits, bytes.fromhex(runs))
            self.assertEqual(self.convert(file, "pgm")[-12:], greys)
            self.assert_refused(file[:-3], "cut short")

    def test_reads_a_tga_that_runs_from_the_right(self):
        file = bytearray(encoded(noise(), "TGA"))
        file[17] |= 0x10
        expected = noise().transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        self.assert_same_pixels(opened(self.convert(file, "png")), expected)

    def test_pillow_reads_what_is_written(self):
        modes = {"bmp": "RGB RGBA", "tga": "L LA RGB RGBA", "pgm": "L", "ppm": "RGB"}
        for extension, names in modes.items():
            for mode in names.split():
                with self.subTest(extension=extension, mode=mode):
                    image = noise(mode, (13, 7))
                    found = self.convert(encoded(image, "PNG"), extension, piped=mode == "RGB")
                    self.assert_same_pixels(opened(found), image)

    def test_pnm_as_text_and_in_other_ranges(self):
        self.assertEqual(
            self.convert(b"P2 # words\n2 1 #more\n3\n1 3", "pgm"),
            b"P5\n# words\n# more\n2 1\n255\n\x55\xff",
        )
        self.assertEqual(
            self.convert(b"P6 1 1 1023\n\0\0\1\x55\3\xff", "ppm"),
            b"P6\n1 1\n65535\n\0\0\x55\x55\xff\xff",
        )
        self.assert_refused(b"P5 1 1 3\n\4", "above the maximum")

    def test_sixteen_bits_stay_apart(self):
        file = b"P5\n2 1\n65535\n\1\0\1\1"
        result = self.convert(file, "png")
        self.assertEqual(list(opened(result).getdata()), [256, 257])
        self.assertEqual(self.convert(result, "pgm"), file)

    def test_pfm_in_either_byte_order_runs_from_the_bottom(self):
        values = (-2.5, 0, 1, 1e10)
        expected = b"Pf\n2 2\n-1.0\n" + struct.pack("<4f", *values)
        for piped in (False, True):
            for file in (expected, b"Pf 2 2 1\n" + struct.pack(">4f", *values)):
                self.assertEqual(self.convert(file, "pfm", piped=piped), expected)
        grey = self.convert(expected, "pgm", "--depth", "8", warning=ANY)
        self.assertEqual(grey[-4:], b"\xff\xff\0\0")

    def test_pfm_keeps_nan_on_request(self):
        file = b"Pf\n2 1\n-1.0\n" + struct.pack("<2f", float("nan"), 2)
        for piped in (False, True):
            values = struct.unpack("<2f", self.convert(file, "pfm", "--keep-nan", piped=piped)[-8:])
            self.assertEqual(str(values), "(nan, 2.0)")

    def test_alpha_is_laid_over_white(self):
        file = encoded(Image.new("RGBA", (8, 8), (255, 0, 100, 51)), "PNG")
        found = opened(self.convert(file, "ppm", warning="over white"))
        self.assertEqual(found.getpixel((0, 0)), (255, 204, 224))
        found = opened(self.convert(file, "jpg", warning="over white"))
        for level, expected in zip(found.getpixel((0, 0)), (255, 204, 224), strict=True):
            self.assertAlmostEqual(level, expected, delta=2)

    def test_no_warning_where_nothing_is_lost(self):
        grey = noise("L")
        found = self.convert(encoded(grey.convert("RGBA"), "PNG"), "pgm")
        self.assert_same_pixels(opened(found), grey)
        red = encoded(Image.new("RGB", (1, 1), "red"), "PNG")
        self.assertEqual(self.convert(red, "pgm", warning="made grey")[-1], 54)

    def test_further_frames_need_consent(self):
        for file in (files.animation(), encoded(noise(), "PPM") * 2):
            self.assert_refused(file, "--first-frame")
            found = self.convert(file, "png", "--first-frame")
            self.assert_same_pixels(opened(found), noise())
            self.assertNotIn(b"acTL", found)

    def test_foreign_formats_are_named(self):
        cases = {
            "GIF": encoded(noise(), "GIF"),
            "JPEG XL": b"\xff\x0a",
            "camera raw": b"II*\0\x10\0\0\0CR\2\0",
            "12-bit JPEG": files.jpeg().replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"),
            "lossless JPEG": files.jpeg().replace(b"\xff\xc0", b"\xff\xc3"),
            "CgBI": files.PNG_SIGNATURE + chunk(b"CgBI", bytes(4)),
            "Git LFS pointer.*git lfs pull": LFS_POINTER,
            "git-annex pointer": b"/annex/objects/SHA256E-s123--0123.png\n",
            "empty": b"",
            "not an image": b"Plain words, and more than a header's worth.",
        }
        for name, file in cases.items():
            with self.subTest(name):
                self.assert_refused(file, name)

    @unittest.skipIf(FAST_CODECS, "this build may have the libraries")
    def test_a_library_that_the_build_lacks_is_named(self):
        self.assert_refused(encoded(noise(), "TIFF"), "TIFF is not in this build.*libtiff-dev")
        self.assert_refused(files.png(), "WebP is not in this build.*libwebp-dev", "-f", "webp")
        self.assert_refused(files.png(), "liblcms2-dev", "--to-srgb")

    def test_a_pointer_is_named_as_a_kernel_too(self):
        self.source.write_bytes(LFS_POINTER)
        self.assertEqual(self.gfilter("--explain", kernel=self.source).returncode, 2)
        self.assertIn("git lfs pull", self.messages)

    def test_pixels_are_not_taken_for_a_signature(self):
        self.assertEqual(self.convert(b"P5 5 1 255\n.CgBI", "pgm"), b"P5\n5 1\n255\n.CgBI")

    def test_png_rows_must_be_all_there(self):
        for depth in (1, 8):
            self.assert_refused(bare_png(1, 3, zlib.compress(bytes(4)), depth), "damaged")
            self.assert_refused(bare_png(1, 1, zlib.compress(b"\5\0"), depth), "damaged")
            self.assert_refused(bare_png(1, 1, zlib.compress(bytes(2))[:-1] + b"?", depth), "damag")
            surplus = self.convert(bare_png(1, 1, zlib.compress(bytes(50)), depth), "pgm")
            self.assertEqual(surplus, b"P5\n1 1\n255\n\0")


class Limits(ConvertingTest):
    def assert_refused_in_little_memory(self, file, reason):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

        # A sanitizer reserves terabytes of address space.
        self.assert_refused(file, reason, "-j", "2", preexec_fn=None if SANITIZED else cap)

    def test_huge_claims(self):
        side = struct.pack(">H", 60000)
        bmp, tga = encoded(noise(), "BMP"), encoded(noise(), "TGA")
        for file in (
            bare_png(60000, 60000, b""),
            files.jpeg().replace(b"\x08\0\x10\0\x18", b"\x08" + side * 2),
            bmp[:18] + struct.pack("<II", 60000, 60000) + bmp[26:],
            tga[:12] + side[::-1] * 2 + tga[16:],
            b"P6 60000 60000 255\n",
            b"PF 60000 60000 -1\n",
        ):
            self.assert_refused_in_little_memory(file, "60000 x 60000.*--max-pixels")
        self.assert_refused_in_little_memory(b"P5 30000 30000 255\n", "cut short")
        self.assert_refused(files.png(), "limit of 383", "--max-pixels", "383")

    def test_compressed_data_cannot_swell_without_bound(self):
        bomb = zlib.compress(b"a" * (65 << 20), 1)
        text = chunk(b"zTXt", b"Comment\0\0" + bomb)
        self.assert_refused_in_little_memory(files.png(text), "metadata.*64 MiB")
        for interlace in (0, 1):
            self.assert_refused_in_little_memory(bare_png(1, 1, bomb, 8, interlace), "far more")

    def test_jpeg_cannot_be_that_wide(self):
        wide = encoded(Image.new("L", (65501, 1)), "PNG")
        self.assert_refused(wide, "65500", "-f", "jpeg")

    def peak_memory(self, format, height):
        self.source.write_bytes(encoded(Image.new("RGB", (2000, height), "teal"), format))
        # A child's own peak would count the memory of the Python that it was forked from.
        command = [GFILTER, "-d", "cpu", "-j", "2", "-k", "sharpen", self.source, "-"]
        result = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
        return int(result.stderr)

    @needs_fast_codecs
    @unittest.skipIf(SANITIZED, "a sanitizer keeps freed memory")
    def test_ten_times_the_height_needs_under_twice_the_memory(self):
        self.tool("time", "--version")
        for format in ("PNG", "JPEG"):
            self.assertLess(self.peak_memory(format, 10000), 2 * self.peak_memory(format, 1000))
