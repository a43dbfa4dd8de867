"""JPEG's pixels and coding, against cjpeg, djpeg and Pillow."""

import unittest

from codec.converting import FAST_CODECS, ConvertingTest, needs_fast_codecs, opened
from codec.files import encoded, jpeg, noise, segment
from PIL import Image, ImageChops

from codec import files

SAMPLINGS = ["1x1", "2x1", "1x2", "2x2", "4x1", "3x2", "2x2,2x1,1x1"]
CODINGS = [
    *(["-sample", sampling] for sampling in SAMPLINGS),
    ["-progressive"],
    ["-arithmetic"],
    ["-arithmetic", "-progressive"],
    ["-grayscale"],
    ["-rgb"],
    ["-restart", "1"],
    ["-restart", "1B", "-optimize"],
    ["-quality", "100", "-sample", "1x1"],
    ["-quality", "3"],
    ["-quality", "95,60"],
]


def coding_of(file):
    image = opened(file)
    return [(across, down, image.quantization[table]) for _, across, down, table in image.layer]


def scan_of(file):
    return file[file.index(b"\xff\xda") :]


class Jpeg(ConvertingTest):
    def cjpeg(self, *words):
        return self.tool("cjpeg", *words, file=encoded(noise(size=(67, 45)), "PPM"))

    def assert_close(self, found, expected, tolerance):
        extrema = ImageChops.difference(found, expected).getextrema()
        self.assertLessEqual(max(high for _, high in extrema), tolerance)

    @needs_fast_codecs
    def test_same_pixels_as_djpeg_and_same_coding_as_the_source(self):
        for coding in CODINGS:
            with self.subTest(coding):
                file = self.cjpeg(*coding)
                pixels = self.tool("djpeg", file=file)
                self.assert_same_pixels(opened(self.convert(file, "png")), opened(pixels))
                result = self.convert(file, "jpg")
                self.assertEqual(coding_of(result), coding_of(file))
                again = self.tool("cjpeg", *coding, file=pixels)
                self.assertEqual(self.tool("djpeg", file=result), self.tool("djpeg", file=again))

    @needs_fast_codecs
    def test_same_pixels_past_the_size_of_every_buffer(self):
        image = encoded(noise(size=(640, 400)), "PPM")
        for words in (["-quality", "100"], ["-optimize", "-restart", "7"]):
            file = self.tool("cjpeg", *words, file=image)
            expected = opened(self.tool("djpeg", file=file))
            for piped in (False, True):
                self.assert_same_pixels(opened(self.convert(file, "ppm", piped=piped)), expected)

    @needs_fast_codecs
    def test_same_scan_as_cjpeg_byte_for_byte(self):
        size = (333, 250)
        extremes = noise(size=size).point(lambda level: 255 * (level > 127))
        pictures = {
            "noise": noise(size=size),
            "the largest coefficients": extremes,
            "the largest steps": extremes.resize((42, 32), 0).resize((336, 256), 0),
            "long runs of zeros": extremes.point(lambda level: 120 + level // 16),
            "grey": extremes.convert("L"),
            **{f"{width} wide": noise(size=(width, 9)) for width in (1, 31, 32, 33, 64)},
        }
        for name, picture in pictures.items():
            source = encoded(picture, "PPM")
            for quality, ours, theirs in (("100", "444", "1x1"), ("80", "420", "2x2")):
                with self.subTest(name, quality=quality):
                    found = self.convert(source, "jpg", "-q", quality, "--subsampling", ours)
                    expected = self.tool(
                        "cjpeg", "-quality", quality, "-sample", theirs, file=source
                    )
                    self.assertEqual(scan_of(found), scan_of(expected))
                    pixels = opened(self.tool("djpeg", file=found))
                    self.assert_same_pixels(opened(self.convert(found, "png")), pixels)

    @needs_fast_codecs
    def test_damage_inside_a_scan_is_refused(self):
        for sampling in ("2x2", "4x1"):
            file = self.cjpeg("-restart", "1", "-sample", sampling)
            at = file.index(b"\xff\xd0")
            self.assert_refused(file[:at] + b"\xff\xd3" + file[at + 2 :], "instead of RST0")
            self.assert_refused(file[: at - 30] + file[at:], "damaged")
            self.assert_refused(file[: at + 2] + b"\xff\0" * 4 + file[at + 2 :], "Huffman")

    @needs_fast_codecs
    def test_sampling_too_fine_for_one_scan(self):
        scans = self.folder / "scans"
        scans.write_text("0; 1; 2;")
        file = self.cjpeg("-sample", "4x4", "-scans", scans)
        self.assertEqual(coding_of(self.convert(file, "jpg")), coding_of(file))
        self.assert_refused(file[: file.rindex(b"\xff\xda")], "cut short")
        progressive = opened(self.convert(file, "jpg", "--progressive"))
        self.assertTrue(progressive.info["progressive"])
        self.assert_same_pixels(progressive, opened(self.convert(file, "jpg")))

    @needs_fast_codecs
    def test_quality_and_subsampling_each_override_their_own(self):
        source = jpeg(quality=95, subsampling=1)
        cases = [
            (source, ["-q", "70"], 70, 1),
            (source, ["--subsampling", "420"], 95, 2),
            (files.png(), [], 92, 0),
            (files.png(), ["-q", "75"], 75, 2),
        ]
        for file, words, quality, subsampling in cases:
            expected = jpeg(quality=quality, subsampling=subsampling)
            self.assertEqual(coding_of(self.convert(file, "jpg", *words)), coding_of(expected))

    def test_whole_photos_with_flaws_are_read(self):
        file = jpeg(subsampling=0)
        expected = opened(self.convert(file, "png"))
        self.assert_close(expected, opened(file), 3)
        cases = [
            (jpeg(b"junk\xff\0\xff\xff", subsampling=0), None),
            (files.with_late_height(file), None),
            (file + bytes(100), None),
            (file + b"more data", "data after the end"),
        ]
        for flawed, warning in cases:
            for piped in (False, True):
                found = self.convert(flawed, "png", warning=warning, piped=piped)
                self.assert_same_pixels(opened(found), expected)

    @needs_fast_codecs
    def test_only_the_end_marker_may_be_missing(self):
        for file in (self.cjpeg(), self.cjpeg("-progressive"), self.cjpeg("-restart", "1")):
            self.assertEqual(self.convert(file[:-2], "ppm"), self.convert(file, "ppm"))
            self.assert_refused(file[: len(file) * 2 // 3], "cut short")
            self.assert_refused(file[:-40] + file[-2:], "damaged")
        progressive = self.cjpeg("-progressive")
        self.assert_refused(progressive[: progressive.rindex(b"\xff\xc4")], "cut short")
        self.assert_refused(self.cjpeg("-arithmetic")[:-40], "cut short")

    def test_a_cut_file_padded_with_zeros_is_refused(self):
        picture = encoded(noise(size=(67, 45)).resize((268, 180), Image.BICUBIC), "PPM")
        for coding in (
            [],
            ["-optimize"],
            ["-optimize", "-quality", "5"],
            ["-restart", "1"],
            ["-progressive"],
            ["-progressive", "-restart", "2"],
            ["-sample", "4x1"],
            ["-sample", "4x1", "-optimize", "-quality", "5"],
        ):
            file = self.tool("cjpeg", *coding, file=picture)
            # libjpeg reads ahead, which hides the loss of a few flat blocks.
            lost = 200 if "4x1" in coding and "5" in coding else 30
            for kept in (len(file) // 2, len(file) * 9 // 10, len(file) - lost):
                for padding in (len(file) - kept, 300_000):
                    with self.subTest(coding, kept=kept, padding=padding):
                        self.assert_refused(file[:kept] + bytes(padding), "cut short")

    @needs_fast_codecs
    def test_zeros_after_a_whole_scan_are_harmless(self):
        for coding in ([], ["-restart", "1"], ["-progressive"], ["-sample", "4x1"]):
            file = self.cjpeg(*coding)
            expected = self.convert(file, "ppm")
            for padding in (1, 2, 40_000):
                for whole in (file, file[:-2]):
                    self.assertEqual(self.convert(whole + bytes(padding), "ppm"), expected)

    @needs_fast_codecs
    def test_a_flat_scan_may_end_in_zeros_of_its_own(self):
        picture = encoded(Image.new("RGB", (256, 256), (128, 128, 128)), "PPM")
        for sampling in ("2x2", "4x1"):
            file = self.tool("cjpeg", "-optimize", "-sample", sampling, file=picture)
            self.assertEqual(file[-100:-2], bytes(98))
            self.assertEqual(self.convert(file[:-2], "ppm"), self.convert(file, "ppm"))

    @needs_fast_codecs
    def test_progressive_output_is_cjpegs(self):
        colour = noise(size=(67, 45))
        for picture in (colour, colour.convert("L")):
            source = encoded(picture, "PPM")
            found = self.convert(source, "jpg", "-q", "80", "--progressive")
            expected = self.tool("cjpeg", "-quality", "80", "-progressive", file=source)
            self.assertEqual(scan_of(found), scan_of(expected))

    def test_asking_for_no_loss_gets_a_warning(self):
        self.convert(jpeg(), "jpg", "--lossless", warning="JPEG is never lossless")

    @needs_fast_codecs
    def test_what_stands_between_scans_is_reported(self):
        file = jpeg()
        self.convert(file[:-2] + bytes(range(1, 30)) + file[-2:], "png", warning="stray bytes")
        self.convert(file[:-2] + segment(0xFE, b"late") + file[-2:], "jpg", warning="after the")

    def test_cmyk_becomes_rgb_without_its_profile(self):
        file = jpeg(
            image=Image.new("CMYK", (8, 8), (0, 255, 155, 51)),
            icc_profile=files.profile(b"CMYK"),
            quality=100,
        )
        found = opened(self.convert(file, "png", warning="CMYK"))
        self.assert_close(found, Image.new("RGB", (8, 8), (204, 0, 80)), 1)
        self.assertNotIn("icc_profile", found.info)

    @needs_fast_codecs
    def test_cmyk_and_ycck_stay_so(self):
        profile = files.profile(b"CMYK")
        cmyk = jpeg(image=Image.new("CMYK", (8, 8), (100, 140, 120, 51)), icc_profile=profile)
        at = cmyk.index(b"Adobe") + 11
        for transform in (0, 2):
            file = cmyk[:at] + bytes([transform]) + cmyk[at + 1 :]
            found = opened(self.convert(file, "jpg"))
            self.assertEqual(found.info["adobe_transform"], transform)
            self.assertEqual(found.info["icc_profile"], profile)
            self.assert_close(found, opened(file), 2)

    @unittest.skipIf(FAST_CODECS, "this build has libjpeg-turbo")
    def test_stb_says_what_it_cannot_do(self):
        self.assert_refused(self.cjpeg("-arithmetic"), "arithmetic.*FAST_CODECS")
        self.assert_refused(jpeg()[:-2], "end marker.*FAST_CODECS")
        self.assert_refused(files.png(), "FAST_CODECS", "-f", "jpeg", "--subsampling", "422")
        self.assert_refused(files.png(), "FAST_CODECS", "-f", "jpeg", "--progressive")
        self.convert(jpeg(), "jpg", warning="quality 92.*FAST_CODECS")
