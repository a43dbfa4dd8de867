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
        *(jpeg(image=noise(size=(37, 35)), subsampling=2, progressive=p) for p in (False, True)),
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


def tiff_files() -> list[bytes]:
    tags = {271: "Maker", 274: 6, 700: files.xmp(), 34377: RESOURCES, 34665: {0x927C: b"a note"}}
    compressions = {"1": "group4", "P": "packbits", "RGB": "jpeg", "YCbCr": "tiff_lzw"}
    # Two planes of 12 bits in a tile each.
    layout = {256: [5], 257: [4], 258: [12, 12], 262: [0], 277: [2], 284: [2], 322: [16], 323: [16]}
    layout |= {324: [200, 200], 325: [384, 384], 338: [1]}
    return [
        *(encoded(noise(mode, SMALL), "TIFF") for mode in ("LA", "CMYK", "I", "I;16", "F")),
        *(encoded(noise(m, SMALL), "TIFF", compression=c) for m, c in compressions.items()),
        encoded(noise(size=SMALL), "TIFF", tiffinfo=tags, dpi=(300, 300)),
        encoded(noise(size=SMALL), "TIFF", save_all=True, append_images=[noise(size=SMALL)]),
        files.tiff({tag: files.short(*values) for tag, values in layout.items()}).ljust(600),
    ]


def container_files() -> list[bytes]:
    def box(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I4s", 8 + len(content), kind) + content

    def npy(kind: str, fortran: bool, shape: str) -> bytes:
        header = f"{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}}}".encode()
        return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(120)

    references = box(b"iref", bytes(4) + box(b"dimg", struct.pack(">4H", 1, 2, 3, 2)))
    properties = box(b"iprp", box(b"ipco", box(b"irot", b"\1")))
    image = noise("RGBA", SMALL)
    return [
        npy("<f2", False, "(4, 5, 3)"),
        npy(">i4", True, "(3, 2, 5)"),
        npy("|b1", False, "(2, 3, 4, 5)"),
        encoded(image, "WEBP", exif=EXIF, xmp=files.xmp()),
        encoded(image, "WEBP", lossless=True, save_all=True, append_images=[noise("RGB", SMALL)]),
        box(b"ftyp", b"aviftmap") + box(b"meta", bytes(4) + references + properties),
    ]


def main() -> None:
    filters = Path(__file__).parents[2] / "filters"
    seeds = {
        "png": png_files(),
        "jpeg": jpeg_files(),
        "pnm": simple_files(),
        "bitmap": bitmap_files(),
        "tiff": tiff_files(),
        "containers": container_files(),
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
