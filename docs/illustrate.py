#!/usr/bin/env python3
"""Makes the manual's pictures with gfilter itself: docs/illustrate.py build/gfilter

Needs Pillow and the DejaVu fonts.
"""

import io
import shlex
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).parent
SAMPLE = DOCS.parent / "samples" / "landscape.png"
CAPTION_HEIGHT = 26
GAP = 4
BOAT = "481,409,80,108"

BEFORE_AFTER = ["", "-k sharpen", "-k laplace -i 60", "-k sobel"]
GALLERY = [
    "",
    "-k sharpen",
    "-k unsharp",
    "-k emboss",
    "-k binomial5",
    "-k blur",
    "-k blur:6 --linear",
    "-k laplace -i 50",
    "-k box:9",
    "-k disc",
    "-k motion",
    "-k motion:25,45",
    "-k sobel",
    "-k sobel-x --offset 128",
    "-k sobel-y --offset 128",
    "-k scharr-x --abs",
    "-k laplacian --offset 128",
    "-k outline",
    "-k log --offset 128",
    "-k dog:1,6 --offset 128",
    "-k bilateral:4,60",
    "-k diffuse:6 -i 50",
    "-k unsharp:2,3 --luma",
    "-k unsharp:2,3,limit=12",
    "-k median:9",
    "-k dilate:7,disc",
    "-k open:9",
    "-k tophat:31",
    f"-k blur:6 --region {BOAT}",
    f"-k inpaint --region {BOAT}",
    "-k blur:1 --deconvolve 30",
    "-k disc:6 --method fft",
]


def filtered(gfilter: str, options: str) -> Image.Image:
    command = [gfilter, *shlex.split(options or "-k identity"), str(SAMPLE), "-"]
    return Image.open(io.BytesIO(subprocess.check_output(command)))


def sheet(
    gfilter: str, jobs: list[str], columns: int, crop: tuple[int, int, int, int]
) -> Image.Image:
    """The same part of each job's result, at full size, over its options."""
    width, height = crop[2] - crop[0] + GAP, crop[3] - crop[1] + CAPTION_HEIGHT
    picture = Image.new("RGB", (columns * width - GAP, len(jobs) // columns * height), "#14181f")
    pen = ImageDraw.Draw(picture)
    font = ImageFont.truetype("DejaVuSansMono.ttf", 13)
    for index, options in enumerate(jobs):
        x, y = index % columns * width, index // columns * height
        picture.paste(filtered(gfilter, options).crop(crop), (x, y))
        caption = options.replace(BOAT, "...") or "original"
        pen.text((x + 6, y + height - CAPTION_HEIGHT + 5), caption, "white", font)
    return picture


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    headline = sheet(sys.argv[1], BEFORE_AFTER, 4, (470, 190, 720, 535))
    headline.save(DOCS / "before-after.png", optimize=True)
    gallery = sheet(sys.argv[1], GALLERY, 4, (400, 350, 620, 530))
    gallery.save(DOCS / "gallery.jpg", quality=90, subsampling=0, optimize=True)
