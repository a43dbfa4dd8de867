"""Jobs whose JPEG coding is the device's give what `-d cpu` gives, and say where they ran."""

import json
import os
import re
import shutil
import unittest
from pathlib import Path

from cli.support import DEVICE, CommandTest, noise, save, snapshot
from PIL import Image

CORPUS = Path(os.environ.get("GFILTER_CORPUS") or "/nonexistent")
BOTH = "decoded and encoded there"


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


class DeviceCoding(CommandTest):
    def setUp(self):
        super().setUp()
        for subsampling in range(3):
            save(f"in/{subsampling}.jpg", noise(83, 50, seed=subsampling), subsampling=subsampling)
        save("in/grey.jpg", noise(41, 70, "L"), optimize=True)
        save("in/turned.jpg", noise(70, 41), exif=turned(), comment="kept")

    def on_both(self, *words, status=0, writes=True):
        """Holds the device to the CPU, and returns what -v says of each file's coding."""
        runs = []
        for device in "cpu", DEVICE:
            shutil.rmtree("out", ignore_errors=True)
            output = ("-o", "out") if writes else ()
            done = self.gfilter("-v", "--json", "-d", device, *output, *words, status=status)
            records = [json.loads(line) | {"device": ""} for line in done.stdout.splitlines()]
            runs.append((records, snapshot("out")))
        self.assertEqual(runs[0][0], runs[1][0])
        self.assertTrue(runs[0][1] == runs[1][1], "the files differ")
        self.said = done.stderr.decode()
        lines = re.findall(r"([^/ ]+): \d+ x \d+ on .*?(?:, (\w\wcoded .*))?$", self.said, re.M)
        return dict(lines)

    def assert_all(self, codings, expected):
        self.assertEqual(list(codings.values()), [expected] * 5)

    def test_any_chain_runs_in_between(self):
        for chain in (
            ["-k", "sharpen"],
            ["-k", "laplace", "-i", "9", "-k", "crop:3,5,30,21", "-q", "70"],
            ["-k", "sharpen", "--region", "2,2,20,20", "--subsampling", "420", "--top", "3"],
        ):
            with self.subTest(chain):
                self.assert_all(self.on_both(*chain, "in"), BOTH)

    def test_other_results_gain_from_the_decoder(self):
        self.assert_all(self.on_both("-k", "sharpen", "-f", "png", "in"), "decoded there")
        self.assert_all(self.on_both("-k", "sharpen", "--hash", "in"), "decoded there")
        self.gfilter("--check", "golden", "--update", "-k", "sharpen", "in")
        for words in (
            ["--top", "5"],
            ["--top", "5", "--peaks", "3"],
            ["--hash"],
            ["--check", "golden", "-k", "sharpen"],
        ):
            with self.subTest(words):
                self.assert_all(self.on_both(*words, "in", writes=False), "decoded there")

    def test_other_sources_gain_from_the_encoder(self):
        save("other/picture.png")
        save("other/progressive.jpg", progressive=True)
        save("other/inks.jpg", noise(mode="CMYK"))
        expected = {"picture.png": "encoded there", "progressive.jpg": "encoded there"}
        self.assertEqual(
            self.on_both("-k", "identity", "-f", "jpeg", "other"), expected | {"inks.jpg": ""}
        )

    def test_damage_is_the_cpus_to_judge(self):
        whole = Path("in/0.jpg").read_bytes()
        Path("in/cut.jpg").write_bytes(whole[:-900])
        Path("in/unended.jpg").write_bytes(whole[:-2])
        Path("in/stray.jpg").write_bytes(whole[:-2] + bytes(range(40)) + whole[-2:])
        codings = self.on_both("-k", "sharpen", "in", status=2)
        self.assertEqual(
            [codings[n] for n in ("0.jpg", "unended.jpg", "stray.jpg")], [BOTH, "", ""]
        )
        self.assertIn("stray.jpg: coded by the CPU: its scan does not hold", self.said)

    def test_a_scan_that_never_falls_into_step_goes_to_the_cpu(self):
        # Every MCU is the same, so the bits repeat, and a wrong reading of them can too.
        tile = noise(16, 16)
        picture = Image.new("RGB", (2400, 2400))
        for place in range(150 * 150):
            picture.paste(tile, (place % 150 * 16, place // 150 * 16))
        save("tiles.jpg", picture, quality=5, optimize=True)
        self.on_both("--hash", "tiles.jpg", writes=False)
        self.assertIn("does not fall into step", self.said)

    def test_a_picture_over_the_memory_budget_goes_through_in_bands(self):
        save("large.jpg", noise(2000, 2000), quality=100)
        codings = self.on_both("-k", "sharpen", "--max-memory", "4M", "large.jpg")
        self.assertEqual(codings, {"large.jpg": ""})

    def test_a_result_over_the_memory_budget_is_coded_by_the_cpu(self):
        # Noise at quality 100 is far larger than the estimate that the job was admitted by.
        save("noise.ppm", noise(1500, 1500))
        words = ("-j1", "-k", "sharpen", "-f", "jpeg", "-q", "100", "noise.ppm")
        fates = set()
        for budget in range(16, 80, 8):
            coding = self.on_both(*words, "--max-memory", f"{budget}M")["noise.ppm"]
            fates.add("declined" if "would not fit the memory" in self.said else coding)
        self.assertLessEqual({"declined", "encoded there"}, fates)

    def test_the_trace_shows_where_each_stage_ran(self):
        self.gfilter("-d", DEVICE, "-k", "sharpen", "--trace", "trace.json", "-o", "out", "in")
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        names = {event["name"] for event in events}
        stages = {"read scan", "synchronise", "decode_blocks", "write_blocks", "write scan"}
        self.assertLessEqual(stages, names)
        self.assertFalse(names & {"decode", "encode", "compress"})

    @unittest.skipUnless(CORPUS.is_dir(), "GFILTER_CORPUS names no folder")
    def test_the_corpus(self):
        photos = self.on_both("-k", "sharpen", *CORPUS.glob("photos/*.jpg"))
        self.assertEqual(set(photos.values()), {BOTH})
        oddities = [*CORPUS.glob("oddities/*.jpg"), *CORPUS.glob("orientation/*.jpg")]
        self.assertIn(BOTH, self.on_both("-k", "sharpen", *oddities, status=2).values())
