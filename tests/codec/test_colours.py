"""--to-srgb, against the formulas of the colour spaces. Labels:"""

import struct
import zlib

import numpy
from codec.arrays import ArrayTest, npy, random
from codec.converting import needs_library, opened
from codec.files import chunk, jpeg, png
from PIL import Image

from codec import files

D50 = numpy.array([0.9642, 1, 0.8249])
SRGB_TO_XYZ = numpy.array(
    [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]]
)


def encode(light):
    light = numpy.clip(light, 0, 1)
    return numpy.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def decode(level):
    return numpy.where(level < 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def icc(kind, space, connection, tags):
    table, data = b"", b""
    for name, value in tags.items():
        table += struct.pack(">4sII", name, 132 + 12 * len(tags) + len(data), len(value))
        data += value + bytes(-len(value) % 4)
    size = 132 + len(table) + len(data)
    header = struct.pack(">I4xI4s4s4s12x4s28x", size, 0x02100000, kind, space, connection, b"acsp")
    return (header + fixed(*D50)).ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def linear_bgr():
    """sRGB's primaries in the reverse order, without a curve."""
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(*D50)}
    for letter, primary in zip(b"bgr", SRGB_TO_XYZ.T, strict=True):
        tags[b"%cXYZ" % letter] = b"XYZ \0\0\0\0" + fixed(*primary)
        tags[b"%cTRC" % letter] = b"curv" + bytes(8)
    return icc(b"mntr", b"RGB ", b"XYZ ", tags)


def cyan_is_black():
    """A press whose first ink darkens the paper, and whose others do nothing."""
    ramp = bytes(range(256))
    corners = b"\xff\x80\x80" * 8 + b"\0\x80\x80" * 8
    table = (
        b"mft1\0\0\0\0\4\3\2\0" + fixed(1, 0, 0, 0, 1, 0, 0, 0, 1) + ramp * 4 + corners + ramp * 3
    )
    return icc(b"prtr", b"CMYK", b"Lab ", {b"wtpt": b"XYZ \0\0\0\0" + fixed(*D50), b"A2B0": table})


@needs_library("liblcms2")
class ToSrgb(ArrayTest):
    def tagged(self, array, *chunks):
        file = self.convert(npy(array), "png")
        return file[:33] + b"".join(chunks) + file[33:]

    def assert_converted(self, file, expected, dtype, tolerance):
        result = self.convert(file, "png", "--to-srgb")
        kinds = [kind for kind, _ in files.chunks_of(result)]
        self.assertEqual({b"iCCP"}, {b"iCCP", b"gAMA", b"cICP"}.intersection(kinds))
        found = self.read(result)
        self.assert_same(
            found, (expected * numpy.iinfo(dtype).max).round().astype(dtype), tolerance
        )
        self.assertEqual(self.convert(result, "png", "--to-srgb"), result)

    def test_a_profile(self):
        profile = chunk(b"iCCP", b"name\0\0" + zlib.compress(linear_bgr()))
        for dtype, tolerance in (("u1", 1), ("u2", 100)):
            array = random(dtype, 9, 9, 4)
            values = array / numpy.iinfo(dtype).max
            expected = numpy.dstack([encode(values[..., 2::-1]), values[..., 3]])
            self.assert_converted(self.tagged(array, profile), expected, dtype, tolerance)

    def test_gamma_on_grey(self):
        array = random("u1", 9, 9)
        file = self.tagged(array, chunk(b"gAMA", struct.pack(">I", 100000)))
        self.assert_converted(file, encode(array / 255), "u1", 1)

    def test_display_p3(self):
        to_srgb = numpy.array(
            [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]
        )
        array = random("u1", 9, 9, 3)
        file = self.tagged(array, chunk(b"cICP", b"\x0c\x0d\0\1"))
        self.assert_converted(file, encode(decode(array / 255) @ to_srgb.T), "u1", 1)

    def test_a_cameras_mark_of_adobe_rgb(self):
        to_srgb = numpy.array([[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]])
        array = random("u1", 9, 9, 3)
        file = self.tagged(array, chunk(b"eXIf", files.camera_exif()))
        self.assert_converted(file, encode((array / 255) ** 2.2 @ to_srgb.T), "u1", 2)
        self.assertEqual(self.tags(self.convert(file, "jpg", "--to-srgb"))["InteropIndex"], "R98")

    def test_cmyk(self):
        for ink, level in ((0, 255), (128, 118), (255, 0)):
            file = jpeg(
                image=Image.new("CMYK", (8, 8), (ink, 200, 0, 50)), icc_profile=cyan_is_black()
            )
            found = opened(self.convert(file, "jpg", "--to-srgb"))
            self.assert_same(numpy.array(found), numpy.full((8, 8, 3), level, "u1"), 5)
            self.assertEqual(found.info["icc_profile"][16:20], b"RGB ")

    def test_an_untagged_picture_is_only_tagged(self):
        self.assert_converted(png(), numpy.array(files.noise()) / 255, "u1", 0)
        self.convert(png(), "bmp", "--to-srgb")

    def test_what_cannot_be_converted_is_refused(self):
        self.assert_refused(png(chunk(b"cICP", b"\x09\x10\0\1")), "HDR", "--to-srgb")
        self.assert_refused(jpeg(icc_profile=files.profile()), "profile is damaged", "--to-srgb")
