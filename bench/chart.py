#!/usr/bin/env python3
"""Reads what yardstick.py printed for 1 GB on 2 cores, and prints it as an SVG chart."""

import argparse
import re
import sys
from html import escape

NAMES = {"mrctl": "Millrace", "duckdb": "DuckDB", "polars": "Polars"}
WIDTH = 720
BARS_LEFT = 180
LONGEST_BAR = 470
ROW = 20
GAP = 14


def text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y + 13}" font-weight="{weight}">{escape(words)}</text>'


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    shapes = [text(12, 10, "Seconds for 1 GB on 2 cores. Each job has its own scale.", "bold")]
    y = 10 + ROW + GAP
    for line in sys.stdin:
        workload, cells = line.split(maxsplit=1)
        times = {name: float(s) for name, s in re.findall(r"(\w[\w ]*?) ([\d.]+) s", cells)}
        shapes.append(text(12, y, workload, "bold"))
        for name, seconds in times.items():
            length = LONGEST_BAR * seconds / max(times.values())
            fill = "#1f6feb" if name == "mrctl" else "#afb8c1"
            shapes += [
                text(104, y, NAMES.get(name, name)),
                f'<rect x="{BARS_LEFT}" y="{y}" width="{length:.0f}" height="16" fill="{fill}"/>',
                text(BARS_LEFT + length + 6, y, f"{seconds:.2f}"),
            ]
            y += ROW
        y += GAP
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print('<g font-family="sans-serif" font-size="13" fill="#1f2328">', *shapes, "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
