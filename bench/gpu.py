#!/usr/bin/env python3
"""Times voxhalo beside CuPy on one GPU, checks that the outputs agree, and prints the ratios."""

import argparse
import re
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cupy
from library import Library
from workloads import CUBE, WORKLOADS, Array, Workload, chest

MAX_RUNS, MIN_RUNS, BUDGET_MS = 31, 3, 300


def median_ms(call: Callable[[], object]) -> float:
    """Times whole calls with CUDA events, after one that warms kernels and memory pools."""
    call()
    times: list[float] = []
    while len(times) < MIN_RUNS or (len(times) < MAX_RUNS and sum(times) < BUDGET_MS):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end))
    return statistics.median(times)


def agrees(workload: Workload, image: Array, ours: Array, theirs: Array) -> bool:
    if not workload.tolerance:
        return bool((ours == theirs).all())
    allowed = workload.tolerance * (float(image.max()) - float(image.min()))
    return bool(abs(ours - theirs).max() <= allowed)


def measure(workload: Workload, libraries: list[Library]) -> bool:
    image = workload.image()
    expected = workload.peer(image)
    peer_ms = median_ms(partial(workload.peer, image))
    cells = [workload.name, f"{peer_ms:.2f}"]
    all_right = True
    for library in libraries:
        run = library.prepare(workload.steps, image)
        right = agrees(workload, image, library.view(run(), image), expected)
        own_ms = median_ms(run)
        cells += [f"{own_ms:.3f}", f"{peer_ms / own_ms:.1f}" if right else "WRONG"]
        all_right &= right
    print("|", " | ".join(cells), "|", flush=True)
    return all_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, nargs="+", help="libvoxhalo.so; several to compare")
    parser.add_argument("--only", default="", help="a regular expression for workload names")
    arguments = parser.parse_args()
    workloads = [each for each in WORKLOADS if re.search(arguments.only, each.name)]
    if not workloads:
        parser.error("--only matches no workload")
    libraries = [Library(path) for path in arguments.library]

    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    source, target = chest(CUBE, "float32"), cupy.empty(CUBE, "float32")
    copy_ms = median_ms(partial(target.data.copy_from_device_async, source.data, source.nbytes))
    print(f"{card}, CuPy {cupy.__version__}; copying the float32 cube takes {copy_ms:.3f} ms\n")
    print("| Workload | CuPy, ms |" + " voxhalo, ms | Ratio |" * len(libraries))
    print("|---|" + "--:|" * (1 + 2 * len(libraries)))
    outcomes = [measure(workload, libraries) for workload in workloads]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
