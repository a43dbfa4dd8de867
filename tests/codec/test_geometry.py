"""Metadata that names sizes and places follows the pixels. A white square shows where they went.

Labels:
"""

import struct

from codec.converting import ConvertingTest, opened
from codec.files import chunk, fraction, jpeg, png, segment, short
from PIL import Image

from codec import files


def photo(orientation, *segments):
    image = Image.new("L", (80, 40))
    image.paste(255, (12, 6, 20, 14))
    details = {
        0x9214: short(16, 10, 8, 8),
        0xA002: short(80),
        0xA003: files.long(40),
        0xA20E: fraction(4000, 1),
        0xA20F: fraction(2000, 1),
        0xA214: short(16, 10),
        0xA005: {0x1001: short(80), 0x1002: short(40)},
    }
    exif = files.tiff(
        {0x100: short(80), 0x101: short(40), 0x112: short(orientation), 0x8769: details}
    )
    segments = segments or [segment(0xE1, files.XMP + files.xmp_with_regions())]
    return jpeg(files.exif_segment(exif), *segments, image=image.convert("RGB"), quality=100)


def numbers(value):
    words = value if isinstance(value, list) else str(value).replace(",", " ").split()
    return [float(word) for word in words]


class Geometry(ConvertingTest):
    def assert_follows(self, result):
        image = opened(result).convert("L")
        left, top, right, bottom = image.point(lambda level: 255 * (level > 127)).getbbox()
        corner = [left, top, right - left, bottom - top]
        centre = [(left + right) / 2, (top + bottom) / 2, *corner[2:]]
        tags = self.tags(result, "-G1", "-a")

        def check(expected, group, *names, unit=(1, 1)):
            found = [value for name in names for value in numbers(tags[f"{group}:{name}"])]
            pixels = [round(value * unit[i % 2], 3) for i, value in enumerate(found)]
            self.assertEqual(pixels, list(expected), names)

        check(image.size, "IFD0", "ImageWidth", "ImageHeight")
        check(image.size, "XMP-tiff", "ImageWidth", "ImageHeight")
        check(image.size, "InteropIFD", "RelatedImageWidth", "RelatedImageHeight")
        check(image.size, "XMP-mwg-rs", "RegionAppliedToDimensionsW", "RegionAppliedToDimensionsH")
        for group in ("ExifIFD", "XMP-exif"):
            check(image.size, group, "ExifImageWidth", "ExifImageHeight")
            check(centre, group, "SubjectArea")
        check(centre[:2], "ExifIFD", "SubjectLocation")
        check(centre, "XMP-mwg-rs", *(f"RegionArea{c}" for c in "XYWH"), unit=image.size)
        check(corner, "XMP-MP", "RegionRectangle", unit=image.size)
        check(corner, "XMP-iptcExt", *(f"ImageRegionBoundary{c}" for c in "XYWH"))
        return tags

    def test_turning_upright(self):
        for orientation in range(1, 9):
            with self.subTest(orientation):
                tags = self.assert_follows(self.convert(photo(orientation), "png"))
                step = -1 if orientation >= 5 else 1
                print_size = [tags[f"XMP-tiff:{axis}Resolution"] for axis in "XY"]
                sensor = [tags[f"ExifIFD:FocalPlane{axis}Resolution"] for axis in "XY"]
                self.assertEqual((print_size[::step], sensor[::step]), ([300, 150], [4000, 2000]))

    def test_cropping(self):
        for orientation in range(1, 9):
            size = (40, 80) if orientation >= 5 else (80, 40)
            crop = f"crop:3,1,{size[0] - 5},{size[1] - 4}"
            for extension in ("png", "jpg"):
                with self.subTest(orientation=orientation, extension=extension):
                    file = photo(orientation)
                    self.assert_follows(self.convert(file, extension, "-q", "100", kernel=crop))

    def test_a_region_is_cut_to_the_crop_or_goes(self):
        tags = self.tags(self.convert(photo(1), "png", kernel="crop:14,0,40,40"))
        self.assertEqual(numbers(tags["RegionRectangle"]), [0, 0.15, 0.15, 0.2])
        result = self.convert(photo(1), "png", kernel="crop:40,0,40,40", warning="subject.*region")
        self.assertEqual([name for name in self.tags(result) if "Area" in name], [])
        self.assertNotIn(b"Square", result)

    def test_nothing_changes_while_the_stored_rows_stay(self):
        self.assertIn(files.xmp_with_regions(), self.convert(photo(6), "jpg"))

    def test_regions_drawn_on_the_displayed_picture_stay(self):
        area = '<mwg-rs:Area stArea:x="0.75" stArea:y="0.2"/>'
        regions = f'<mwg-rs:Regions><mwg-rs:A stDim:w="40" stDim:h="80"/><rdf:li>{area}</rdf:li>'
        packet = files.xmp("", regions + "</mwg-rs:Regions>")
        self.assertIn(packet, self.convert(photo(6, segment(0xE1, files.XMP + packet)), "png"))
        for extension in ("png", "jpg"):
            file = photo(6, segment(0xE1, files.XMP + packet))
            half = self.convert(file, extension, kernel="resize:50%")
            self.assertIn(packet.replace(b'"40"', b'"20"').replace(b'"80"', b'"40"'), half)

    def test_resizing_twice_is_no_crop(self):
        packet = files.xmp('GPano:ProjectionType="equirectangular"')
        file = photo(1, segment(0xE1, files.XMP + packet))
        self.assertIn(packet, self.convert(file, "jpg", "-k", "resize:20", kernel="resize:77"))

    def test_what_cannot_follow_goes_with_a_warning(self):
        polygon = "<Iptc4xmpExt:rbVertices><rdf:li Iptc4xmpExt:rbX='.1'/></Iptc4xmpExt:rbVertices>"
        regions = f"<Iptc4xmpExt:ImageRegion><rdf:li>{polygon}</rdf:li></Iptc4xmpExt:ImageRegion>"
        packet = files.xmp('GPano:CroppedAreaLeftPixels="5"', regions)
        path = files.photoshop_segment(files.resource(2000, b"outline"))
        file = photo(6, segment(0xE1, files.XMP + packet), path)
        result = self.convert(file, "png", warning="paths.*panorama.*region")
        for trace in (b"GPano", b"rbX", b"Raw profile"):
            self.assertNotIn(trace, result)

    def test_copies_in_png_chunks_go(self):
        copies = [
            chunk(b"tEXt", b"exif:Orientation\x006"),
            chunk(b"tEXt", b"exif:PixelXDimension\x0024"),
            chunk(b"orNT", b"\6"),
            chunk(b"oFFs", struct.pack(">iiB", 1, 2, 0)),
        ]
        kept = chunk(b"tEXt", b"exif:Make\0Orientation")
        result = self.convert(
            png(chunk(b"eXIf", files.camera_exif(6)), kept, *copies), "png", warning="orientation"
        )
        self.assertEqual([copy for copy in copies if copy in result], [])
        self.assertIn(kept, result)
