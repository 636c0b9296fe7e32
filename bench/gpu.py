#!/usr/bin/env python3
"""Times voxhalo beside CuPy, cuCIM and NPP on one GPU, and checks every output."""

import sys
from dataclasses import replace

from contest import Contest, contest_parser
from images import Image
from machine import MIB
from machine_gpu import Gpu, GpuFromHost, describe_gpu
from operations import Operation
from peers_gpu import cucim_routes, cupy_host_routes, cupy_routes
from peers_npp import npp_routes
from processes import describe_cpu
from report import Report
from workloads import (
    CLIFF_TARGET,
    DILATE,
    DISTANCE,
    FILL,
    GROW,
    LABEL,
    MEDIAN,
    OTSU,
    THRESHOLD,
    Workload,
    general_cases,
    hard_patterns,
    main_steps,
)

CUBE = Image("chest", (512, 512, 512))
THIN = Image("chest", (64, 512, 512))  # for windows on which the peers are slow
ODD_SHAPE = (301, 509, 511)
PICTURE = Image("chest", (8192, 8192), "uint16")
BODY, NOISE = CUBE.of("mask"), Image("noise", CUBE.shape, "mask")
SLAB_MIB = 128

HEADLINES = [
    *(Workload(Operation("gaussian", sigma), CUBE.of("float32"), 12) for sigma in (1, 2, 4, 8)),
    Workload(Operation("gaussian", 2), PICTURE.of("float32"), 3.5),
    Workload(MEDIAN, CUBE, 30),
    Workload(MEDIAN, CUBE.of("float32"), 9),
    Workload(Operation("median", 5), CUBE, 40),
    *(Workload(Operation("median", width), PICTURE, 3) for width in (3, 5)),
    *(Workload(Operation("median", width), PICTURE, 10) for width in (7, 15)),
    Workload(THRESHOLD, CUBE, 10),
    Workload(OTSU, CUBE, 15),
    Workload(GROW, CUBE, 10),
    Workload(LABEL, BODY, 6),
    Workload(Operation("label", 26), BODY, 10),
    Workload(LABEL, NOISE, 3),
    Workload(FILL, BODY, 12),
    Workload(DISTANCE, BODY, 2.5),
    Workload(DILATE, BODY, 10),
]
CLIFFS = [
    *(Workload(Operation("median", width), THIN, CLIFF_TARGET) for width in (7, 9)),
    Workload(Operation("median", 9), PICTURE, CLIFF_TARGET),
    Workload(Operation("gaussian", 16), CUBE.of("float32"), CLIFF_TARGET),
]
OTHER_STEPS = [
    Workload(Operation("hysteresis"), CUBE),
    *(Workload(Operation("largest"), mask) for mask in (BODY, NOISE)),
]
FROM_HOST = [replace(each, target=3) for each in main_steps(CUBE)]
IN_SLABS = [each for each in FROM_HOST if each.operation != DISTANCE]  # which needs whole volumes


def main() -> int:
    arguments = contest_parser(__doc__).parse_args()
    report = Report(arguments, f"{describe_gpu()}; {describe_cpu()}")
    peers = {"CuPy": cupy_routes, "cuCIM": cucim_routes, "NPP": npp_routes}
    contest = Contest(report, arguments, Gpu(), peers)
    contest.run("Headlines", HEADLINES)
    contest.run("General cases", general_cases(CUBE.shape, ODD_SHAPE))
    contest.run("Cliffs", CLIFFS)
    contest.run("Hard patterns", hard_patterns(CUBE.shape))
    contest.run("Other steps", OTHER_STEPS)
    contest.run("Real CT", contest.scan_workloads())

    host_peers = {"CuPy": cupy_host_routes}
    Contest(report, arguments, GpuFromHost(), host_peers).run("Host to host", FROM_HOST)
    in_slabs = Contest(report, arguments, GpuFromHost(SLAB_MIB * MIB), host_peers)
    in_slabs.run(f"Host to host in {SLAB_MIB} MiB of GPU memory", IN_SLABS)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
