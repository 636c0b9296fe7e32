#!/usr/bin/env python3
"""Draws the suites' JSON: the speed-up over the fastest peer, and the speed-up by CPU threads."""

import argparse
import json
import re
from pathlib import Path
from typing import Any, TypeAlias

from matplotlib import pyplot, ticker

Axes: TypeAlias = Any
Rows: TypeAlias = list[dict[str, Any]]

BAR, INK, FAINT = "#2a78b5", "#222222", "#dddddd"
BAR_INCHES, TITLE_INCHES, THREADS_INCHES = 0.24, 0.8, 3
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "svg.fonttype": "none",
    "svg.hashsalt": "voxhalo",  # the same figures give the same file
}
TIMES = ticker.StrMethodFormatter("{x:g}\N{MULTIPLICATION SIGN}")


def short_name(workload: str) -> str:
    """Without the usual image and its size."""
    name = re.sub(r" \d+x\d+x\d+$| chest| mask", "", workload)
    return re.sub(r"\d+x\d+$", "2D", name)


def caption(row: dict[str, Any]) -> str:
    text = f"{TIMES(float(format(row['Ratio'], '.3g')))} {row['Fastest'].split()[0]}"
    if to_igzip := row.get("Time / igzip"):
        text += f"\n{TIMES(round(to_igzip, 1))} igzip's time"
    return text


def draw_ratios(axes: Axes, title: str, rows: Rows) -> None:
    for place, row in enumerate(rows):
        ratio = row["Ratio"]
        axes.barh(place, ratio - 1, 0.7, 1, color=BAR)
        axes.text(1.08 * max(ratio, 1), place, caption(row), va="center_baseline", size=8)
    ratios = [row["Ratio"] for row in rows]
    longest = max(*ratios, 1)
    axes.set(xscale="log", xlim=(min(*ratios, 1), 6 * longest**1.3), ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), [short_name(row["Workload"]) for row in rows])
    axes.xaxis.set(major_formatter=TIMES, minor_locator=ticker.NullLocator())
    axes.tick_params(left=False)
    axes.grid(axis="x", color=FAINT)
    axes.set_title(title)


def draw_threads(axes: Axes, rows: Rows) -> None:
    counts = [int(column.split(",")[0]) for column in rows[0] if column.endswith(", ms")]
    axes.plot(counts, counts, color=INK, linestyle=":", linewidth=1, label="linear")
    for row in rows:
        speed_ups = [row["1, ms"] / row[f"{count}, ms"] for count in counts]
        axes.plot(counts, speed_ups, marker=".", label=short_name(row["Workload"]))
    axes.set(xscale="log", yscale="log", xlabel="Threads", title="CPU, over one thread")
    axes.set_xticks(counts, map(str, counts))
    axes.set_yticks(counts, map(TIMES, counts))
    axes.minorticks_off()
    axes.grid(color=FAINT)
    axes.legend(frameon=False, fontsize=8)


def read_table(path: Path, table: str) -> Rows:
    rows: Rows = json.loads(path.read_text())["tables"].get(table, [])
    if not (right := [row for row in rows if row["Verdict"] == "ok"]):
        raise SystemExit(f"{path} has no checked row in the table '{table}'")
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for suite in ("gpu", "cpu", "command", "scaling"):
        parser.add_argument(suite, type=Path, help=f"from {suite}.py --json")
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .svg or .png")
    arguments = parser.parse_args()
    columns = [
        {
            "GPU, data on the device": read_table(arguments.gpu, "Headlines"),
            "GPU, host array to host array": read_table(arguments.gpu, "Host to host"),
        },
        {
            "CPU": read_table(arguments.cpu, "Headlines"),
            "Whole command": read_table(arguments.command, "Whole command"),
        },
    ]
    threads = [
        row for row in read_table(arguments.scaling, "Threads") if "chest" in row["Workload"]
    ]

    pyplot.rcParams.update(STYLE)
    left, right = ([BAR_INCHES * len(rows) for rows in each.values()] for each in columns)
    height = max(sum(left), sum(right) + THREADS_INCHES) + 3 * TITLE_INCHES
    figure = pyplot.figure(figsize=(10, height), layout="constrained")
    figure.suptitle("Speed-up over the fastest peer")
    halves = figure.subfigures(1, 2)
    on_left = halves[0].subplots(2, height_ratios=left)
    *on_right, last = halves[1].subplots(3, height_ratios=[*right, THREADS_INCHES])
    panels = (columns[0] | columns[1]).items()
    for axes, (title, rows) in zip([*on_left, *on_right], panels, strict=True):
        draw_ratios(axes, title, rows)
    draw_threads(last, threads)
    figure.savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
