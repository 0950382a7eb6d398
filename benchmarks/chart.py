"""Draws docs/speed.svg and docs/accuracy.svg from the tables of docs/benchmarks.md."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = re.compile(
    r"^\| (\S+) \| ([^|]+) \| ([\d.]+) s \| ([\d.]+) s \| \*\*([\d.]+x)\*\*", re.MULTILINE
)
CURVE = re.compile(r"^\| (\S+) \| ([^|]+) \| ((?:\d+: [\d.]+ s, [\d.]+(?:; )?)+) \|$", re.MULTILINE)
LEFT, WIDEST, PAIR_HEIGHT = 90, 400, 62
COLOURS = {"skip-gram": "#1f6feb", "CBOW": "#d1720b", "GloVe": "#2a8c4a"}
DASHES = {"wordvane": "none", "pSGNScc": "2 3"}  # other peers have long dashes


def write_svg(name: str, title: str, height: int, parts: list[str]) -> None:
    frame = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="22" font-weight="bold">{title}: 17 million words, 2 cores</text>',
    ]
    (DOCS / name).write_text("\n".join([*frame, *parts, "</svg>\n"]), encoding="utf-8")


def bar(top: int, width: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{LEFT}" y="{top}" width="{width:.1f}" height="20" fill="{colour}"/>'
        f'<text x="{LEFT + width + 6:.1f}" y="{top + 15}">{label}</text>'
    )


def draw_speed(page: str) -> None:
    rows, parts = ROW.findall(page), []
    scale = WIDEST / max(float(row[2]) for row in rows)
    for number, (model, peer, theirs, ours, ratio) in enumerate(rows):
        top = 40 + PAIR_HEIGHT * number
        parts += [
            f'<text x="10" y="{top + 26}">{model}</text>',
            bar(top, scale * float(theirs), "#b8bec6", f"{peer}, {theirs} s"),
            bar(top + 22, scale * float(ours), "#1f6feb", f"wordvane, {ours} s: {ratio} as fast"),
        ]
    write_svg("speed.svg", "Text to vectors", 40 + PAIR_HEIGHT * len(rows), parts)


def place(seconds: float, accuracy: float) -> tuple[float, float]:
    return round(50 + 150 * math.log10(seconds), 1), round(340 - 6 * accuracy, 1)


def axes() -> list[str]:
    parts = ['<text x="250" y="378" text-anchor="middle">seconds for the whole call</text>']
    for seconds in (1, 3, 10, 30, 100, 300):
        x, y = place(seconds, 0)
        parts.append(f'<path d="M{x} {y}V40" stroke="#e4e7eb"/>')
        parts.append(f'<text x="{x}" y="{y + 18}" text-anchor="middle">{seconds}</text>')
    for accuracy in range(0, 51, 10):
        x, y = place(1, accuracy)
        parts.append(f'<path d="M{x} {y}H460" stroke="#e4e7eb"/>')
        parts.append(f'<text x="{x - 6}" y="{y + 4}" text-anchor="end">{accuracy}%</text>')
    return parts


def draw_accuracy(page: str) -> None:
    parts = axes()
    for number, (model, library, runs) in enumerate(CURVE.findall(page)):
        points = [place(*map(float, run)) for run in re.findall(r"([\d.]+) s, ([\d.]+)", runs)]
        colour, top = COLOURS[model], 60 + 22 * number
        dashes, line = DASHES.get(library, "7 4"), "L".join(f"{x} {y}" for x, y in points)
        pen = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts += [
            f'<path d="M{line}" fill="none" {pen}/>',
            *(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in points),
            f'<path d="M475 {top}h28" {pen}/><text x="510" y="{top + 4}">{model}, {library}</text>',
        ]
    write_svg("accuracy.svg", "Analogy accuracy against time", 390, parts)


def main() -> None:
    page = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    draw_speed(page)
    draw_accuracy(page)


if __name__ == "__main__":
    main()
