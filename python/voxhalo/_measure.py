"""Measuring labels and comparing images."""

from typing import Any, Literal

from typing_extensions import Unpack

from . import _native
from ._inputs import ImageLike, check_keywords, open_inputs, source_of
from ._keywords import keywords_in_errors
from ._native import Role
from ._session import Settings
from ._source import Source


def _measure(
    words: list[str], sources: list[Source], settings: Settings, exact: bool
) -> tuple[list[dict[str, Any]], bool]:
    """Returns the rows of one table step, and whether its images have an axis of volumes."""
    with keywords_in_errors(), open_inputs(sources, settings, exact) as (context, inputs):
        chain = _native.parse(context, words, {"image": inputs[-1].image})
        rows = _native.measure(context, chain, inputs[0].image)
    return rows, any(each.has_volumes for each in inputs)


def stats(
    labels: ImageLike, image: ImageLike | None = None, **settings: Unpack[Settings]
) -> list[dict[str, Any]]:
    """Measures each label of a mask or label image.

    Args:
        labels: Whole numbers from 0, in an array, an image or a file.
        image: Values to describe under each label.
        **settings: See `Settings`.

    Returns:
        A row for each label that occurs, ready for `pandas.DataFrame`, with the columns of
        `voxhalo stats`: label, voxels, volume_ml, centroid_i and so on, and with `image` also
        mean, sd, min and max. i, j and k are the array's axes in their order. An undefined figure
        is NaN.
    """
    check_keywords("stats", settings, Settings.__optional_keys__)
    sources = [source_of(labels, Role.labels), *([] if image is None else [source_of(image)])]
    words = ["stats"] if image is None else ["stats", "--image=@image"]
    rows, has_volumes = _measure(words, sources, settings, exact=False)
    for row in rows if has_volumes else ():
        row["volume_index"] = row.pop("volume_index", 0)
    return rows


def compare(
    a: ImageLike,
    b: ImageLike,
    *,
    kind: Literal["auto", "images", "labels"] = "auto",
    **settings: Unpack[Settings],
) -> dict[str, Any]:
    """Finds the differences between two images, and the overlap of masks or labels.

    Args:
        a: An array, an image or a file.
        b: Another on the same grid.
        kind: "auto" compares as labels if both look like masks or labels.
        **settings: See `Settings`.

    Returns:
        The figures of `voxhalo compare --json`: kind, differing_voxels, max_abs_diff and rmse;
        for labels also dice, jaccard, hd_mm, hd95_mm and assd_mm of all of them as one mask, and
        the same for each in `labels`. An undefined figure is NaN. With an axis of volumes, the
        figures are in `per_volume`, a dictionary for each.
    """
    check_keywords("compare", settings, Settings.__optional_keys__)
    sources = [source_of(each, Role.values if kind == "images" else Role.labels) for each in (a, b)]
    words = ["compare", "@image", f"--kind={kind}"]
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
            volumes.append({**row, "labels": []} if as_labels else row)
    figures = {"per_volume": volumes} if has_volumes else volumes[0]
    return {"kind": "labels" if as_labels else "images", **figures}
