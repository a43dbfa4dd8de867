"""How the brightest pixels are printed and marked."""

import math
import struct
from pathlib import Path

from cli.support import PLUS_TEN, CommandTest, brightened, load, save
from PIL import Image

HEADER = "file\trank\tx\ty\tbrightness\tr\tg\tb"
YELLOW = (255, 221, 0)


def ranked(image):
    """(x, y, brightness, r, g, b) of every pixel, by a full sort."""
    hits = [
        (i % image.width, i // image.width, (2126 * r + 7152 * g + 722 * b) / 10000, r, g, b)
        for i, (r, g, b) in enumerate(image.getdata())
    ]
    return sorted(hits, key=lambda hit: -hit[2])


class Top(CommandTest):
    def places(self, *arguments):
        return [(hit["x"], hit["y"]) for hit in self.records(*arguments)[0]["top"]]

    def test_text_has_one_header_for_all_inputs(self):
        images = {name: save(name) for name in ("b.png", "a.png")}
        header, *lines = self.gfilter("--top", "3", *images).stdout.decode().splitlines()
        rows = [(name, *map(float, rest)) for name, *rest in map(str.split, lines)]
        expected = [
            (name, rank, *hit)
            for name, image in images.items()
            for rank, hit in enumerate(ranked(image)[:3], 1)
        ]
        self.assertEqual((header, rows), (HEADER, expected))

    def test_json_after_a_filter_with_and_without_an_output(self):
        result = brightened(save("in.png"))
        for output in (), ("out.png",):
            (record,) = self.records(*PLUS_TEN, "--top", "1000", "in.png", *output)
            hits = [(h["x"], h["y"], h["brightness"], *h["color"]) for h in record["top"]]
            self.assertEqual(hits, ranked(result))
        self.assert_pixels("out.png", result)

    def test_options_reach_the_ranking(self):
        save("in.png", Image.frombytes("L", (9, 1), bytes([9, 9, 9, 1, 8, 0, 0, 0, 7])))
        columns = {"": [0, 1, 2], "--darkest": [5, 6, 7], "--distinct": [0, 4, 8]}
        columns |= {"--peaks 3": [1, 4, 8], "--peaks 4": [1, 8]}
        for words, expected in columns.items():
            places = self.places("--top", "3", *words.split(), "in.png")
            self.assertEqual(places, [(x, 0) for x in expected], words)

    def test_values_are_in_the_range_of_the_file(self):
        Path("deep.pgm").write_bytes(b"P5 2 1 65535\n\x01\x00\x01\x01")
        lines = self.gfilter("--top", "1", "deep.pgm").stdout.decode().splitlines()
        self.assertEqual(lines[1], "deep.pgm\t1\t1\t0\t257\t257\t257\t257")
        floats = struct.pack("<3f", math.nan, 1.5, math.inf)
        Path("in.pfm").write_bytes(b"Pf\n3 1\n-1.0\n" + floats)
        (record,) = self.records("--top", "3", "in.pfm")
        self.assertEqual([hit["brightness"] for hit in record["top"]], [math.inf, 1.5])

    def test_marks_ring_the_hits_of_the_displayed_picture(self):
        shown = Image.new("L", (160, 90), 40)
        stars = [(30, 20), (150, 60)]
        shown.putpixel(stars[0], 250)
        shown.putpixel(stars[1], 200)
        exif = Image.Exif()
        exif[0x0112] = 6
        save("in.png", shown.transpose(Image.Transpose.ROTATE_90), exif=exif)
        self.assertEqual(self.places("--top", "2", "--mark", "marked.png", "in.png"), stars)

        marked = load("marked.png").convert("RGB")
        for x, y in stars:
            self.assertEqual(marked.getpixel((x, y)), (shown.getpixel((x, y)),) * 3)
            for dx, dy in (7, 0), (-7, 0), (0, 7), (0, -7):
                self.assertEqual(marked.getpixel((x + dx, y + dy)), YELLOW)
        # The second number has no room on the right.
        for label in (40, 15, 50, 25), (130, 55, 141, 65):
            self.assertIn(YELLOW, marked.crop(label).getdata())
        self.assertEqual(marked.crop((60, 0, 120, 90)).getcolors(), [(5400, (40, 40, 40))])

    def test_marks_take_one_input(self):
        save("a.png")
        save("b.png")
        self.refused("--top", "1", "--mark", "m.png", "a.png", "b.png", saying="one input")
