"""One image: formats, orientation, pipes, names and what is printed about it."""

import io
import json
import math
import os
import signal
import struct
from pathlib import Path

from cli.support import DEVICE, ENDLESS, PLUS_TEN, CommandTest, brightened, load, noise, save
from PIL import Image, ImageChops, ImageOps

ORIENTATION = 0x0112


class Formats(CommandTest):
    def test_success_is_silent(self):
        image = save("in.png")
        done = self.gfilter(*PLUS_TEN, "in.png", "out.png")
        self.assertEqual(done.stdout + done.stderr, b"")
        self.assert_pixels("out.png", brightened(image))

    def test_format_follows_option_then_extension_then_content(self):
        save("liar.jpg", format="PNG")
        cases = [("a.JPEG", "JPEG"), ("b.Bmp", "BMP"), ("c.dat", "PNG"), ("d", "PNG")]
        for name, expected, *options in [*cases, ("e.png", "PPM", "-f", "ppm")]:
            self.gfilter("-k", "identity", *options, "liar.jpg", name)
            self.assertEqual(load(name).format, expected, name)

    def test_replacement_keeps_the_format_of_the_content(self):
        image = save("liar.jpg", format="PNG")
        self.gfilter(*PLUS_TEN, "liar.jpg", "./liar.jpg")
        self.gfilter(*PLUS_TEN, "--in-place", "liar.jpg")
        self.assert_pixels("liar.jpg", brightened(image, 20))
        self.refused(*PLUS_TEN, "-f", "bmp", "liar.jpg", "liar.jpg", saying="keeps the file's")

    def test_depth_is_kept_changed_or_lost_with_a_warning(self):
        Path("in.pgm").write_bytes(b"P5 2 1 65535\n\x01\x00\x7f\xff")
        self.gfilter("-k", "identity", "in.pgm", "kept.png")
        self.assertEqual(list(load("kept.png").getdata()), [256, 32767])
        done = self.gfilter("-k", "identity", "--depth", "8", "in.pgm", "changed.png")
        self.assertEqual((list(load("changed.png").getdata()), done.stderr), ([1, 127], b""))
        self.assertIn(b"8 bits", self.gfilter("-k", "identity", "in.pgm", "lost.jpg").stderr)
        self.assertEqual(self.gfilter("-k", "identity", "--quiet", "in.pgm", "q.jpg").stderr, b"")

    def test_jpeg_options_reach_the_writer(self):
        save("in.png")
        save("peer.jpg", quality=60, subsampling="4:2:2")
        self.gfilter("-k", "identity", "-q", "60", "--subsampling", "422", "in.png", "out.jpg")
        self.assertEqual(load("out.jpg").quantization, load("peer.jpg").quantization)
        self.assertEqual(load("out.jpg").layer, load("peer.jpg").layer)

    def test_cmyk_stays_only_in_jpeg(self):
        save("in.jpg", noise(mode="CMYK"))
        self.assertEqual(self.gfilter("-k", "blur", "in.jpg", "out.jpg").stderr, b"")
        self.assertIn(b"CMYK", self.gfilter("-k", "blur", "in.jpg", "out.png").stderr)
        self.assertEqual((load("out.jpg").mode, load("out.png").mode), ("CMYK", "RGB"))

    def test_filters_follow_the_displayed_picture(self):
        shift_left = ("-k", "0 0 1", "-b", "wrap")
        for orientation in range(1, 9):
            exif = Image.Exif()
            exif[ORIENTATION] = orientation
            save("in.jpg", noise(40, 70, "L"), exif=exif)
            expected = ImageChops.offset(ImageOps.exif_transpose(load("in.jpg")), -1, 0)

            (to_png,) = self.records(*shift_left, "--hash", "in.jpg", "out.png")
            self.assert_pixels("out.png", expected)
            self.assertEqual(load("out.png").getexif().get(ORIENTATION, 1), 1)
            self.assertEqual((to_png["width"], to_png["height"]), expected.size)

            (to_jpeg,) = self.records(*shift_left, "--hash", "-q100", "in.jpg", "out.jpeg")
            shown = ImageOps.exif_transpose(load("out.jpeg"))
            self.assertLessEqual(ImageChops.difference(shown, expected).getextrema()[1], 2)
            (plain,) = self.records("--hash", "out.png")
            self.assertEqual({to_png["hash"], to_jpeg["hash"]}, {plain["hash"]})

    def test_all_that_takes_a_result_sees_it_cropped(self):
        for orientation in 1, 6:
            exif = Image.Exif()
            exif[ORIENTATION] = orientation
            save("in.jpg", noise(40, 70, "L"), exif=exif)
            save("expected.png", ImageOps.exif_transpose(load("in.jpg")).crop((3, 5, 23, 35)))
            (plain,) = self.records("--hash", "expected.png")
            wanted = ("--hash", "--check", "expected.png", "--top", "1", "--mark", "mark.png")
            for name in "out.png", "out.jpeg":
                (record,) = self.records("-k", "crop:3,5,20,30", *wanted, "in.jpg", name)
                self.assertEqual((record["width"], record["height"]), (20, 30))
                self.assertEqual(record["hash"], plain["hash"])
                self.assertEqual(ImageOps.exif_transpose(load(name)).size, (20, 30))
            self.assert_pixels("out.png", load("expected.png"))
            self.assertEqual(load("mark.png").size, (20, 30))

    def test_bytes_do_not_depend_on_threads_memory_or_device(self):
        save("in.png", noise(700, 500))
        for name in "out.png", "out.jpg":
            files = set()
            for options in ("-j1",), ("-j5",), ("--max-memory", "1M"), ("-d", DEVICE, "--verify"):
                self.gfilter("-k", "sharpen", *options, "in.png", name)
                files.add(Path(name).read_bytes())
            self.assertEqual(len(files), 1, name)


class Floats(CommandTest):
    def save_floats(self, *values):
        Path("in.pfm").write_bytes(
            b"Pf\n%d 1\n-1\n" % len(values) + struct.pack(f"<{len(values)}f", *values)
        )

    def floats(self, count):
        return struct.unpack(f"<{count}f", Path("out.pfm").read_bytes()[-4 * count :])

    def warning(self, *arguments):
        (record,) = self.records(*arguments)
        return " ".join(record["warnings"])

    def test_nan_becomes_0_with_a_warning_or_is_kept(self):
        self.save_floats(math.nan, 0.5, 0.25, 0.25, 0.25)
        for device in "cpu", DEVICE:
            run = ("-d", device, "-k", "1 1 1", "in.pfm")
            self.assertRegex(self.warning(*run, "out.pfm"), "^2 NaN samples became 0; --keep-nan")
            self.assertEqual(self.floats(5), (0, 0, 1, 0.75, 0.75))
            self.assertEqual(self.warning(*run, "out.pfm", "--keep-nan"), "")
            self.assertEqual(str(self.floats(5)), "(nan, nan, 1.0, 0.75, 0.75)")
            self.assertRegex(
                self.warning(*run, "--depth=8", "--keep-nan", "a.png"), "2 NaN.*only floats"
            )

    def test_kept_nan_reaches_digests_and_goldens(self):
        self.save_floats(math.nan, 0.5)
        kept = ("-k", "identity", "--keep-nan", "-n")
        self.assertEqual(*(self.gfilter(*each, "--hash", "in.pfm").stdout for each in (kept, ())))
        self.gfilter(*kept, "--check", "golden.pfm", "in.pfm", "--update")
        self.gfilter("--check", "golden.pfm", "in.pfm")

    def test_clipping_to_white_is_measured(self):
        self.save_floats(500, 1000, 1, 0.5)
        for name in "out.png", "out.jpg":
            said = self.warning("-k", "identity", "--depth=8", "in.pfm", name)
            self.assertRegex(
                said, r"^2 samples \(50%\), up to 1000, clipped to white, which is 1\.0"
            )
        self.assertEqual(self.warning("-k", "identity", "in.pfm", "out.pfm"), "")
        self.assertEqual(self.warning("-k", "0.0005", "--depth=8", "in.pfm", "out.png"), "")


class Streams(CommandTest):
    def test_pipes(self):
        image = save("in.png")
        done = self.gfilter(*PLUS_TEN, "-", "-", input=Path("in.png").read_bytes())
        self.assert_pixels(io.BytesIO(done.stdout), brightened(image))
        self.refused(*PLUS_TEN, "-", "out.png", input=b"", saying="standard input: ")

    def test_no_image_is_sent_to_a_terminal(self):
        save("in.png")
        process, read = self.start_on_terminal(*PLUS_TEN, "in.png", "-")
        self.assertIn(b"is a terminal", read())
        self.assertEqual(process.wait(), 2)

    def test_a_reader_that_has_gone_ends_the_listing_quietly(self):
        save("in.png")
        reader, writer = os.pipe()
        os.close(reader)
        done = self.gfilter("--top", "5", "in.png", stdout=writer, status=-signal.SIGPIPE)
        os.close(writer)
        self.assertEqual(done.stderr, b"")

    def test_a_warning_cannot_land_in_the_image_when_standard_error_is_closed(self):
        save("in.png", noise(mode="RGBA"))
        self.assertIn(b"warning", self.gfilter(*PLUS_TEN, "in.png", "a.jpg").stderr)
        closed = ("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh")
        self.gfilter(*PLUS_TEN, "-v", "in.png", "b.jpg", under=closed)
        self.assertEqual(Path("a.jpg").read_bytes(), Path("b.jpg").read_bytes())


class Reporting(CommandTest):
    def test_json(self):
        save("in.png")
        expected = {"input": "in.png", "status": "ok", "output": "out.png", "width": 24}
        expected |= {"height": 16, "device": "cpu", "warnings": []}
        self.assertEqual(self.records("-k", "blur", "in.png", "out.png"), [expected])
        (failed,) = self.records("-k", "blur", "none.png", "out.png", status=2)
        self.assertEqual(failed.keys(), {"input", "status", "error", "warnings"})
        self.assertEqual(failed["status"], "error")

    def test_names_are_literal_and_printed_safely(self):
        printed = {
            "100%d%s.png": "100%d%s.png",
            "shot[1].png": "shot[1].png",
            "-x.png": "-x.png",
            "a\nb\tc.png": r"a\nb\tc.png",
            '"\\n.png': r'"\\n.png',
            "\x1b[2J\x9b.png": r"\x1b[2J\xc2\x9b.png",
            "é写🙂.png": "é写🙂.png",
            os.fsdecode(b"\xff\xc0\xaf\xed\xa0\x80.png"): r"\xff\xc0\xaf\xed\xa0\x80.png",
            os.fsdecode(b"\xf4\x90\x80\x80\xe5\x86.png"): r"\xf4\x90\x80\x80\xe5\x86.png",
            os.fsdecode(b"\xc3\xa9\xa9\xe5"): "é" + r"\xa9\xe5",
            "n" * 251 + ".png": "n" * 251 + ".png",
        }
        for name, field in printed.items():
            image = save(name, format="PNG")
            (record,) = self.records(*PLUS_TEN, "--", name, name)
            self.assertEqual((record["input"], record["output"]), (name, name))
            self.assert_pixels(name, brightened(image))
            row = self.gfilter("--top", "1", "--", name).stdout.decode().splitlines()[1]
            self.assertEqual(row.split("\t")[0], field)
            self.refused("--top", "1", "--", name + "x", saying=r"\A[^\x00-\x1f\x9b]+\n\Z")

    def test_verbose_timing_and_trace(self):
        save("in.png")
        options = ("-v", "--timing", "--trace", "trace.json", "-d", DEVICE)
        done = self.gfilter("-k", "blur", *options, "in.png", "out.png")
        self.assertEqual(done.stdout, b"")
        self.assertIn(b"in.png: 24 x 16 on ", done.stderr)
        self.assertRegex(done.stderr, rb"\ncommit +host +1 +\d")

        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        spans = {event["name"]: event for event in events if event["ph"] == "X"}
        whole, part = spans["in.png"], spans["commit"]
        self.assertLess(whole["ts"], part["ts"])
        self.assertLess(part["dur"], whole["dur"])
        tracks = {span["pid"] for span in spans.values()}
        self.assertEqual(tracks, {1} if DEVICE == "cpu" else {1, 2})

    def test_a_long_run_shows_progress_until_it_is_interrupted(self):
        save("in.png", noise(200, 200))
        process, read = self.start_on_terminal(*ENDLESS, "in.png", "out.png")
        self.assertRegex(read(), rb"\r\[[#-]+\] +\d+% +[\d:?]+ left")
        process.send_signal(signal.SIGINT)
        self.assertTrue(b"".join(iter(read, b"")).endswith(b"\r\x1b[K"))
        self.assertEqual(process.wait(), -signal.SIGINT)
        self.assertEqual(os.listdir(), ["in.png"])
