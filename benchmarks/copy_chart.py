"""Draws the copy benchmark's one-thread results as an SVG chart.

python benchmarks/copy_chart.py results.json > docs/images/copy.svg

The input is what //benchmarks:copy writes with --benchmark_out.
"""

import argparse
import json
import math
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

SERIES = {
    "strake": ("Strake", "#0072b2"),
    "peer": ("Best peer", "#e69f00"),
}
PEERS = {"onednn": "oneDNN", "eigen": "Eigen", "opencv": "OpenCV", "libyuv": "libyuv"}
LABEL_WIDTH, PLOT_WIDTH, TOP, ROW_HEIGHT, BAR_HEIGHT = 300, 520, 64, 20, 8
TICK = 0.25

Shares = dict[str, float]  # Of memcpy's speed, by contender.


def read_shares(path: Path) -> dict[str, Shares]:
    """The cases that are not tiny, in the table's order."""
    times: dict[str, dict[str, float]] = defaultdict(dict)
    runs = json.loads(path.read_bytes())["benchmarks"]
    for run in sorted(runs, key=lambda run: int(run["family_index"])):
        case, contender, threads = run["run_name"].split("/")[:3]
        is_median = run.get("aggregate_name") == "median" or run["repetitions"] == 1
        if is_median and threads == "t1" and run.get("real_time"):
            times[case][contender] = run["real_time"]
    return {
        case: {
            name: row["memcpy"] / row[name]
            for name in ("strake", *PEERS)
            if name in row
        }
        for case, row in times.items()
        if {"memcpy", "strake"} <= row.keys() and "strake_planning" not in row
    }


def draw(cases: dict[str, Shares]) -> str:
    ticks = math.ceil(max(1, *(max(row.values()) for row in cases.values())) / TICK)
    unit = PLOT_WIDTH / (ticks * TICK)
    bottom = TOP + ROW_HEIGHT * len(cases)
    svg = ElementTree.Element(
        "svg",
        {
            "xmlns": "http://www.w3.org/2000/svg",
            "viewBox": f"0 0 {LABEL_WIDTH + PLOT_WIDTH + 50} {bottom + 30}",
            "font-family": "sans-serif",
        },
    )

    def box(x: float, y: float, width: float, height: float, fill: str) -> None:
        size = {"x": x, "y": y, "width": width, "height": height}
        ElementTree.SubElement(
            svg, "rect", {key: f"{value:.1f}" for key, value in size.items()}, fill=fill
        )

    def text(
        x: float, y: float, words: str, anchor: str = "start", size: int = 12
    ) -> None:
        place = {
            "x": f"{x:.1f}",
            "y": f"{y:.1f}",
            "text-anchor": anchor,
            "font-size": str(size),
        }
        ElementTree.SubElement(svg, "text", place).text = words

    box(0, 0, LABEL_WIDTH + PLOT_WIDTH + 50, bottom + 30, "white")
    text(LABEL_WIDTH, 22, "Speed as a share of memcpy's, on one thread")
    for i, (label, colour) in enumerate(SERIES.values()):
        box(LABEL_WIDTH + 90 * i, 36, 12, 12, colour)
        text(LABEL_WIDTH + 90 * i + 18, 46, label)
    for share in (tick * TICK for tick in range(ticks + 1)):
        x = LABEL_WIDTH + share * unit
        box(x, TOP - 4, 1, bottom - TOP + 4, "#444444" if share == 1 else "#dddddd")
        text(x, bottom + 16, f"{share:g}", "middle")
    for row, (case, shares) in enumerate(cases.items()):
        y = TOP + ROW_HEIGHT * row
        text(LABEL_WIDTH - 8, y + 12, case, "end")
        box(LABEL_WIDTH, y, shares["strake"] * unit, BAR_HEIGHT, SERIES["strake"][1])
        if peers := [name for name in PEERS if name in shares]:
            best = max(peers, key=shares.__getitem__)
            width = shares[best] * unit
            box(LABEL_WIDTH, y + BAR_HEIGHT, width, BAR_HEIGHT, SERIES["peer"][1])
            text(LABEL_WIDTH + width + 3, y + 2 * BAR_HEIGHT + 1, PEERS[best], size=9)
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, encoding="unicode")


def main() -> None:
    parser = argparse.ArgumentParser(description="Charts the copy benchmark.")
    parser.add_argument("results", type=Path, help="the file from --benchmark_out")
    path = parser.parse_args().results
    try:
        cases = read_shares(path)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(1, f"{path}: not Google Benchmark's JSON: {error}\n")
    if not cases:
        parser.exit(1, f"{path}: no large case has times for strake and memcpy\n")
    print(draw(cases))


if __name__ == "__main__":
    main()
