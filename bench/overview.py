#!/usr/bin/env python3
"""Times everyday operations on a CT beside the fastest peer of each. chart.py draws the result."""

import sys

import filters
import labels
import resampling
from anatomy import AnatomyImage
from comparison import Comparison, parse_arguments
from either_device import device_parser, open_device
from filter_comparison import FilterComparison
from peers_cpu import cpu_peers
from peers_labels import sorted_stats
from report import Report
from resampling_operations import Zoom
from workloads import DISTANCE, FILL, GAUSSIAN, GROW, LABEL, MEDIAN, THRESHOLD, Workload

TABLE = "Overview"


def main() -> int:
    arguments = parse_arguments(device_parser(__doc__, threads=2))
    machine, shape, hardware = open_device(arguments)
    report, threads = Report(arguments, hardware), arguments.threads
    if arguments.device == "cpu":
        peers, sorter = cpu_peers(threads), "NumPy"
    else:
        from peers_gpu import GPU_PEERS

        peers, sorter = GPU_PEERS, "CuPy"

    # Each operation has the peers and the checks of the suite that it comes from.
    shared = report, arguments, machine
    basic = Comparison(*shared, peers)
    zoom = resampling.ResamplingComparison(*shared, resampling.peers_on(machine, threads))
    vessels = FilterComparison(*shared, filters.peers_on(machine, threads))
    parts = labels.LabelComparison(*shared, labels.peers_on(machine, threads)[labels.COMPONENTS])
    # The peer `ndimage` is several times slower than sorting.
    figures = labels.LabelComparison(*shared, {sorter: sorted_stats})

    ct, organs = AnatomyImage("ct", shape), AnatomyImage("labels", shape, "uint8")
    rows = [
        ("Gaussian, sigma 1 voxel", basic, GAUSSIAN, ct.of("float32")),
        ("Median, 3 voxels wide", basic, MEDIAN, ct),
        ("Resample, linear by 1.25", zoom, Zoom("linear", 1.25), ct.of("float32")),
        ("Vesselness, 3 scales", vessels, filters.VESSELNESS, filters.block_on(machine)),
        ("Threshold", basic, THRESHOLD, ct),
        ("Grow a region", basic, GROW, ct),
        ("Label components", basic, LABEL, ct.of("mask")),
        ("Fill holes", basic, FILL, ct.of("mask")),
        ("Distance map", basic, DISTANCE, ct.of("mask")),
        ("Largest part of each label", parts, labels.KEEP, organs),
        ("Statistics of each label", figures, figures.stats("int16"), organs),
    ]
    for name, comparison, operation, image in rows:
        comparison.summarize(TABLE, Workload(operation, image), name)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
