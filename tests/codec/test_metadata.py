"""Metadata survives, previews do not, and whatever else is lost is reported."""

import base64
import hashlib
import struct
import zlib
from xml.etree import ElementTree

from codec.converting import FAST_CODECS, ConvertingTest, opened
from codec.files import chunk, chunks_of, exif_segment, jpeg, noise, png, segment, segments_of
from PIL import Image, ImageOps

from codec import files

PREVIEW = files.preview()
PREVIEW_DATA = PREVIEW[-40:-2]
RESOURCES = [files.resource(1028, files.CAPTION), files.resource(1036, bytes(28) + PREVIEW)]


def xmp_chunk(packet):
    return chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + packet)


class Metadata(ConvertingTest):
    def assert_no_preview(self, file):
        plain = file
        if file.startswith(files.PNG_SIGNATURE):
            for kind, data in chunks_of(file):
                if kind == b"zTXt":
                    plain += zlib.decompress(data.split(b"\0", 1)[1][1:]).replace(b"\n", b"")
        for trace in (PREVIEW_DATA, PREVIEW_DATA.hex().encode(), base64.b64encode(PREVIEW)[-40:]):
            self.assertNotIn(trace, plain)

    def test_every_orientation_displays_the_same(self):
        kernel = "0 0 0; 0 0 1; 0 0 0"
        for orientation in range(1, 9):
            with self.subTest(orientation):
                exif = files.camera_exif(orientation)
                packet = files.xmp(f'tiff:Orientation="{orientation}"')
                file = png(chunk(b"eXIf", exif), xmp_chunk(packet), image=noise("L"))
                upright = ImageOps.exif_transpose(opened(png(chunk(b"eXIf", exif))))
                plain = png(image=ImageOps.exif_transpose(opened(file)))
                expected = opened(self.convert(plain, "png", "--strip", kernel=kernel))

                result = self.convert(file, "png", kernel=kernel)
                self.assert_same_pixels(opened(result), expected)
                self.assertIn(b'tiff:Orientation="1"', result)
                tags = opened(result).getexif()
                self.assertEqual(tags[0x0112], 1)
                details = tags.get_ifd(0x8769)
                self.assertEqual((details[0xA002], details[0xA003]), upright.size)

                stored = opened(self.convert(file, "jpg", "-q", "100", kernel=kernel))
                self.assertEqual(stored.getexif()[0x0112], orientation)
                shown = ImageOps.exif_transpose(stored).convert("L").tobytes()
                errors = (abs(a - b) for a, b in zip(shown, expected.tobytes(), strict=True))
                self.assertLessEqual(max(errors), 2)

    def test_large_profile_survives_everywhere(self):
        profile = files.profile(size=150000)
        file = jpeg(icc_profile=profile)
        for extension in ("jpg", "png", "png", "jpg"):
            file = self.convert(file, extension)
            self.assertEqual(opened(file).info["icc_profile"], profile)
        self.convert(file, "bmp", warning="ICC profile")

    def test_profile_in_swapped_or_missing_pieces(self):
        first, second = (segment(0xE2, b"ICC_PROFILE\0%c\2part %d" % (n, n)) for n in (1, 2))
        result = self.convert(jpeg(second, first), "jpg")
        self.assertEqual(opened(result).info["icc_profile"], b"part 1part 2")
        self.assertNotIn(b"ICC_", self.convert(jpeg(first), "jpg", warning="incomplete ICC"))

    def test_png_chunks_are_carried_and_none_invented(self):
        chunks = [
            chunk(b"gAMA", struct.pack(">I", 100000)),
            chunk(b"cHRM", struct.pack(">8I", *range(1000, 9000, 1000))),
            chunk(b"sRGB", b"\1"),
            chunk(b"cICP", b"\x0c\x0d\0\1"),
            chunk(b"pHYs", struct.pack(">IIB", 1234, 4321, 1)),
            chunk(b"bKGD", struct.pack(">3H", 1, 2, 3)),
            chunk(b"tEXt", b"Title\0caf\xe9"),
            chunk(b"zTXt", b"Author\0\0" + zlib.compress(b"someone")),
            chunk(b"iTXt", b"Note\0\0\0en\0\0\xe2\x82\xac"),
            chunk(b"miNe", b"private"),
        ]

        def others(file):
            return sorted(found for found in chunks_of(file) if found[0] != b"IDAT")

        for file in (png(), png(*chunks), png(*chunks[:6], after=chunks[6:])):
            for piped in (False, True):
                self.assertEqual(others(self.convert(file, "png", piped=piped)), others(file))
        self.assertEqual(others(self.convert(file, "png", "--strip")), others(png(*chunks[:4])))
        self.convert(png(chunks[0]), "jpg", warning="colour chunks")
        self.convert(png(chunks[2]), "jpg")
        self.assertNotIn(b"miNE", self.convert(png(chunk(b"miNE")), "png", warning="miNE"))

    def test_exif_after_the_pixels(self):
        file = png(after=[chunk(b"eXIf", files.camera_exif(6, PREVIEW))])
        self.assertEqual(opened(self.convert(file, "png")).size, (16, 24))
        piped = self.convert(file, "png", piped=True, warning="orientation")
        self.assertEqual(self.tags(piped)["Orientation"], 6)
        self.assert_no_preview(piped)
        self.convert(file, "jpg", piped=True, warning="not carried over.*EXIF")

    def test_tags_stay_and_previews_go(self):
        exif = files.camera_exif(1, PREVIEW, b"before" + PREVIEW + b"after")
        packet = files.xmp_with_thumbnail()
        sources = [
            jpeg(
                segment(0xE0, b"JFXX\0\x10" + PREVIEW),
                exif_segment(exif),
                segment(0xE1, files.XMP + packet),
                files.photoshop_segment(*RESOURCES),
                segment(0xFE, "café €".encode()),
                dpi=(300, 150),
            ),
            png(
                files.raw_profile(b"APP1", b"Exif\0\0" + exif),
                xmp_chunk(packet),
                files.raw_profile(b"8bim", b"".join(RESOURCES)),
                chunk(b"iTXt", "Comment\0\0\0\0\0café €".encode()),
                chunk(b"pHYs", struct.pack(">IIB", 11811, 5906, 1)),
            ),
        ]
        expected = {
            "Make": "Maker",
            "DateTimeOriginal": "2020:01:02 03:04:05",
            "Rating": 4,
            "Label": "Red",
            "Caption-Abstract": "A caption",
            "Comment": "café €",
        }
        for source in sources:
            for extension in ("jpg", "png"):
                result = self.convert(source, extension, kernel="blur:12")
                self.assert_no_preview(result)
                tags = self.tags(result)
                self.assertEqual({name: tags.get(name) for name in expected}, expected)
                self.assertEqual([name for name in tags if "Thumbnail" in name], [])
                self.assertEqual([round(dpi) for dpi in opened(result).info["dpi"]], [300, 150])
                kept = opened(result).info["exif"].removeprefix(b"Exif\0\0")
                self.assertEqual(kept.index(b"after"), exif.index(b"after"))
                start, end = result.index(b"<x:xmpmeta"), result.index(b"</x:xmpmeta>")
                ElementTree.fromstring(result[start:end] + b"</x:xmpmeta>")

    def test_uncompressed_thumbnail_goes(self):
        strip = noise(size=(8, 8)).tobytes()
        result = self.convert(jpeg(exif_segment(files.camera_exif(1, strip))), "jpg")
        self.assertNotIn(strip[:20], result)

    def test_unknown_segments_are_reported(self):
        file = jpeg(segment(0xE5, b"Maker\0" + PREVIEW))
        self.assert_no_preview(self.convert(file, "jpg", warning='APP5 segment "Maker"'))

    def test_previews_of_any_format_go_from_maker_notes(self):
        secret = noise(size=(8, 8), seed=3)
        raw = secret.tobytes()
        texture = b"PKM 10\0\0" + struct.pack(">4H", 16, 16, 16, 16) + raw[:128]
        pictures = [texture, *(files.encoded(secret, name) for name in ("PNG", "BMP", "GIF"))]
        notes = [(b"before" + picture, picture) for picture in pictures]
        # Bare pixels, which only the tags that point to them give away.
        start = files.camera_exif(maker_note=b"marker").index(b"marker")
        for offset, size in ((0x201, 0x202), (0x111, 0x117)):
            for label, origin in ((b"SEMC MS\0MM\0*\0\0\0\x08", -8), (b"", start), (b"Maker\0", 0)):
                at = files.long(origin + len(label) + 30)
                tags = files.directory({offset: at, size: files.long(len(raw))}, 0)
                notes.append((label + tags + raw, raw))
        for note, picture in notes:
            with self.subTest(note[:20]):
                exif = files.camera_exif(maker_note=note + b"after")
                result = self.convert(jpeg(exif_segment(exif)), "jpg")
                self.assertIn(exif.replace(picture, bytes(len(picture))), result)

    def test_comments_keep_their_bytes(self):
        comments = [b"\0\1one;\0\2two;\0\0\0three", b"ends\0", b"caf\xe9", b"\0"]
        file = jpeg(*(segment(0xFE, comment) for comment in comments))
        found = [data for marker, data in segments_of(self.convert(file, "jpg")) if marker == 0xFE]
        self.assertEqual(found, comments)
        texts = [data for kind, data in chunks_of(self.convert(file, "png")) if kind == b"tEXt"]
        pieces = [b"\1one;", b"\2two;", b"three", b"ends", b"caf\xe9"]
        self.assertEqual(texts, [b"Comment\0" + piece for piece in pieces])

    def test_png_rules_for_editors(self):
        time = chunk(b"tIME", struct.pack(">H5B", 2001, 2, 3, 4, 5, 6))
        file = png(chunk(b"eaRl"), time, after=[chunk(b"laTe", b"1"), chunk(b"laSt")])
        for piped in (False, True):
            kinds = [kind for kind, _ in chunks_of(self.convert(file, "png", piped=piped))]
            self.assertEqual(b" ".join(dict.fromkeys(kinds)), b"IHDR eaRl IDAT laTe laSt IEND")
            self.convert(file, "jpg", piped=piped, warning="eaRl.*(laTe|PNG chunks)")

    def test_trifles_are_named_only_on_request(self):
        cases = [
            (jpeg() + b"\x14", "data after the end"),
            (jpeg() + b"\0\0\1\nImage_UTC_Data1577934245000SEFT", "data after the end"),
            (jpeg(segment(0xE4, bytes(500))), "unnamed APP4"),
            (jpeg(segment(0xE7, bytes(range(200)))), "unnamed APP7"),
            (jpeg(segment(0xE5, b"Maker" + bytes(500))), "Maker"),
            (jpeg(segment(0xE2, b"FPXR\0\0\1")), "FPXR"),
            (png(chunk(b"bKGD", bytes(6)), chunk(b"sBIT", b"\5\6\5")), "sBIT"),
        ]
        for file, name in cases:
            with self.subTest(name):
                self.convert(file, "jpg")
                self.convert(file, "jpg", "-v", warning=f"not carried over.*{name}")

    def test_data_of_worth_is_named(self):
        for trailer in (b"PK\3\4\x14\0", b"a note of mine\n", bytes(range(128)) * 50):
            self.convert(jpeg() + trailer, "jpg", warning="data after the end")
        self.convert(jpeg(segment(0xEB, b"JP\0\1\0\0\0\1\0\0\0\x20jumb")), "jpg", warning="JUMBF")

    def test_an_appended_preview_is_no_second_image(self):
        def flat(size, *segments, mode="RGB"):
            return jpeg(*segments, image=Image.new(mode, size, "teal"))

        photo = flat((1200, 800))
        previews = [
            flat((300, 200)),
            flat((200, 304)),
            b"\1\2" + flat((640, 480)) + flat((160, 120)),
        ]
        others = [
            photo,
            flat((300, 300)),
            flat((300, 200), mode="L"),
            flat((300, 200), exif_segment(files.camera_exif())),
            flat((300, 200)) + photo,
        ]
        for trailer in previews:
            result = self.convert(photo + trailer, "jpg", piped=True)
            self.assertEqual(result.count(b"\xff\xd8"), 1)
        for trailer in previews + others:
            self.source.write_bytes(photo + trailer)
            status = self.gfilter("--in-place", self.source).returncode
            self.assertEqual(status, 0 if trailer in previews else 2)
            self.assertEqual("second image" in self.messages, trailer in others)

    def test_extended_xmp(self):
        long_text = "words " * 20000
        image = base64.b64encode(PREVIEW).decode()
        file = jpeg(
            *files.extended_xmp_segments(files.xmp(f'xmp:Label="{long_text}" a:b="{image}"'))
        )
        for extension in ("jpg", "png", "jpg"):
            file = self.convert(file, extension)
            self.assertEqual(self.tags(file)["Label"], long_text)
            self.assert_no_preview(file)
            if extension == "png":
                self.assertNotIn(b"HasExtendedXMP", file)
                continue
            pieces = [data for _, data in segments_of(file) if data.startswith(files.XMP_EXTENSION)]
            digest = hashlib.md5(b"".join(piece[75:] for piece in pieces)).hexdigest().upper()
            self.assertEqual(file.count(digest.encode()), 1 + len(pieces))

    def test_strip_keeps_colours_and_orientation(self):
        profile = files.profile()
        file = jpeg(
            exif_segment(files.camera_exif(6)),
            segment(0xE1, files.XMP + files.xmp()),
            segment(0xE5, b"Maker"),
            segment(0xFE, b"words"),
            icc_profile=profile,
        )
        for extension, orientation in (("jpg", 6), ("png", 1)):
            result = self.convert(file, extension, "--strip")
            self.assertEqual(opened(result).info["icc_profile"], profile)
            tags = self.tags(result)
            self.assertEqual((tags["Orientation"], tags["InteropIndex"]), (orientation, "R03"))
            for secret in (b"Maker", b"2020", b"Rating", b"words"):
                self.assertNotIn(secret, result)

    def test_strip_location_keeps_all_else(self):
        gps = {1: files.text("N"), 2: files.fraction(48, 1, 51, 1, 2999, 100)}
        exif = files.tiff(
            {0x10F: files.text("Maker"), 0x8825: gps, 0x9C9B: (1, b"T\0"), 700: (1, b"Paris")},
            PREVIEW,
        )
        packet = files.xmp(
            'xmlns:ps="http://ns.adobe.com/photoshop/1.0/" ps:City="Paris" ps:Credit="Me" '
            'xmlns:dji="http://www.dji.com/drone-dji/1.0/" dji:GpsLongtitude="2.29"',
            "<exif:GPSLatitude>48,51N</exif:GPSLatitude><Iptc4xmpExt:LocationShown><rdf:Bag>"
            "<rdf:li>Paris</rdf:li></rdf:Bag></Iptc4xmpExt:LocationShown>",
        )
        iptc = files.CAPTION + b"\x1c\x02\x5a\0\5Paris\x1c\x02\x65\0\6France\x1c\x02\x6e\0\2Me"
        resources = files.resource(1028, iptc), files.resource(1061, hashlib.md5(iptc).digest())
        segments = exif_segment(exif), segment(0xE1, files.XMP + packet)
        file = jpeg(*segments, files.photoshop_segment(*resources))
        result = self.convert(file, "jpg", "--strip-location")
        for secret in (b"Paris", b"France", b"48,51", b"2.29", gps[2][1]):
            self.assertIn(secret, file)
            self.assertNotIn(secret, result)
        tags = self.tags(result, "-G0")
        self.assertEqual([name for name in tags if "GPS" in name or "Warning" in name], [])
        names = ["EXIF:Make", "EXIF:XPTitle", "XMP:Credit", "IPTC:Credit", "IPTC:Caption-Abstract"]
        self.assertEqual([tags[name] for name in names], ["Maker", "T", "Me", "Me", "A caption"])
        self.assertEqual(tags["Photoshop:IPTCDigest"], tags["File:CurrentIPTCDigest"])
        copied = png(chunk(b"tEXt", b"exif:GPSLatitude\x0048/1"))
        self.assertNotIn(b"GPS", self.convert(copied, "png", "--strip-location"))

    def test_exif_too_large_for_a_jpeg_leaves_the_orientation(self):
        file = png(chunk(b"eXIf", files.camera_exif(8, maker_note=bytes(70000))))
        self.assertEqual(opened(self.convert(file, "jpg", warning="EXIF")).getexif()[0x0112], 8)

    def test_small_formats_carry_what_they_can(self):
        commented = png(chunk(b"tEXt", b"Comment\0words"))
        for extension in ("tga", "ppm"):
            back = self.convert(self.convert(commented, extension), "png")
            self.assertEqual(opened(back).info["Comment"], "words")
        self.convert(commented, "pfm", warning="comments")
        back = self.convert(self.convert(jpeg(dpi=(300, 300)), "bmp"), "jpg")
        self.assertEqual(opened(back).info["dpi"], (300, 300))

    def test_attachments_go_with_a_warning_but_not_in_place(self):
        cases = [
            (files.ultra_hdr(), "gain map"),
            (files.multi_picture(0x020002), "second view"),
            (files.motion_photo(), "video"),
            (jpeg() + b"MotionPhoto_Data" + files.VIDEO, "video"),
            (jpeg() + PREVIEW, "second image"),
        ]
        for file, name in cases:
            with self.subTest(name):
                result = self.convert(file, "jpg", warning=name)
                self.assertEqual(len(self.messages.splitlines()), 1 if FAST_CODECS else 2)
                self.assert_no_preview(result)
                for pointer in (b"MPF\0", b"hdrgm", b"Container", b"Item:", b"Motion", b"ftyp"):
                    self.assertNotIn(pointer, result)
                self.assertEqual(b"xmp:Rating" in result, b"xmp:Rating" in file)

                self.assertEqual(self.gfilter("--in-place", self.source).returncode, 2)
                self.assertRegex(self.messages, f"{name}.*--first-frame")
                self.assertEqual(self.source.read_bytes(), file)
                self.gfilter("--in-place", "--first-frame", self.source)
                self.assertEqual(self.source.read_bytes(), result)

    def test_a_gain_map_and_a_video_are_both_named(self):
        self.convert(files.ultra_hdr() + files.VIDEO, "png", warning="(?s)gain map.*video")

    def test_a_cameras_large_preview_is_no_loss(self):
        result = self.convert(files.multi_picture(0x010002), "jpg")
        self.assert_no_preview(result)
        self.assertEqual(self.gfilter("--in-place", self.source).returncode, 0)
