"""Other people's files, if GFILTER_CORPUS names a folder with pngsuite/, oddities/, orientation/
and photos/ in it."""

import json
import os
import re
import unittest
from pathlib import Path

from codec.converting import ANY, ConvertingTest, opened
from PIL import ImageOps

from codec import files

CORPUS = Path(os.environ.get("GFILTER_CORPUS", ""))
has_corpus = bool(os.environ.get("GFILTER_CORPUS")) and CORPUS.is_dir()
REFUSED = {"12bit.jpg": "12-bit JPEG", "apple_cgbi.png": "CgBI", "apng.png": "APNG"}


@unittest.skipUnless(has_corpus, "GFILTER_CORPUS is not set to a folder")
class Corpus(ConvertingTest):
    def readable(self, *folders):
        paths = [path for folder in folders for path in sorted((CORPUS / folder).glob("*.*"))]
        images = [path for path in paths if path.suffix in (".png", ".jpg", ".mpo")]
        self.assertTrue(images)
        return [path for path in images if path.name not in REFUSED and path.name[0] != "x"]

    def samples(self, file):
        """As libpng decodes them, with alpha, at 16 bits."""
        words = ["png:-", "-set", "colorspace", "sRGB", "-depth", "16", "rgba:-"]
        return self.tool("convert", *words, file=file)

    def test_png_pixels(self):
        for path in self.readable("pngsuite", "oddities"):
            file = path.read_bytes()
            if file.startswith(files.PNG_SIGNATURE):
                with self.subTest(path.name):
                    expected = self.samples(file)
                    self.assertTrue(expected)
                    self.assertTrue(
                        self.samples(self.convert(file, "png", warning=ANY)) == expected
                    )

    def test_jpeg_pixels(self):
        for path in self.readable("oddities", "orientation", "photos"):
            file = path.read_bytes()
            if not file.startswith(b"\xff\xd8"):
                continue
            with self.subTest(path.name):
                found = opened(self.convert(file, "png", warning=ANY))
                if path.name == "height_in_dnl.jpg":
                    file = file.replace(b"\x08\0\0\0\x20", b"\x08\0\x20\0\x20", 1)
                # djpeg exits with 2 after a warning.
                expected = opened(self.tool("djpeg", file=file, statuses=(0, 2)))
                expected.getexif()[0x0112] = opened(file).getexif().get(0x0112, 1)
                self.assert_same_pixels(found, ImageOps.exif_transpose(expected))

    def test_refusals(self):
        invalid = sorted((CORPUS / "pngsuite").glob("x*.png"))
        self.assertEqual(len(invalid), 14)
        for path in invalid:
            self.assert_refused(path.read_bytes(), "damaged|not an image")
        for name, reason in REFUSED.items():
            self.assert_refused((CORPUS / "oddities" / name).read_bytes(), reason)

    def findings(self, paths):
        words = ["-json", "-G4", "-a", "-validate", "-warning", "-error"]
        reports = json.loads(self.tool("exiftool", *words, *paths))
        for path, report in zip(paths, reports, strict=True):
            found = {text for key, text in report.items() if key.endswith(("Warning", "Error"))}
            file = path.read_bytes()
            # A checker's failure is its finding, which is compared like any other.
            if file[1:4] == b"PNG":
                said = self.attempt("pngcheck", "-q", file=file).stdout.decode()
            else:
                said = self.attempt("djpeg", "-scale", "1/8", file=file).stderr.decode()
            yield {re.sub(r" \[x\d+\]", "", text) for text in found | set(said.splitlines())}

    def test_checkers_find_nothing_new(self):
        sources = self.readable("pngsuite", "oddities", "orientation", "photos")
        results = [self.folder / f"{number}{path.suffix}" for number, path in enumerate(sources)]
        for source, result in zip(sources, results, strict=True):
            extension = "png" if source.read_bytes()[1:4] == b"PNG" else "jpg"
            result.write_bytes(self.convert(source.read_bytes(), extension, warning=ANY))
        pairs = zip(sources, self.findings(sources), self.findings(results), strict=True)
        for source, before, after in pairs:
            with self.subTest(source.name):
                self.assertEqual(after - before, set())

    def test_maker_notes_stay_readable(self):
        file = (CORPUS / "photos/canon450d_car_422.jpg").read_bytes()
        words = ["exiftool", "-a", "-u", "-MakerNotes:all", "-"]
        expected = self.tool(*words, file=file)
        self.assertIn(b"Lens Type", expected)
        for extension in ("jpg", "png"):
            result = self.convert(file, extension)
            self.assertEqual(self.tool(*words, file=result), expected)
            self.assertEqual(self.tool("exiftool", "-preview:all", "-", file=result), b"")
