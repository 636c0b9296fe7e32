#!/usr/bin/env python3
"""Times resample, argmax and the value steps beside their peers, and checks every output."""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy
from anatomy import COARSE, Anatomy, AnatomyImage, synthetic_anatomy
from comparison import Comparison, comparison_parser
from images import Array, Shape
from machine import Cpu, Machine
from operations import Method, Peer
from peers_resampling import array_methods, ndimage_resampling, simpleitk_resampling
from peers_torch import Torch
from processes import describe_cpu, pin
from report import Report
from resampling_checks import resampling_agrees
from resampling_operations import Rotation, ValueStep, Zoom
from workloads import Workload

HALF, FULL = (tuple(factor * length for length in COARSE) for factor in (2, 4))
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


def on_cpu(threads: int) -> tuple[str, Machine, dict[str, Peer]]:
    pin(threads)
    peers: dict[str, Peer] = {
        "SimpleITK": partial(simpleitk_resampling, threads),
        "SciPy": partial(array_methods, numpy, "scipy.ndimage"),
    }
    return f"{describe_cpu()}; {threads} threads", Cpu(threads), peers


def on_gpu() -> tuple[str, Machine, dict[str, Peer]]:
    from machine_gpu import Gpu, describe_gpu

    peers: dict[str, Peer] = {
        "cuCIM": partial(ndimage_resampling, Gpu.xp, "cucim.skimage._vendored.ndimage"),
        "CuPy": partial(array_methods, Gpu.xp, "cupyx.scipy.ndimage"),
    }
    return f"{describe_gpu()}; {describe_cpu()}", Gpu(), peers


def parse_arguments() -> argparse.Namespace:
    parser = comparison_parser(__doc__, "a real CT of about 3 mm, in place of the synthetic one")
    parser.add_argument("--labels", metavar="FILE", type=Path, help="its labels, up to 255")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="default cpu")
    parser.add_argument(
        "--threads", metavar="N", type=int, default=2, help="for all on the CPU; default 2"
    )
    arguments = parser.parse_args()
    if bool(arguments.scan) != bool(arguments.labels):
        parser.error("give both --scan and --labels, or neither")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    is_cpu = arguments.device == "cpu"
    hardware, machine, peers = on_cpu(arguments.threads) if is_cpu else on_gpu()
    torch = Torch(machine.xp, arguments.threads)
    peers |= {"PyTorch": torch.methods, "PyTorch in batches": torch.batch_methods}
    report = Report(arguments, f"{hardware}; {'real' if arguments.scan else 'synthetic'} CT")
    comparison = ResamplingComparison(report, arguments, machine, peers)
    if arguments.scan:
        comparison.scan = Anatomy(comparison.scan, comparison.library.read(arguments.labels))
    else:
        comparison.scan = synthetic_anatomy()
    for table, workloads in tables(HALF if is_cpu else FULL).items():
        comparison.run(table, workloads)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
