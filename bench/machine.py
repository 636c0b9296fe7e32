"""Where a benchmark's arrays live, and how a call's time and peak memory are measured there."""

import ctypes
import re
import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from images import Array, ArrayModule, Image
from library import Library
from operations import Arguments, Method

MIB = 2**20
MAX_RUNS, BUDGET_MS = 31, 150
FLUSH_BYTES = 512 * MIB
LONG_MS = 1000  # a first run as long as this gains nothing from being warm


@dataclass(frozen=True)
class Cost:
    ms: float
    peak_mib: float | None  # beyond the input, and with the output


class Machine(ABC):
    xp: ArrayModule
    compiles_on_first_call = False

    @abstractmethod
    def make(self, image: Image, scan: Array = None) -> Array: ...

    @abstractmethod
    def voxhalo(self, library: Library, steps: str, array: Array, images: Arguments) -> Method: ...

    @abstractmethod
    def timed(self, call: Callable[[], Any]) -> tuple[float, Any]: ...

    @abstractmethod
    def watch_memory(self) -> Callable[[], float | None]:
        """Returns a function that gives the peak MiB allocated after this call."""

    @abstractmethod
    def copier(self, input_bytes: int, output_bytes: int) -> Callable[[], object]:
        """Returns a call that only copies that many bytes, as a lower bound on time."""

    def measure(self, method: Method) -> tuple[Cost, Array]:
        """The first run's memory, the median time of the warm runs, and the last one's output."""
        peak = self.watch_memory()
        first_ms, output = self.timed(method.run)
        peak_mib = peak()
        times = [first_ms] if first_ms > LONG_MS else []
        while len(times) < MAX_RUNS and sum(times) < BUDGET_MS:
            del output  # so that the next run can reuse its memory
            ms, output = self.timed(method.run)
            times.append(ms)
        return Cost(statistics.median(times), peak_mib), method.to_array(output)

    def copy_ms(self, input_bytes: int, output_bytes: int) -> float:
        copy = self.copier(input_bytes, output_bytes)
        return min(self.timed(copy)[0] for _ in range(5))


def status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


class Cpu(Machine):
    xp = numpy

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.workers = ThreadPoolExecutor(threads)

    def make(self, image: Image, scan: Array = None) -> Array:
        return image.make(numpy, scan)

    def voxhalo(self, library: Library, steps: str, array: Array, images: Arguments) -> Method:
        return library.prepare(steps, array, "cpu", self.threads, images=images)

    def timed(self, call: Callable[[], Any]) -> tuple[float, Any]:
        start = time.perf_counter()
        output = call()
        return 1000 * (time.perf_counter() - start), output

    def watch_memory(self) -> Callable[[], float | None]:
        ctypes.CDLL(None).malloc_trim(0)  # Memory that malloc kept would be reused unseen.
        try:
            Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
        except OSError:
            return lambda: None
        before = status_mib("VmRSS")
        return lambda: status_mib("VmHWM") - before

    def copier(self, input_bytes: int, output_bytes: int) -> Callable[[], object]:
        share = (input_bytes + output_bytes) // 2 // self.threads
        targets, sources = numpy.ones((2, self.threads, share), "uint8")
        return lambda: list(self.workers.map(numpy.copyto, targets, sources))


class ColdCpu(Cpu):
    """Empties the caches before each run. A server's caches can hold a whole small volume."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self.empty_caches = self.copier(FLUSH_BYTES, FLUSH_BYTES)

    def timed(self, call: Callable[[], Any]) -> tuple[float, Any]:
        self.empty_caches()
        return super().timed(call)
