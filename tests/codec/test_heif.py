"""HEIC and AVIF, against libheif's own programs. Labels: once"""

import numpy
from codec.arrays import ArrayTest, npy
from codec.converting import needs_library
from codec.files import chunk, jpeg, png, segment
from PIL import Image

from codec import files

FORMATS = ("heic", "avif")


def ramps(channels, dtype="u1"):
    y, x = numpy.mgrid[0:1:66j, 0:1:75j]
    planes = numpy.dstack([x, y, (x + y) / 2, 1 - y / 2][:channels])
    return (planes * numpy.iinfo(dtype).max).round().astype(dtype)


@needs_library("libheif")
class Heif(ArrayTest):
    def encoded(self, array, extension, *words, copies=1):
        source, target = self.folder / "source.png", self.folder / f"made.{extension}"
        source.write_bytes(self.convert(npy(array), "png"))
        words = [*words, *(["--avif"] if extension == "avif" else [])]
        self.tool("heif-enc", *words, "-o", target, *[source] * copies)
        return target.read_bytes()

    def decoded(self, file, extension):
        (self.folder / f"given.{extension}").write_bytes(file)
        self.tool("heif-convert", self.folder / f"given.{extension}", self.folder / "decoded.png")
        return self.read((self.folder / "decoded.png").read_bytes())

    def test_reads_every_depth(self):
        for extension in FORMATS:
            for channels, bits in ((3, 8), (4, 8), (3, 10 if extension == "heic" else 12), (4, 12)):
                with self.subTest(extension, channels=channels, bits=bits):
                    array = ramps(channels, "u1" if bits == 8 else "u2")
                    file = self.encoded(array, extension, "-q", "90", "-b", str(max(bits, 10)))
                    found = self.read(file, warning=None, piped=channels == 4)
                    # heif-convert shifts the bits up, so its white falls short.
                    shortfall = 65535 >> bits if bits > 8 else 0
                    self.assert_same(found, self.decoded(file, extension), shortfall)
                    self.assert_same(found, array, array.max() / 30)
                    again = self.convert(file, extension)
                    self.assertIn(str(bits), str(self.tags(again)["ImagePixelDepth"]))

    def test_what_is_written(self):
        for extension in FORMATS:
            for channels in (3, 4):
                with self.subTest(extension, channels=channels):
                    array = ramps(channels)
                    file = self.convert(npy(array), extension)
                    self.assert_same(self.decoded(file, extension), array, 8)
                    file = self.convert(npy(array), extension, "--lossless", piped=True)
                    self.assert_same(self.decoded(file, extension), array)
            self.assert_valid(file)
            file = self.convert(npy(ramps(3, "u2")), extension, warning="reduced to 1[02] bits")
            self.assert_same(self.decoded(file, extension), ramps(3, "u2"), 8 * 257)

    def test_metadata_travels_and_the_picture_is_turned_once(self):
        exif = files.exif_segment(files.camera_exif(6, files.preview()))
        image = Image.fromarray(ramps(3))
        file = jpeg(
            exif, segment(0xE1, files.XMP + files.xmp()), image=image, icc_profile=files.profile()
        )
        for extension in (*FORMATS, "jpg"):
            file = self.convert(file, extension)
            self.assert_same(self.read(file), numpy.rot90(ramps(3), -1), 16)
            tags = self.tags(file)
            self.assertEqual(
                [tags[name] for name in ("Orientation", "Make", "Rating")], [1, "Maker", 4]
            )
            self.assertIn(files.profile(), file)

    def test_the_files_own_turn_counts_and_exifs_does_not(self):
        exif = files.exif_segment(files.camera_exif(1))
        plain = self.convert(jpeg(exif, image=Image.fromarray(ramps(3))), "avif")
        marked = plain.replace(files.camera_exif(1), files.camera_exif(6))
        # An optional property gives way to a quarter turn clockwise.
        at = marked.index(b"pixi")
        turned = marked[:at] + b"irot\3" + marked[at + 5 :]
        self.assertEqual(self.tags(marked)["Orientation"], 6)
        for file, turns in ((marked, 0), (turned, -1)):
            self.assert_same(self.read(file), numpy.rot90(self.read(plain), turns), 4)
            self.assertEqual(self.tags(self.convert(file, "jpg"))["Orientation"], 1)

    @needs_library("liblcms2")
    def test_code_points_are_kept_or_become_a_profile(self):
        display_p3 = chunk(b"cICP", b"\x0c\x0d\0\1")
        source = png(display_p3, image=Image.fromarray(ramps(3)))
        file = self.convert(self.convert(source, "avif", "--lossless"), "heic", "--lossless")
        self.assertIn(display_p3, self.convert(file, "png"))
        with_profile = self.convert(file, "webp", "--lossless")
        self.assert_same(self.read(with_profile, "--to-srgb"), self.read(source, "--to-srgb"), 1)

    def test_several_images_need_consent(self):
        file = self.encoded(ramps(3), "heic", copies=2)
        self.assert_refused(file, "several images.*--first-frame")
        self.assert_same(self.read(file, "--first-frame"), ramps(3), 16)

    def test_damage_limits_and_replacing(self):
        for extension in FORMATS:
            file = self.encoded(ramps(3), extension)
            self.assert_refused(file[:-9], "cut short")
            self.assert_refused(file.replace(b"pitm", b"free"), f"damaged.*{extension.upper()}")
            self.assert_refused(file, "--max-pixels", "--max-pixels", "383")
            self.assertEqual(self.gfilter("--in-place", self.source).returncode, 2)
            self.assertIn("-q", self.messages)
            self.assertEqual(self.gfilter("--in-place", "-q", "50", self.source).returncode, 0)
