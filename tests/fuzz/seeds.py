"""Writes each fuzzer's first inputs into FOLDER/NAME."""

from __future__ import annotations

import struct
import sys
import zlib
from pathlib import Path

from codec.files import chunk, encoded, jpeg, noise, png, segment

from codec import files

EXIF = files.camera_exif(6, files.preview(), b"note" + files.preview())
RESOURCES = files.resource(1028, files.CAPTION) + files.resource(1036, files.preview())
SMALL = (5, 4)


def png_files() -> list[bytes]:
    metadata = [
        chunk(b"gAMA", struct.pack(">I", 100000)),
        chunk(b"iCCP", b"name\0\0" + zlib.compress(files.profile())),
        chunk(b"pHYs", struct.pack(">IIB", 2835, 2835, 1)),
        chunk(b"bKGD", bytes(6)),
        chunk(b"eXIf", EXIF),
        chunk(b"tEXt", b"Title\0caf\xe9"),
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(files.xmp_with_thumbnail())),
        chunk(b"tEXt", b"Raw profile type 8bim\0\n8bim\n1\n" + RESOURCES.hex().encode()),
        files.raw_profile(b"iptc", files.CAPTION),
        chunk(b"tRNS", bytes(6)),
    ]
    image = noise(size=SMALL)
    return [
        *(png(image=noise(mode, SMALL)) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")),
        *(png(one, image=image) for one in metadata),
        png(after=metadata[4:7], image=image),
        files.animation(),
    ]


def jpeg_files() -> list[bytes]:
    image = noise(size=SMALL)
    metadata = [
        files.exif_segment(EXIF),
        files.photoshop_segment(RESOURCES),
        segment(0xFE, b"comment"),
        b"".join(files.extended_xmp_segments(files.xmp_with_thumbnail(), 700)),
    ]
    return [
        *(jpeg(image=noise(mode, SMALL)) for mode in ("L", "CMYK")),
        *(jpeg(one, image=image) for one in metadata),
        jpeg(image=image, progressive=True, icc_profile=files.profile(), dpi=(300, 300)),
        jpeg(image=noise(size=(40, 40)), optimize=True, quality=100),
        jpeg(segment(0xDD, b"\0\1"), image=image),
        files.with_late_height(jpeg(image=image)),
        files.ultra_hdr(),
        files.motion_photo(),
    ]


def simple_files() -> list[bytes]:
    return [
        b"P2 # comment\n2 2 7 1 2 3 4",
        b"P3 1 1 1000 1 2 3\nP3",
        b"P5 2 2 255\nabcd",
        b"P6 1 1 65535\nabcdef",
        b"Pf 2 2 -1.0\n" + bytes(16),
        b"PF 1 2 2.5\n" + bytes(24),
    ]


def bitmap_files() -> list[bytes]:
    images = [noise(mode, SMALL) for mode in ("L", "P", "RGB", "RGBA")]
    return [
        *(files.bmp_with_runs(bits, b"\2\1\0\2\1\1\0\0\0\3\1\2\3\0\0\1") for bits in (4, 8)),
        *(encoded(image, "BMP") for image in images),
        *(encoded(image, "TGA", rle=rle) for image in images for rle in (False, True)),
    ]


def main() -> None:
    filters = Path(__file__).parents[2] / "filters"
    seeds = {
        "png": png_files(),
        "jpeg": jpeg_files(),
        "pnm": simple_files(),
        "bitmap": bitmap_files(),
        "metadata": [
            EXIF,
            files.camera_exif(3, bytes(range(192))),
            RESOURCES,
            files.xmp_with_thumbnail(),
            files.xmp_with_regions(),
            files.tiff({0x8769: {0x9214: files.short(16, 10, 8)}, 0x8825: {1: files.text("N")}}),
            files.xmp('tiff:Orientation="6" xmpNote:HasExtendedXMP="' + "0" * 32 + '"'),
        ],
        "kernel": [path.read_bytes() for path in filters.glob("*.txt")]
        + [b"3 1 2 0\n1 2 1\n", b"1/9 * [[1, 2e0], [-3, .5]]", b"3x1+0+0: 1,2,1"],
    }
    for name, inputs in seeds.items():
        folder = Path(sys.argv[1]) / name
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main()
