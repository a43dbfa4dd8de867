#!/usr/bin/env python3
"""Draws landscape.png and stars.png beside this file. Needs NumPy and Pillow."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[Any]

WIDTH, HEIGHT = 1920, 1200  # drawn at twice the size, for smooth edges
SHORE = 830
SUN_X, SUN_Y = 1370, 470
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
random = np.random.default_rng(7)


def colour(code: str) -> Array:
    return np.array(list(bytes.fromhex(code)), np.float32)


def blend(under: Array, over: Array, cover: Array) -> Array:
    return np.asarray(under + (over - under) * np.clip(cover, 0, 1)[..., None])


def noise(across: int, down: int, octaves: int, ridged: bool = False) -> Array:
    """Fractal noise around zero, with that many of its largest features across and down."""
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for octave in range(octaves):
        grid = random.uniform(-1, 1, (down << octave, across << octave)).astype(np.float32)
        layer = np.asarray(Image.fromarray(grid).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))
        total += (0.4 - np.abs(layer) if ridged else layer) / 2**octave
    return total


def sky() -> Array:
    stops = np.array([colour(c) for c in ("1d3d78", "4f7db8", "c6a9b4", "ffc48a", "ffdf9e")])
    picture = np.dstack([np.interp(Y, [0, 210, 410, 560, 700], stops[:, c]) for c in range(3)])
    distance = np.hypot(X - SUN_X, Y - SUN_Y)
    picture = blend(picture, colour("ffd9a0"), 0.9 * np.exp(-distance / 230))
    clouds = (noise(4, 14, 6) - 0.25) * np.exp(-(((Y - 230) / 170) ** 2))
    lit = blend(colour("c9a2b8"), colour("fff0d2"), 1.3 - distance / 900)
    picture = blend(picture, lit, clouds * 1.2)
    return blend(picture, colour("fffdf0"), (46 - distance) / 3)


def add_mountains(picture: Array, peaks: list[tuple[int, int]], rock: str, snow_line: int) -> Array:
    """Peaks are (x, height above the shore). Slopes that face the sun are lit."""
    outline = np.max([height - np.abs(X[0] - x) * 0.62 for x, height in peaks], axis=0)
    skyline = SHORE - outline - 46 * noise(12, 1, 6, ridged=True)[0]
    winding = np.clip(X + 30 * np.sin(Y / 47) + 12 * np.sin(Y / 19), 0, WIDTH - 1).astype(int)
    relief = 34 * noise(14, 7, 6, ridged=True) + 0.8 * outline[winding]
    light = np.clip(0.42 - 0.5 * np.gradient(relief, axis=1) * np.tanh((SUN_X - X) / 150), 0, 1)
    surface = blend(colour(rock), colour("d9a08a"), light * 0.55)
    snow = blend(colour("8c9cd0"), colour("fff0dc"), light * 1.25)
    surface = blend(surface, snow, (snow_line + 80 * noise(26, 9, 5, ridged=True) - Y) / 6)
    surface = blend(surface, colour("e2b7a8"), 0.8 * np.exp((Y - SHORE) / 130))
    return blend(picture, surface, Y - skyline)


def draw_pine(pen: ImageDraw.ImageDraw, x: float, foot: float, height: float) -> None:
    pen.polygon([(x, foot - height), (x - height / 60, foot), (x + height / 60, foot)], 255)
    for share in np.linspace(0.02, 0.86, 8 + int(height / 9)):
        y = foot - height * (1 - share)
        for side in (-1, 1):
            reach = height * 0.21 * share * random.uniform(0.55, 1.1) + 1
            tip = (x + side * reach, y + reach * random.uniform(0.3, 0.55))
            pen.polygon([(x, y - height / 70), tip, (x, y + height / 28)], 255)


def add_forest(picture: Array, ground: Array, count: int, height: int, shade: str) -> Array:
    """Pines stand wherever `ground`, a y for each x, is above its lowest."""
    mask = Image.fromarray(((ground < Y) * 255).astype(np.uint8)).copy()
    pen = ImageDraw.Draw(mask)
    for x in random.choice(np.flatnonzero(ground < ground.max() - 8), count):
        draw_pine(pen, float(x), float(ground[x]) + 6, height * random.uniform(0.5, 1))
    return blend(picture, colour(shade), np.asarray(mask) / 255)


def add_lake(picture: Array) -> Array:
    depth = np.clip((Y - SHORE) / (HEIGHT - SHORE), 0, 1)
    ripples = noise(16, 170, 2) * (0.12 + depth)
    rows = np.clip(SHORE - (Y - SHORE) * 1.35 + 26 * ripples, 0, SHORE - 1).astype(int)
    columns = np.clip(X + 12 * ripples, 0, WIDTH - 1).astype(int)
    mirrored = picture[rows, columns]
    glare = (mirrored[..., 0] / 255) ** 4
    water = blend(mirrored, colour("1b4668"), (0.2 + 0.45 * depth) * (1 - 0.75 * glare))
    return blend(picture, water, Y - SHORE + 1)


def draw_boat_and_birds(pen: ImageDraw.ImageDraw, x: int, y: int) -> None:
    pen.polygon([(x - 60, y + 16), (x + 58, y + 16), (x + 30, y + 30), (x - 40, y + 30)], "#39455f")
    pen.polygon([(x - 72, y), (x + 76, y - 3), (x + 54, y + 17), (x - 60, y + 17)], "#2a1c24")
    pen.polygon([(x - 4, y - 176), (x - 4, y - 12), (x - 70, y - 12)], "#fff3e0")
    pen.polygon([(x + 4, y - 156), (x + 72, y - 9), (x + 6, y - 14)], "#e04a32")
    pen.line([(x, y - 186), (x, y)], "#2a1c24", 4)
    for left, top in ((1130, 330), (1180, 300), (1215, 345)):
        wings = [(0, 3), (8, -3), (16, 6), (24, -4), (33, 0)]
        pen.line([(left + dx, top + dy) for dx, dy in wings], "#3a3350", 3)


def to_image(picture: Array) -> Image.Image:
    return Image.fromarray(np.clip(picture + 0.5, 0, 255).astype(np.uint8))


def landscape() -> Image.Image:
    picture = add_mountains(sky(), [(1080, 300), (1660, 370), (1900, 300)], "6e6f9f", 520)
    picture = add_mountains(picture, [(170, 400), (600, 590), (860, 400)], "333d68", 480)
    hills = SHORE - 30 - 26 * noise(7, 1, 3)[0]
    picture = add_forest(picture, hills, 520, 52, "46567a")
    headland = np.minimum(SHORE - 95 + (WIDTH - X[0]) * 0.16, SHORE)
    picture = add_lake(add_forest(picture, headland, 75, 125, "1f3548"))
    bank = np.minimum(1070 + (X[0] / 42) ** 2 + 14 * noise(30, 1, 4)[0], HEIGHT + 8)
    image = to_image(add_forest(picture, bank, 8, 560, "0c1a22"))
    draw_boat_and_birds(ImageDraw.Draw(image), 1040, 1010)
    return image.reduce(2)


def stars() -> Image.Image:
    """Faint stars, a nebula, and a dozen stars so bright that their cores are blown out."""
    band = np.exp(-(((Y - 900 + 0.33 * X) / 300) ** 2))
    picture = blend(colour("04060f"), colour("25407c"), band * (0.45 + 0.4 * noise(6, 4, 6)))
    picture = blend(picture, colour("8c3a68"), band**2 * 0.5 * noise(5, 3, 6))
    brightness = [*(20 + 150 * random.random(1500) ** 4), *np.geomspace(300, 2400, 12)]
    for peak in brightness:
        margin = 90 if peak >= 300 else 0
        x, y = random.uniform(margin, WIDTH - margin), random.uniform(margin, HEIGHT - margin)
        near = np.s_[max(int(y) - 90, 0) : int(y) + 90, max(int(x) - 90, 0) : int(x) + 90]
        dx, dy = np.abs(X[near] - x), np.abs(Y[near] - y)
        distance = np.hypot(dx, dy)
        glow = np.exp(-(distance**2) / (7 + peak / 110)) + 0.09 * np.exp(-distance / 12)
        spikes = np.exp(-(np.minimum(dx, dy) ** 2) / 3 - distance / 16) * min(peak / 4000, 0.3)
        tint = blend(colour("a8c4ff"), colour("ffd29c"), np.array(random.random())) / 255
        picture[near] += peak * (glow + spikes)[..., None] * tint
    return to_image(picture).reduce(2)


if __name__ == "__main__":
    landscape().save(Path(__file__).with_name("landscape.png"), optimize=True)
    stars().save(Path(__file__).with_name("stars.png"), optimize=True)
