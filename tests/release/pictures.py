"""Draws the pictures that the recorded commands read: each kind of file that 1.0 opens."""

import math
import random
import struct
import subprocess

from PIL import Image

ORIENTATION, EXIF_FOLDER, CAPTURE_TIME = 0x112, 0x8769, 0x9003


def levels(width, height, channels, seed):
    """From 0 to 1: waves, an edge, noise and a white plateau. Alpha has clear and opaque parts."""
    noise = random.Random(seed)
    for y in range(height):
        for x in range(width):
            for channel in range(channels):
                if channels % 2 == 0 and channel == channels - 1:
                    yield min(max(3 * x / width - 0.6 + noise.uniform(-0.2, 0.2), 0), 1)
                elif 0 <= x - width // 2 < 3 and 3 <= y < 5:
                    yield 1
                else:
                    wave = math.sin(x / (2 + channel) + y / 5) / 4 + 0.3 * (x > 2 * y)
                    yield 0.3 + wave + noise.uniform(-0.04, 0.04)


def picture(mode, width=29, height=19, seed=0):
    samples = levels(width, height, Image.getmodebands(mode), f"{mode}{seed}")
    return Image.frombytes(mode, (width, height), bytes(round(255 * each) for each in samples))


def wide_samples(channels):
    return b"".join(struct.pack(">H", round(65535 * v)) for v in levels(21, 13, channels, 16))


def save_wide_png(path, layout, channels):
    command = ["convert", "-size", "21x13", "-depth", "16", "-endian", "MSB", f"{layout}:-"]
    subprocess.run([*command, "-strip", path], input=wide_samples(channels), check=True)


def save_floats(path, channels, specials=()):
    values = [1.5 * each - 0.2 for each in levels(17, 11, channels, 32)]
    for i, special in enumerate(specials):
        values[40 + 50 * i] = special
    header = f"{'Pf' if channels == 1 else 'PF'}\n17 11\n-1.0\n".encode()
    path.write_bytes(header + struct.pack(f"<{len(values)}f", *values))


def exif(orientation=1, taken=None):
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    if taken:
        tags[EXIF_FOLDER] = {CAPTURE_TIME: taken}
    return tags


def draw_all(folder):
    folder.mkdir(parents=True)
    for name, mode in {"grey": "L", "grey-alpha": "LA", "rgb": "RGB", "rgba": "RGBA"}.items():
        picture(mode).save(folder / f"{name}.png")
    for layout, channels in {"gray": 1, "graya": 2, "rgb": 3, "rgba": 4}.items():
        save_wide_png(folder / f"{layout}16.png", layout, channels)
    picture("RGB").quantize(12).save(folder / "palette.png")
    picture("RGB").quantize(40).save(folder / "palette-clear.png", transparency=3)
    picture("L").convert("1").save(folder / "one-bit.png")
    picture("RGB").save(folder / "turned6.png", exif=exif(6))
    interlace = ["-strip", "-interlace", "PNG", folder / "interlaced.png"]
    subprocess.run(["convert", folder / "rgb.png", *interlace], check=True)

    for subsampling in "444", "422", "420":
        picture("RGB", 37, 21).save(
            folder / f"{subsampling}.jpg", subsampling=":".join(subsampling)
        )
    picture("RGB", 203, 131).save(folder / "large.jpg", quality=70, optimize=True)
    picture("RGB", 35, 33).save(folder / "progressive.jpg", progressive=True)
    picture("L", 33, 17).save(folder / "grey.jpg", quality=95)
    picture("CMYK").save(folder / "cmyk.jpg")
    for name, flag in {"restarts": ["-restart", "1B"], "arithmetic": ["-arithmetic"]}.items():
        target = ["-outfile", folder / f"{name}.jpg", folder / "420.jpg"]
        subprocess.run(["jpegtran", *flag, *target], check=True)
    for orientation in range(2, 9):
        tags = exif(orientation, f"2020:01:0{orientation} 12:00:00")
        picture("RGB", 27, 18, orientation).save(folder / f"turned{orientation}.jpg", exif=tags)

    picture("RGB", 19, 11).save(folder / "rgb.bmp")
    picture("RGBA", 19, 11).save(folder / "rgba.tga", compression="tga_rle")
    picture("L", 1, 9).save(folder / "column.pgm")
    picture("L", 3, 2).save(folder / "tiny.pgm")
    (folder / "rgb16.ppm").write_bytes(b"P6\n21 13\n65535\n" + wide_samples(3))
    save_floats(folder / "rgb.pfm", 3)
    save_floats(folder / "grey.pfm", 1)
    save_floats(folder / "nan.pfm", 1, (math.nan, math.inf, -0.0))
