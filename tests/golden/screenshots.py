"""Small pages in many fonts, sizes and themes, rendered by Chromium with and without a change."""

import io
import itertools
from pathlib import Path

from golden.browser import Browser
from PIL import Image

FONTS = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono")
SIZES = (12, 15, 18, 26)
THEMES = (
    ((17, 17, 17), (255, 255, 255)),
    ((220, 222, 228), (24, 26, 32)),
    ((88, 110, 117), (253, 246, 227)),
)
STYLES = list(itertools.product(FONTS, SIZES, THEMES))
WIDTH, HEIGHT = 480, 84

SHIFTS = {
    "shift of 0.1": {"move": "margin-left: 0.1px"},
    "shift of 0.2": {"move": "margin-left: 0.2px"},
    "shift of 0.3": {"move": "margin-left: 0.3px"},
    "shift of 0.3 both ways": {"move": "transform: translate(-0.3px, 0.3px)"},
}
CHANGES = {
    "changed digit": {"price": "54.80"},
    "changed digit and a shift of 0.3": {"price": "54.80", **SHIFTS["shift of 0.3"]},
    "missing full stop": {"stop": "hidden"},
    "text off by 16 levels": {"text_off": 16},
    "button off by 16 levels": {"button_off": 16},
    "shift of a whole pixel": {"move": "margin-left: 1px"},
}


def page(move="", price="54.30", stop="visible", text_off=0, button_off=0):
    cells = []
    for font, size, (ink, paper) in STYLES:
        tinted = (*ink[:2], ink[2] + (text_off if ink[2] < 128 else -text_off))
        cells.append(f"""
<div style="height: {HEIGHT}px; padding-left: 8px; font: {size}px/40px '{font}';
            color: rgb{ink}; background: rgb{paper}">
  <div style="position: relative; white-space: nowrap; {move}">
    Pack my box with jugs<span style="visibility: {stop}">.</span> Wait!<br>
    <span style="color: rgb{tinted}">Subtotal</span> €{price}
    <svg style="position: absolute; left: 280px; top: 46px" width="70" height="30">
      <circle cx="15" cy="15" r="11" fill="teal"/>
      <path d="M32 26 50 4 64 26" fill="none" stroke="currentColor"/>
    </svg>
    <b style="position: absolute; left: 360px; top: 46px; width: 90px; font: 14px/28px '{font}';
              border-radius: 6px; text-align: center; color: white;
              background: rgb({30 + button_off}, 100, 200)">Pay now</b>
  </div>
</div>""")
    return '<!DOCTYPE html><meta charset="utf-8"><body style="margin: 0">' + "".join(cells)


def render_all(folder: Path):
    """Makes a subfolder named "golden" and one for each variant, with a picture for each style."""
    browser = Browser()
    try:
        size = {"width": WIDTH, "height": HEIGHT * len(STYLES)}
        browser.call(
            "Emulation.setDeviceMetricsOverride", deviceScaleFactor=1, mobile=False, **size
        )
        for name, variant in ({"golden": {}} | SHIFTS | CHANGES).items():
            (folder / name).mkdir()
            (folder / "page.html").write_text(page(**variant), encoding="utf-8")
            browser.open((folder / "page.html").resolve())
            whole = Image.open(io.BytesIO(browser.screenshot()))
            for index in range(len(STYLES)):
                cell = whole.crop((0, index * HEIGHT, WIDTH, (index + 1) * HEIGHT))
                cell.save(folder / name / f"{index:02}.png", compress_level=1)
    finally:
        browser.close()
