"""An argument of a call: its voxels, and what it says about them."""

from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import NDArray

from . import _native
from ._geometry import Geometry
from ._layout import Layout
from ._libraries import LIBRARIES

Content = Literal["values", "mask", "labels"]
# The numbers that a file's voxels were rounded from, with their slope and intercept.
Stored = tuple[NDArray[Any], float, float]


class Source:
    """A bare array. Each kind that knows more about its voxels has a subclass."""

    geometry: Geometry | None = None
    content: Content = "values"
    scaling = (1.0, 0.0)  # the slope and intercept that make values of the array's numbers
    stored: Stored | None = None
    role = _native.Role.values  # what the call takes from it
    holds_scores = False  # only `argmax` reads it, so it is used in any order and float type
    is_target = False  # `resample` takes it as `like`, so its grid need not be the first image's
    likes: Sequence["Source"] = ()  # the call's other images whose grid its result may take
    takes_volume_axis = True
    keeps_class_axis = False  # with length 1, after `argmax`
    volumes_come_first = False
    has_channels = False

    def __init__(self, array: Any) -> None:
        self.library = library = LIBRARIES[type(array)]
        self.array = library.accept(array)
        self.type_name = library.type_name(self.array)
        self.shape: tuple[int, ...] = tuple(self.array.shape)

    def volume_axes(self) -> tuple[int, ...] | None:
        """Returns the axes that count volumes, or None if they come last, as in a file."""
        return None

    def adapt_to(self, others: Sequence["Source"]) -> None:
        """Lets it adjust its geometry to the call's other images, before grids are matched."""

    def check_bare_array(self, bare: "Source", layout: Layout) -> None:
        """Lets it refuse an array that is to take its geometry, but may have other indices."""

    def annotate(self, context: _native.Context, image: _native.Image, exact: bool) -> None:
        """Gives the image its label names, and with `exact` whatever else `write` keeps."""

    def place_result(
        self, context: _native.Context, given: _native.Image, result: _native.Image
    ) -> None:
        """Lets it give a position to a result on a new grid, if its kind must have one."""

    def rebuild(self, array: Any, layout: Layout, result: _native.Image, geometry: Geometry) -> Any:
        """Makes a result of the kind that was given. `layout` and `geometry` are the result's."""
        return array
