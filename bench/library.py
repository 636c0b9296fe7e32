"""Runs steps on NumPy and CuPy arrays through the shared library's public C API."""

import ctypes
import math
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from images import Array
from operations import (
    COMPARE,
    FIGURES,
    INPUT,
    OTSU_VALUE,
    STATS,
    SURFACE_TOLERANCE,
    Arguments,
    Method,
)

TYPES = ("uint8", "int16", "uint16", "int32", "float32")
DEVICES = ("auto", "cpu", "cuda")
MEMORY_HOST, MEMORY_CUDA = 0, 1
METHOD_OTSU = 1
SIMD_SCALAR = 0
ENCODING_FLOAT16 = 1
COMPARE_LABELS = 2
HANDLE_OUT = POINTER(c_void_p)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "vh_context_create": (c_void_p,),
    "vh_context_free": (None, c_void_p),
    "vh_context_error": (c_char_p, c_void_p),
    "vh_context_set_device": (c_int, c_void_p, c_int, c_int),
    "vh_context_set_threads": (c_int, c_void_p, c_int),
    "vh_context_set_simd": (c_int, c_void_p, c_int),
    "vh_context_set_gpu_memory": (None, c_void_p, c_size_t),
    "vh_context_result": (c_double, c_void_p, c_char_p),
    "vh_find_threshold": (c_int, c_void_p, c_void_p, c_void_p),
    "vh_read": (c_int, c_void_p, c_char_p, c_void_p, HANDLE_OUT),
    "vh_image_wrap": (c_int, c_void_p, c_int, c_int, POINTER(c_int64), c_int, c_void_p, HANDLE_OUT),
    "vh_image_set_affine": (c_int, c_void_p, c_void_p, POINTER(c_double)),
    "vh_image_set_encoding": (c_int, c_void_p, c_void_p, c_int),
    "vh_image_type": (c_int, c_void_p),
    "vh_image_memory": (c_int, c_void_p),
    "vh_image_size": (c_int64, c_void_p, c_int),
    "vh_image_spacing": (None, c_void_p, POINTER(c_double)),
    "vh_image_data": (c_void_p, c_void_p),
    "vh_image_free": (None, c_void_p),
    "vh_chain_create": (c_void_p,),
    "vh_chain_add_image": (c_int, c_void_p, c_void_p, c_char_p, c_void_p),
    "vh_chain_append": (c_int, c_void_p, c_void_p, POINTER(c_char_p), c_size_t),
    "vh_chain_run": (c_int, c_void_p, c_void_p, c_void_p, HANDLE_OUT),
    "vh_chain_free": (None, c_void_p),
    "vh_stats": (c_int, c_void_p, c_void_p, c_void_p, HANDLE_OUT),
    "vh_stats_as_table": (c_void_p, c_void_p),
    "vh_stats_free": (None, c_void_p),
    "vh_compare": (c_int, c_void_p, c_void_p, c_void_p, c_void_p, HANDLE_OUT),
    "vh_comparison_as_table": (c_void_p, c_void_p),
    "vh_comparison_free": (None, c_void_p),
    "vh_table_column_at": (POINTER(c_char_p), c_void_p, c_size_t),  # The name comes first.
    "vh_table_row_count": (c_size_t, c_void_p),
    "vh_table_value": (c_double, c_void_p, c_size_t, c_size_t),
}


class OtsuOptions(ctypes.Structure):
    """The start of vh_threshold_options; the library takes defaults for the rest."""

    _fields_ = (("size", c_size_t), ("bounds", c_double * 2), ("method", c_int), ("classes", c_int))

    def __init__(self) -> None:
        super().__init__(ctypes.sizeof(self), (math.nan, math.nan), METHOD_OTSU)


class StatsOptions(ctypes.Structure):
    """The start of vh_stats_options."""

    _fields_ = (("size", c_size_t), ("image", c_void_p))


class CompareOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("kind", c_int), ("reserved", c_int), ("tolerance", c_double))


class Handle:
    """Frees a C object when the last Python reference to it is gone."""

    def __init__(self, free: Callable[[c_void_p], None], address: int | None = None) -> None:
        self.pointer = c_void_p(address)
        self.free = free
        self.needs: list[Array] = []  # arrays whose memory the object uses

    def __del__(self) -> None:
        self.free(self.pointer)


class Library:
    """One build of libvoxhalo."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.c = ctypes.CDLL(str(path.resolve()))
        for name, (result, *arguments) in SIGNATURES.items():
            if function := getattr(self.c, name, None):  # An earlier build may lack some.
                function.restype, function.argtypes = result, arguments

    def new_context(self) -> Handle:
        return Handle(self.c.vh_context_free, self.c.vh_context_create())

    def call(self, function: Callable[..., int], context: Handle, *arguments: object) -> None:
        if function(context.pointer, *arguments):
            raise RuntimeError(self.c.vh_context_error(context.pointer).decode())

    def load(self, path: Path) -> Handle:
        image = Handle(self.c.vh_image_free)
        self.call(self.c.vh_read, self.new_context(), bytes(path), None, byref(image.pointer))
        return image

    def read(self, path: Path) -> Array:
        """The first volume of a file."""
        return self.view(self.load(path))

    def spacing(self, image: Handle) -> tuple[float, ...]:
        """Along i, j and k."""
        lengths = (c_double * 3)()
        self.c.vh_image_spacing(image.pointer, lengths)
        return tuple(lengths)

    def prepare(
        self,
        steps: str,
        array: Array,
        device: str,
        threads: int = 0,
        gpu_memory: int = 0,
        images: Arguments | None = None,
        plain_c: bool = False,
    ) -> Method:
        """The call to time, on a context of its own, whose memory pool starts empty."""
        context = self.new_context()
        self.call(self.c.vh_context_set_device, context, DEVICES.index(device), 0)
        self.call(self.c.vh_context_set_threads, context, threads)
        self.c.vh_context_set_gpu_memory(context.pointer, gpu_memory)
        if plain_c:
            self.call(self.c.vh_context_set_simd, context, SIMD_SCALAR)
        image = self.wrap(context, array)
        image.needs.append(array)
        if steps == OTSU_VALUE:
            return Method(self.otsu_finder(context, image), lambda value: array > value)
        if images and steps in FIGURES:
            other = self.wrap(context, images["other"].voxels)
            other.needs.append(images["other"].voxels)
            return (self.stats if steps == STATS else self.compare)(context, image, other)
        words = steps.encode().split()
        chain = Handle(self.c.vh_chain_free, self.c.vh_chain_create())
        for name, argument in (images or {}).items():
            if name == INPUT:
                self.set_affine(context, image, argument.affine)
                continue
            other = self.wrap(context, argument.voxels)
            if argument.affine is not None:
                self.set_affine(context, image, numpy.eye(3, 4))
                self.set_affine(context, other, argument.affine)
            self.call(
                self.c.vh_chain_add_image, context, chain.pointer, name.encode(), other.pointer
            )
            chain.needs.append(argument.voxels)
        texts = (c_char_p * len(words))(*words)
        self.call(self.c.vh_chain_append, context, chain.pointer, texts, len(words))

        def run() -> Handle:
            result = Handle(self.c.vh_image_free)
            out = byref(result.pointer)
            self.call(self.c.vh_chain_run, context, chain.pointer, image.pointer, out)
            return result

        return Method(
            run,
            lambda result: self.view(result, min(array.ndim, 3)),
            reported=partial(self.reported, context),
        )

    def reported(self, context: Handle, name: str) -> float:
        return float(self.c.vh_context_result(context.pointer, name.encode()))

    def otsu_finder(self, context: Handle, image: Handle) -> Callable[[], float]:
        options = OtsuOptions()

        def run() -> float:
            self.call(self.c.vh_find_threshold, context, image.pointer, byref(options))
            return self.reported(context, "threshold")

        return run

    def stats(self, context: Handle, labels: Handle, image: Handle) -> Method:
        def run() -> Handle:
            options = StatsOptions(ctypes.sizeof(StatsOptions), image.pointer)
            out = Handle(self.c.vh_stats_free)
            self.call(self.c.vh_stats, context, labels.pointer, byref(options), byref(out.pointer))
            return out

        return Method(run, lambda out: self.figures(self.c.vh_stats_as_table(out.pointer), STATS))

    def compare(self, context: Handle, a: Handle, b: Handle) -> Method:
        options = CompareOptions(
            ctypes.sizeof(CompareOptions), COMPARE_LABELS, 0, SURFACE_TOLERANCE
        )

        def run() -> Handle:
            out = Handle(self.c.vh_comparison_free)
            arguments = (a.pointer, b.pointer, byref(options), byref(out.pointer))
            self.call(self.c.vh_compare, context, *arguments)
            return out

        def label_rows(out: Handle) -> Array:
            return self.figures(self.c.vh_comparison_as_table(out.pointer), COMPARE)[1:]

        return Method(run, label_rows)

    def figures(self, table: int, function: str) -> Array:
        """The columns of a table that are checked, in a NumPy array."""
        names: list[str] = []
        while column := self.c.vh_table_column_at(table, len(names)):
            names.append(column[0].decode())
        columns = [names.index(name) for name in FIGURES[function]]
        rows, value = range(self.c.vh_table_row_count(table)), self.c.vh_table_value
        return numpy.array([[value(table, row, column) for column in columns] for row in rows])

    def wrap(self, context: Handle, array: Array) -> Handle:
        on_host = isinstance(array, numpy.ndarray)
        place = (MEMORY_HOST, array.ctypes.data) if on_host else (MEMORY_CUDA, array.data.ptr)
        size = (c_int64 * array.ndim)(*reversed(array.shape))
        is_float16 = array.dtype.name == "float16"
        layout = (
            TYPES.index("uint16" if is_float16 else array.dtype.name),
            array.ndim,
            size,
            *place,
        )
        image = Handle(self.c.vh_image_free)
        self.call(self.c.vh_image_wrap, context, *layout, byref(image.pointer))
        if is_float16:
            self.call(self.c.vh_image_set_encoding, context, image.pointer, ENCODING_FLOAT16)
        return image

    def set_affine(self, context: Handle, image: Handle, affine: Array) -> None:
        numbers = (c_double * 12)(*affine.ravel())
        self.call(self.c.vh_image_set_affine, context, image.pointer, numbers)

    def view(self, image: Handle, rank: int = 3) -> Array:
        """An array of the image's first volume, which keeps the image alive."""
        shape = tuple(self.c.vh_image_size(image.pointer, axis) for axis in reversed(range(rank)))
        dtype = numpy.dtype(TYPES[self.c.vh_image_type(image.pointer)])
        address = self.c.vh_image_data(image.pointer)
        size = int(numpy.prod(shape)) * dtype.itemsize
        if self.c.vh_image_memory(image.pointer) == MEMORY_HOST:
            voxels: Any = (ctypes.c_byte * size).from_address(address)
            voxels.owner = image
            return numpy.frombuffer(voxels, dtype).reshape(shape)
        import cupy

        memory = cupy.cuda.UnownedMemory(address, size, image)
        return cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0))
