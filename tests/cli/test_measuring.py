"""Thresholds, positions between pixels, statistics, scales, raw levels and stretched pictures."""

import base64
import io
import math
import re
import statistics
import unittest
from fractions import Fraction
from pathlib import Path

import numpy as np
from cli.support import DEVICE, CommandTest, load, save
from PIL import Image
from scipy import ndimage

TIME = "/usr/bin/time"
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def spots(centres, sigma, shape):
    """Gaussians of height 1."""
    y, x = np.indices(shape)
    return sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * sigma**2)) for a, b in centres)


def rms_distance(found, centres):
    distances = np.linalg.norm(np.array(found)[:, None] - centres, axis=2).min(axis=0)
    return math.sqrt(np.mean(distances**2))


class Measuring(CommandTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)

    def record(self, image, *words):
        np.save("in.npy", image)
        return self.records(*words, "in.npy")[0]

    def filtered(self, image, *words):
        np.save("in.npy", image)
        self.gfilter(*words, "in.npy", "out.npy")
        return np.load("out.npy")


class Peaks(Measuring):
    def places(self, *words):
        return [(hit["x"], hit["y"]) for hit in self.records(*words)[0]["top"]]

    def test_a_threshold_lists_what_scipy_finds(self):
        image = self.random.permutation(60000).reshape(200, 300).astype(np.uint16)
        np.save("in.npy", image)
        is_maximum = image == ndimage.maximum_filter(image, 3)
        is_minimum = image == ndimage.minimum_filter(image, 3)
        cases = {
            "--peaks 0 --threshold 50000raw": is_maximum & (image >= 50000),
            "--peaks 0 --threshold 200": is_maximum & (image >= 200 * 257),
            "--peaks 0 --threshold 9000raw --darkest": is_minimum & (image <= 9000),
            "--top 500 --threshold 59990raw": image >= 59990,
            "--peaks 0 --threshold 256": image > 65535,
        }
        for words, wanted in cases.items():
            places = self.places(*words.split(), "in.npy")
            self.assertEqual(sorted(places), sorted(zip(*np.nonzero(wanted.T), strict=True)), words)

    def test_a_threshold_admits_the_float_nearest_to_it(self):
        image = np.array([[0.7, 0.6, 179 / 255, -2]], np.float32)
        for level, count in ("0.7raw", 2), ("179", 1), ("-2raw", 4), ("-509", 3):
            self.assertEqual(len(self.record(image, "--top=9", "--threshold", level)["top"]), count)

    def test_spots_are_placed_within_a_tenth_of_a_pixel_however_they_are_stored(self):
        grid = np.array([(x, y) for x in range(20, 300, 20) for y in range(20, 200, 20)], float)
        for sigma in 0.8, 1.5, 3:
            centres = grid + self.random.uniform(-0.5, 0.5, grid.shape)
            shown = Image.fromarray(np.uint8(np.rint(20 + 220 * spots(centres, sigma, (200, 300)))))
            words = "--peaks", "5", "--threshold", "100", "--subpixel", "in.png"
            save("in.png", shown)
            upright = self.places(*words)
            self.assertEqual(len(upright), len(centres))
            self.assertLess(rms_distance(upright, centres), 0.1, sigma)
            for orientation, turn in TURNS.items():
                exif = Image.Exif()
                exif[0x0112] = orientation
                save("in.png", shown.transpose(turn), exif=exif)
                self.assertEqual(self.places(*words), upright, orientation)

    def test_spots_on_the_edges_too(self):
        along = range(20, 290, 20)
        grid = np.array([p for t in along for p in ((0, t), (299, t), (t, 0), (t, 299))], float)
        centres = grid + self.random.uniform(-0.5, 0.5, grid.shape)
        for sigma in 1, 1.5, 3:
            for sign, darkest in (1, ()), (-1, ("--darkest",)):
                np.save("in.npy", np.float32(sign * (5 + spots(centres, sigma, (300, 300)))))
                words = "--peaks=5", f"--threshold={sign * 5.3}raw", "--subpixel", *darkest
                found = self.places(*words, "in.npy")
                self.assertEqual(len(found), len(centres))
                self.assertLess(rms_distance(found, centres), 0.1, sigma)

    def test_text_has_four_decimals(self):
        np.save("in.npy", np.uint8([[0, 50, 0], [20, 100, 60], [0, 50, 0]]))
        text = self.gfilter("--top=1", "--peaks=1", "--subpixel", "in.npy").stdout.decode()
        self.assertEqual(text.splitlines()[1], "in.npy\t1\t1.1667\t1.0000\t100\t100\t100\t100")

    def test_a_list_that_is_cut_short_says_so(self):
        image = np.zeros((2002, 2002), np.uint8)
        image[::2, ::2] = 9
        np.save("in.npy", image)
        done = self.gfilter("--peaks=0", "--threshold=1", "in.npy")
        self.assertEqual(done.stdout.count(b"\n"), 1_000_001)
        self.assertIn(b"ends at 1000000 peaks", done.stderr)


class Statistics(Measuring):
    def assert_figures(self, found, values):
        """Python's own module computes with fractions."""
        values = [Fraction(value) for value in values]
        exact = min(values), max(values), statistics.mean(values), statistics.pstdev(values)
        for name, value in zip(("min", "max", "mean", "stddev"), exact, strict=True):
            self.assertEqual(found[name], float(f"{float(value):.9g}"), name)

    def test_they_are_exact(self):
        shape = 40, 50
        images = [
            self.random.integers(0, 256, shape, np.uint8),
            self.random.integers(65530, 65536, shape, np.uint16),
            np.float32(1e7 + self.random.integers(0, 2, shape)),
            np.float32([[3e38, 1e-3, -3e38, 1e-44]]),
            np.float32(self.random.normal(size=shape) * 10.0 ** self.random.uniform(-9, 9, shape)),
            np.full(shape, 0.1, np.float32),
        ]
        for image in images:
            self.assert_figures(self.record(image, "--stats")["stats"], image.ravel().tolist())

    def test_colour_is_weighted_and_transparent_pixels_are_left_out(self):
        image = self.random.integers(0, 256, (30, 20, 4), np.uint8)
        image[::3, :, 3] = 0
        sums = image[image[..., 3] > 0][:, :3] @ np.array([2126, 7152, 722])
        found = self.record(image, "--stats")["stats"]
        self.assert_figures(found, [Fraction(int(value), 10000) for value in sums])
        self.assertEqual((found["pixels"], found["nan"]), (len(sums), 0))

    def test_they_follow_the_chain_unrounded_on_any_device(self):
        image = self.random.integers(0, 256, (700, 600), np.uint8)
        edges = -ndimage.laplace(image.astype(float), mode="nearest")
        for words in "-j1", "-j3", "-j2 --max-memory 300K", f"-d {DEVICE} --verify":
            found = self.record(image, "-k", "laplacian", "--stats", *words.split())["stats"]
            figures = [found[name] for name in ("min", "max", "mean", "stddev")]
            self.assertEqual(figures, [edges.min(), edges.max(), 0, float(f"{edges.std():.9g}")])

    def test_nan_is_counted_and_infinity_spreads(self):
        nan, inf = math.nan, math.inf
        cases = [
            ([1, nan, 3], [1, 3, 2, 1, 2, 1]),
            ([nan, nan], [None, None, None, None, 0, 2]),
            ([1, inf], [1, inf, inf, None, 2, 0]),
            ([-inf, 1], [-inf, 1, -inf, None, 2, 0]),
            ([-inf, inf, nan], [-inf, inf, None, None, 2, 1]),
        ]
        for values, figures in cases:
            found = self.record(np.float32([values]), "--stats")["stats"]
            self.assertEqual(list(found.values()), figures)

    def test_text_has_one_header_and_warns_of_nan(self):
        np.save("a.npy", np.uint8([[1, 4]]))
        np.save("b.npy", np.float32([[0.5, math.nan]]))
        done = self.gfilter("--stats", "a.npy", "b.npy")
        lines = ["file min max mean stddev", "a.npy 1 4 2.5 1.5", "b.npy 0.5 0.5 0.5 0"]
        self.assertEqual(done.stdout.decode(), "\n".join([*lines, ""]).replace(" ", "\t"))
        self.assertRegex(done.stderr.decode(), r"\A[^\n]*b.npy: .* 1 NaN pixel\n\Z")


class Levels(Measuring):
    def test_a_scale_comes_between_abs_and_the_offset_and_spares_alpha(self):
        image = np.float32(self.random.normal(size=(9, 11, 4)))
        image[..., 3] = 0.5
        words = "-k", "identity", "--offset", "-100raw", "--scale", "-1/3", "--abs"
        expected = np.abs(image) * np.float32(-1 / 3) - np.float32(100)
        expected[..., 3] = 0.5
        for device in "cpu", DEVICE:
            np.testing.assert_array_equal(self.filtered(image, *words, "-d", device), expected)

    def test_a_scale_of_0_blanks_a_region(self):
        words = "-k", "identity", "--scale=0", "--offset=7", "--region=1,0,2,1"
        self.assertEqual(self.filtered(np.uint8([[1, 2, 3, 4]]), *words).tolist(), [[1, 7, 7, 4]])

    def test_raw_levels_count_in_the_range_of_the_file(self):
        forms = [
            "-k despeckle:{}",
            "-k unsharp:threshold={}",
            "-k unsharp:limit={}",
            "-k bilateral:range={}",
            "-k diffuse:{}",
            "-k blur --offset -{}",
        ]
        deep = self.random.integers(0, 65536, (20, 30), np.uint16)
        pictures = [(deep, 51 * 257), (np.uint8(deep >> 8), 51), (np.float32(deep / 65535), 0.2)]
        for form in forms:
            for image, raw in pictures:
                by_levels = self.filtered(image, *form.format(51).split())
                by_raw = self.filtered(image, *form.format(f"{raw}raw").split())
                np.testing.assert_array_equal(by_raw, by_levels, form)
            self.assertIn(
                b"own range", self.gfilter(*form.format("9raw").split(), "--explain").stdout
            )

    def test_a_raw_threshold_is_exact(self):
        image = np.full((5, 9), 1000, np.uint16)
        image[2, 2], image[2, 6] = 1007, 1008
        row = self.filtered(image, "-k", "despeckle:7raw")[2]
        self.assertEqual((row[2], row[6]), (1007, 1000))

    def test_resuming_tells_scales_and_raw_levels_apart(self):
        save("in.png")
        chains = ["despeckle:9", "despeckle:9raw", "blur", "blur --scale 2", "blur --scale 3"]
        chains += ["blur --offset 3", "blur --offset 3raw", "identity", "identity --scale 2"]
        for chain in chains:
            words = "-k", *chain.split(), "--resume", "-o", "out", "in.png"
            statuses = [self.records(*words)[0]["status"] for _ in range(2)]
            self.assertEqual(statuses, ["ok", "skipped"], chain)

    def test_raw_tolerances(self):
        np.save("golden.npy", np.uint16([[1000, 2000]]))
        np.save("in.npy", np.uint16([[1007, 2000]]))
        Path("rules").write_text("*.npy --tolerance 7raw\n")
        cases = {"--tolerance=7raw": 0, "--tolerance=6raw": 1, "--tolerance=1": 0}
        cases |= {"--rules=rules --tolerance=0": 0, "--tolerance=6raw --ignore-hidden": 1}
        for words, status in cases.items():
            self.gfilter("--check", "golden.npy", *words.split(), "in.npy", status=status)
        Path("rules").write_text("*.npy --tolerance 6raw\n*.npy --tolerance 1\n")
        self.gfilter("--check", "golden.npy", "--rules=rules", "--tolerance=0raw", "in.npy")


class Stretching(Measuring):
    def setUp(self):
        super().setUp()
        self.ramp = np.tile(np.linspace(0, 255, 52), (60, 1))

    def test_marks_are_drawn_on_the_range_of_the_data(self):
        counts = np.float32(1000 + 4 * self.ramp)
        counts[30, 20:22] = math.nan, -math.inf
        cases = [
            (counts, ()),
            (np.uint16(1000 + 4 * self.ramp), ()),
            (np.uint8(self.ramp), ("-k", "identity", "--scale=9", "--offset=-500")),
        ]
        for image, chain in cases:
            self.record(image, *chain, "--top=1", "--mark=marked.png", "--stretch")
            np.testing.assert_array_equal(np.array(load("marked.png"))[-1, :, 0], self.ramp[-1])

    def test_a_report_shows_both_pictures_in_one_range(self):
        np.save("golden.npy", np.uint16(1000 + self.ramp))
        np.save("in.npy", np.uint16(1000 + self.ramp * 0.2))
        self.gfilter("--check=golden.npy", "--report=r.html", "--stretch", "in.npy", status=1)
        files = re.findall(r"data:image/png;base64,([\w+/=]+)", Path("r.html").read_text())
        rows = [np.array(Image.open(io.BytesIO(base64.b64decode(f))))[0, :, 0] for f in files[:2]]
        np.testing.assert_array_equal(rows, [self.ramp[0], np.uint8(self.ramp[0] * 0.2)])


@unittest.skipUnless(Path(TIME).exists(), "time is not installed")
class Streaming(Measuring):
    def test_memory_does_not_grow_with_the_height(self):
        """The picture gets brighter downwards, so that every band has new peaks to keep."""
        peaks = []
        for height in 1000, 16000:
            slope = np.linspace(0, 200, height, dtype=np.uint8)[:, None]
            save(
                "in.pgm",
                Image.fromarray(slope + self.random.integers(0, 50, (height, 1000), np.uint8)),
            )
            words = "-j2", "-k", "blur:1", "--top=50", "--peaks=8", "--stats", "in.pgm"
            self.gfilter(*words, under=(TIME, "-qf", "%M", "-o", "peak"))
            peaks.append(int(Path("peak").read_text()))
        self.assertLess(peaks[1] - peaks[0], 4096, "KiB, where the result has 62,500")
