"""`choose` and `coordinate`, against SciPy and nibabel."""

import nibabel as nib
import numpy as np
import pytest
from images import assert_mask, blobs, neighbours, noise, refusal, run, save, speckle
from nibabel.affines import from_matvec
from nibabel.eulerangles import euler2mat
from scipy import ndimage

SHAPE = (70, 23, 11)
MASK = speckle(SHAPE, 0.2)
OBLIQUE = from_matvec(
    euler2mat(0.3, -0.2, 0.15) @ [[0, 1, 0], [-1.25, 0, 0.4], [0, 0, 2]], [9, 7, -3]
)


def shares(matching, counted=MASK, connectivity=6):
    """Gives each voxel of MASK the share of its component, and the others NaN."""
    labels, count = ndimage.label(MASK, neighbours(connectivity))
    part, whole = (
        ndimage.sum_labels(mask, labels, range(1, count + 1))
        for mask in (matching & counted, counted)
    )
    return np.r_[np.nan, part / np.maximum(whole, 1)][labels]


@pytest.mark.parametrize("connectivity", [6, 26])
def test_by_overlap(on_device, tmp_path, connectivity):
    other, within = speckle(SHAPE, 0.3, seed=1), speckle(SHAPE, 0.6, seed=2)
    save(tmp_path / "other.nii", other)
    save(tmp_path / "within.nii", within)
    steps = ["choose", "--overlap", "other.nii", "--connectivity", connectivity]
    found, results = run(on_device, MASK, *steps)
    assert_mask(found, shares(other, connectivity=connectivity) > 0)
    assert results["components"] == ndimage.label(found, neighbours(connectivity))[1]
    found, _ = run(on_device, MASK, *steps, "--max-share", 0.25, "--within", "within.nii")
    assert_mask(found, shares(other, within, connectivity) <= 0.25)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_half_of_the_voxels_tests_the_upper_median(on_device, tmp_path, dtype):
    values = blobs(SHAPE, dtype)
    save(tmp_path / "values.nii", values)
    level = round(float(np.median(values)))
    steps = ["choose", "--values", "values.nii", "--lower", level, "--min-share", 0.5]
    labels, count = ndimage.label(MASK)
    medians = ndimage.labeled_comprehension(
        values, labels, range(1, count + 1), lambda own: np.sort(own)[own.size // 2], float, 0
    )
    assert_mask(run(on_device, MASK, *steps)[0], np.r_[False, medians >= level][labels])


def test_a_share_that_is_not_exact_in_binary_is_included(voxhalo):
    values = np.arange(30, dtype="int16").reshape(30, 1, 1)
    steps = "threshold --lower 0 choose --values @input --upper 2 --min-share 0.1 --max-share 0.1"
    assert run(voxhalo, values, *steps.split())[0].all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "give --overlap MASK, or --values"),
        ("--values @input", "give a mask as --overlap"),
        ("--overlap @input --lower 1", "give that with --values"),
        ("--overlap @input --min-share 50", "--min-share"),
        ("--overlap @input --min-share 0.6 --max-share 0.5", "is above --max-share"),
    ],
)
def test_mistakes(voxhalo, options, cause):
    assert cause in refusal(voxhalo, MASK, "choose", *options.split(), status=2)


def test_coordinates_are_nibabels(on_device):
    world = nib.affines.apply_affine(OBLIQUE, np.moveaxis(np.indices(SHAPE), 0, -1))
    sides = ["right", "left", "anterior", "posterior", "superior", "inferior"]
    for number, side in enumerate(sides):
        found, _ = run(on_device, noise(SHAPE), "coordinate", "--towards", side, affine=OBLIQUE)
        assert found.dtype == "float32"
        np.testing.assert_allclose(found, world[..., number // 2] * (-1) ** number, atol=2e-5)


def test_coordinates_need_an_orientation(voxhalo):
    voxhalo("phantom", "--size", "20,20", "-o", "slice.png")
    words = ["run", "slice.png", "coordinate", "--towards", "left", "-o", "out.nii"]
    assert "--orientation" in voxhalo.fails(*words, status=3)


@pytest.mark.parametrize("towards_right", [1, -1])
def test_components_on_one_side_of_the_patient(voxhalo, towards_right):
    legs = np.zeros((30, 8, 8), "uint8")
    legs[2:10], legs[18:28, 2:] = 1, 1
    steps = """coordinate --towards left normalize --within @input as side
        use input choose --values @side --lower 0 --min-share 0.5"""
    found, _ = run(voxhalo, legs, *steps.split(), affine=np.diag([towards_right, 1, 1, 1]))
    is_left = (np.arange(30) < 14) == (towards_right == 1)
    assert_mask(found, legs * is_left[:, None, None])
