#!/usr/bin/env python3
"""Times watershed, split, skeleton and mesh beside their peers, and on the hardest images."""

import sys
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from anatomy import nearest_labels
from comparison import Comparison, parse_arguments
from either_device import device_parser, open_device
from growth import size_table
from images import Array, Shape
from machine import ColdCpu
from operations import Method, Peer
from peers_shapes import simpleitk_shapes, skimage_shapes, zmesh_shapes
from report import Report
from shape_checks import enclosed_volume, topology, triangles_in
from shape_operations import Mesh, Plain, ShapeImage, Watershed, far_corners
from workloads import Workload

SPLIT, SKELETON = Plain("split"), Plain("skeleton")
MESHES = (("mesh", "bone.stl"), ("mesh", "bone.ply"), ("mesh --smooth 10", "bone.stl"))


class ShapeComparison(Comparison):
    def is_right(self, workload: Workload, ours: Array) -> bool:
        operation, image = workload.operation, self.array(workload.image)
        if isinstance(operation, Mesh):
            written = operation.path.read_bytes()
            self.reference(operation, image).run()
            return operation.path.read_bytes() == written
        if operation == SKELETON and self.peers and topology(ours) != topology(image):
            return False
        return self.equals_reference(workload, ours)

    def agrees(self, workload: Workload, method: Method, ours: Array, theirs: Array) -> bool:
        operation = workload.operation
        if isinstance(operation, Mesh):
            own = enclosed_volume(triangles_in(operation.path))
            return abs(abs(enclosed_volume(theirs)) - own) <= method.tolerance * own
        if operation == SKELETON:
            return bool(abs(theirs.sum() / ours.sum() - 1) <= method.tolerance)
        return bool((ours != theirs).mean() <= method.tolerance)

    def ordinary(self, shape: Shape) -> list[Workload]:
        organs = Watershed("watershed", seeds=cache(partial(nearest_labels, self.scan)))
        bone = ShapeImage("bone", shape, "uint8")
        relief = ShapeImage("gradient", shape, "float32")
        return [Workload(organs, relief), Workload(SPLIT, bone), Workload(SKELETON, bone)]


def hardest(workload: Workload) -> list[Workload]:
    operation = workload.operation
    if isinstance(operation, Watershed):
        operation = Watershed("watershed from two corners", seeds=far_corners)
    images = [replace(workload.image, pattern=each) for each in ("serpentine", "constant")]
    return [Workload(operation, image, workload) for image in images]


def cpu_peers(threads: int) -> dict[str, Peer]:
    return {
        "scikit-image": skimage_shapes,
        "SimpleITK": partial(simpleitk_shapes, threads),
        "zmesh": zmesh_shapes,
    }


def main() -> int:
    arguments = parse_arguments(device_parser(__doc__, threads=1))  # as all peers use
    is_cpu = arguments.device == "cpu"
    machine, shape, hardware = open_device(arguments)
    report, peers = Report(arguments, hardware), cpu_peers(arguments.threads) if is_cpu else {}
    comparison = ShapeComparison(report, arguments, machine, peers)
    steps = comparison.ordinary(shape)
    with tempfile.TemporaryDirectory() as folder:
        meshes = [
            Workload(Mesh(name, path=Path(folder, file)), steps[-1].image)
            for name, file in (MESHES if is_cpu else ())
        ]
        comparison.run("Shapes", steps + meshes)
        comparison.peers = {}
        comparison.run(
            "Hardest images", [row for each in steps + meshes[:1] for row in hardest(each)]
        )
    machine = ColdCpu(arguments.threads) if is_cpu else machine
    rows = [each.shrunk(arguments.shrink * 2) for each in steps]
    size_table(
        report,
        "Ten times the voxels",
        comparison.library,
        machine,
        comparison.reference,
        rows,
        comparison.scan,
    )
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
