"""A pool of contexts. Each serves one call at a time, and keeps its threads and scratch memory."""

import operator
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from . import _native
from ._errors import ArgumentError, DataError, FileError, note
from ._libraries import Stream

# A dictionary like {1: "liver"} or {"liver": 1}, or a names file.
Names = Mapping[int, str] | Mapping[str, Any] | str | os.PathLike[str]


class Settings(TypedDict, total=False):
    """The keywords that every step takes, as do `run`, `stats` and `compare`.

    Attributes:
        spacing: Millimetres between voxels, one value or one for each axis in space. The
            default is the image's own, or 1 for a bare array. A result carries it.
        orientation: Where the indices of a bare array, or of an image without an orientation,
            increase towards: "SPL" is superior, posterior and left.
        volume_axis: The axis or axes of an array that count volumes, each of which is
            processed on its own.
        names: Names for the labels, in place of any that the label maps have: a dictionary like
            {1: "liver"}, or a names file. They also name the result of `argmax`.
        device: "auto", "cpu", "cuda" or "cuda:N". With "auto", an array on a GPU stays there,
            and for others the device that should finish first is taken. The GPU is the array's,
            or else the caller's current one.
        threads: The default is the cores that this process may use, but no more than a container's
            quota, SLURM_CPUS_PER_TASK or OMP_NUM_THREADS allow.
        gpu_memory: The most bytes that voxhalo may allocate on the GPU.
    """

    spacing: ArrayLike | None
    orientation: str | None
    volume_axis: int | Sequence[int] | None
    names: Names | None
    device: str
    threads: int | None
    gpu_memory: int | None


class StepSettings(Settings, total=False):
    """`Settings`, and one more for steps and `run`.

    Attributes:
        results: A dictionary that receives what the steps report, such as "threshold" or
            "voxels", and the "device", "compute_ms", "upload_ms" and "download_ms". With an axis
            of volumes, the steps' figures are in "per_volume", a dictionary for each. The rows
            of the steps `stats` and `compare` are in "tables", a list for each step.
    """

    results: dict[str, Any] | None


_idle: defaultdict[int, list[_native.Context]] = defaultdict(list)
os.register_at_fork(after_in_child=_idle.clear)


def release_memory() -> None:
    """Frees the scratch memory, on the host and on GPUs, and the threads that calls have left."""
    _idle.clear()


@lru_cache
def _parse_device(text: str) -> tuple[_native.Device, int | None]:
    found = re.fullmatch(r"(auto|cpu|cuda)(?:(?<=cuda):([0-9]{1,6}))?", text.strip().lower())
    if not found:
        raise ArgumentError(f"device cannot be {text!r}; choose from auto, cpu, cuda and cuda:N")
    return _native.Device[found[1]], int(found[2]) if found[2] else None


def _count(name: str, value: int, limit: int) -> int:
    if not 0 < operator.index(value) <= limit:
        raise ArgumentError(f"{name} must be 1 to {limit}, or None, not {value}")
    return operator.index(value)


def _as_keywords(message: str) -> str:
    """The library names the command's options."""
    message = re.sub(r"--spacing X,Y,Z", "spacing=(X, Y, Z)", message)
    message = message.replace(
        "a table of names with --names FILE", "a dictionary or a file as `names`"
    )
    message = re.sub(r"(?:also list|add) (\d+)=\1\b", r"also map \1 to \1", message)
    message = message.replace("add --series N", "give `read` series=N")
    message = message.replace("add --even-slices", "give `read` even_slices=True")
    message = message.replace("`voxhalo info` lists", "`list_series` lists")
    message = re.sub(r"--orientation ([RLAPSI]{3})\b", r'orientation="\1"', message)
    message = re.sub(
        r"(argmax needs one for each class;)",
        r"\1 name an array's axis of classes, as in volume_axis=0, or,",
        message,
    )
    return re.sub(r"(?<!\S)--(spacing|orientation|series)\b", r"`\1`", message)


class Session:
    """`with Session(...) as context` borrows a context, and turns its notes into warnings."""

    def __init__(self, settings: Settings, stream: Stream | None = None, keep: bool = True) -> None:
        device, named_gpu = _parse_device(str(settings.get("device", "auto")))
        gpu, handle = stream or (_native.current_gpu() if named_gpu is None else named_gpu, 0)
        if named_gpu not in (None, gpu):
            raise ArgumentError(f"device is cuda:{named_gpu}, but an array is on cuda:{gpu}")
        if stream and device is _native.Device.auto:
            device = _native.Device.cuda
        threads, gpu_memory = settings.get("threads"), settings.get("gpu_memory")
        # The library takes 0 for its default.
        threads = 0 if threads is None else _count("threads", threads, 1024)
        gpu_memory = 0 if gpu_memory is None else _count("gpu_memory", gpu_memory, 2**63)
        self.pool = _idle[gpu] if keep else []
        try:
            self.context = self.pool.pop()
        except IndexError:
            self.context = _native.Context()
        self.context.configure(device, gpu, handle, threads, gpu_memory)

    def __enter__(self) -> _native.Context:
        return self.context

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error and isinstance(error, ArgumentError | DataError | FileError):
            error.args = (_as_keywords(str(error)),)
        notes = self.context.take_notes()
        self.pool.append(self.context)
        for text in notes:
            note(_as_keywords(text))
