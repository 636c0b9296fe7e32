"""Measuring on the first GPU, with arrays that live there or on the host."""

import sys
from collections.abc import Callable
from typing import Any

import cupy
import cupyx
from images import Array, Image
from library import Library
from machine import MIB, Machine
from operations import Arguments, Method


def describe_gpu() -> str:
    return f"{cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}, CuPy {cupy.__version__}"


class Gpu(Machine):
    xp = cupy
    compiles_on_first_call = True

    def make(self, image: Image, scan: Array = None) -> Array:
        values = image.make(cupy, scan)
        # In the pool it would hold on to a larger block, whose rest a peer could use unseen.
        with cupy.cuda.using_allocator(None):
            return values.copy()

    def voxhalo(self, library: Library, steps: str, array: Array, images: Arguments) -> Method:
        return library.prepare(steps, array, "cuda", images=images)

    def timed(self, call: Callable[[], Any]) -> tuple[float, Any]:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        cupy.cuda.runtime.deviceSynchronize()
        start.record()
        output = call()
        end.record()
        end.synchronize()
        return cupy.cuda.get_elapsed_time(start, end), output

    def watch_memory(self) -> Callable[[], float | None]:
        """Each library pools what it frees, so what it holds afterwards is its peak."""
        cupy.get_default_memory_pool().free_all_blocks()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
        free_before = cupy.cuda.runtime.memGetInfo()[0]
        return lambda: float(free_before - cupy.cuda.runtime.memGetInfo()[0]) / MIB

    def copier(self, input_bytes: int, output_bytes: int) -> Callable[[], object]:
        size = (input_bytes + output_bytes) // 2
        source, target = cupy.empty(size, "uint8"), cupy.empty(size, "uint8")
        return lambda: target.data.copy_from_device_async(source.data, size)


class GpuFromHost(Gpu):
    """Calls take and give pageable host arrays. Peak memory is still the GPU's."""

    def __init__(self, gpu_memory: int = 0) -> None:
        self.gpu_memory = gpu_memory

    def make(self, image: Image, scan: Array = None) -> Array:
        return cupy.asnumpy(image.make(cupy, scan))

    def voxhalo(self, library: Library, steps: str, array: Array, images: Arguments) -> Method:
        return library.prepare(steps, array, "cuda", gpu_memory=self.gpu_memory, images=images)

    def copier(self, input_bytes: int, output_bytes: int) -> Callable[[], object]:
        size = max(input_bytes, output_bytes)  # The two directions can overlap.
        pinned, target = cupyx.empty_pinned(size, "uint8"), cupy.empty(size, "uint8")
        return lambda: target.set(pinned)
