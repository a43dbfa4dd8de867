"""--report, used in a browser."""

import base64
import io
import os
import re
import unittest
from pathlib import Path

from cli.support import noise, save
from golden.browser import CHROMIUM, Browser
from golden.pairs import PairTest, raised, save_pair
from PIL import Image

MARKUP = "<img src=x onerror=document.title=1>\"'&amp;{{items}}.png"


@unittest.skipUnless(CHROMIUM, "chromium is not installed")
class Report(PairTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open_report(self, first_name, *options, status=1):
        self.check_folder("--report", "report.html", *options, status=status)
        self.browser.open(Path("report.html").resolve())
        self.wait_for(first_name)

    def tearDown(self):
        requests = self.browser.reported("Network.requestWillBeSent")
        fetched = [each["request"]["url"] for each in requests]
        page = Path("report.html").resolve().as_uri()
        self.assertEqual([url for url in fetched if not url.startswith("data:")], [page])
        self.assertEqual(self.browser.reported("Runtime.exceptionThrown"), [])
        entries = [each["entry"] for each in self.browser.reported("Log.entryAdded")]
        self.assertEqual([entry for entry in entries if entry["level"] == "error"], [])

    def wait_for(self, name):
        self.browser.wait_until(f"document.getElementById('name').textContent == {name!r}")

    def texts(self, selector):
        return self.browser.evaluate(
            f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent)"
        )

    def colour(self, pane, across=0.5):
        script = f"""{{
            const canvas = document.getElementById({pane!r});
            const [x, y] = [canvas.width * {across}, canvas.height / 2];
            [...canvas.getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3)];
        }}"""
        return tuple(self.browser.evaluate(script))

    def test_failures_come_first_and_names_stay_text(self):
        save_pair("0-good.png", noise(), noise())
        save_pair(MARKUP, noise(), noise(seed=2))
        save("in/new.png", noise())
        save_pair("size.png", noise(), noise(5, 30))
        save("golden/old.png", noise())
        self.open_report(f"in/{MARKUP}")
        self.assertEqual(self.texts("li em"), ["different", "missing", "size", "extra", "match"])
        self.assertEqual(self.texts("title"), ["4 failed, 1 passed - gfilter"])
        self.assertEqual(self.texts("img"), [])
        for name in ("in/new.png", "in/size.png", "golden/old.png", "in/0-good.png"):
            self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="ArrowDown")
            self.wait_for(name)

    def test_slider_zoom_and_pan(self):
        red, blue = (200, 0, 0), (0, 0, 200)
        save_pair("a.png", Image.new("RGB", (90, 30), red), Image.new("RGB", (90, 30), blue))
        self.open_report("in/a.png")
        self.assertEqual((self.colour("split", 0.3), self.colour("split", 0.7)), (red, blue))
        self.browser.click("#slider", 0.95)
        self.assertEqual(self.colour("split", 0.7), red)
        self.browser.click("#actual")
        self.assertEqual(self.texts("#scale"), ["100%"])
        self.assertEqual((self.colour("result"), self.colour("result", 0.9)), (blue, (0, 0, 0)))
        self.browser.drag("#golden", 0.5, 0.9)
        self.assertEqual((self.colour("result"), self.colour("result", 0.9)), ((0, 0, 0), blue))
        self.browser.mouse("mouseWheel", "#golden", deltaX=0, deltaY=-100)
        self.browser.wait_until("document.getElementById('scale').textContent == '126%'")

    def test_the_worst_pixel_of_a_large_picture_is_exact(self):
        picture = noise(2100, 1500)
        changed = raised(picture, (2001, 290, 1))
        save_pair("a.bmp", picture, changed)
        self.open_report("in/a.bmp")
        self.assertIn("--diff", self.texts("#note")[0])
        self.browser.click("#worst")
        self.assertEqual(self.colour("golden"), picture.getpixel((2001, 290)))
        self.assertEqual(self.colour("result"), changed.getpixel((2001, 290)))
        self.assertEqual(self.colour("difference"), (0, 0, 230))

    def test_a_large_screenshot_is_whole_and_exact_and_its_regions_can_be_visited(self):
        picture = Image.new("RGB", (1920, 2400), "white")
        picture.paste(noise(300, 300), (0, 0))
        changed = raised(picture, (99, 99, 3), (1500, 2000, -50), (1502, 2000, -50))
        save_pair("a.png", picture, changed)
        self.open_report("in/a.png")
        for layer, expected in ("golden", picture), ("result", changed):
            (text,) = re.findall(
                f'data-{layer}="data:image/png;base64,([^"]*)', Path("report.html").read_text()
            )
            self.assert_pixels(io.BytesIO(base64.b64decode(text)), expected)
        self.assertEqual(self.texts("#regions option")[1:], ["1500,2000,3,1", "99,99,1,1"])
        self.browser.evaluate("""{
            const list = document.getElementById("regions");
            list.value = "99,99,1,1";
            list.dispatchEvent(new Event("change"));
        }""")
        self.assertEqual(self.colour("result"), changed.getpixel((99, 99)))

    def test_a_match_shows_what_was_ignored(self):
        save_pair("a.png", noise(), noise(seed=2))
        self.open_report("in/a.png", "--ignore", "0,0,99,99", status=0)
        self.assertEqual(self.texts("#finding"), ["matches golden/a.png; 384 ignored"])
        self.assertEqual(len(self.texts("#viewer:not([hidden])")), 1)

    def test_a_thousand_failures_all_have_pictures(self):
        picture = noise(160, 120)
        save_pair("0000.png", picture, raised(picture, (9, 9, 50)))
        for folder in (Path("in"), Path("golden")):
            for number in range(1, 1000):
                os.link(folder / "0000.png", folder / f"{number:04}.png")
        self.open_report("in/0000.png")
        # Noise does not compress: with every picture whole and exact, the page would be 160 MB.
        self.assertLess(Path("report.html").stat().st_size, 100e6)
        self.browser.click("#search")
        self.browser.call("Input.insertText", text="0999")
        self.assertEqual(self.texts("li:not([hidden]) b"), ["in/0999.png"])
        self.browser.click("li:not([hidden])")
        self.wait_for("in/0999.png")
        self.browser.click("#worst")
        self.assertEqual(self.colour("golden"), picture.getpixel((9, 9)))
