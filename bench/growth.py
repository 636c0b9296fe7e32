"""A table of how voxhalo's time and memory grow with ten times the voxels."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

from checks import agrees
from images import Array, Image
from library import Library
from machine import Cost, Machine
from operations import Method, Operation
from report import FAILED, OK, WRONG, Report, warn
from workloads import Workload

SIZE_COLUMNS = ("1x, ms", "10x, ms", "Time growth", "1x, MiB", "10x, MiB", "Memory growth")

Reference: TypeAlias = Callable[[Operation, Array], Method]


def tenfold(image: Image) -> Image:
    depth, height, width = image.shape
    return replace(image, shape=(depth * 5 // 2, height * 2, width * 2))


def growth(small: Cost, large: Cost) -> tuple[float | None, ...]:
    """The cells of SIZE_COLUMNS."""
    memory = large.peak_mib / small.peak_mib if small.peak_mib and large.peak_mib else None
    return small.ms, large.ms, large.ms / small.ms, small.peak_mib, large.peak_mib, memory


def size_table(
    report: Report,
    table: str,
    library: Library,
    machine: Machine,
    reference: Reference,
    rows: list[Workload],
    scan: Array = None,
) -> None:
    array = lru_cache(2)(lambda image: machine.make(image, scan))

    def measure(operation: Operation, image: Array) -> tuple[Cost, bool]:
        steps, images = operation.steps(image), operation.arguments(image)
        cost, ours = machine.measure(machine.voxhalo(library, steps, image, images))
        method = reference(operation, image)
        return cost, agrees(machine.xp, operation, method, ours, method.to_array(method.run()))

    for workload in (each for each in rows if report.wants(table, each)):
        try:
            small, small_right = measure(workload.operation, array(workload.image))
            large, large_right = measure(workload.operation, array(tenfold(workload.image)))
        except (RuntimeError, MemoryError) as error:
            warn(str(workload), error)
            report.add(table, workload, dict.fromkeys(SIZE_COLUMNS), FAILED)
            continue
        cells = dict(zip(SIZE_COLUMNS, growth(small, large), strict=True))
        report.add(table, workload, {**cells}, OK if small_right and large_right else WRONG)
