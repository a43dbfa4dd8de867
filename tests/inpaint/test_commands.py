"""`inpaint` as users run it, held to SciPy's direct solver and to harmonic functions."""

import numpy as np
from cli.support import CommandTest, load, save
from PIL import Image, ImageDraw
from scipy import sparse
from scipy.sparse.linalg import spsolve

TOLERANCE = 0.05 / 255


def solve_directly(values, hole):
    def line(size):
        steps = sparse.diags([-1.0, 1.0], [0, 1], (size - 1, size))
        return steps.T @ steps

    matrix = sparse.kronsum(line(hole.shape[1]), line(hole.shape[0]), "csr")
    free, solution = hole.ravel(), values.astype(float).ravel()
    rows = matrix[free]
    solution[free] = spsolve(rows[:, free].tocsc(), -rows[:, ~free] @ solution[~free])
    return solution.reshape(hole.shape)


def holes(height, width):
    random = np.random.default_rng(1)
    y, x = np.mgrid[:height, :width]
    lettering = Image.new("L", (width, height))
    for row in range(0, height, 14):
        ImageDraw.Draw(lettering).text((0, row), "Laplace " * 8, 255)
    turns = np.arctan2(y - height / 2, x - width / 2) / 2 / np.pi
    return {
        "lettering": np.array(lettering) > 127,
        "disc": np.hypot(x - width / 2, y - height / 2) < height / 2.1,
        "one in a hundred": random.random((height, width)) > 0.01,
        "two corners": (x + y > 0) & (x + y < width + height - 2),
        "a short line": (y != 65) | (x < 10) | (x > 40),
        "spiral": (np.hypot(x - width / 2, y - height / 2) / 9 + turns) % 1 > 0.15,
    }


class Inpaint(CommandTest):
    def fill(self, values, hole=None, spec="inpaint"):
        """The result, and the record of it."""
        np.save("in.npy", values)
        if hole is not None:
            save("mask.pgm", Image.fromarray(hole * np.uint8(255)))
        mask = () if hole is None else ("--mask", "mask.pgm")
        [record] = self.records("-k", spec, *mask, "in.npy", "out.npy")
        return np.load("out.npy"), record

    def assert_solved(self, values, hole, expected, tolerance=TOLERANCE, most_cycles=12):
        result, record = self.fill(values, hole)
        self.assertLessEqual(np.abs(result - expected).max(), tolerance)
        self.assertTrue(record["inpaint"]["converged"])
        self.assertLessEqual(record["inpaint"]["cycles"], most_cycles)
        self.assertEqual(record["warnings"], [])

    def test_matches_a_direct_solver(self):
        values = np.random.default_rng(0).random((173, 230), np.float32)
        for name, hole in holes(*values.shape).items():
            with self.subTest(name):
                self.assert_solved(values, hole, solve_directly(values, hole), most_cycles=9)

    def test_recovers_harmonic_functions(self):
        y, x = np.mgrid[:700, :1001] / 1000
        # Both satisfy the discrete equation exactly.
        growth = 1000 * np.arccosh(2 - np.cos(20 / 1000))
        for solution in (0.5 + (x**3 - 3 * x * y * y) / 2, np.sin(20 * x) * np.exp(-growth * y)):
            values = solution.astype(np.float32)
            values[1:-1, 1:-1] = np.nan
            self.assert_solved(values, None, solution)

    def test_two_distant_columns_of_the_largest_picture_give_a_ramp(self):
        ramp = np.linspace(0, 1, 4096, dtype=np.float32)
        values, hole = np.zeros((4096, 4096), np.float32), np.ones((4096, 4096), bool)
        values[:, -1], hole[:, [0, -1]] = 1, False
        self.assert_solved(values, hole, ramp)

    def test_two_lone_pixels_hold_a_large_picture_in_balance(self):
        """By symmetry, the solution and its half turn add up to 1."""
        values, hole = np.zeros((1500, 2048), np.float32), np.ones((1500, 2048), bool)
        values[0, 0], hole[0, 0], hole[-1, -1] = 1, False, False
        result, _ = self.fill(values, hole)
        self.assertLessEqual(np.abs(result + result[::-1, ::-1] - 1).max(), 2 * TOLERANCE)

    def test_one_known_pixel_floods_the_picture(self):
        values, hole = np.full((50, 70, 3), 9, np.uint8), np.ones((50, 70), bool)
        values[7, 64], hole[7, 64] = (200, 0, 31), False
        self.assert_solved(values, hole, values[7, 64], tolerance=0)

    def test_floats_of_any_range(self):
        noise = np.random.default_rng(2).random((60, 80))
        hole = holes(*noise.shape)["disc"]
        for lowest, span in ((0, 1e-30), (0, 1e-41), (-3e38, 6e38), (-500, 300), (1000, 1)):
            with self.subTest((lowest, span)):
                values = (lowest + span * noise).astype(np.float32)
                self.assert_solved(values, hole, solve_directly(values, hole), TOLERANCE * span * 2)

    def test_a_range_wider_than_white_is_still_solved_to_levels_of_white(self):
        values = np.random.default_rng(3).random((60, 80), np.float32) * 100
        hole = holes(*values.shape)["disc"]
        self.assert_solved(values, hole, solve_directly(values, hole))

    def test_the_record_gives_the_residual(self):
        values = np.random.default_rng(4).random((60, 80), np.float32)
        result, record = self.fill(values, spec="inpaint:2")
        u = result.astype(float) * 255
        laplacian = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
        self.assertAlmostEqual(record["inpaint"]["residual"], np.abs(laplacian).max(), delta=2e-4)
        self.assertLess(record["inpaint"]["cycles"], self.fill(values)[1]["inpaint"]["cycles"])

    def test_says_so_when_floats_cannot_get_there(self):
        values = np.random.default_rng(5).random((60, 80), np.float32)
        _, record = self.fill(values, spec="inpaint:0.000001")
        self.assertFalse(record["inpaint"]["converged"])
        self.assertRegex(str(record["warnings"]), "inpaint stopped after")

    def test_nothing_to_fill(self):
        picture = save("in.png")
        save("mask.png", Image.new("L", picture.size, 127))
        [record] = self.records("-k", "inpaint", "--mask", "mask.png", "in.png", "out.png")
        self.assertEqual(record["inpaint"]["cycles"], 0)
        self.assertEqual(load("out.png").tobytes(), picture.tobytes())

    def test_nothing_to_fill_from(self):
        picture = save("in.png")
        save("mask.png", Image.new("L", picture.size, 128))
        halves = ("--region", "0,0,12,16", "--region", "12,-5,99,99")
        for selection in (("--mask", "mask.png"), halves):
            self.refused("-k", "inpaint", *selection, "in.png", "out.png", saying="no pixel fixed")
        np.save("nan.npy", np.full((5, 5), np.nan, np.float32))
        self.refused("-k", "inpaint", "nan.npy", "out.npy", saying="NaN or infinite")

    def test_explanation(self):
        text = self.gfilter("-k", "inpaint", "--region", "1,2,3,4", "--explain").stdout.decode()
        self.assertIn("Laplace's equation in the region", text)
        self.assertNotIn("blended", text)
