#!/usr/bin/env python3
"""Times voxhalo beside CuPy, cuCIM, NPP and pyclesperanto on one GPU, and checks every output."""

import sys

from anatomy import FULL
from comparison import Comparison, comparison_parser, parse_arguments
from images import Image
from label_growth import GrowLabels
from machine import MIB
from machine_gpu import Gpu, GpuFromHost, describe_gpu
from operations import Operation
from peers_clesperanto import clesperanto_methods
from peers_gpu import GPU_PEERS, cupy_host_methods
from processes import describe_cpu
from report import Report
from workloads import (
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
    on_scan,
)

CUBE = Image("chest", (512, 512, 512))
THIN = Image("chest", (64, 512, 512))  # for windows on which the peers are slow
ODD_SHAPE = (301, 509, 511)
PICTURE = Image("chest", (8192, 8192), "uint16")
BODY, NOISE = CUBE.of("mask"), Image("noise", CUBE.shape, "mask")
SLAB_MIB = 128

HEADLINES = [
    *(Workload(Operation("gaussian", sigma), CUBE.of("float32")) for sigma in (1, 2, 4, 8)),
    Workload(Operation("gaussian", 2), PICTURE.of("float32")),
    Workload(MEDIAN, CUBE),
    Workload(MEDIAN, CUBE.of("float32")),
    Workload(Operation("median", 5), CUBE),
    *(Workload(Operation("median", width), PICTURE) for width in (3, 5)),
    *(Workload(Operation("median", width), PICTURE) for width in (7, 15)),
    Workload(THRESHOLD, CUBE),
    Workload(OTSU, CUBE),
    Workload(GROW, CUBE),
    Workload(LABEL, BODY),
    Workload(Operation("label", 26), BODY),
    Workload(LABEL, NOISE),
    Workload(FILL, BODY),
    Workload(DISTANCE, BODY),
    Workload(DILATE, BODY),
]
LARGE_WINDOWS = [
    *(Workload(Operation("median", width), THIN) for width in (7, 9)),
    Workload(Operation("median", 9), PICTURE),
    Workload(Operation("gaussian", 16), CUBE.of("float32")),
]
OTHER_STEPS = [
    Workload(Operation("hysteresis"), CUBE),
    *(Workload(Operation("largest"), mask) for mask in (BODY, NOISE)),
]
FROM_HOST = main_steps(CUBE)
IN_SLABS = [each for each in FROM_HOST if each.operation != DISTANCE]  # which needs whole volumes


def main() -> int:
    arguments = parse_arguments(comparison_parser(__doc__))
    report = Report(arguments, f"{describe_gpu()}; {describe_cpu()}")
    comparison = Comparison(report, arguments, Gpu(), GPU_PEERS)
    comparison.run("Headlines", HEADLINES)
    comparison.run("General cases", general_cases(CUBE.shape, ODD_SHAPE))
    comparison.run("Large windows", LARGE_WINDOWS)
    comparison.run("Hard patterns", hard_patterns(CUBE.shape))
    comparison.run("Other steps", OTHER_STEPS)
    comparison.peers = {}
    comparison.run("Without a peer", [Workload(GrowLabels(library=comparison.library), CUBE)])

    on_ct = Comparison(report, arguments, Gpu(), GPU_PEERS | {"pyclesperanto": clesperanto_methods})
    on_ct.run("Real CT" if arguments.scan else "Synthetic CT", on_scan(FULL))

    host_peers = {"CuPy": cupy_host_methods}
    Comparison(report, arguments, GpuFromHost(), host_peers).run("Host to host", FROM_HOST)
    in_slabs = Comparison(report, arguments, GpuFromHost(SLAB_MIB * MIB), host_peers)
    in_slabs.run(f"Host to host in {SLAB_MIB} MiB of GPU memory", IN_SLABS)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
