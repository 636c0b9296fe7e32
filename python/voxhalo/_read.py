"""Reading files."""

import operator
import os
from typing import Any, cast

from numpy.typing import ArrayLike

from . import _native
from ._errors import ArgumentError, DataError
from ._geometry import geometry_of
from ._image import Image
from ._label_names import names_of
from ._session import Names, Session
from ._source import Content

Path = str | os.PathLike[str]


def read(
    path: Path,
    *,
    volume: int | None = None,
    series: int | None = None,
    even_slices: bool = False,
    spacing: ArrayLike | None = None,
    orientation: str | None = None,
    labels: bool = False,
    names: Names | None = None,
    threads: int | None = None,
) -> Image:
    """Reads a file, or a folder of DICOM or PNG slices, with the values that the command sees.

    The array is in Fortran order and indexed [i, j, k], as nibabel's is. For a PNG that is
    [column, row].

    Args:
        path: The format is told by the content: NIfTI, Analyze, DICOM, NRRD, MetaImage or PNG.
        volume: One volume of a 4D file, from 0. The default is all.
        series: One of several DICOM series, as `list_series` numbers them.
        even_slices: Interpolate a DICOM series whose slices are uneven or missing.
        spacing: Millimetres between voxels, in place of the file's.
        orientation: Where i, j and k point, like "LPS", for a file that does not say.
        labels: The file is a mask or labels, so it is refused at once if colours of one brightness
            would merge, or a mask is in its transparency, and not only when it is used as such.
        names: Names for its labels, in place of the file's: a dictionary or a names file.
        threads: See `Settings`.
    """
    if volume is not None and volume < 0:
        raise ArgumentError(f"volumes count from 0, not {volume}")
    if series is not None and not 0 < series < 2**31:
        raise ArgumentError(f"series count from 1, not {series}")
    which = (
        -1 if volume is None else operator.index(volume),
        operator.index(series or 0),
        bool(even_slices),
    )
    # A context that is kept would hold on to the voxels' memory once they are dropped.
    with Session({"threads": threads}, keep=False) as context:
        found = _native.read(context, path, bool(labels), *which)
    array = found.voxels().T
    while array.ndim > 2 and array.shape[-1] == 1:
        array = array[..., 0]
    image = Image(array, content=cast(Content, found.content().name), names=names)
    if names is None:
        image._names = names_of(found)
    own = geometry_of(found, states_spacing=False)
    image._place(own.overridden(spacing, orientation, dimensions=2))
    image._metadata, image._stored = found.metadata(), _native.stored_values(found)
    if not labels and any(word in found.format() for word in ("RGB", "alpha")):
        image._why_no_labels = _refusal_as_labels(path, which, threads)
    return image


def list_series(path: Path, *, threads: int | None = None) -> list[dict[str, Any]]:
    """Lists the series of a DICOM folder from their headers, as `voxhalo info --json` does.

    Each has the number that `read` takes as "series", and "modality", "description",
    "series_number", "kind", "echo_ms", "plane", "size", "volumes", "spacing_mm" and "problem".
    What is not known is None. For any other format the list is empty.
    """
    with Session({"threads": threads}, keep=False) as context:
        return _native.list_series(context, path)


def _refusal_as_labels(path: Path, which: tuple[int, int, bool], threads: int | None) -> str | None:
    """Asked now, since only the file's colours can tell, and the image may yet be used so."""
    with Session({"threads": threads}, keep=False) as context:
        try:
            _native.read(context, path, True, *which)
        except DataError as error:
            return str(error)
        finally:
            context.take_notes()
    return None
