"""Draws performance.svg from the rows of performance.md that end in a ratio."""

import math
import re
from html import escape
from pathlib import Path

HERE = Path(__file__).parent
ROW = re.compile(r"\| (?P<job>[^|]+) \|.*\| (?P<ratio>[\d.]+)x(?: to [\d.]+x)? \|$")
LEFT, BAR, LINE, WIDTH = 250, 380, 20, 690
LARGEST = 40


def position(ratio: float) -> float:
    """Ratios compare by multiplication, so the scale is logarithmic."""
    return LEFT + BAR * math.log(min(max(ratio, 1), LARGEST), LARGEST)


def text(x: float, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(words.replace("`", ""))}</text>'


def bar(y: int, job: str, ratio: float) -> str:
    end = position(ratio)
    return (
        text(LEFT - 8, y, job, 'text-anchor="end"')
        + f'<rect x="{LEFT}" y="{y - 11}" width="{end - LEFT:.0f}" height="14" fill="#3b78b5"/>'
        + text(end + 6, y, f"{ratio:g}x")
    )


def main() -> None:
    parts = [text(10, 20, "Times as fast as the peer (log scale); of a range, its low end.")]
    y, heading = 24, ""
    for line in (HERE / "performance.md").read_text().splitlines():
        if line.startswith("## "):
            heading = line[3:]
        elif row := ROW.match(line):
            if heading:
                y += LINE + 8
                parts.append(text(10, y, heading, 'font-weight="bold"'))
                heading = ""
            y += LINE
            parts.append(bar(y, row["job"], float(row["ratio"])))
    size = f'width="{WIDTH}" height="{y + 16}"'
    (HERE / "performance.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">\n'
        + f'<rect {size} fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


if __name__ == "__main__":
    main()
