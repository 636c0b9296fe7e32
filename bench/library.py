"""Runs chains of steps on CuPy arrays through the shared library's public C API."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import cupy

TYPES = ("uint8", "int16", "uint16", "int32", "float32")
DEVICE_CUDA = 2
MEMORY_CUDA = 1
HANDLE_OUT = POINTER(c_void_p)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "vh_context_create": (c_void_p,),
    "vh_context_error": (c_char_p, c_void_p),
    "vh_context_set_device": (c_int, c_void_p, c_int, c_int),
    "vh_image_wrap": (c_int, c_void_p, c_int, c_int, POINTER(c_int64), c_int, c_void_p, HANDLE_OUT),
    "vh_image_type": (c_int, c_void_p),
    "vh_image_data": (c_void_p, c_void_p),
    "vh_image_free": (None, c_void_p),
    "vh_chain_create": (c_void_p,),
    "vh_chain_append": (c_int, c_void_p, c_void_p, POINTER(c_char_p), c_size_t),
    "vh_chain_run": (c_int, c_void_p, c_void_p, c_void_p, HANDLE_OUT),
    "vh_chain_free": (None, c_void_p),
}


class Handle:
    """Frees a C object when Python lets go of it."""

    def __init__(self, free: Callable[[c_void_p], None], address: int | None = None) -> None:
        self.pointer = c_void_p(address)
        self.free = free

    def __del__(self) -> None:
        self.free(self.pointer)


class Library:
    """One build of libvoxhalo, with a context on the first GPU and CUDA's default stream."""

    def __init__(self, path: Path) -> None:
        self.c = ctypes.CDLL(str(path.resolve()))
        for name, (result, *arguments) in SIGNATURES.items():
            getattr(self.c, name).restype = result
            getattr(self.c, name).argtypes = arguments
        self.context = self.c.vh_context_create()
        self.check(self.c.vh_context_set_device(self.context, DEVICE_CUDA, 0))

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(self.c.vh_context_error(self.context).decode())

    def prepare(self, steps: str, array: cupy.ndarray) -> Callable[[], Handle]:
        """Returns the call to time. Like CuPy's, it takes its output from a memory pool."""
        words = steps.encode().split()
        chain = Handle(self.c.vh_chain_free, self.c.vh_chain_create())
        texts = (c_char_p * len(words))(*words)
        self.check(self.c.vh_chain_append(self.context, chain.pointer, texts, len(words)))
        image = Handle(self.c.vh_image_free)
        size = (c_int64 * array.ndim)(*reversed(array.shape))
        layout = (TYPES.index(array.dtype.name), array.ndim, size, MEMORY_CUDA, array.data.ptr)
        self.check(self.c.vh_image_wrap(self.context, *layout, byref(image.pointer)))

        def run() -> Handle:
            result = Handle(self.c.vh_image_free)
            out = byref(result.pointer)
            self.check(self.c.vh_chain_run(self.context, chain.pointer, image.pointer, out))
            return result

        return run

    def view(self, result: Handle, like: cupy.ndarray) -> cupy.ndarray:
        dtype = cupy.dtype(TYPES[self.c.vh_image_type(result.pointer)])
        address = self.c.vh_image_data(result.pointer)
        memory = cupy.cuda.UnownedMemory(address, like.size * dtype.itemsize, result)
        return cupy.ndarray(like.shape, dtype, cupy.cuda.MemoryPointer(memory, 0))
