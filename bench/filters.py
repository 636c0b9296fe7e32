#!/usr/bin/env python3
"""Times denoising, gradient, vesselness, grey dilation and bias beside their peers.

voxhalo's time includes its estimate of the noise, contrast or threshold. The peers are given that.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy
from anatomy import NOISE_HU
from comparison import parse_arguments
from either_device import device_parser, open_device
from filter_comparison import FilterComparison
from filter_images import Mri, NoisyCt, load_mri
from filter_operations import Bias, Denoising, Gradient, GreyDilation, Vesselness
from machine import Cpu, Machine
from operations import Peer
from peers_filters import cucim_filters, dipy_nlm, ndimage_filters, skimage_filters
from peers_filters_simpleitk import simpleitk_filters
from peers_torch_diffusion import TorchDiffusion
from report import Report
from workloads import Workload

CPU_BLOCK, GPU_BLOCK = (128,) * 3, (256,) * 3
DIFFUSE, VESSELNESS = Denoising("diffuse", 5), Vesselness(amount=(1, 2, 4))


def each_step(ct: NoisyCt, block: NoisyCt, mri: Mri) -> list[Workload]:
    return [
        Workload(DIFFUSE, ct),
        Workload(Denoising("nlm"), block),
        Workload(Denoising("bilateral", 1), block),
        Workload(Gradient(amount=1), ct),
        Workload(VESSELNESS, block),
        Workload(GreyDilation(amount=3), ct),
        Workload(Bias(extent=mri.extent), mri),
    ]


def with_variants(workload: Workload) -> list[Workload]:
    """The steps on the block are bound by arithmetic, so the type of their input hardly counts."""
    rows = [workload]
    if workload.image.pattern != "block":
        rows.append(replace(workload, image=workload.image.of("int16")))
    if workload.operation == DIFFUSE:
        rows.append(replace(workload, operation=replace(DIFFUSE, given_noise=NOISE_HU)))
    return rows


def block_on(machine: Machine) -> NoisyCt:
    return NoisyCt("block", CPU_BLOCK if isinstance(machine, Cpu) else GPU_BLOCK, "float32")


def peers_on(machine: Machine, threads: int) -> dict[str, Peer]:
    if isinstance(machine, Cpu):
        kinds = ("classic", "blockwise")
        return {
            "SimpleITK": partial(simpleitk_filters, threads),
            "SciPy": partial(ndimage_filters, numpy, "scipy.ndimage"),
            "scikit-image": skimage_filters,
            **{f"DIPY {each}": partial(dipy_nlm, threads, each) for each in kinds},
        }
    torch = TorchDiffusion(machine.xp, threads)
    return {
        "cuCIM": partial(cucim_filters, machine.xp),
        "CuPy": partial(ndimage_filters, machine.xp, "cupyx.scipy.ndimage"),
        "PyTorch": partial(torch.diffusion, False),
        "torch.compile": partial(torch.diffusion, True),
    }


def main() -> int:
    parser = device_parser(__doc__, threads=1)  # SciPy and scikit-image use only one.
    parser.add_argument(
        "--mri", metavar="FILE", type=Path, help="a real MRI, in place of the synthetic one"
    )
    arguments = parse_arguments(parser)
    machine, shape, hardware = open_device(arguments)
    report = Report(arguments, f"{hardware}, {'real' if arguments.mri else 'synthetic'} MRI")
    comparison = FilterComparison(report, arguments, machine, peers_on(machine, arguments.threads))
    mri = load_mri(comparison.library, arguments.mri)
    workloads = each_step(NoisyCt("ct", shape, "float32"), block_on(machine), mri)
    comparison.run("Filters", [row for each in workloads for row in with_variants(each)])
    comparison.report_findings("Agreement")
    comparison.run_tenfold("Ten times the voxels", workloads)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
