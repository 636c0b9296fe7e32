"""The C API, as python/native binds it. Indices and sizes are in the order of memory."""

from collections.abc import Sequence
from enum import Enum
from os import PathLike
from typing import Any

from numpy.typing import NDArray

_Path = str | PathLike[str]

version: str

class Device(Enum):
    auto = 0
    cpu = 1
    cuda = 2

class Content(Enum):
    values = 0
    mask = 1
    labels = 2

class CompareKind(Enum):
    auto = 0
    images = 1
    labels = 2

class Context:
    def configure(
        self, device: Device, gpu: int, stream: int, threads: int, gpu_memory: int, /
    ) -> None: ...
    def take_notes(self) -> list[str]: ...

class Image:
    def content(self) -> Content: ...
    def geometry(self) -> tuple[list[float], list[float] | None, bytes | None]: ...
    def voxels(self) -> NDArray[Any]: ...

class Chain:
    def has_built_in_recipe(self) -> bool: ...

def wrap(context: Context, voxels: object, dimensions: int, content: Content, /) -> Image: ...
def set_geometry(
    context: Context,
    image: Image,
    order: Sequence[int],
    spacing: Sequence[float] | None,
    affine: Sequence[float] | None,
    header: bytes | None,
    /,
) -> None: ...
def read(
    context: Context, path: _Path, labels: bool, volume: int, spacing: Sequence[float], /
) -> Image: ...
def write(context: Context, image: Image, path: _Path, /) -> None: ...
def parse(context: Context, steps: str | Sequence[_Path], images: dict[str, Image], /) -> Chain: ...
def result_type(context: Context, chain: Chain, input: Image, /) -> str: ...
def halo(context: Context, chain: Chain, input: Image, /) -> list[int]: ...
def run(context: Context, chain: Chain, input: Image, output: Image, /) -> None: ...
def run_with_reports(
    context: Context, chain: Chain, input: Image, output: Image, /
) -> list[tuple[Device, tuple[float, float, float], dict[str, tuple[list[float], int]]]]: ...
def stats(
    context: Context, labels: Image, image: Image | None, axes: Sequence[int], has_volumes: bool, /
) -> list[dict[str, Any]]: ...
def compare(context: Context, a: Image, b: Image, kind: CompareKind, /) -> list[dict[str, Any]]: ...
