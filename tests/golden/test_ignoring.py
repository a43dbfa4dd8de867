"""What a check leaves out or excuses, --rules, the regions that changed, and --summary."""

import itertools
import math
import random
import struct
from pathlib import Path

from cli.support import load, noise, save, snapshot
from golden.pairs import PairTest, raised, save_pair
from PIL import Image


def blank(width=60, height=40, mode="RGB", colour=0):
    return Image.new(mode, (width, height), colour)


def dotted(*points, size=(60, 40)):
    return raised(blank(*size), *((x, y, 100) for x, y in points))


class IgnoringTest(PairTest):
    def check_of(self, *options, status=0):
        (record,) = self.records("-r", "--check", "golden", "in", *options, status=status)
        return record["check"]


class Ignoring(IgnoringTest):
    def test_rectangles_are_left_out_to_the_pixel(self):
        save_pair("a.png", blank(), dotted((10, 10), (14, 12), (59, 39)))
        corner = ("--ignore", "50,30,1000,2147483647")
        passed = self.check_of("--ignore", "10,10,5,3", *corner)
        self.assertEqual(
            (passed["ignored"], passed["max_difference"], passed["psnr"]), (3, 0, None)
        )
        for rectangle, left in ("10,10,4,3", 14), ("10,10,5,2", 14), ("11,10,4,3", 10):
            failed = self.check_of("--ignore", rectangle, *corner, status=1)
            self.assertEqual((failed["differing"], failed["worst"]["x"]), (1, left))

    def test_a_mask_leaves_out_what_is_half_white_or_more(self):
        save_pair("a.png", blank(4, 1), blank(4, 1, colour="red"))
        save("grey.png", Image.frombytes("L", (4, 1), bytes([128, 127, 0, 0])))
        save("clear.png", Image.frombytes("LA", (4, 1), bytes([0, 255, 0, 0, 255, 0, 255, 255])))
        found = self.check_of("--ignore", "grey.png", "--ignore", "clear.png", status=1)
        self.assertEqual(
            found["regions"], [{"x": 1, "y": 0, "width": 2, "height": 1, "differing": 2}]
        )

    def test_a_mask_must_exist_and_fit(self):
        save_pair("a.png", blank(), blank())
        save("small.png", blank(5, 5))
        check = ("--check", "golden", "in", "--ignore")
        self.refused(*check, "none.png", saying="none.png: cannot read the mask")
        self.refused(*check, "small.png", saying="small.png is 5 x 5, but golden/a.png is 60 x 40")
        save("in/a.png", blank(5, 5))
        self.assertEqual(self.check_of("--ignore", "small.png", status=1)["verdict"], "size")

    def test_hidden_colour_counts_unless_it_is_ignored(self):
        save_pair("a.png", blank(mode="RGBA"), blank(mode="RGBA", colour=(255, 255, 255, 0)))
        self.check_folder(status=1)
        self.check_folder("--ignore-antialiasing", status=1)
        self.assertEqual(self.check_of("--ignore-hidden")["ignored"], 2400)
        save("in/a.png", blank(mode="RGBA", colour=(0, 0, 0, 1)))
        self.check_folder("--ignore-hidden", status=1)

    def test_an_update_leaves_a_golden_that_passes_alone(self):
        save_pair("a.png", blank(), dotted((1, 1)))
        before = snapshot()
        self.check_folder("--update", "--ignore", "0,0,2,2")
        self.assertEqual(snapshot(), before)


def disc(centre):
    """The coverage of each pixel, by 8 x 8 samples."""
    steps = [(step + 0.5) / 8 for step in range(8)]
    return [
        sum(math.hypot(x + u - centre, y + v - 12) < 7 for u in steps for v in steps) / 64
        for y in range(24)
        for x in range(24)
    ]


def encode_disc(kind, coverage):
    if kind == "floats":
        Path("disc").write_bytes(b"Pf\n24 24\n-1\n" + struct.pack("<576f", *coverage))
    elif kind == "16 bits":
        levels = (round(share * 65535) for share in coverage)
        Path("disc").write_bytes(b"P5 24 24 65535\n" + struct.pack(">576H", *levels))
    else:
        levels = [round(share * 255) for share in coverage]
        pixels = [(200, 90, 0, level) if level else (0, 0, 0, 0) for level in levels]
        image = Image.frombytes("RGBA", (24, 24), bytes(itertools.chain(*pixels)))
        image.save("disc", format="PNG")
    return Path("disc")


class Antialiasing(IgnoringTest):
    def test_only_a_fraction_of_a_pixel_is_excused_at_any_depth(self):
        for kind in "floats", "16 bits", "alpha":
            encode_disc(kind, disc(12)).rename("golden")
            for shift, status in (0.3, 0), (1.5, 1):
                encode_disc(kind, disc(12 + shift))
                self.gfilter("--check", "golden", "disc", "--ignore-antialiasing", status=status)

    def test_nan_on_an_edge_is_not_excused(self):
        coverage = disc(12)
        encode_disc("floats", coverage).rename("golden")
        for value in math.nan, math.inf:
            coverage[12 * 24 + 5] = value
            encode_disc("floats", coverage)
            self.gfilter("--check", "golden", "disc", "--ignore-antialiasing", status=1)

    def test_one_level_counts_where_there_is_no_edge(self):
        for size, point in ((60, 40), (30, 20)), ((60, 40), (0, 39)), ((1, 1), (0, 0)):
            save_pair("a.png", blank(*size), raised(blank(*size), (*point, 1)))
            self.check_folder("--ignore-antialiasing", status=1)


def regions_by_flooding(points):
    points, regions = set(points), []
    while points:
        members = [points.pop()]
        for x, y in members:
            near = {(u, v) for u, v in points if max(abs(u - x), abs(v - y)) <= 8}
            points -= near
            members += near
        xs, ys = zip(*members, strict=True)
        bounds = {"x": min(xs), "y": min(ys)}
        bounds |= {"width": max(xs) - min(xs) + 1, "height": max(ys) - min(ys) + 1}
        regions.append(bounds | {"differing": len(members)})
    return sorted(regions, key=lambda each: (-each["differing"], each["y"], each["x"]))


class Regions(IgnoringTest):
    def test_regions_are_the_connected_places_largest_first(self):
        for seed, count in enumerate((1, 30, 200, 400, 900)):
            dice = random.Random(seed)
            points = {(dice.randrange(300), dice.randrange(120)) for _ in range(count)}
            save_pair("a.png", blank(300, 120), dotted(*points, size=(300, 120)))
            self.assertEqual(self.check_of(status=1)["regions"], regions_by_flooding(points))

    def test_only_the_largest_thousand_are_listed(self):
        points = [*itertools.product(range(0, 360, 9), range(0, 270, 9)), (351, 262)]
        save_pair("a.png", blank(360, 270), dotted(*points, size=(360, 270)))
        found = self.check_of(status=1)
        self.assertEqual((len(found["regions"]), found["more_regions"]), (1000, 200))
        self.assertEqual(found["regions"][0]["differing"], 2)

    def test_the_drawing_frames_regions_and_shows_what_is_ignored(self):
        save_pair("a.png", blank(colour="white"), raised(blank(colour="white"), (40, 20, -99)))
        self.check_folder("--diff", "diff", "--ignore", "0,0,8,8", status=1)
        picture = load("diff/a.png")
        for corner in (37, 17), (43, 23):
            self.assertEqual(picture.getpixel(corner), (255, 120, 0))
        stripes = {colour for _, colour in picture.crop((0, 0, 8, 8)).getcolors()}
        self.assertEqual(stripes, {(205, 205, 205), (255, 255, 255)})
        self.assertEqual(picture.crop((8, 0, 30, 40)).getcolors(), [(880, (255, 255, 255))])

    def test_a_picture_that_now_matches_loses_only_a_drawing_that_gfilter_made(self):
        for name in "a.png", "edited.png", "still.png":
            save_pair(name, blank(), dotted((1, 1)))
        self.check_folder("--diff", "diff", status=1)
        save("diff/edited.png")
        save("diff/foreign.png")
        for name in "a.png", "edited.png", "foreign.png":
            save_pair(name, blank(), blank())
        self.check_folder("--diff", "diff", status=1)
        self.assertCountEqual(snapshot("diff"), ["edited.png", "foreign.png", "still.png"])


class Rules(PairTest):
    def setUp(self):
        super().setUp()
        for name in "a.png", "b c.png", "deep/a.png":
            save_pair(name, blank(), dotted((1, 1), (30, 30)))

    def failing(self, text, *options, path="rules.txt"):
        Path(path).write_bytes(text.encode())
        run = ("-r", "--check", "golden", "in", "--rules", path, *options)
        records = self.records(*run, "--diff", "diff", status=1)
        return [record["input"][3:] for record in records if record["status"] != "ok"]

    def test_patterns_match_names_paths_and_folders(self):
        for pattern, failing in (
            ("a.png", ["b c.png"]),
            ("./a.png", ["b c.png", "deep/a.png"]),
            ("'b c.*'", ["a.png", "deep/a.png"]),
            ("deep", ["a.png", "b c.png"]),
            ("in/deep/*.png", ["a.png", "b c.png"]),
            ("golden/*.png", ["deep/a.png"]),
        ):
            self.assertEqual(self.failing(f"{pattern} --tolerance 100"), failing, pattern)

    def test_later_lines_win_and_ignores_add_up(self):
        self.assertEqual(self.failing("deep --tolerance=0", "--tolerance", "100"), ["deep/a.png"])
        text = "* --max-differing 2\na.png --max-differing 0.01%\ndeep --max-differing 1%"
        self.assertEqual(self.failing(text), ["a.png"])
        text = "* --ignore 0,0,5,5\ndeep --strict --ignore 0,0,5,5"
        self.assertEqual(self.failing(text, "--ignore", "30,30,1,1"), ["deep/a.png"])
        self.assertEqual(
            self.failing("* --tolerance 100\ndeep --tolerance 100 --strict"), ["deep/a.png"]
        )

    def test_lines_may_end_in_carriage_returns(self):
        self.assertEqual(self.failing("version 1\r# all\ra.png --tolerance 100\r"), ["b c.png"])

    def test_a_file_from_windows_reads_and_its_masks_lie_beside_it(self):
        save("golden/masks/all of it.png", blank(colour="white"))
        text = '\ufeffversion 1\r\n\r\n# clocks\r\na.png --ignore "masks/all of it.png" # why\r\n'
        self.assertEqual(self.failing(text, path="golden/rules"), ["b c.png"])

    def test_mistakes_are_refused_with_their_line(self):
        for line, saying in (
            ("version 2", "newer gfilter"),
            ("version 1 a.png --strict", "a line of its own"),
            ("a.png", "a pattern and then options"),
            ("--tolerance 2", "a pattern and then options"),
            ("a.png --update", "not '--update'"),
            ("a.png --tolerance", "needs an argument"),
            ("a.png --tolerance much", "--tolerance: expected a number"),
            ("a.png --ignore-hidden=yes", "takes no argument"),
            ("a.png --ignore 1,2,3", "--ignore: expected"),
            ("a.png --ignore none.png", "cannot read the mask"),
            ("'a.png --strict", "quote"),
            ("a\0", "not UTF-8"),
        ):
            Path("rules").write_text(f"# first\n{line}\n")
            self.refused(
                "--check", "golden", "in", "--rules", "rules", saying=f"rules:2: .*{saying}"
            )
        self.refused("--check", "golden", "in", "--rules", "golden", saying="golden: cannot read")


class Summary(PairTest):
    def test_failures_come_first_and_names_stay_in_their_cell(self):
        save_pair("good.png", noise(), noise())
        save_pair("x|_<b>\n.png", blank(), dotted((1, 2), (30, 30), (31, 30)))
        self.check_folder("--summary", "out/summary.md", status=1)
        title, _, _, _, failed, passed = Path("out/summary.md").read_text().splitlines()
        self.assertEqual(title, "### gfilter: 1 failed, 1 passed")
        cells = failed.split(" | ")
        self.assertEqual(cells[:2], [r"| in/x\|\_&lt;b>\n.png", "**different**"])
        self.assertIn("3 of 2400 pixels", cells[2])
        self.assertEqual(cells[3:], ["`30,30,2,1` `1,2,1,1` |"])
        self.assertEqual(passed, "| in/good.png | match | matches golden/good.png | |")
