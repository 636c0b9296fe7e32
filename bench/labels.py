#!/usr/bin/env python3
"""Times --per-label, stats and compare beside their peers, and with few and with many labels."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy
from anatomy import AnatomyImage
from comparison import Comparison, parse_arguments
from either_device import device_parser, open_device
from images import Array, Shape
from label_operations import (
    Cells,
    Compare,
    PerLabel,
    Stats,
    renumbered,
    shifted,
    shifted_with_specks,
)
from machine import Cpu, Machine
from operations import Method, Operation, Peer
from peers_labels import (
    cc3d_components,
    cucim_components,
    monai_scores,
    ndimage_stats,
    sorted_stats,
)
from report import Report, print_once
from workloads import Workload

COMPONENTS, STATISTICS, SCORES = "Components", "Statistics", "Scores"
FEW, MANY, RENUMBERED = 100, 100_000, 4096
KEEP = PerLabel("keep --largest 1")
FIGURE_ERROR = 1e-4  # absolute and relative; the peers work in float32

Peers = Mapping[str, Mapping[str, Peer]]  # by table, and then by name


class LabelComparison(Comparison):
    def agrees(self, workload: Workload, method: Method, ours: Array, theirs: Array) -> bool:
        if isinstance(workload.operation, PerLabel) or ours.shape != theirs.shape:
            return super().agrees(workload, method, ours, theirs)
        same: Array = numpy.isclose(ours, theirs, FIGURE_ERROR, FIGURE_ERROR, equal_nan=True)
        if not same.all():
            row = same.all(axis=1).argmin()
            print_once(f"{workload}: a peer has {theirs[row].tolist()} for {ours[row].tolist()}")
        return bool(same.all())

    def stats(self, dtype: str) -> Stats:
        return Stats(
            f"stats of {dtype},", ct=lambda shape: self.array(AnatomyImage("ct", shape, dtype))
        )

    def by_label_count(self, shape: Shape) -> Iterator[Workload]:
        few = Cells("cells", shape, "int32", FEW)
        operations: list[Operation] = [
            KEEP,
            PerLabel("fill"),
            *(PerLabel(f"{step} --radius 1") for step in ("dilate", "erode", "close")),
            self.stats("int16"),
            Compare("compare", change=shifted),
        ]
        for workload in (Workload(operation, few) for operation in operations):
            yield from (workload, workload.varied(replace(few, count=MANY)))

    def tables(self, shape: Shape) -> dict[str, list[Workload]]:
        labels = AnatomyImage("labels", shape, "uint8")
        small, large = (Cells("cells", (side,) * 3, "int32", RENUMBERED) for side in (128, 256))
        independent = Workload(Compare("compare", change=renumbered), small)
        return {
            COMPONENTS: [Workload(each, labels) for each in (KEEP, PerLabel("label"))],
            STATISTICS: [Workload(self.stats(dtype), labels) for dtype in ("int16", "float32")],
            SCORES: [
                Workload(Compare("compare", change=change), labels)
                for change in (shifted, shifted_with_specks)
            ],
            "Number of labels": list(self.by_label_count(shape)),
            "Labels numbered independently": [independent, independent.varied(large)],
        }


def monai_peers(threads: int, ndimage: str) -> dict[str, Peer]:
    return {
        "MONAI": partial(monai_scores, threads, None),
        "MONAI in boxes": partial(monai_scores, threads, ndimage),
    }


def peers_on(machine: Machine, threads: int) -> Peers:
    if isinstance(machine, Cpu):
        ndimage = "scipy.ndimage"
        return {
            COMPONENTS: {"cc3d (labelling alone)": cc3d_components},
            STATISTICS: {"SciPy": partial(ndimage_stats, ndimage), "NumPy sort": sorted_stats},
            SCORES: monai_peers(threads, ndimage),
        }
    ndimage = "cupyx.scipy.ndimage"
    return {
        COMPONENTS: {"cuCIM": cucim_components},
        STATISTICS: {"CuPy ndimage": partial(ndimage_stats, ndimage), "CuPy sort": sorted_stats},
        SCORES: monai_peers(threads, ndimage),
    }


def main() -> int:
    arguments = parse_arguments(device_parser(__doc__, threads=1))  # as cc3d and SciPy use
    machine, shape, hardware = open_device(arguments)
    report, peers = Report(arguments, hardware), peers_on(machine, arguments.threads)
    comparison = LabelComparison(report, arguments, machine, {})
    for table, workloads in comparison.tables(shape).items():
        comparison.peers = {} if arguments.no_peers else peers.get(table, {})
        comparison.run(table, workloads)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
