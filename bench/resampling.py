#!/usr/bin/env python3
"""Times resample, argmax and the value steps beside their peers, and checks every output."""

import sys
from functools import partial

import numpy
from anatomy import COARSE, AnatomyImage
from comparison import Comparison, parse_arguments
from either_device import device_parser, open_device
from images import Array, Shape
from machine import Cpu, Machine
from operations import Method, Peer
from peers_resampling import array_methods, ndimage_resampling, simpleitk_resampling
from peers_torch import Torch
from report import Report
from resampling_checks import resampling_agrees
from resampling_operations import Rotation, ValueStep, Zoom
from workloads import Workload

CLASSES = 62
# The 118 classes of a whole-body network at 1.5 mm, brought back to a scan of 512x512x600.
PREDICTION = Workload(
    Zoom("linear argmax", (512 / 267, 512 / 267, 600 / 400)),
    AnatomyImage("scores", (118, 400, 267, 267), "float16"),
)


def tables(shape: Shape) -> dict[str, list[Workload]]:
    ct, halved = AnatomyImage("ct", shape, "float32"), tuple(length // 2 for length in shape)
    return {
        "Resampling": [
            *(Workload(Zoom("linear", factor), ct) for factor in (0.5, 1.25)),
            Workload(Zoom("linear", 1.25), ct.of("int16")),
            Workload(Rotation(), ct),
            Workload(Rotation(outside=-1024), ct),
            Workload(Zoom("cubic", 1.25), ct),
            Workload(Zoom("labels", 2), AnatomyImage("labels", halved, "uint8")),
        ],
        "Scores to labels": [
            Workload(
                Zoom("linear argmax", 4), AnatomyImage("scores", (CLASSES, *COARSE), "float32")
            ),
            PREDICTION,
        ],
        "Values": [
            *(
                Workload(ValueStep(name), image)
                for name in ("clip", "normalize")
                for image in (ct, ct.of("int16"))
            ),
            *(Workload(ValueStep(name), ct) for name in ("cast", "plus")),
            Workload(ValueStep("argmax"), AnatomyImage("scores", (CLASSES, *halved), "float32")),
        ],
    }


class ResamplingComparison(Comparison):
    def agrees(self, workload: Workload, method: Method, ours: Array, theirs: Array) -> bool:
        image = self.array(workload.image)
        return resampling_agrees(self.machine.xp, workload.operation, image, method, ours, theirs)


def peers_on(machine: Machine, threads: int) -> dict[str, Peer]:
    torch = Torch(machine.xp, threads)
    in_torch = {"PyTorch": torch.methods, "PyTorch in batches": torch.batch_methods}
    if isinstance(machine, Cpu):
        return {
            "SimpleITK": partial(simpleitk_resampling, threads),
            "SciPy": partial(array_methods, numpy, "scipy.ndimage"),
            **in_torch,
        }
    return {
        "cuCIM": partial(ndimage_resampling, machine.xp, "cucim.skimage._vendored.ndimage"),
        "CuPy": partial(array_methods, machine.xp, "cupyx.scipy.ndimage"),
        **in_torch,
    }


def main() -> int:
    arguments = parse_arguments(device_parser(__doc__, threads=2))
    machine, shape, hardware = open_device(arguments)
    report, peers = Report(arguments, hardware), peers_on(machine, arguments.threads)
    comparison = ResamplingComparison(report, arguments, machine, peers)
    for table, workloads in tables(shape).items():
        comparison.run(table, workloads)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
