#!/usr/bin/env python3
"""Times voxhalo beside the CPU libraries, all on the same cores, and checks every output."""

import sys

from anatomy import HALF
from comparison import Comparison, add_threads, comparison_parser, parse_arguments
from images import Image
from label_growth import GrowLabels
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
    on_scan,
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
    add_threads(parser, 2)
    arguments = parse_arguments(parser)
    pin(arguments.threads)
    report = Report(arguments, f"{describe_cpu()}; {arguments.threads} threads")
    comparison = Comparison(report, arguments, Cpu(arguments.threads), cpu_peers(arguments.threads))
    comparison.run("Headlines", HEADLINES)
    comparison.run("General cases", general_cases(THIN.shape, ODD_SHAPE))
    comparison.run("Large windows", LARGE_WINDOWS)
    comparison.run("Hard patterns", hard_patterns(THIN.shape))
    comparison.run("Pictures", PICTURES)
    comparison.run("Other steps", OTHER_STEPS)
    comparison.run("Real CT" if arguments.scan else "Synthetic CT", on_scan(HALF))
    comparison.peers = {}
    comparison.run("Without a peer", [Workload(GrowLabels(library=comparison.library), VOLUME)])
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
