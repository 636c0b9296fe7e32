"""Measuring labels and comparing images."""

from typing import Any, Literal

from typing_extensions import Unpack

from . import _keywords, _native
from ._errors import ArgumentError
from ._frames import frames_of
from ._inputs import ImageLike, OpenInputs, check_keywords, parse_chain, source_of
from ._native import Role
from ._session import Settings
from ._source import Source


def _measure(
    words: tuple[str, ...],
    sources: list[Source],
    settings: Settings,
    exact: bool = False,
    as_a_whole: bool = False,
) -> tuple[list[dict[str, Any]], bool]:
    """Returns the rows of one table step, and whether its images have an axis of volumes."""
    with _keywords.keywords_in_errors():
        frames = frames_of(sources, settings)
        with OpenInputs(sources, frames, settings, exact) as (context, images):
            if as_a_whole:  # A mask would be measured by its own labels.
                images[0].set_content(_native.Content.values)
            chain = parse_chain(context, words, images[0], {"image": images[-1]}, settings)
            rows = _native.measure(context, chain, images[0])
    return rows, any(frame.has_volumes for frame in frames)


def stats(
    labels: ImageLike | None = None,
    image: ImageLike | None = None,
    *,
    percentiles: _keywords.NumberList | None = None,
    below: _keywords.Number | None = None,
    **settings: Unpack[Settings],
) -> list[dict[str, Any]]:
    """Measures each label of a mask or label image, or a whole image.

    Args:
        labels: Whole numbers from 0, in an array, an image or a file. Without them, all of `image`
            is measured, in a row with the label 0.
        image: Values to describe under each label.
        percentiles: Those to give of the values, from 0 to 100: [5, 95] adds p5 and p95. They are
            interpolated as NumPy's are.
        below: Adds fraction_below, the share of the values that are less than this.
        **settings: See `Settings`.

    Returns:
        A row for each label that occurs, ready for `pandas.DataFrame`, with the columns of
        `voxhalo stats`: label, voxels, volume_ml, centroid_i, name and so on, and with `image` also
        mean, sd, min, max and median. i, j and k are the array's axes in their order. An undefined
        figure is NaN, and a missing name is "".
    """
    check_keywords("stats", settings, Settings.__optional_keys__)
    if labels is None and image is None:
        raise ArgumentError("stats: give `labels`, `image` or both")
    words, _ = _keywords.step_words(
        "stats",
        [
            (_keywords.argument, "image", image),
            (_keywords.number_list, "percentiles", percentiles),
            (_keywords.values, "below", below),
        ],
    )
    given = ((labels, Role.labels), (image, Role.values))
    sources = [source_of(each, role) for each, role in given if each is not None]
    rows, has_volumes = _measure(words, sources, settings, as_a_whole=labels is None)
    for row in rows if has_volumes else ():
        row.setdefault("volume_index", 0)
    return rows


def compare(
    a: ImageLike,
    b: ImageLike,
    *,
    kind: Literal["auto", "images", "labels"] = "auto",
    tolerance: _keywords.Number | None = None,
    **settings: Unpack[Settings],
) -> dict[str, Any]:
    """Finds the differences between two images, and the overlap of masks or labels.

    Args:
        a: The result, as an array, an image or a file.
        b: The reference, on the same grid.
        kind: "auto" compares as labels if both look like masks or labels.
        tolerance: Adds nsd, the surface Dice: the share of both surfaces that lies within so many
            millimetres of the other.
        **settings: See `Settings`.

    Returns:
        The figures of `voxhalo compare --json`: kind, differing_voxels, max_abs_diff and rmse;
        for labels also dice, jaccard, hd_mm, hd95_mm, assd_mm, precision and recall of all of them
        as one mask. `labels` has the same for each, with its name, ready for `pandas.DataFrame`. An
        undefined figure is NaN. With an axis of volumes, the figures are in `per_volume`, a
        dictionary for each.
    """
    check_keywords("compare", settings, Settings.__optional_keys__)
    sources = [source_of(each, Role.values if kind == "images" else Role.labels) for each in (a, b)]
    words, _ = _keywords.step_words(
        "compare",
        [
            (_keywords.operand, "image", b),
            (_keywords.values, "kind", kind),
            (_keywords.values, "tolerance", tolerance),
        ],
    )
    rows, has_volumes = _measure(words, sources, settings, exact=True)
    as_labels = "label" in rows[0]
    volumes: list[dict[str, Any]] = []
    for row in rows:
        row.pop("volume_index", None)
        if row.get("label"):
            del row["max_abs_diff"], row["rmse"]
            volumes[-1]["labels"].append(row)
        else:  # This row is for a whole volume.
            row.pop("label", None)
            row.pop("name", None)
            volumes.append({**row, "labels": []} if as_labels else row)
    figures = {"per_volume": volumes} if has_volumes else volumes[0]
    return {"kind": "labels" if as_labels else "images", **figures}
