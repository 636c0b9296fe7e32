#!/usr/bin/env python3
"""Times what the installed Python package adds to a call of its own C library.

On a GPU, it also times whole calls on CuPy arrays beside the fastest peer.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from comparison import Comparison
from images import Array, Image, interval, seed
from library import Library
from operations import Method, Operation
from processes import describe_cpu
from report import OK, WRONG, Report, suite_parser
from workloads import DISTANCE, FILL, GAUSSIAN, GROW, LABEL, MEDIAN, Workload

import voxhalo

SIDES = (32, 512)
SECONDS, LEAST_PAIRS = 1, 10
CUBE = Image("chest", (512, 512, 512))
WHOLE_CALLS = [
    *(Workload(Operation("gaussian", sigma), CUBE.of("float32")) for sigma in (1, 2, 4)),
    *(Workload(each, CUBE) for each in (MEDIAN, GROW)),
    *(Workload(each, CUBE.of("mask")) for each in (LABEL, FILL, DISTANCE)),
]


def python_call(operation: Operation, array: Array) -> Callable[..., Any]:
    """The step's function with the keywords for that array, as a user would write them."""
    if operation == GROW:
        lower, upper = interval(array)
        return partial(voxhalo.grow, seed=seed(array), lower=lower, upper=upper)
    keyword = {"gaussian": "sigma", "median": "size", "label": "connectivity"}.get(operation.name)
    function = getattr(voxhalo, operation.name)
    return partial(function, **({keyword: operation.amount} if keyword else {}))


class PythonComparison(Comparison):
    def own_method(self, library: Library, operation: Operation, image: Array) -> Method:
        return Method(partial(python_call(operation, image), image))


def array_wrappers() -> dict[str, Callable[[Array], Any]]:
    """For each array library, the function that wraps a NumPy or CuPy array without a copy."""
    kinds: dict[str, Callable[[Array], Any]] = {"NumPy": numpy.asarray}
    try:
        import cupy
        import torch

        if torch.cuda.is_available():
            print(torch.cuda.get_device_name())
            kinds |= {"PyTorch": torch.from_dlpack, "CuPy": cupy.asarray}
    except ImportError as error:
        print(f"Skipped the GPU: {error}", file=sys.stderr)
    return kinds


def median_times(*calls: Callable[[], object]) -> list[float]:
    """The calls alternate, so that changes in clock speed affect all of them equally."""
    times: list[list[float]] = [[] for _ in calls]
    end = time.perf_counter() + SECONDS
    while len(times[0]) < LEAST_PAIRS or time.perf_counter() < end:
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) * 1e3 for taken in times]


def added_times(
    report: Report, library: Library, kind: str, wrap: Callable[[Array], Any], side: int
) -> None:
    arrays, device = (numpy, "cpu") if kind == "NumPy" else (sys.modules["cupy"], "cuda")
    ramp = arrays.arange(side, dtype="int16")
    array = ramp[:, None, None] - ramp[:, None] * 2 + ramp % 7
    for operation in (GAUSSIAN, MEDIAN, GROW):
        workload = f"{operation.name}, {kind}, {side}³ int16"
        if not report.wants("Python", workload):
            continue
        in_c = library.prepare(operation.steps(array), array, device)
        in_python = partial(python_call(operation, array), wrap(array), device=device)
        same = (in_c.to_array(in_c.run()) == arrays.asarray(in_python())).all()
        c_ms, python_ms = median_times(in_c.run, in_python)
        cells = {"C ms": c_ms, "Python ms": python_ms, "Added µs": 1000 * (python_ms - c_ms)}
        report.add("Python", workload, {**cells}, OK if same else WRONG)


def whole_calls(report: Report, arguments: argparse.Namespace) -> None:
    from machine_gpu import Gpu
    from peers_gpu import GPU_PEERS

    comparison = PythonComparison(report, arguments, Gpu(), GPU_PEERS)
    for workload in WHOLE_CALLS:
        comparison.summarize("Whole calls on CuPy arrays", workload)


def main() -> int:
    parser, path = suite_parser(__doc__), Path(voxhalo.__file__).with_name("libvoxhalo-python.so")
    parser.set_defaults(library=[path], scan=None, no_peers=False)
    arguments = parser.parse_args()
    report, library, kinds = Report(arguments, describe_cpu()), Library(path), array_wrappers()
    for kind, wrap in kinds.items():
        for side in SIDES:
            added_times(report, library, kind, wrap, max(side // arguments.shrink, 8))
    if "CuPy" in kinds:
        whole_calls(report, arguments)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
