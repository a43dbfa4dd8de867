"""Builds small image files byte by byte, for the tests and as the fuzzers' seeds."""

from __future__ import annotations

import base64
import hashlib
import io
import random
import struct
import zlib
from collections.abc import Mapping, Sequence

from PIL import Image

XMP = b"http://ns.adobe.com/xap/1.0/\0"
XMP_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
CAPTION = b"\x1c\x02\x00\x00\x02\x00\x04\x1c\x02\x78\x00\x09A caption"
VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(200))

# A tag's type and its value as stored, big-endian; or a directory that it points to.
Tag = tuple[int, bytes] | Mapping[int, "Tag"]
TYPE_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 7: 1}


def noise(mode: str = "RGB", size: tuple[int, int] = (24, 16), seed: int = 1) -> Image.Image:
    count = len(Image.new(mode, size).tobytes())
    return Image.frombytes(mode, size, random.Random(seed).randbytes(count))


def encoded(image: Image.Image, format: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def segment(marker: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def jpeg(*segments: bytes, image: Image.Image | None = None, **options: object) -> bytes:
    """The segments go after JFIF's, if there is one."""
    file = encoded(image or noise(), "JPEG", **options)
    start = 20 if file[6:10] == b"JFIF" else 2
    return file[:start] + b"".join(segments) + file[start:]


def segments_of(file: bytes) -> list[tuple[int, bytes]]:
    """Up to the first scan."""
    found, at = [], 2
    while file[at + 1] != 0xDA:
        end = at + 2 + int.from_bytes(file[at + 2 : at + 4], "big")
        found.append((file[at + 1], file[at + 4 : end]))
        at = end
    return found


def with_late_height(file: bytes) -> bytes:
    """Moves the height from the frame's header to a DNL marker."""
    at = file.index(b"\xff\xc0") + 5
    height = segment(0xDC, file[at : at + 2])
    return file[:at] + b"\0\0" + file[at + 2 : -2] + height + file[-2:]


def chunk(kind: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(*before: bytes, after: Sequence[bytes] = (), image: Image.Image | None = None) -> bytes:
    """With chunks before and after the image data."""
    file = encoded(image or noise(), "PNG")
    data = file.index(b"IDAT") - 4
    return file[:data] + b"".join(before) + file[data:-12] + b"".join(after) + file[-12:]


def chunks_of(file: bytes) -> list[tuple[bytes, bytes]]:
    found, at = [], len(PNG_SIGNATURE)
    while at < len(file):
        end = at + 8 + int.from_bytes(file[at : at + 4], "big")
        found.append((file[at + 4 : at + 8], file[at + 8 : end]))
        at = end + 4
    return found


def raw_profile(name: bytes, data: bytes) -> bytes:
    """The text chunk in which ImageMagick keeps other formats' metadata."""
    text = b"\n%s\n%8d\n%s\n" % (name, len(data), data.hex("\n", -36).encode())
    return chunk(b"zTXt", b"Raw profile type " + name + b"\0\0" + zlib.compress(text))


def preview() -> bytes:
    return encoded(noise(size=(8, 8), seed=7), "JPEG")


def short(*values: int) -> Tag:
    return 3, struct.pack(f">{len(values)}H", *values)


def long(value: int) -> Tag:
    return 4, struct.pack(">I", value)


def fraction(*terms: int) -> Tag:
    return 5, struct.pack(f">{len(terms)}I", *terms)


def text(value: str) -> Tag:
    return 2, value.encode() + b"\0"


def directory(tags: Mapping[int, Tag], at: int, following: int = 0) -> bytes:
    """A TIFF directory that will lie at this offset, and the values that follow it."""
    entries, values = b"", b""
    start = at + 6 + 12 * len(tags)
    for tag, content in sorted(tags.items()):
        offset = start + len(values)
        kind, data = content if isinstance(content, tuple) else (4, directory(content, offset))
        count = len(data) // TYPE_SIZES[kind] if isinstance(content, tuple) else 1
        if len(data) > 4:
            values += data + bytes(len(data) % 2)
            data = struct.pack(">I", offset)
        entries += struct.pack(">HHI4s", tag, kind, count, data)
    return struct.pack(">H", len(tags)) + entries + struct.pack(">I", following) + values


def tiff(tags: Mapping[int, Tag], thumbnail: bytes = b"") -> bytes:
    """A thumbnail that is no JPEG is stored as an uncompressed strip."""
    header = b"MM\0*\0\0\0\x08"
    if not thumbnail:
        return header + directory(tags, 8)
    second = 8 + len(directory(tags, 8))
    offset, size = (0x201, 0x202) if thumbnail.startswith(b"\xff\xd8") else (0x111, 0x117)
    pointers = {offset: long(second + 30), size: long(len(thumbnail))}
    return header + directory(tags, 8, second) + directory(pointers, second) + thumbnail


def camera_exif(orientation: int = 1, thumbnail: bytes = b"", maker_note: bytes = b"note") -> bytes:
    details = {
        0x9003: text("2020:01:02 03:04:05"),
        0x927C: (7, maker_note),
        0xA002: short(24),
        0xA003: short(16),
        0xA005: {0x0001: text("R03")},
    }
    return tiff({0x010F: text("Maker"), 0x0112: short(orientation), 0x8769: details}, thumbnail)


def exif_segment(exif: bytes) -> bytes:
    return segment(0xE1, b"Exif\0\0" + exif)


def profile(space: bytes = b"RGB ", size: int = 200) -> bytes:
    """Only the header's size and colour space mean anything."""
    return struct.pack(">I12x4s", size, space) + random.Random(2).randbytes(size - 20)


def resource(number: int, data: bytes) -> bytes:
    return struct.pack(">4sHHI", b"8BIM", number, 0, len(data)) + data + bytes(len(data) % 2)


def photoshop_segment(*resources: bytes) -> bytes:
    return segment(0xED, b"Photoshop 3.0\0" + b"".join(resources))


def xmp(attributes: str = "", elements: str = "") -> bytes:
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" '
        f"{attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def xmp_with_thumbnail() -> bytes:
    """Under prefixes other than the usual ones."""
    return xmp(
        'xmlns:xap="http://ns.adobe.com/xap/1.0/" xmlns:i="http://ns.adobe.com/xap/1.0/g/img/"',
        '<xap:Thumbnails><rdf:Alt><rdf:li rdf:parseType="Resource"><i:width>8</i:width>'
        f"<!-- </a> --><i:image>{base64.b64encode(preview()).decode()}</i:image>"
        "</rdf:li></rdf:Alt></xap:Thumbnails><xmp:Label>Red</xmp:Label>",
    )


def xmp_with_regions() -> bytes:
    """For 80 x 40 pixels. Each scheme marks the square from (12, 6) to (20, 14), in its own way."""
    namespaces = {
        "t": "http://ns.adobe.com/tiff/1.0/",
        "exif": "http://ns.adobe.com/exif/1.0/",
        "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
        "stArea": "http://ns.adobe.com/xmp/sType/Area#",
        "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
        "MP": "http://ns.microsoft.com/photo/1.2/",
        "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
        "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
        "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    }
    structure = 'rdf:parseType="Resource"'
    subject = "".join(f"<rdf:li>{number}</rdf:li>" for number in (16, 10, 8, 8))
    return xmp(
        "".join(f'xmlns:{prefix}="{uri}" ' for prefix, uri in namespaces.items())
        + 't:ImageWidth="80" t:ImageLength="40" t:XResolution="300/1" t:YResolution="150/1"',
        "<exif:PixelYDimension>40</exif:PixelYDimension>"
        "<exif:PixelXDimension> 80 </exif:PixelXDimension>"
        f"<exif:SubjectArea><rdf:Seq>{subject}</rdf:Seq></exif:SubjectArea>"
        f"<mwg-rs:Regions {structure}><mwg-rs:RegionList><rdf:Bag><rdf:li {structure}>"
        '<mwg-rs:Area stArea:h="0.2" stArea:x="0.2" stArea:y="0.25" stArea:w="0.1"/>'
        "<mwg-rs:Name>Square</mwg-rs:Name></rdf:li></rdf:Bag></mwg-rs:RegionList>"
        '<mwg-rs:AppliedToDimensions stDim:w="80" stDim:h="40"/></mwg-rs:Regions>'
        f"<MP:RegionInfo {structure}><MPRI:Regions><rdf:Bag>"
        '<rdf:li MPReg:Rectangle="0.15, 0.15, 0.1, 0.2"/></rdf:Bag></MPRI:Regions></MP:RegionInfo>'
        f"<ext:ImageRegion><rdf:Bag><rdf:li {structure}>"
        '<ext:RegionBoundary ext:rbUnit="pixel" ext:rbX="12" ext:rbY="6" ext:rbW="8" ext:rbH="8"/>'
        "</rdf:li></rdf:Bag></ext:ImageRegion>",
    )


def extended_xmp_segments(extension: bytes, piece: int = 65000) -> list[bytes]:
    digest = hashlib.md5(extension).hexdigest().upper()
    link = f'xmlns:xmpNote="http://ns.adobe.com/xmp/note/" xmpNote:HasExtendedXMP="{digest}"'
    prefix = XMP_EXTENSION + digest.encode() + struct.pack(">I", len(extension))
    return [segment(0xE1, XMP + xmp(link))] + [
        segment(0xE1, prefix + struct.pack(">I", at) + extension[at : at + piece])
        for at in range(0, len(extension), piece)
    ]


def multi_picture(kind: int, *segments: bytes) -> bytes:
    """A JPEG followed by a second one, which its index says is of this kind."""
    entries = struct.pack(">I12xI12x", 0x030000, kind)
    index = segment(0xE2, b"MPF\0" + tiff({0xB001: long(2), 0xB002: (7, entries)}))
    return jpeg(*segments, index) + preview()


def ultra_hdr() -> bytes:
    packet = xmp(
        'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
        'xmlns:Container="http://ns.google.com/photos/1.0/container/" '
        'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"',
        '<Container:Directory><rdf:Seq><rdf:li rdf:parseType="Resource">'
        '<Container:Item Item:Semantic="GainMap"/></rdf:li></rdf:Seq></Container:Directory>',
    )
    return multi_picture(0, segment(0xE1, XMP + packet))


def motion_photo() -> bytes:
    packet = xmp('xmlns:Camera="http://ns.google.com/photos/1.0/camera/" Camera:MotionPhoto="1"')
    return jpeg(segment(0xE1, XMP + packet)) + VIDEO


def animation() -> bytes:
    return encoded(noise(), "PNG", save_all=True, append_images=[noise(seed=2)])


def bmp_with_runs(bits: int, runs: bytes) -> bytes:
    """4 x 3 pixels, in which index i is the grey 10 i."""
    palette = b"".join(bytes([10 * i] * 3 + [0]) for i in range(16))
    header = struct.pack("<IiiHHI12xII", 40, 4, 3, 1, bits, 8 // bits, 16, 0)
    return struct.pack("<2s8xI", b"BM", 54 + len(palette)) + header + palette + runs
