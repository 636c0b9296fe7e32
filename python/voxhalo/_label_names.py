"""The names and colours of labels."""

import operator
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from . import _native
from ._errors import ArgumentError
from ._nibabel import Loaded, is_nibabel, metadata_of
from ._session import Names, Session
from ._simpleitk import ItkImage, is_simpleitk, take_names

_GREATEST_LABEL = 2**31 - 1


class LabelNames(dict[int, str]):
    """A dictionary from labels to their names, with the labels' colours beside it.

    Args:
        names: A dictionary like {1: "liver"}, or like {"liver": 1} as nnU-Net has it; a names file,
            such as a colour table or dataset.json; or a nibabel or SimpleITK image. Label 0 is
            left out.
        colours: Red, green and blue from 0 to 255 for some labels, in place of those of `names`.

    Attributes:
        colours: A dictionary from labels to (red, green, blue). Only a label that has a name keeps
            its colour in results and files.
    """

    def __init__(
        self,
        names: Names | Loaded | ItkImage | None = None,
        *,
        colours: Mapping[int, Sequence[int]] | None = None,
    ) -> None:
        self.colours: dict[int, tuple[int, ...]] = {}
        if names is not None:
            with Session({"device": "cpu"}) as context:
                self._take(named_grid(context, names))
        for label, colour in (colours or {}).items():
            self.colours[label] = _checked_colour(label, colour)

    def _take(self, image: _native.Image) -> None:
        for label, name, colour in _native.label_names(image):
            self[label] = name
            if colour:
                self.colours[label] = colour

    def copy(self) -> "LabelNames":
        return LabelNames(self)


def names_of(image: _native.Image) -> LabelNames:
    names = LabelNames()
    names._take(image)
    return names


def _checked_colour(label: int, colour: Any) -> tuple[int, ...]:
    with suppress(TypeError):
        parts = tuple(map(operator.index, colour))
        if len(parts) == 3 and all(0 <= part <= 255 for part in parts):
            return parts
    raise ArgumentError(
        f"the colour of label {label} must be three whole numbers from 0 to 255, not {colour!r:.60}"
    )


def _label_and_name(key: Any, value: Any) -> tuple[int, str]:
    """Either may be the name. JSON has turned a label that is a key into text."""
    label, name = (key, value) if isinstance(value, str) else (value, key)
    with suppress(TypeError, ValueError, OverflowError):
        is_whole = isinstance(label, str) or label == int(label)
        if is_whole and 0 <= int(label) <= _GREATEST_LABEL and isinstance(name, str):
            return int(label), name
    raise ArgumentError(
        f'`names` pairs a label from 0 to {_GREATEST_LABEL} with a name, like {{1: "liver"}}, and '
        f"not {key!r:.60} with {value!r:.60}"
    )


def set_names(
    context: _native.Context, image: _native.Image, names: Names | Loaded | ItkImage
) -> None:
    """Replaces the image's names. The library checks them."""
    if isinstance(names, str | os.PathLike):
        _native.read_label_names(context, image, names)
        return
    if not isinstance(names, Mapping):
        raise ArgumentError(
            f'`names` takes a dictionary like {{1: "liver"}} or a names file, not {names!r:.60}'
        )
    colours = names.colours if isinstance(names, LabelNames) else {}
    entries = []
    for key, value in names.items():
        label, name = _label_and_name(key, value)
        if "\0" in name:
            raise ArgumentError(f"the name of label {label} has a control character")
        if label > 0:
            colour = _checked_colour(label, colours[label]) if label in colours else None
            entries.append((label, name.encode(errors="surrogatepass"), colour))
    _native.set_label_names(context, image, entries)


def named_grid(context: _native.Context, names: Names | Loaded | ItkImage) -> _native.Image:
    """Returns an image that serves only to hold the names."""
    grid = _native.grid(context, (1, 1, 1))
    if is_simpleitk(names):
        take_names(context, grid, names)
    elif not is_nibabel(names):
        set_names(context, grid, names)
    elif metadata := metadata_of(names):
        _native.set_metadata(context, grid, metadata)
    return grid
