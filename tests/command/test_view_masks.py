"""How a picture finds and outlines a mask."""

import numpy as np
import pytest
from images import blobs, save
from numpy.testing import assert_array_equal
from pictures import (
    ORANGE,
    SKY_BLUE,
    coloured,
    has_verdict,
    panels,
    pixels,
    sampled,
    slices,
    under_strip,
    where,
)
from PIL import Image
from scipy import ndimage
from viewing import RAS, SHAPE, VOXELS, box, in_folder, view

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


def test_slices_meet_inside_the_mask_not_at_its_centroid(voxhalo):
    mask = box((1, 6), (5, 25), (2, 8)) + box((17, 24), (5, 26), (1, 8))
    save("mask.nii", mask, RAS)
    at = view(voxhalo, "--mask", "mask.nii")["at"]
    assert mask[tuple(at)]
    assert at[0] >= 17
    for panel, plane in zip(panels("view.png"), slices(mask, at), strict=True):
        assert_array_equal(coloured(sampled(panel, plane.shape)), plane != 0)


def test_an_empty_mask_gives_the_centre_and_says_so(voxhalo):
    at = view(voxhalo)["at"]
    assert not has_verdict("view.png")
    assert np.abs(np.array(at) - (np.array(SHAPE) - 1) / 2).max() <= 0.5
    save("mask.nii", np.zeros(SHAPE, "uint8"), RAS)
    assert view(voxhalo, "--mask", "mask.nii")["at"] == at
    assert not any(coloured(panel).any() for panel in panels("view.png"))
    assert has_verdict("view.png")


def test_both_sides_of_a_border_between_labels_show(voxhalo):
    save("mask.nii", box((12, 20), (5, 25), (2, 8)) + 2 * box((4, 12), (5, 25), (2, 8)), RAS)
    view(voxhalo, "--mask", "mask.nii")
    axial = panels("view.png")[0]
    row = axial[len(axial) // 2]
    first, other = np.flatnonzero(where(row, ORANGE)), np.flatnonzero(where(row, SKY_BLUE))
    assert len(first) == len(other) == 4
    assert first[-1] + 1 == other[0]
    assert where(under_strip("view.png"), SKY_BLUE).any()


@pytest.mark.parametrize(("around", "line"), [(0, 1), (1, 0), (2, 1)])
def test_thin_lines_survive_shrinking(voxhalo, around, line):
    mask = np.full((4000, 400, 1), around, "uint8")
    mask[101::203] = line
    save("mask.nii", mask)
    view(voxhalo, "--mask", "mask.nii", image="mask.nii")
    (panel,) = panels("view.png")
    row = panel[len(panel) // 2, 4:-4]
    assert ndimage.label(where(row, ORANGE) | where(row, SKY_BLUE))[1] == 20


@pytest.mark.parametrize(
    ("value", "around"), [(255, 0), (2.5, 0), (np.inf, 0), (1e30, 0), (1, np.nan), (0.9999, -1e-4)]
)
def test_any_value_but_zero_and_nan_is_set(voxhalo, value, around):
    mask = box((4, 9), (5, 25), (2, 8))
    save("mask.nii", mask, RAS)
    view(voxhalo, "--mask", "mask.nii")
    expected = pixels("view.png")
    save("mask.nii", np.where(mask, value, around).astype("float32"), RAS)
    view(voxhalo, "--mask", "mask.nii")
    assert_array_equal(pixels("view.png"), expected)


def test_labels_a_little_off_whole_numbers_keep_their_colours(voxhalo):
    labels = box((4, 9), (5, 25), (2, 8)) * 3 + box((9, 15), (5, 25), (2, 8)) * 6
    save("mask.nii", labels, RAS)
    view(voxhalo, "--mask", "mask.nii")
    expected = pixels("view.png")
    save("mask.nii", (labels + 5e-5).astype("float32"), RAS)
    view(voxhalo, "--mask", "mask.nii")
    assert_array_equal(pixels("view.png"), expected)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(VOXELS - 100, "negative"), (VOXELS / 200, "fractions"), (VOXELS / 1e6, "fractions")],
    ids=["scan", "probabilities", "small"],
)
def test_what_is_no_mask_is_refused(voxhalo, values, cause):
    save("mask.nii", values.astype("float32"), RAS)
    message = voxhalo.fails("view", "in.nii", "--mask", "mask.nii", "-o", "view.png", status=3)
    assert cause in message and "`threshold" in message and "mask.nii" in message


def test_a_palette_mask_gives_its_indices(voxhalo):
    Image.fromarray(blobs((8, 8), "uint8")).save("in.png")
    labels = Image.fromarray(np.diag([1, 1, 0, 0, 2, 2, 0, 0]).astype("uint8"))
    labels.putpalette([255, 255, 255, 255, 0, 0, 0, 0, 0])
    labels.save("labels.png")
    view(voxhalo, "--mask", "labels.png", image="in.png")
    (panel,) = panels("view.png")
    assert_array_equal(coloured(sampled(panel, (8, 8))), np.asarray(labels) != 0)
