#!/usr/bin/env python3
"""How voxhalo's time and memory grow with the image, and how its time falls with CPU threads.

On a GPU each output is checked against CuPy's; on the CPU, against that of another thread count.
"""

import sys
from functools import lru_cache, partial
from pathlib import Path

import numpy
from growth import Reference, size_table
from images import Array, Image, Shape
from library import Library
from machine import ColdCpu, Cpu, Machine
from operations import Method, Operation
from processes import CORES, describe_cpu
from report import OK, WRONG, Report, Row, suite_parser, warn
from workloads import DISTANCE, GROW, LABEL, Workload, main_steps

GPU_SHAPE, CPU_SHAPE = (512, 512, 512), (128, 512, 512)
THREADS = (1, 2, 4, 8, 16)


def workloads(shape: Shape) -> list[Workload]:
    return [
        *main_steps(Image("chest", shape)),
        Workload(GROW, Image("serpentine", shape)),
        Workload(LABEL, Image("checkerboard", shape, "mask")),
        *(Workload(each, Image("noise", shape, "mask")) for each in (LABEL, DISTANCE)),
    ]


def thread_table(report: Report, table: str, library: Library, rows: list[Workload]) -> None:
    array = lru_cache(1)(partial(Image.make, xp=numpy))
    counts = [count for count in THREADS if count <= len(CORES)]
    for workload in (each for each in rows if report.wants(table, each)):
        image = array(workload.image)
        steps = workload.operation.steps(image)
        machines = map(Cpu, counts)
        runs = [each.measure(each.voxhalo(library, steps, image, {})) for each in machines]
        costs, outputs = zip(*runs, strict=True)
        cells: Row = {f"{count}, ms": cost.ms for count, cost in zip(counts, costs, strict=True)}
        cells |= {"Speed-up": costs[0].ms / costs[-1].ms, "MiB": costs[-1].peak_mib}
        same = all(numpy.array_equal(outputs[0], each) for each in outputs[1:])
        report.add(table, workload, cells, OK if same else WRONG)


def find_gpu() -> tuple[str, Machine, Reference] | None:
    try:
        from machine_gpu import Gpu, describe_gpu
        from peers_gpu import cupy_methods

        return describe_gpu(), Gpu(), lambda operation, image: next(cupy_methods(operation, image))
    except (ImportError, RuntimeError) as error:
        warn("skipping the GPU", error)
        return None


def main() -> int:
    parser = suite_parser(__doc__)
    parser.add_argument("library", type=Path, help="libvoxhalo.so")
    arguments = parser.parse_args()
    library, gpu = Library(arguments.library), find_gpu()
    report = Report(arguments, f"{gpu[0]}; {describe_cpu()}" if gpu else describe_cpu())
    on_gpu, on_cpu = (
        [each.shrunk(arguments.shrink) for each in workloads(shape)]
        for shape in (GPU_SHAPE, CPU_SHAPE)
    )

    def split_differently(operation: Operation, image: Array) -> Method:
        return library.prepare(operation.steps(image), image, "cpu", len(CORES) + 1)

    if gpu:
        size_table(report, "GPU, ten times the voxels", library, *gpu[1:], on_gpu)
    cpu = ColdCpu(len(CORES))
    size_table(report, "CPU, ten times the voxels", library, cpu, split_differently, on_cpu)
    thread_table(report, "Threads", library, on_cpu)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
