#!/usr/bin/env python3
"""Times voxhalo beside the CPU libraries, all on the same cores, and checks every output."""

import sys

from comparison import Comparison, comparison_parser
from images import Image
from machine import Cpu
from operations import Operation
from peers_cpu import cpu_peers
from processes import describe_cpu, pin
from report import Report
from workloads import (
    DILATE,
    DISTANCE,
    FILL,
    GAUSSIAN,
    GROW,
    LABEL,
    MEDIAN,
    OTSU,
    THRESHOLD,
    Workload,
    general_cases,
    hard_patterns,
)

VOLUME = Image("chest", (128, 512, 512))
# On the whole volume, the peers would take most of an hour over the other tables.
THIN, ODD_SHAPE = Image("chest", (32, 512, 512)), (31, 509, 511)
SMALL = Image("chest", (16, 256, 256))
PICTURE = Image("chest", (2048, 2048), "uint16")

HEADLINES = [
    Workload(GAUSSIAN, VOLUME.of("float32")),
    Workload(MEDIAN, VOLUME),
    Workload(GROW, VOLUME),
    Workload(Operation("confidence"), VOLUME),
    Workload(LABEL, VOLUME.of("mask")),
    Workload(DISTANCE, VOLUME.of("mask")),
]
LARGE_WINDOWS = [
    *(Workload(Operation("median", width), SMALL) for width in (7, 9)),
    Workload(Operation("median", 9), PICTURE),
    Workload(Operation("gaussian", 16), VOLUME.of("float32")),
]
PICTURES = [
    Workload(Operation("gaussian", 2), PICTURE.of("float32")),
    *(Workload(Operation("median", width), PICTURE) for width in (3, 5)),
    Workload(Operation("median", 7), PICTURE.of("uint8")),
    *(Workload(each, PICTURE.of("mask")) for each in (Operation("label", 8), DISTANCE)),
]
OTHER_STEPS = [
    Workload(Operation("median", 5), SMALL),
    *(Workload(each, VOLUME) for each in (THRESHOLD, OTSU, Operation("hysteresis"))),
    *(Workload(each, THIN.of("mask")) for each in (Operation("largest"), FILL, DILATE)),
]


def main() -> int:
    parser = comparison_parser(__doc__)
    parser.add_argument("--threads", metavar="N", type=int, default=2, help="for all; default 2")
    arguments = parser.parse_args()
    pin(arguments.threads)
    report = Report(arguments, f"{describe_cpu()}; {arguments.threads} threads")
    comparison = Comparison(report, arguments, Cpu(arguments.threads), cpu_peers(arguments.threads))
    comparison.run("Headlines", HEADLINES)
    comparison.run("General cases", general_cases(THIN.shape, ODD_SHAPE))
    comparison.run("Large windows", LARGE_WINDOWS)
    comparison.run("Hard patterns", hard_patterns(THIN.shape))
    comparison.run("Pictures", PICTURES)
    comparison.run("Other steps", OTHER_STEPS)
    comparison.run("Real CT", comparison.scan_workloads())
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
