"""The host's cores, and the wall time and peak memory of whole processes.

A child's peak memory is never reported as less than its parent's, so the suites that use `run`
do not load NumPy.
"""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CORES = sorted(os.sched_getaffinity(0))
MAX_RUNS = 15


def describe_cpu() -> str:
    name = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[0] if name else os.uname().machine}, {len(CORES)} cores"


def pin(cores: int) -> None:
    """Keeps this thread, and the threads and processes that it starts, to so many cores."""
    os.sched_setaffinity(0, CORES[:cores])


@dataclass(frozen=True)
class Run:
    ms: float
    cpu_ms: float
    peak_mib: float
    printed: str


def run(*command: object) -> Run:
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=printed, stderr=printed)
        _, status, usage = os.wait4(child.pid, 0)
        ms = 1000 * (time.perf_counter() - start)
        child.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        if child.returncode:
            raise RuntimeError(f"exit status {child.returncode}: {printed.read()}")
        cpu_ms = 1000 * (usage.ru_utime + usage.ru_stime)
        return Run(ms, cpu_ms, usage.ru_maxrss / 1024, printed.read())


def best_run(budget_ms: float, output: Path | None, *command: object) -> Run:
    """The quickest of the runs that start within the budget, each of which makes `output` anew."""
    runs: list[Run] = []
    while len(runs) < MAX_RUNS and sum(each.ms for each in runs) < budget_ms:
        if output:
            output.unlink(missing_ok=True)
        runs.append(run(*command))
    return min(runs, key=lambda each: each.ms)
