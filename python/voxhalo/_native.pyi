"""The C API, as python/native binds it. Indices and sizes are in memory order, affines are not."""

from collections.abc import Sequence
from enum import Enum
from os import PathLike
from typing import Any

from numpy.typing import NDArray

_Path = str | PathLike[str]
_Rows = list[dict[str, Any]]
# The device, the times, each result's values with their number in one volume, and any table.
_Report = tuple[Device, tuple[float, ...], dict[str, tuple[list[float], int]], _Rows | None]
_Colour = tuple[int, ...] | None

version: str

class Device(Enum):
    auto = 0
    cpu = 1
    cuda = 2

class Content(Enum):
    values = 0
    mask = 1
    labels = 2

class Encoding(Enum):
    float16 = 1
    bfloat16 = 2

class StepKind(Enum):
    image = 0
    table = 1
    write = 2
    naming = 3
    recall = 4
    recipe = 5
    check = 6

class Role(Enum):
    labels = 0
    values = 1
    own_grid = 2
    grid_only = 3

class StepWord:
    value_at: int
    step_kind: StepKind | None
    option_name: str
    image_role: Role | None
    rounds_stored_values: bool
    is_step: bool
    is_operand: bool
    is_value: bool
    def read(self, text: str, /) -> None: ...

class Context:
    def configure(
        self, device: Device, gpu: int, stream: int, threads: int, gpu_memory: int, /
    ) -> None: ...
    def has_notes(self) -> bool: ...
    def take_notes(self) -> list[str]: ...

class Image:
    def content(self) -> Content: ...
    def set_content(self, content: Content, /) -> None: ...
    def geometry(self) -> tuple[list[float], list[float] | None, bytes | None]: ...
    def type_and_size(self) -> tuple[str, tuple[int, ...]]: ...
    def index_order(self) -> tuple[int, ...]: ...
    def has_grid_of(self, other: Image, /) -> bool: ...
    def holds_components(self) -> bool: ...
    def mark_components(self) -> None: ...
    def format(self) -> str: ...
    def metadata(self) -> bytes | None: ...
    def voxels(self) -> NDArray[Any]: ...

class Chain:
    needs_files: bool
    table_step: str | None
    needs_stored_values: bool
    def has_step(self, name: str, /) -> bool: ...

def key_of(values: list[Any], /) -> bytes | None: ...
def current_gpu() -> int: ...
def grid(context: Context, size: Sequence[int], /) -> Image: ...
def wrap(context: Context, voxels: object, dimensions: int, content: Content, /) -> Image: ...
def wrap_encoded(
    context: Context, bits: object, dimensions: int, encoding: Encoding, /
) -> Image: ...
def convert(
    context: Context,
    numbers: NDArray[Any],
    slope: float,
    intercept: float,
    labels: bool,
    dimensions: int,
    content: Content,
    /,
) -> Image: ...
def stored_values(image: Image, /) -> tuple[NDArray[Any], float, float] | None: ...
def set_stored_values(
    context: Context, image: Image, numbers: NDArray[Any], slope: float, intercept: float, /
) -> None: ...
def set_metadata(context: Context, image: Image, metadata: bytes, /) -> None: ...
def label_names(image: Image, /) -> list[tuple[int, str, _Colour]]: ...
def set_label_names(
    context: Context, image: Image, entries: Sequence[tuple[int, bytes, _Colour]], /
) -> None: ...
def read_label_names(context: Context, image: Image, path: _Path, /) -> None: ...
def label_extension(image: Image, /) -> bytes: ...
def name_label_maps(
    context: Context,
    chain: Chain,
    source: Image,
    input: Image,
    images: Sequence[Image],
    compares: bool,
    /,
) -> None: ...
def set_geometry(
    context: Context,
    image: Image,
    order: Sequence[int],
    spacing: Sequence[float] | None,
    affine: Sequence[float] | None,
    header: bytes | None,
    orientation: str | None,
    /,
) -> None: ...
def copy(context: Context, image: Image, output: Image, /) -> None: ...
def read(
    context: Context, path: _Path, labels: bool, volume: int, series: int, even_slices: bool, /
) -> Image: ...
def list_series(context: Context, path: _Path, /) -> list[dict[str, Any]]: ...
def write(context: Context, image: Image, path: _Path, /) -> None: ...
def parse(context: Context, steps: str | Sequence[str], images: dict[str, Image], /) -> Chain: ...
def result_size(context: Context, chain: Chain, input: Image, /) -> tuple[str, tuple[int, ...]]: ...
def halo(context: Context, chain: Chain, input: Image, /) -> list[int]: ...
def run(
    context: Context,
    chain: Chain,
    input: Image,
    output: Image | None,
    reports: list[_Report] | None,
    /,
) -> Image | None: ...
def measure(context: Context, chain: Chain, input: Image, /) -> _Rows: ...
def results(context: Context, chain: Chain, input: Image, /) -> dict[str, float]: ...
