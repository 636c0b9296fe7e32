#!/usr/bin/env python3
"""Times denoising, gradient, vesselness, grey dilation and bias beside their peers.

voxhalo's time includes its estimate of the noise, contrast or threshold. The peers are given that.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy
from anatomy import FULL, HALF, NOISE_HU
from anatomy_comparison import anatomy_arguments, anatomy_parser
from filter_comparison import FilterComparison
from filter_images import Mri, NoisyCt, load_mri
from filter_operations import Bias, Denoising, Gradient, GreyDilation, Vesselness
from machine import Cpu, Machine
from operations import Peer
from peers_filters import cucim_filters, dipy_nlm, ndimage_filters, skimage_filters
from peers_filters_simpleitk import simpleitk_filters
from peers_torch_diffusion import TorchDiffusion
from processes import describe_cpu, pin
from report import Report
from workloads import Workload

CPU_BLOCK, GPU_BLOCK = (128,) * 3, (256,) * 3
DIFFUSE = Denoising("diffuse", 5)


def each_step(ct: NoisyCt, block: NoisyCt, mri: Mri) -> list[Workload]:
    return [
        Workload(DIFFUSE, ct),
        Workload(Denoising("nlm"), block),
        Workload(Denoising("bilateral", 1), block),
        Workload(Gradient(amount=1), ct),
        Workload(Vesselness(amount=(1, 2, 4)), block),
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


def on_cpu(threads: int) -> tuple[str, Machine, dict[str, Peer]]:
    pin(threads)
    peers: dict[str, Peer] = {
        "SimpleITK": partial(simpleitk_filters, threads),
        "SciPy": partial(ndimage_filters, numpy, "scipy.ndimage"),
        "scikit-image": skimage_filters,
        **{f"DIPY {each}": partial(dipy_nlm, threads, each) for each in ("classic", "blockwise")},
    }
    return f"{describe_cpu()}; {threads} threads", Cpu(threads), peers


def on_gpu(threads: int) -> tuple[str, Machine, dict[str, Peer]]:
    from machine_gpu import Gpu, describe_gpu

    torch = TorchDiffusion(Gpu.xp, threads)
    peers: dict[str, Peer] = {
        "cuCIM": partial(cucim_filters, Gpu.xp),
        "CuPy": partial(ndimage_filters, Gpu.xp, "cupyx.scipy.ndimage"),
        "PyTorch": partial(torch.diffusion, False),
        "torch.compile": partial(torch.diffusion, True),
    }
    return f"{describe_gpu()}; {describe_cpu()}", Gpu(), peers


def main() -> int:
    parser = anatomy_parser(__doc__, threads=1)  # SciPy and scikit-image use only one.
    parser.add_argument(
        "--mri", metavar="FILE", type=Path, help="a real MRI, in place of the synthetic one"
    )
    arguments = anatomy_arguments(parser)
    is_cpu = arguments.device == "cpu"
    hardware, machine, peers = (on_cpu if is_cpu else on_gpu)(arguments.threads)
    ct_kind, mri_kind = (
        "real" if each else "synthetic" for each in (arguments.scan, arguments.mri)
    )
    report = Report(arguments, f"{hardware}; {ct_kind} CT, {mri_kind} MRI")
    comparison = FilterComparison(report, arguments, machine, peers)
    workloads = each_step(
        NoisyCt("ct", HALF if is_cpu else FULL, "float32"),
        NoisyCt("block", CPU_BLOCK if is_cpu else GPU_BLOCK, "float32"),
        load_mri(comparison.library, arguments.mri),
    )
    comparison.run("Filters", [row for each in workloads for row in with_variants(each)])
    comparison.report_findings("Agreement")
    comparison.run_tenfold("Ten times the voxels", workloads)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
