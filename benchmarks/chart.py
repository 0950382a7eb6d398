"""Draws docs/speed.svg from the summary table at the top of docs/benchmarks.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = re.compile(
    r"^\| (\S+) \| ([^|]+) \| ([\d.]+) s \| ([\d.]+) s \| \*\*([\d.]+x)\*\*", re.MULTILINE
)
LEFT, WIDEST, PAIR_HEIGHT = 90, 400, 62


def bar(top: int, width: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{LEFT}" y="{top}" width="{width:.1f}" height="20" fill="{colour}"/>'
        f'<text x="{LEFT + width + 6:.1f}" y="{top + 15}">{label}</text>'
    )


def main() -> None:
    rows = ROW.findall((DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    scale = WIDEST / max(float(row[2]) for row in rows)
    height = 40 + PAIR_HEIGHT * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="22" font-weight="bold">Text to vectors: 17 million words, 2 cores</text>',
    ]
    for number, (model, peer, theirs, ours, ratio) in enumerate(rows):
        top = 40 + PAIR_HEIGHT * number
        parts += [
            f'<text x="10" y="{top + 26}">{model}</text>',
            bar(top, scale * float(theirs), "#b8bec6", f"{peer}, {theirs} s"),
            bar(top + 22, scale * float(ours), "#1f6feb", f"wordvane, {ours} s: {ratio} as fast"),
        ]
    (DOCS / "speed.svg").write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
