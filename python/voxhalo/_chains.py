"""Running steps, one or many."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, cast, overload

import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import Unpack

from . import _native
from ._affine_arrays import carries_affine
from ._bounds import with_rounded_bounds
from ._conversion import FIXED_TYPES, is_narrow_float
from ._errors import ArgumentError, DataError
from ._frames import Frame, frames_of
from ._image import Image
from ._inputs import ImageLike, Kind, OpenInputs, check_keywords, parse_chain, source_of
from ._keywords import Options, name_keywords, step_words
from ._marks import Mark, mark_of
from ._memo import Memo
from ._native import Role
from ._nibabel import is_nibabel
from ._read import Path
from ._results import Form, expected_form, run_chain
from ._session import Names, Settings, StepSettings
from ._simpleitk import is_simpleitk
from ._source import Content, Source
from ._step_words import Usage, Words, usage_of, usage_of_step, with_files

Steps = str | Sequence[str | os.PathLike[str] | float]

_KEYWORDS = StepSettings.__optional_keys__
_VALUE = itemgetter(2)  # of an option


class _Request(NamedTuple):
    """The steps that a call asks for."""

    words: Words
    images: Mapping[str, ImageLike]
    usage: Usage
    key: bytes | None = None  # if it is a step's function, with options that cannot change


class _Plan(NamedTuple):
    """What a call works out from its request, its settings and its images, but not their voxels."""

    frames: Sequence[Frame]
    chain: _native.Chain
    form: Form | None


_requests: Memo[_Request] = Memo()
_plans: Memo[_Plan] = Memo()


def _as_words(steps: Steps) -> Words:
    if isinstance(steps, str):
        return steps
    return tuple(
        os.fsdecode(word) if isinstance(word, os.PathLike) else str(word) for word in steps
    )


def _refuse_other_targets(targets: Iterable[str], images: Mapping[str, ImageLike]) -> None:
    """An orientation puts a bare array at the origin, which is not where it lies in a scan."""
    if any(not target.startswith("@") or target[1:] in images for target in targets):
        raise DataError(
            "resample: the array has an orientation but no position, so nothing says where it lies "
            "in `like`; if both cover the same field of view, give `size` instead, and otherwise "
            "give voxhalo.Image(array, affine=...)"
        )


def _leave_targets_unread(
    steps: Words, images: Mapping[str, ImageLike]
) -> tuple[Words, Mapping[str, ImageLike]]:
    """A file that only gives `resample` its grid is left to the library, which reads the header."""
    usage = usage_of(steps)
    files = {
        name: os.path.join(".", given)
        for name, given in images.items()
        if isinstance(given, str | os.PathLike)
        and f"@{name}" in usage.targets
        and usage.roles[name] is Role.grid_only
    }
    if not files:
        return steps, images
    return with_files(steps, files), {name: images[name] for name in images if name not in files}


def _plan_key(
    request: _Request, source: Source, mark: Mark | None, settings: StepSettings
) -> bytes | None:
    """Holds all that a plan depends on, or is None. A names file may change between calls."""
    if request.key is None or request.images or "names" in settings:
        return None
    if type(source) is not Source or source.type_name not in FIXED_TYPES:
        return None
    strides = source.library.strides(source.array)
    content = source.content, mark is not None and mark.holds_components
    key = _native.key_of([source.type_name, source.shape, strides, content, *settings.items()])
    return key and request.key + b"|" + key


def _parse(
    context: _native.Context,
    request: _Request,
    source: Source,
    images: Sequence[_native.Image],
    settings: StepSettings,
) -> _native.Chain:
    words = request.words
    if is_narrow_float(source.type_name) and not source.holds_scores:
        words = with_rounded_bounds(
            words, partial(source.library.rounded, dtype=source.array.dtype)
        )
    named = dict(zip(request.images, images[1:], strict=True))
    chain = parse_chain(context, words, images[0], named, settings)
    if settings.get("results") is None and chain.table_step:
        raise ArgumentError(
            f"the rows of `{chain.table_step}` would be lost; give a dictionary as `results`, "
            'and find them in results["tables"]'
        )
    return chain


def _execute(image: ImageLike, request: _Request, settings: StepSettings, exact: bool) -> Any:
    usage = request.usage
    source = source_of(image, usage.input_role)
    source.holds_scores = usage.takes_scores
    if usage.targets and not source.geometry and settings.get("orientation") is not None:
        _refuse_other_targets(usage.targets, request.images)
    sources = [source]
    for name, argument in request.images.items():
        other = source_of(argument, usage.roles.get(name, Role.labels))
        other.is_target = f"@{name}" in usage.targets
        if other.is_target or other.role is Role.grid_only:
            source.likes = [*source.likes, other]
        sources.append(other)
    mark = mark_of(image)
    # Other steps treat a bare result as any array with its values.
    if mark is not None and usage.resamples and source.content == "values":
        source.content = cast(Content, mark.content.name)
    key = _plan_key(request, source, mark, settings)
    plan = _plans.get(key)
    frames = frames_of(sources, settings) if plan is None else plan.frames
    with OpenInputs(sources, frames, settings, exact) as (context, images):
        first = images[0]
        if mark is not None and mark.holds_components:
            first.mark_components()
        if plan is None:
            chain = _parse(context, request, source, images, settings)
            if exact or not chain.needs_stored_values:
                plan = _Plan(frames, chain, expected_form(context, chain, source, first, frames[0]))
                # Each call must give its notes, and read its files' headers.
                _plans.keep(None if context.has_notes() or chain.needs_files else key, plan)
        if plan is not None:
            return run_chain(context, plan.chain, source, first, frames[0], plan.form, settings)
        context.take_notes()  # The second attempt gives them again.
    # A recipe's file has brought in a step that the words did not show.
    return _execute(image, request, settings, exact=True)


def apply_step(
    function: str, step: str, image: Kind, options: Options, settings: StepSettings
) -> Kind:
    """This is the body of each step's function. Its errors name keywords instead of options."""
    if settings:
        check_keywords(function, settings, _KEYWORDS)
    key = _native.key_of([step, *map(_VALUE, options)])
    if (request := _requests.get(key)) is None:
        words, images = step_words(step, options)
        request = _requests.keep(key, _Request(words, images, usage_of_step(words), key))
    try:
        result: Kind = _execute(image, request, settings, request.usage.is_exact)
    except (ArgumentError, DataError) as error:
        name_keywords(error)
        raise
    return result


@overload
def run(
    image: Path,
    steps: Steps,
    images: Mapping[str, ImageLike] | None = None,
    **settings: Unpack[StepSettings],
) -> Image: ...
@overload
def run(
    image: Kind,
    steps: Steps,
    images: Mapping[str, ImageLike] | None = None,
    **settings: Unpack[StepSettings],
) -> Kind: ...
def run(
    image: ImageLike,
    steps: Steps,
    images: Mapping[str, ImageLike] | None = None,
    **settings: Unpack[StepSettings],
) -> Any:
    """Applies steps as the command does, with one upload and one download for all of them.

    Args:
        image: An array or an image, or a file to `read`.
        steps: Text like "median --size 3 grow --seed 6,35,108 --upper -500", or its words.
            Seeds, per-axis options and the letters i, j, k follow the array's index order.
        images: The images that the steps take as @name.
        **settings: See `StepSettings`. In `results`, later steps replace the figures of earlier
            ones, and times add up. A chain with `stats` or `compare` needs `results`, whose
            "tables" then holds a list of rows for each such step.

    Returns:
        The last step's result, of the kind that was given, and with the result's own geometry.
    """
    check_keywords("run", settings, _KEYWORDS)
    words, images = _leave_targets_unread(_as_words(steps), images or {})
    usage = usage_of(words)
    return _execute(image, _Request(words, images, usage), settings, usage.is_exact)


def recipe(image: Kind, name: Path, **settings: Unpack[StepSettings]) -> Kind:
    """Applies the steps of a text file, or of a built-in recipe.

    Those are "body", "bone", "lungs", "any-lung" and "lung-sides". They take a CT in Hounsfield
    units, and need its spacing and orientation. For a bare array, give these as `spacing` and
    `orientation`. Where one cannot tell, it raises `DataError` or gives a warning.

    Args:
        image: An array or an image.
        name: A built-in name, or a file. A `pathlib.Path` is always a file.
        **settings: See `StepSettings`.
    """
    check_keywords("recipe", settings, _KEYWORDS)
    word = name if isinstance(name, str) else os.path.join(".", name)
    return run(image, ["recipe", word], **settings)


def halo(
    image: ImageLike | Sequence[int],
    steps: Steps,
    images: Iterable[str] = (),
    *,
    spacing: ArrayLike | None = None,
    orientation: str | None = None,
    volume_axis: int | Sequence[int] | None = None,
    names: Names | None = None,
) -> tuple[int, ...]:
    """Says how many voxels the steps look beyond a block, along each of the array's axes.

    Blocks that overlap by so much give the bits of the whole image, if they are in its memory
    order. It is the `depth` for Dask's `map_overlap`, with `boundary="none"`.

    Args:
        image: An image or a file; a shape; or an array, such as Dask's, for its shape alone.
        steps: As for `run`.
        images: The names that the steps take as @name. Their blocks need the same halo.
        spacing: See `Settings`.
        orientation: See `Settings`.
        volume_axis: See `Settings`.
        names: See `Settings`.

    Raises:
        ArgumentError: A step looks at the whole image, as `grow` and `label` do, or at every
            volume, as `argmax` does; or it changes the grid, or names a file.
    """
    is_foreign = is_nibabel(image) or is_simpleitk(image) or carries_affine(image)
    if is_foreign or isinstance(image, Image | str | os.PathLike):
        probe = source_of(image)
    else:
        # The halo depends on which axes have length 1, and on no other length.
        shape: Any = getattr(image, "shape", image)
        probe = source_of(np.zeros([min(length, 2) for length in shape], np.uint8))
    settings: Settings = {
        "spacing": spacing,
        "orientation": orientation,
        "volume_axis": volume_axis,
        "names": names,
    }
    (frame,) = frames_of([probe], settings)
    with OpenInputs([probe], [frame], settings) as (context, (first,)):
        named = dict.fromkeys(images, first)
        chain = parse_chain(context, _as_words(steps), first, named, settings)
        if chain.has_step("argmax"):
            raise ArgumentError(
                "argmax: it looks at every volume, so no halo lets it run in any block; apply it "
                "on its own to blocks that hold all the classes"
            )
        reach = _native.halo(context, chain, first)
    layout = frame.layout
    by_axis = dict(zip(reversed(layout.axes), reach[: layout.dimensions], strict=False))
    return tuple(by_axis.get(axis, 0) for axis in range(len(probe.shape)))
