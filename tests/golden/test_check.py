"""--check, --update, --diff, --junit and --hash, as a user runs them."""

import json
import math
import os
import re
import shutil
import struct
import unittest
from pathlib import Path
from xml.etree import ElementTree

import xxhash
from cli.support import load, noise, save, snapshot
from golden.pairs import PairTest, raised, save_pair
from PIL import Image, ImageCms, PngImagePlugin

ODD_NAMES = ["100%d", "shot[1]", "-x", "a\nb", "a\tb", os.fsdecode(b"\xff\xfe"), "<b>&'\""]


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


class Equality(PairTest):
    def assert_equality(self, first, second, equal):
        for golden, actual in ((first, second), (second, first)):
            done = self.gfilter("--quiet", "--check", golden, actual, status=0 if equal else 1)
            self.assertEqual(done.stdout == b"", equal)
        lines = self.gfilter("--quiet", "--hash", first, second).stdout.splitlines()
        self.assertEqual(len({line.split()[0] for line in lines}), 1 if equal else 2)

    def save_floats(self, name, *values):
        header = f"Pf\n{len(values)} 1\n-1\n".encode()
        Path(name).write_bytes(header + struct.pack(f"<{len(values)}f", *values))
        return name

    def test_storage_does_not_count(self):
        grey = noise(mode="L")
        save("grey.png", grey)
        for mode in ("P", "LA", "RGB", "RGBA"):
            with self.subTest(mode):
                save("other.png", grey.convert(mode))
                self.assert_equality("grey.png", "other.png", True)
        save("other.bmp", grey.convert("RGB"))
        self.assert_equality("grey.png", "other.bmp", True)

    def test_depth_does_not_count_but_one_16_bit_level_does(self):
        save("8.png", Image.frombytes("L", (2, 1), bytes([1, 51])))
        save("16.png", Image.frombytes("I;16", (2, 1), struct.pack("<2H", 257, 51 * 257)))
        save("off.png", Image.frombytes("I;16", (2, 1), struct.pack("<2H", 258, 51 * 257)))
        self.assert_equality("8.png", "16.png", True)
        self.assert_equality("8.png", self.save_floats("f.pfm", 1 / 255, 0.2), True)
        self.assert_equality("8.png", "off.png", False)
        self.gfilter("--check", "8.png", "off.png", "--tolerance", "0.004")

    def test_transparency_size_and_nan_count(self):
        save("black.png", Image.new("RGB", (4, 2)))
        save("clear.png", Image.new("RGBA", (4, 2)))
        self.assert_equality("black.png", "clear.png", False)
        save("tall.png", Image.new("RGB", (2, 4)))
        self.assert_equality("black.png", "tall.png", False)
        nan = self.save_floats("nan.pfm", math.nan)
        self.assert_equality(self.save_floats("zero.pfm", 0), nan, False)
        done = self.gfilter("--check", "zero.pfm", nan, "--json", status=1)
        self.assertIsNone(json.loads(done.stdout)["check"]["max_difference"])

    def test_pictures_are_compared_as_displayed(self):
        picture = noise(16, 16)
        save("plain.png", picture)
        save("a.png", picture, exif=oriented(6))
        self.assert_equality("plain.png", "a.png", False)
        turned = picture.transpose(Image.Transpose.ROTATE_90)
        save("b.png", turned, exif=oriented(6))
        self.assert_equality("plain.png", "b.png", True)

    def test_the_digest_is_the_documented_one_of_the_unencoded_result(self):
        picture = noise(70, 300)
        rows = (b"\3\1" + picture.crop((0, y, 70, y + 1)).tobytes() for y in range(300))
        digest = xxhash.xxh3_128_hexdigest(struct.pack("<2I", 70, 300) + b"".join(rows))
        save("a.png", picture)
        for options in ([], ["-k", "identity", "-n"], ["-k", "identity", "b.jpg"], ["-j", "1"]):
            done = self.gfilter("--hash", "a.png", *options)
            self.assertEqual(done.stdout.decode(), f"gf1:{digest}\ta.png\n")


class Verdicts(PairTest):
    def test_a_failure_gives_its_figures(self):
        save_pair("a.png", noise(), raised(noise(), (1, 2, 1), (5, 7, 3)))
        psnr = 10 * math.log10(255**2 * 24 * 16 * 3 / (1 + 9))
        self.assertEqual(
            self.check_folder(status=1).stdout.decode(),
            "in/a.png: differs from golden/a.png: 2 of 384 pixels (0.521%), by up to 3 at (5, 7); "
            f"PSNR {psnr:.1f} dB\n",
        )
        line = json.loads(self.check_folder("--json", status=1).stdout)
        self.assertEqual(line["status"], "different")
        self.assertAlmostEqual(line["check"].pop("psnr"), psnr, places=5)
        self.assertEqual(line["check"].pop("golden"), "golden/a.png")
        figures = {"differing": 2, "max_difference": 3, "worst": {"x": 5, "y": 7}}
        figures["regions"] = [{"x": 1, "y": 2, "width": 5, "height": 6, "differing": 2}]
        self.assertEqual(line["check"], {"verdict": "different"} | figures)

    def test_either_side_can_come_from_a_pipe(self):
        save_pair("a.png", noise(), noise(seed=2))
        for piped, status in (("in/a.png", 0), ("golden/a.png", 1)):
            for pair in (("-", "in/a.png"), ("in/a.png", "-")):
                done = self.gfilter("--check", *pair, input=Path(piped).read_bytes(), status=status)
                self.assertNotIn(b"missing", done.stdout)

    def test_tolerance_is_in_levels(self):
        save_pair("a.png", noise(), noise().point(lambda level: level + 1))
        for tolerance, status in (("0", 1), ("0.99", 1), ("1", 0)):
            self.check_folder("--tolerance", tolerance, status=status)

    def test_some_pixels_may_differ(self):
        picture = noise(50, 20)
        save_pair("a.png", picture, raised(picture, *((x, 0, 9) for x in range(7))))
        for allowed, status in (("6", 1), ("7", 0), ("0.69%", 1), ("0.7%", 0)):
            self.check_folder("--max-differing", allowed, status=status)

    def test_no_allowance_covers_another_size(self):
        save_pair("a.png", noise(4, 4), noise(4, 5))
        done = self.check_folder("--max-differing", "100%", "--tolerance", "255", status=1)
        self.assertIn(b"the result is 4 x 5, the golden 4 x 4", done.stdout)

    def test_missing_and_extra_files_fail(self):
        save_pair("a.png", noise(), noise())
        save("golden/deep/extra.png", noise())
        self.assertIn(b"golden/deep/extra.png: extra golden", self.check_folder(status=1).stdout)
        self.gfilter("--check", "golden", "in/a.png")
        save("in/deep/extra.png", noise())
        self.check_folder()
        save("in/new.png", noise())
        self.assertIn(b"missing golden golden/new.png", self.check_folder(status=1).stdout)
        self.gfilter("--check", "absent.png", "in/a.png", status=1)

    def test_finding_nothing_is_trouble(self):
        Path("in").mkdir()
        Path("golden").mkdir()
        self.check_folder(status=2)

    def test_when_nothing_was_rendered_the_reports_list_every_golden(self):
        goldens = ["golden/a.png", "golden/deep/b.png"]
        for name in goldens:
            save(name)
        Path("empty").mkdir()
        Path("list.txt").touch()
        for saying, listed, *operands in (
            (b"no images found", goldens, "golden", "empty"),
            (b"no images found", goldens, "golden", "empty", "--update"),
            (b"no images found", goldens, "golden", "--files-from", "list.txt"),
            (b"no images found", goldens[:1], goldens[0], "empty"),
            (b"No such file", goldens, "golden", "never-made/"),
        ):
            with self.subTest(operands):
                reports = ("--junit", "junit.xml", "--report", "report.html")
                done = self.gfilter("-r", *reports, "--check", *operands, status=2)
                self.assertIn(saying, done.stderr)
                failed = ElementTree.parse("junit.xml").findall(".//testcase[failure]")
                self.assertEqual([case.get("name") for case in failed], listed)
                page = Path("report.html").read_text()
                self.assertEqual(re.findall("<em>extra</em><b>([^<]*)", page), listed)

    def test_a_golden_is_extra_only_if_its_input_would_have_been_taken(self):
        for name in "2019/a.png", "2020/b.png":
            save_pair(name, noise(), noise())
        save("golden/2020/c.jpg.png", noise())
        self.check_folder(status=1)
        for glob in "*.jpg", "2020", "2020/c.*":
            self.check_folder("--exclude", glob)
        self.gfilter("--check", "golden", "--base", "in", "in/2019")
        done = self.gfilter("--check", "golden", "--base", "in", "in/2020", status=1)
        self.assertEqual(done.stdout, b"golden/2020/c.jpg.png: extra golden, without an input\n")

    def test_goldens_in_subfolders_are_not_passed_over_in_silence(self):
        save_pair("a.png", noise(), noise())
        save("golden/deep/b.png")
        self.assertIn(b"1 subfolder", self.gfilter("--check", "golden", "in").stderr)

    def test_a_damaged_golden_is_trouble_until_it_is_updated(self):
        save_pair("a.png", noise(), noise())
        os.truncate("golden/a.png", 200)
        self.assertIn(b"golden/a.png", self.check_folder(status=2).stderr)
        self.assertIn(b"replacing golden/a.png", self.check_folder("--update").stderr)
        self.check_folder()

    def test_a_jpeg_pairs_with_its_namesake_only_without_filters(self):
        save_pair("a.jpg", noise(), noise())
        self.check_folder("--quiet")
        self.assertIn(b"golden/a.jpg.png", self.check_folder("-k", "identity", status=1).stdout)
        save_pair("a.jpg.png", noise(seed=2), noise(seed=2))
        self.check_folder("--quiet")

    def test_shards_report_each_extra_golden_once(self):
        for number in range(12):
            save(f"in/{number}.bmp", noise())
            save(f"golden/{number}.bmp.png", noise())
            save(f"golden/gone-{number}.bmp.png", noise())
        lines = []
        for shard in ("1/3", "2/3", "3/3"):
            lines += self.check_folder("--shard", shard, status=1).stdout.decode().splitlines()
        names = [line.split(":")[0] for line in lines]
        self.assertCountEqual(names, [f"golden/gone-{number}.bmp.png" for number in range(12)])


def tagged(gamma):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", round(gamma * 100000)))
    return {"pnginfo": chunks}


class Colour(PairTest):
    def warnings(self, *arguments):
        return " ".join(self.records(*arguments)[0]["warnings"])

    def test_equal_values_in_other_colours_pass_with_a_warning(self):
        save("plain.png", noise())
        save("linear.png", noise(), **tagged(1))
        save("dark.png", noise(), **tagged(0.25))
        for pair in ("plain", "linear"), ("linear", "plain"), ("dark", "linear"):
            said = self.warnings("--check", *(f"{name}.png" for name in pair))
            self.assertIn(f"colour profile differs from that of {pair[0]}.png", said)
        self.assertEqual(self.warnings("--check", "dark.png", "dark.png"), "")
        # As 1.0 wrote its goldens.
        self.assertEqual(self.warnings("-k", "1", "--check", "plain.png", "dark.png"), "")

    @unittest.skipUnless(os.environ["GFILTER_FAST_CODECS"] == "1", "the build has only stb")
    def test_profiles_are_compared_by_what_they_mean(self):
        srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
        save("plain.png", noise())
        save("srgb.png", noise(), icc_profile=srgb)
        save("swapped.png", noise(), icc_profile=swapped)
        self.assertEqual(self.warnings("--check", "plain.png", "srgb.png"), "")
        self.assertIn("profile differs", self.warnings("--check", "srgb.png", "swapped.png"))
        self.assertEqual(self.warnings("-k", "blur", "--linear", "swapped.png", "out.png"), "")

        save("photo.jpg", icc_profile=swapped, comment=b"private")
        self.gfilter("--check", "golden.png", "photo.jpg", "--update")
        self.assertEqual(load("golden.png").info, {"icc_profile": swapped})
        self.assertEqual(self.warnings("--check", "golden.png", "photo.jpg"), "")

    def test_linear_light_warns_of_another_curve(self):
        for gamma, warns in (1, True), (1 / 1.8, True), (1 / 2.2, False):
            save("in.png", **tagged(gamma))
            said = self.warnings("-k", "blur", "--linear", "in.png", "out.png")
            self.assertEqual("not sRGB's curve" in said, warns, gamma)
            self.assertEqual(self.warnings("-k", "blur", "in.png", "out.png"), "")


class Writing(PairTest):
    def test_update_writes_what_the_filter_writes(self):
        save("in/deep/a.jpg", noise(), exif=oriented(8))
        save("in/b.png", noise(mode="RGBA"))
        self.gfilter("-k", "blur", "in/b.png", "-f", "pfm", "in/c.pfm", "--quiet")
        self.check_folder("-k", "sobel-x", "--update")
        for name in ("deep/a.jpg", "b.png", "c.pfm"):
            golden = name.replace(".jpg", ".jpg.png")
            self.gfilter("-k", "sobel-x", f"in/{name}", f"direct{golden[-4:]}")
            self.gfilter("--check", f"golden/{golden}", f"direct{golden[-4:]}")
        self.check_folder("-k", "sobel-x")
        self.check_folder("-k", "sobel-y", status=1)

    def test_floats_get_a_golden_that_holds_them_whatever_their_name(self):
        Path("in").mkdir()
        Path("in/a.pgm").write_bytes(b"Pf\n1 1\n-1\n" + struct.pack("<f", 1000.5))
        self.check_folder("--update")
        self.assertEqual(list(snapshot("golden")), ["a.pgm.pfm"])
        self.check_folder()

    def test_update_touches_only_what_changed(self):
        save_pair("changed.png", noise(), noise(seed=2))
        save_pair("close.png", noise(), raised(noise(), (0, 0, 1)))
        save("in/new.png", noise())
        save("golden/old.png", noise())
        before = snapshot()
        lines = self.check_folder("--update", "--tolerance", "1", "--json").stdout.splitlines()
        verdicts = [json.loads(line)["check"]["verdict"] for line in lines]
        self.assertEqual(verdicts, ["updated", "match", "created", "stale"])
        after = snapshot()
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        self.assertCountEqual(changed, ["golden/changed.png", "golden/new.png"])
        self.assertEqual(load("golden/new.png").tobytes(), noise().tobytes())

    def test_update_keeps_what_is_no_golden(self):
        dated = Image.Exif()
        dated[0x8769] = {0x9003: "2024:05:01 10:00:00"}
        save("golden/camera.png", noise(), exif=dated)
        save("golden/jpeg.png", noise(), exif=dated, format="JPEG")
        save("golden/moving.png", noise(), save_all=True, append_images=[noise(seed=5)])
        save("golden/gif.png", noise(), format="GIF")
        Path("golden/cut.png").write_bytes(Path("golden/camera.png").read_bytes()[:300])
        Path("golden/notes.png").write_text("no picture")
        precious = snapshot("golden")
        save("golden/plain.png", noise())
        for name in [*precious, "plain.png"]:
            save(f"in/{name}", noise(seed=2))
        shutil.copytree("golden", "again")

        for folder, *options in ("golden",), ("again", "--first-frame"):
            records = self.records("--check", folder, "in", "--update", *options)
            kept = {name[:-4]: data for name, data in snapshot(folder).items() if name[-1] == "~"}
            self.assertEqual(kept, precious)
            for record in records:
                name = Path(record["input"]).name
                self.assertEqual(f"{name}.~1~" in " ".join(record["warnings"]), name in precious)
            done = self.gfilter("--check", folder, "in", "--update")
            self.assertEqual(done.stdout + done.stderr, b"")

    def test_a_drawing_replaces_only_an_earlier_drawing(self):
        save_pair("a.png", noise(), noise(seed=2))
        for status, *options in (
            (1, "--check", "golden/a.png", "--diff"),
            (0, "--top", "1", "--mark"),
        ):
            name = f"{options[-1][2:]}.png"
            save(name)
            before = Path(name).read_bytes()
            done = self.gfilter(*options, name, "in/a.png", status=status)
            self.assertIn(f"{name}.~1~", done.stderr.decode())
            done = self.gfilter("-k", "blur", "-n", *options, name, "in/a.png", status=status)
            self.assertEqual(done.stderr, b"")
            self.assertEqual([path.read_bytes() for path in Path().glob(f"{name}.*")], [before])

    def test_nothing_lands_on_an_input_or_a_golden(self):
        save_pair("a.png", noise(), noise(seed=2))
        save("more/a.png", noise(seed=3))
        Path("page.html").symlink_to("in/a.png")
        Path("cases.xml").symlink_to("golden/a.png")
        for command in (
            "--check in in --update -k blur",
            "--check golden in --diff in",
            "--check golden in --diff golden",
            "--check golden in --report page.html",
            "--check golden in --junit cases.xml",
            "--check golden in -k blur -o golden",
            "--check golden/a.png in/a.png --diff golden/../golden/a.png",
            "--check golden/a.png in --update",
            "--check golden in more --update",
            "--check lossy.jpg in/a.png --update",
        ):
            with self.subTest(command):
                self.refused(*command.split(), saying="input|golden|twice")

    def test_diff_draws_only_the_failures_of_a_folder(self):
        save_pair("same.png", noise(), noise())
        save_pair("deep/off.png", noise(), raised(noise(), (20, 3, 1)))
        self.check_folder("--diff", "diff", status=1)
        self.assertEqual([name for name in snapshot() if "diff" in name], ["diff/deep/off.png"])
        picture = load("diff/deep/off.png")
        self.assertEqual(picture.getpixel((20, 3)), (0, 0, 230))
        self.assertEqual(len(set(picture.getpixel((0, 15)))), 1)

    def test_junit_and_json_hold_any_name(self):
        for name in ODD_NAMES:
            save_pair(f"{name}.png", noise(), noise(seed=2))
        save_pair("good.png", noise(), noise())
        save("golden/extra.png", noise())
        Path("in/broken.png").write_text("no picture")
        done = self.check_folder("--junit", "reports/junit.xml", "--json", status=2)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        goldens = [line["check"]["golden"] for line in lines if line["status"] == "different"]
        self.assertCountEqual(goldens, [f"golden/{name}.png" for name in [*ODD_NAMES, "extra"]])

        suite = ElementTree.parse("reports/junit.xml").find("testsuite")
        counts = [suite.get(key) for key in ("tests", "failures", "errors", "skipped")]
        self.assertEqual(counts, ["10", "8", "1", "0"])
        outcomes = {case.get("name"): [child.tag for child in case] for case in suite}
        self.assertEqual(outcomes["in/<b>&'\".png"], ["failure"])
        self.assertEqual(outcomes["in/broken.png"], ["error"])
        self.assertEqual(outcomes["in/good.png"], [])
        self.assertEqual(len(self.check_folder(status=2).stdout.splitlines()), 8)
