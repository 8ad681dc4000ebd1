"""Draw docs/benchmarks.svg from the table "At a glance" of docs/benchmarks.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
WIDTH, ROW_HEIGHT, MARGIN = 760, 36, 12
BARS_LEFT, BARS_WIDTH = 340, 360


def headlines(page: str) -> list[tuple[str, str, float]]:
    """Return the work, the peer and the ratio of each row."""
    section = page.split("## At a glance\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| \[(.+?)\]\(.+?\) \| (.+?) \| ([\d.]+)× \|", section, re.M)
    return [(work, peer, float(ratio)) for work, peer, ratio in rows]


def label(x: int, y: int, text: str, style: str = "") -> str:
    """Return an element with the text."""
    return f'<text x="{x}" y="{y}"{style}>{escape(text)}</text>'


def chart(page: str) -> str:
    """Return bars that start at zero, with a line where the peer is."""
    rows = headlines(page)
    unit = BARS_WIDTH // math.ceil(max(ratio for _, _, ratio in rows))
    bottom = MARGIN + ROW_HEIGHT * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{bottom + 28}" fill="white"/>',
    ]
    for index, (work, peer, ratio) in enumerate(rows):
        top, length = MARGIN + ROW_HEIGHT * index, round(ratio * unit)
        parts += [
            label(MARGIN, top + 14, work),
            label(MARGIN, top + 29, f"against {peer}", ' font-size="11" fill="#555"'),
            f'<rect x="{BARS_LEFT}" y="{top + 7}" width="{length}" height="20" fill="#4c86c6"/>',
            label(BARS_LEFT + max(length, unit) + 6, top + 22, f"{ratio:g}×"),
        ]
    parts.append(f'<path d="M{BARS_LEFT + unit} {MARGIN}V{bottom}" stroke="#222"/>')
    parts.append(label(BARS_LEFT + unit - 6, bottom + 16, "1× is as fast as the peer"))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "benchmarks.svg").write_text(chart((DOCS / "benchmarks.md").read_text()))
