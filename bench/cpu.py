#!/usr/bin/env python3
"""Times voxhalo beside the CPU libraries, all on the same cores, and checks every output."""

import sys

from contest import Contest, contest_parser
from images import Image
from machine import Cpu
from operations import Operation
from peers_cpu import cpu_peers
from processes import describe_cpu, pin
from report import Report
from workloads import (
    CLIFF_TARGET,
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
    Workload(GAUSSIAN, VOLUME.of("float32"), 10),
    Workload(MEDIAN, VOLUME, 100),
    Workload(GROW, VOLUME, 15),
    Workload(Operation("confidence"), VOLUME, 50),
    Workload(LABEL, VOLUME.of("mask"), 2),
    Workload(DISTANCE, VOLUME.of("mask"), 3),
]
CLIFFS = [
    *(Workload(Operation("median", width), SMALL, CLIFF_TARGET) for width in (7, 9)),
    Workload(Operation("median", 9), PICTURE, CLIFF_TARGET),
    Workload(Operation("gaussian", 16), VOLUME.of("float32"), CLIFF_TARGET),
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
    parser = contest_parser(__doc__)
    parser.add_argument("--threads", metavar="N", type=int, default=2, help="for all; default 2")
    arguments = parser.parse_args()
    pin(arguments.threads)
    report = Report(arguments, f"{describe_cpu()}; {arguments.threads} threads")
    contest = Contest(report, arguments, Cpu(arguments.threads), cpu_peers(arguments.threads))
    contest.run("Headlines", HEADLINES)
    contest.run("General cases", general_cases(THIN.shape, ODD_SHAPE))
    contest.run("Cliffs", CLIFFS)
    contest.run("Hard patterns", hard_patterns(THIN.shape))
    contest.run("Pictures", PICTURES)
    contest.run("Other steps", OTHER_STEPS)
    contest.run("Real CT", contest.scan_workloads())
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
