"""The few operations that we need from NumPy, CuPy and PyTorch. Only NumPy is imported here."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

import numpy as np

from ._errors import ArgumentError, DeviceError

# A GPU, and the CUDA stream on which the caller's library queues its work there.
Stream = tuple[int, int]


class NumPy:
    def __init__(self, module: Any, array_type: type) -> None:
        self.module, self.array_type = module, array_type

    def is_array(self, array: Any) -> bool:
        return isinstance(array, self.array_type)

    def accept(self, array: Any) -> Any:
        if type(array) is np.ndarray:
            return array
        # Others would convert too, but lose a geometry, leave their device or be computed whole.
        if not isinstance(array, np.ndarray | list | tuple):
            kind = f"{type(array).__module__}.{type(array).__name__}"
            raise ArgumentError(
                f"{kind} is no array of NumPy, CuPy or PyTorch; give a NumPy array of its voxels, "
                "with `spacing` or as voxhalo.Image(array, affine=...)"
            )
        if np.ma.is_masked(array):
            raise ArgumentError("the array's mask would be lost; give array.filled(value)")
        return np.asarray(array)

    def plain(self, array: Any) -> Any:
        """Returns a view without the attributes that a subclass adds."""
        return self.as_subclass(array, self.array_type)

    def as_subclass(self, array: Any, kind: type) -> Any:
        return array.view(type=kind)

    def type_name(self, array: Any) -> str:
        return _name_of(array.dtype)

    def strides(self, array: Any) -> tuple[int, ...]:
        return tuple(array.strides)

    def permute(self, array: Any, axes: Sequence[int]) -> Any:
        return array.transpose(axes)

    def dense(self, array: Any, type_name: str) -> Any:
        """Returns the array in C order and of that type. It is copied only if it must be."""
        array = np.ascontiguousarray(array, type_name)
        return array if array.flags.aligned else array.copy()

    def ordered_like(self, like: Any, array: Any) -> Any:
        """Orders the axes in memory as those of `like`, or in C order if their number differs."""
        strides = self.strides(like) if like.ndim == array.ndim else (0,) * array.ndim
        axes = sorted(range(array.ndim), key=lambda axis: -abs(strides[axis]))
        dense = self.dense(self.permute(array, axes), self.type_name(array))
        return self.permute(dense, [axes.index(axis) for axis in range(array.ndim)])

    def bytes_of(self, booleans: Any) -> Any:
        stored = booleans.view(self.module.uint8)
        # Pillow's booleans hold 255 for True.
        return np.minimum(stored, 1) if self.module is np and stored.max() > 1 else stored

    def bits_of(self, floats: Any) -> Any:
        """Returns a view of 16-bit floats as integers."""
        return floats.view(self.module.int16)

    def rounded(self, number: float, dtype: Any) -> float:
        """Returns the nearest value of a float type."""
        with np.errstate(over="ignore"):
            return float(np.array(number).astype(dtype))

    def value_range(self, array: Any) -> tuple[float, float]:
        return array.min().item(), array.max().item()

    def empty(self, like: Any, shape: Sequence[int], type_name: str) -> Any:
        """The new array is in C order, and on the device of `like`."""
        return self.module.empty(shape, type_name)

    def gpu_bytes(self, array: Any) -> int | None:
        """Returns the whole memory of the array's GPU, or None for an array on the host."""
        return None

    def export(self, array: Any) -> object:
        """Returns an object that the binding can take by DLPack, without waiting for a stream."""
        return array

    def to_host(self, array: Any) -> Any:
        return array

    def stream(self, array: Any) -> Stream | None:
        return None

    def is_capturing(self, array: Any) -> bool:
        return False

    def refuse_capture(self, array: Any) -> None:
        """Call this before any wait for the stream, which would invalidate the caller's graph."""
        if self.is_capturing(array):
            raise DeviceError(
                "a CUDA graph is being captured, and voxhalo cannot be part of one; call it "
                "before or after the capture"
            )

    def device(self, array: Any) -> AbstractContextManager[Any] | None:
        """Makes the array's GPU the current one, and then the caller's again. None if it is."""
        return None

    def wait(self, array: Any) -> None:
        """Returns when the work that is queued on the array is done."""


class CuPy(NumPy):
    def accept(self, array: Any) -> Any:
        return array

    def dense(self, array: Any, type_name: str) -> Any:
        return self.module.ascontiguousarray(array, type_name)

    def gpu_bytes(self, array: Any) -> int:
        return int(array.device.mem_info[1])

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=-1)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def is_capturing(self, array: Any) -> bool:
        stream = self._current_stream(array)
        return bool(stream.ptr and stream.is_capturing())

    def stream(self, array: Any) -> Stream:
        return array.device.id, self._current_stream(array).ptr

    def device(self, array: Any) -> Any:
        device = array.device
        return None if device.id == self.module.cuda.runtime.getDevice() else device

    def wait(self, array: Any) -> None:
        self._current_stream(array).synchronize()

    def _current_stream(self, array: Any) -> Any:
        # Before CuPy 13, only the current GPU's stream can be asked for.
        if (device := self.device(array)) is None:
            return self.module.cuda.get_current_stream()
        with device:
            return self.module.cuda.get_current_stream()


class PyTorch(NumPy):
    def __init__(self, module: Any, array_type: type) -> None:
        super().__init__(module, array_type)
        # The public way takes microseconds to make an object. PyTorch's compiler uses this one.
        self._stream_handle: Callable[[int], int] = getattr(
            module._C,
            "_cuda_getCurrentRawStream",
            lambda gpu: module.cuda.current_stream(gpu).cuda_stream,
        )

    def is_array(self, array: Any) -> bool:
        return True

    def accept(self, array: Any) -> Any:
        if not (array.is_cuda or array.is_cpu):
            raise DeviceError(f"the tensor is on {array.device}; move it to cpu or cuda")
        return array.detach() if array.requires_grad else array

    def as_subclass(self, array: Any, kind: type) -> Any:
        return array.as_subclass(kind)

    def strides(self, array: Any) -> tuple[int, ...]:
        return tuple(array.stride())

    def permute(self, array: Any, axes: Sequence[int]) -> Any:
        return array.permute(axes)

    def dense(self, array: Any, type_name: str) -> Any:
        dtype = getattr(self.module, type_name)
        return (array if array.dtype == dtype else array.to(dtype)).contiguous()

    def rounded(self, number: float, dtype: Any) -> float:
        return float(self.module.tensor(number, dtype=dtype, device="cpu"))

    def value_range(self, array: Any) -> tuple[float, float]:
        # PyTorch has no reductions for its wide unsigned types.
        return super().value_range(array if array.dtype.is_signed else array.double())

    def empty(self, like: Any, shape: Sequence[int], type_name: str) -> Any:
        return like.new_empty(size=shape, dtype=getattr(self.module, type_name))

    def gpu_bytes(self, array: Any) -> int | None:
        gpu = array.get_device()
        return self.module.cuda.get_device_properties(gpu).total_memory if gpu >= 0 else None

    def export(self, array: Any) -> object:
        return self.module.utils.dlpack.to_dlpack(array)

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def is_capturing(self, array: Any) -> bool:
        return bool(array.is_cuda and self.module.cuda.is_current_stream_capturing())

    def stream(self, array: Any) -> Stream | None:
        gpu = array.get_device()
        return (gpu, self._stream_handle(gpu)) if gpu >= 0 else None

    def device(self, array: Any) -> Any:
        gpu, cuda = array.get_device(), self.module.cuda
        return None if gpu < 0 or gpu == cuda.current_device() else cuda.device(gpu)

    def wait(self, array: Any) -> None:
        self.module.cuda.current_stream(array.get_device()).synchronize()


@lru_cache
def _name_of(dtype: object) -> str:
    """This is cached, since NumPy takes microseconds to build the name."""
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")


class _Libraries(dict[type, NumPy]):
    """The library of each type of array."""

    def __missing__(self, kind: type) -> NumPy:
        for name, base, library in (("torch", "Tensor", PyTorch), ("cupy", "ndarray", CuPy)):
            module = sys.modules.get(name)
            if module and issubclass(kind, getattr(module, base)):
                return self.setdefault(kind, library(module, getattr(module, base)))
        return self.setdefault(kind, NumPy(np, np.ndarray))


LIBRARIES = _Libraries()


def library_of(array: object) -> NumPy:
    return LIBRARIES[type(array)]
