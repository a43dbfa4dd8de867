"""WebP, against Pillow. Labels:"""

import struct

import numpy
from codec.arrays import ArrayTest
from codec.converting import needs_library, opened
from codec.files import encoded, jpeg, noise, png, segment
from PIL import Image

from codec import files


@needs_library("libwebp")
class Webp(ArrayTest):
    def test_reads_what_pillow_writes(self):
        for mode in ("RGB", "RGBA"):
            for lossless in (False, True):
                file = encoded(noise(mode, (23, 17)), "WEBP", lossless=lossless)
                self.assert_same_pixels(
                    opened(self.convert(file, "png", piped=lossless)), opened(file)
                )

    def test_lossless_unless_the_source_or_the_user_says_otherwise(self):
        image = noise("RGBA", (40, 40))
        self.assertIn(0, image.getchannel("A").getdata())
        self.assert_same_pixels(opened(self.convert(png(image=image), "webp")), image)
        lossy, exact = encoded(noise(), "WEBP"), encoded(noise(), "WEBP", lossless=True)
        cases = [(png(), ["-q", "50"], b"VP8 "), (jpeg(), [], b"VP8 "), (lossy, [], b"VP8 ")]
        cases += [(exact, [], b"VP8L"), (jpeg(), ["--lossless"], b"VP8L")]
        for file, words, kind in cases:
            self.assertEqual(self.convert(file, "webp", *words)[12:16], kind)
        ramp = Image.linear_gradient("L").convert("RGB")
        found = opened(self.convert(png(image=ramp), "webp", "-q", "90"))
        self.assert_same(numpy.array(found), numpy.array(ramp), 3)

    def test_replacing_a_lossy_file_needs_a_quality(self):
        for lossless, words, status in ((False, [], 2), (False, ["-q", "80"], 0), (True, [], 0)):
            self.source.write_bytes(encoded(noise(), "WEBP", lossless=lossless))
            self.assertEqual(self.gfilter("--in-place", *words, self.source).returncode, status)
            self.assertEqual("-q" in self.messages, status == 2)

    def test_metadata_travels_and_the_picture_is_turned_once(self):
        packet = segment(0xE1, files.XMP + files.xmp_with_thumbnail())
        exif = files.exif_segment(files.camera_exif(6, files.preview()))
        file = jpeg(exif, packet, icc_profile=files.profile())
        for extension in ("webp", "webp", "png"):
            file = self.convert(file, extension)
            self.assertEqual(opened(file).size, (16, 24))
            self.assertEqual(opened(file).info["icc_profile"], files.profile())
            tags = self.tags(file)
            self.assertEqual(
                [tags[name] for name in ("Orientation", "Make", "Label")], [1, "Maker", "Red"]
            )
            self.assertNotIn(files.preview()[-40:-2], file)
        self.convert(jpeg(segment(0xFE, b"words")), "webp", warning="comments")
        self.assert_valid(self.convert(png(), "webp"))

    def test_an_unknown_chunk_is_named(self):
        body = self.convert(jpeg(icc_profile=files.profile()), "webp")[8:] + b"MINE\2\0\0\0ab"
        self.convert(b"RIFF" + struct.pack("<I", len(body)) + body, "png", warning="MINE")

    def test_an_animation_needs_consent(self):
        first = Image.new("RGBA", (24, 16))
        first.paste(noise(size=(8, 6)), (4, 2))
        file = encoded(first, "WEBP", save_all=True, append_images=[noise("RGBA")], lossless=True)
        self.assert_refused(file, "animated WebP.*--first-frame")
        self.assert_same_pixels(opened(self.convert(file, "png", "--first-frame")), first)

    def test_damage_and_limits(self):
        file = encoded(noise(), "WEBP", lossless=True)
        self.assert_refused(file[:-9], "cut short")
        self.assert_refused(file[:25] + b"\xff" * (len(file) - 25), "damaged WebP")
        self.assert_refused(file, "--max-pixels", "--max-pixels", "383")
        self.assert_refused(png(image=Image.new("L", (16384, 1))), "16383", "-f", "webp")
