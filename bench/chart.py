#!/usr/bin/env python3
"""Draws the overview's speed-ups on a GPU and on a CPU, and prints them as one Markdown table."""

import argparse
import json
from pathlib import Path
from typing import Any, TypeAlias

from matplotlib import pyplot, ticker
from report import OK, cell_text

Axes: TypeAlias = Any
Rows: TypeAlias = dict[str, dict[str, Any]]  # by the operation's name

# There is no background, so these must stand out from both white and near black.
INK, BARS = "#767c85", {"GPU": "#2f81d6", "CPU": "#cf7a1d"}
WIDTH_INCHES, BAR_INCHES, MARGIN_INCHES = 9, 0.32, 1
STYLE = {
    "font.size": 11,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "voxhalo",  # the same figures give the same file
}
TIMES = "\N{MULTIPLICATION SIGN}"


def read_rows(path: Path) -> Rows:
    rows = json.loads(path.read_text())["tables"].get("Overview")
    if not rows:
        raise SystemExit(f"{path} is not from overview.py --json")
    for row in rows:
        if row["Verdict"] != OK or not row["Ratio"]:
            raise SystemExit(f"{path}: '{row['Workload']}' has no checked time beside a peer's")
    return {row["Workload"]: row for row in rows}


def speed_up(row: dict[str, Any]) -> str:
    ratio = row["Ratio"]
    return (f"{ratio:.0f}" if ratio >= 9.95 else f"{ratio:.1f}") + TIMES


def draw_bars(axes: Axes, device: str, rows: list[dict[str, Any]]) -> None:
    for place, row in enumerate(rows):
        axes.barh(place, row["Ratio"] - 1, 0.68, 1, color=BARS[device])
        end, beside = (max(row["Ratio"], 1), place), {"textcoords": "offset points"}
        axes.annotate(speed_up(row), end, (4, 0), va="center_baseline", weight="bold", **beside)
    axes.axvline(1, color=INK, linewidth=1)
    axes.xaxis.set(major_formatter=f"{{x:g}}{TIMES}", minor_locator=ticker.NullLocator())
    axes.grid(axis="x", color=INK, alpha=0.25)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=6)
    axes.set_title(device, loc="left", color=BARS[device], weight="bold")


def draw(devices: dict[str, Rows], names: list[str], output: Path) -> None:
    pyplot.rcParams.update(STYLE)
    size = (WIDTH_INCHES, BAR_INCHES * len(names) + MARGIN_INCHES)
    figure, panels = pyplot.subplots(
        1, len(devices), sharex=True, sharey=True, figsize=size, layout="constrained"
    )
    ratios = [1, *(row["Ratio"] for rows in devices.values() for row in rows.values())]
    limits = (0.97 * min(ratios), 1.2 * max(ratios) ** 1.2)  # with room for the figures
    panels[0].set(xscale="log", xlim=limits, ylim=(len(names) - 0.5, -0.5))
    panels[0].set_yticks(range(len(names)), names)
    for axes, (device, rows) in zip(panels, devices.items(), strict=True):
        draw_bars(axes, device, [rows[name] for name in names])
    figure.suptitle("Speed-up over the fastest other library, on a log scale", weight="bold")
    figure.savefig(output, metadata={"Date": None})


def print_table(devices: dict[str, Rows], names: list[str]) -> None:
    print("| Operation |", *(f"{each}, ms | Fastest peer, ms | Speed-up |" for each in devices))
    print("|---|" + "--:|---|--:|" * len(devices))
    for name in names:
        cells = [name]
        for row in (rows[name] for rows in devices.values()):
            peer = f"{row['Fastest']} {cell_text(row['Peer, ms'])}"
            cells += [cell_text(row["voxhalo, ms"]), peer, speed_up(row)]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", type=Path, help="from overview.py --device cuda --json")
    parser.add_argument("cpu", type=Path, help="from overview.py --device cpu --json")
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .svg or .png")
    arguments = parser.parse_args()
    devices = {"GPU": read_rows(arguments.gpu), "CPU": read_rows(arguments.cpu)}
    if unmatched := devices["GPU"].keys() ^ devices["CPU"].keys():
        raise SystemExit(f"only one of the files has {'; '.join(sorted(unmatched))}")
    names = list(devices["GPU"])
    draw(devices, names, arguments.output)
    print_table(devices, names)


if __name__ == "__main__":
    main()
