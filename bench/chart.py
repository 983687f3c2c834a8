#!/usr/bin/env python3
"""Reads what `yardstick.py --json` printed, and prints the headline ratios as an SVG chart.

If a workload comes twice, the later line counts.
"""

import argparse
import json
import sys
from html import escape
from operator import itemgetter

from peers import TITLES
from workloads import HEADLINE

WIDTH = 720
BARS_LEFT = 100
LONGEST_BAR = 430
TOP = 56
ROW = 24


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 13}"{style}>{escape(words)}</text>'


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    latest = {result["workload"]: result for result in map(json.loads, sys.stdin)}
    if missing := [name for name in HEADLINE if name not in latest]:
        sys.exit(f"the input has no line for {', '.join(missing)}")
    results = sorted((latest[name] for name in HEADLINE), key=itemgetter("ratio"))[::-1]
    machines = {result["machine"] for result in results}
    if len(machines) > 1:
        sys.exit(f"the lines are from several machines: {'; '.join(machines)}")

    scale = LONGEST_BAR / max(1, results[0]["ratio"])
    bottom = TOP + ROW * len(results)
    grey = ' fill="#59636e"'
    shapes = [
        text(12, 8, "Millrace's speed, as a multiple of the fastest peer's", ' font-weight="bold"'),
        text(12, 26, machines.pop(), grey),
    ]
    for y, result in zip(range(TOP, bottom, ROW), results, strict=True):
        length = scale * result["ratio"]
        _, peer = min((result["seconds"][peer], peer) for peer in result["versions"])
        label = f"{result['ratio']:.1f}× {TITLES[peer]}"
        shapes += [
            text(12, y, result["workload"]),
            f'<rect x="{BARS_LEFT}" y="{y}" width="{length:.0f}" height="17" fill="#1f6feb"/>',
            text(BARS_LEFT + max(length, scale) + 6, y, label),
        ]
    level = BARS_LEFT + scale
    shapes += [
        f'<path d="M{level:.0f} {TOP - 4}V{bottom}" stroke="#1f2328" stroke-dasharray="3"/>',
        text(level, bottom + 2, "as fast", f'{grey} text-anchor="middle"'),
    ]
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + ROW}">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print('<g font-family="sans-serif" font-size="13" fill="#1f2328">', *shapes, "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
