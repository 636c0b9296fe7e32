#!/usr/bin/env python3
"""Times what the installed Python package adds to a call of its own C library."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from images import Array
from library import Library
from processes import describe_cpu
from report import OK, WRONG, Report, suite_parser

import voxhalo

SIDES = (32, 512)
SECONDS, LEAST_PAIRS = 1, 10
SEED = (1, 2, 3)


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


def main() -> int:
    arguments = suite_parser(__doc__).parse_args()
    report = Report(arguments, describe_cpu())
    library = Library(Path(voxhalo.__file__).with_name("libvoxhalo-python.so"))
    steps: dict[str, Callable[..., Any]] = {
        "median --size 3": partial(voxhalo.median, size=3),
        f"grow --seed {','.join(map(str, SEED[::-1]))} --lower -500 --upper 100": partial(
            voxhalo.grow, seed=SEED, lower=-500, upper=100
        ),
    }
    for kind, wrap in array_wrappers().items():
        on_host = kind == "NumPy"
        arrays: Any = numpy if on_host else sys.modules["cupy"]
        device = "cpu" if on_host else "cuda"
        for side in (max(side // arguments.shrink, 8) for side in SIDES):
            ramp = arrays.arange(side, dtype="int16")
            array = ramp[:, None, None] - ramp[:, None] * 2 + ramp % 7
            for words, function in steps.items():
                workload = f"{words.split()[0]}, {kind}, {side}³ int16"
                if not report.wants("Python", workload):
                    continue
                in_c = library.prepare(words, array, device)
                in_python = partial(function, wrap(array), device=device)
                same = (in_c.to_array(in_c.run()) == arrays.asarray(in_python())).all()
                c_ms, python_ms = median_times(in_c.run, in_python)
                cells = {"C ms": c_ms, "Python ms": python_ms, "Added ms": python_ms - c_ms}
                report.add("Python", workload, {**cells}, OK if same else WRONG)
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
