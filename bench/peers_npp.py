"""The 2D filters of NVIDIA's NPP, called through ctypes."""

import ctypes
import os
from collections.abc import Iterator
from ctypes import Structure, byref, c_int, c_size_t, c_uint, c_void_p
from functools import cache
from pathlib import Path

import cupy
import numpy
from images import Array
from operations import Method, Operation

BORDER_REPLICATE = 2
CARD_PROPERTIES = (  # in the order of StreamContext
    "multiProcessorCount",
    "maxThreadsPerMultiProcessor",
    "maxThreadsPerBlock",
    "sharedMemPerBlock",
    "major",
    "minor",
)


class Pair(Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class StreamContext(Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("compute_major", c_int),
        ("compute_minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


@cache
def load() -> tuple[ctypes.CDLL, StreamContext]:
    folder = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"), "lib64")
    if not (path := next(folder.glob("libnppif.so*"), None)):
        raise ImportError(f"no libnppif.so in {folder}")
    card = cupy.cuda.runtime.getDeviceProperties(0)
    context = StreamContext(None, 0, *(card[name] for name in CARD_PROPERTIES))
    return ctypes.CDLL(str(path)), context


def call(name: str, *arguments: object) -> None:
    library, context = load()
    if (status := getattr(library, f"nppi{name}_C1R_Ctx")(*arguments, context)) < 0:
        raise RuntimeError(f"nppi{name} returned {status}")


def rows(array: Array) -> tuple[c_void_p, int]:
    return c_void_p(array.data.ptr), array.strides[0]


def median(image: Array, width: int) -> Method:
    """Filters the interior alone, which is NPP's fastest way, into the output's corner."""
    kind, radius = f"{8 * image.itemsize}u", width // 2
    interior = image[radius:-radius, radius:-radius]
    size, window = Pair(*interior.shape[::-1]), Pair(width, width)
    scratch_bytes = c_uint()
    call(f"FilterMedianGetBufferSize_{kind}", size, window, byref(scratch_bytes))

    def run() -> Array:
        output, scratch = cupy.empty_like(image), cupy.empty(scratch_bytes.value + 1, "uint8")
        options = (size, window, Pair(radius, radius), c_void_p(scratch.data.ptr))
        call(f"FilterMedian_{kind}", *rows(interior), *rows(output), *options)
        return output

    return Method(run, lambda output: cupy.roll(output, (radius, radius), (0, 1)), (radius, radius))


def gaussians(image: Array, sigma: float, radius: int) -> Iterator[Method]:
    curve = numpy.exp(-0.5 * (numpy.arange(-radius, radius + 1) / sigma) ** 2)
    weights = cupy.asarray(curve / curve.sum(), "float32")
    size, taps = Pair(*image.shape[::-1]), c_void_p(weights.data.ptr)

    def apply(name: str, source: Array, *options: object) -> Array:
        output = cupy.empty_like(source)
        arguments = (*rows(source), size, Pair(0, 0), *rows(output), size, *options)
        call(f"Filter{name}Border_32f", *arguments, BORDER_REPLICATE)
        return output

    def separately() -> Array:
        options = (taps, weights.size, radius)
        return apply("Column", apply("Row", image, *options), *options)

    margins = (radius, radius)
    yield Method(separately, margins=margins)
    yield Method(lambda: apply("GaussAdvanced", image, weights.size, taps), margins=margins)


def npp_methods(operation: Operation, image: Array) -> Iterator[Method]:
    if image.ndim != 2:
        return
    if operation.name == "median" and image.dtype.kind == "u":
        yield median(image, *operation.amounts)
    elif operation.name == "gaussian" and image.dtype == "float32":
        yield from gaussians(image, operation.amounts[0], operation.radii(image)[0])
