"""`spacing` and `orientation`, for each kind of image."""

import pickle

import numpy as np
import pytest
from conftest import CHEST, on_host
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxhalo

nibabel = pytest.importorskip("nibabel")

AFFINE = np.array([[0, -3, 0, 30], [2, 0, 0, -12], [0, 0, 4, 7], [0, 0, 0, 1]], float)
LOADERS = [voxhalo.read, nibabel.load]


def volume_ml(image, **settings):
    return voxhalo.stats(image, **settings)[0]["volume_ml"]


def cube(path, affine=AFFINE, zooms=None):
    """1,000 voxels."""
    image = nibabel.Nifti1Image(np.pad(np.ones((10, 10, 10), np.uint8), 2), affine)
    if zooms:
        image.header["pixdim"][1:4] = zooms
    image.to_filename(path)
    return path


@pytest.mark.parametrize("steps", ["fill --per-slice axial", "keep --not-touching left"])
def test_anatomical_words_refuse_a_bare_array(form, noise, steps):
    for given in (form(noise > 0), voxhalo.Image(form(noise > 0), spacing=2)):
        with pytest.raises(voxhalo.DataError, match='orientation="LPS"'):
            voxhalo.run(given, steps)


@pytest.mark.parametrize(("letters", "axis", "left"), [("SPL", 0, (2, -1)), ("rsa", 1, (0, 0))])
def test_an_orientation_follows_the_index_order(form, noise, letters, axis, left):
    inside = noise > -150
    filled = [ndimage.binary_fill_holes(plane) for plane in np.moveaxis(inside, axis, 0)]
    found = voxhalo.fill(form(inside), per_slice="axial", orientation=letters)
    assert_array_equal(on_host(found), np.stack(filled, axis))
    labels = ndimage.label(noise > 500)[0]
    found = voxhalo.keep(form(noise > 500), not_touching="left", orientation=letters)
    away = (labels > 0) & ~np.isin(labels, labels.take(left[1], left[0]))
    assert_array_equal(on_host(found), away)


def test_a_recipe_takes_a_bare_array_with_its_geometry(form):
    ct = voxhalo.read(CHEST)
    letters = "".join(nibabel.aff2axcodes(ct.affine))
    found = voxhalo.recipe(
        form(ct.array.T), "lungs", spacing=ct.spacing[::-1], orientation=letters[::-1]
    )
    assert_array_equal(on_host(found).T, voxhalo.recipe(ct, "lungs"))


def test_a_saved_array_has_its_geometry(form, noise, tmp_path):
    voxhalo.run(form(noise), ["save", tmp_path / "a.nii"], spacing=(1, 2, 3), orientation="SPL")
    saved = nibabel.load(tmp_path / "a.nii")
    assert_array_equal(saved.dataobj, noise)
    assert (saved.header.get_zooms(), nibabel.aff2axcodes(saved.affine)) == ((1, 2, 3), (*"SPL",))


def test_an_orientation_is_carried(noise, tmp_path):
    nibabel.Nifti1Image(noise, None).to_filename(tmp_path / "a.nii")
    for image in (
        voxhalo.median(voxhalo.read(tmp_path / "a.nii", orientation="lps")),
        voxhalo.median(voxhalo.read(tmp_path / "a.nii"), orientation="LPS"),
        voxhalo.median(nibabel.load(tmp_path / "a.nii"), orientation="LPS"),
        pickle.loads(pickle.dumps(voxhalo.Image(noise, orientation="LPS"))),
    ):
        voxhalo.write(image, tmp_path / "b.nii")
        for affine in (image.affine, nibabel.load(tmp_path / "b.nii").affine):
            assert nibabel.aff2axcodes(affine) == (*"LPS",)
        with pytest.raises(ValueError, match="orientation"):
            voxhalo.median(image, orientation="RAS")


@pytest.mark.parametrize("letters", ["LP", "LRS", "axial", 3])
def test_what_is_no_orientation_is_refused(noise, letters):
    with pytest.raises(voxhalo.ArgumentError, match="three letters"):
        voxhalo.Image(noise, orientation=letters)


@pytest.mark.parametrize("load", LOADERS)
def test_a_result_carries_the_spacing_that_was_used(load, tmp_path):
    scan = cube(tmp_path / "a.nii")
    found = voxhalo.fill(load(scan), spacing=(1, 2, 5))
    voxhalo.write(found, tmp_path / "b.nii")
    saved = nibabel.load(tmp_path / "b.nii")
    assert saved.header.get_zooms() == (1, 2, 5)
    for image in (found, saved):
        assert_allclose(image.affine, AFFINE / [2, 3, 4, 1] * [1, 2, 5, 1])
        assert volume_ml(image) == pytest.approx(10)
    assert voxhalo.compare(voxhalo.read(scan, spacing=7), scan)["dice"] == 1


def test_two_lengths_keep_a_slices_thickness():
    plane = voxhalo.Image(np.ones((10, 10), bool), affine=AFFINE)
    assert voxhalo.fill(plane, spacing=(5, 6)).spacing == (5, 6, 4)
    assert volume_ml(plane.array, spacing=(5, 6)) == pytest.approx(3)


@pytest.mark.parametrize("load", LOADERS)
def test_two_spacings_are_refused_until_one_is_given(load, tmp_path):
    image = voxhalo.fill(load(cube(tmp_path / "a.nii", zooms=(1, 1, 1))))
    with pytest.raises(voxhalo.DataError, match=r"two spacings.*spacing=\(X, Y, Z\)"):
        volume_ml(image)
    assert volume_ml(voxhalo.fill(image, spacing=(2, 3, 4))) == pytest.approx(24)
    with pytest.raises(voxhalo.DataError, match="all three"):
        voxhalo.read(tmp_path / "a.nii", spacing=(2, 3))


@pytest.mark.parametrize("load", LOADERS)
def test_a_pixdim_of_0_is_no_millimetre(load, tmp_path):
    image = voxhalo.fill(load(cube(tmp_path / "a.nii", zooms=(2, 3, 0))))
    assert volume_ml(image) == pytest.approx(24)
    with pytest.raises(voxhalo.DataError, match="no spacing"):
        volume_ml(voxhalo.fill(load(cube(tmp_path / "b.nii", None, zooms=(2, 3, 0)))))


@pytest.mark.parametrize("load", LOADERS)
def test_a_tilted_voxels_volume_is_the_determinant(load, tmp_path):
    tilted = np.eye(4) + np.eye(4, k=1) * [0, 0, 0.5, 0]
    image = load(cube(tmp_path / "a.nii", tilted))
    assert volume_ml(image) == pytest.approx(1)
    assert volume_ml(voxhalo.Image(np.ones((10, 10, 10)), affine=tilted)) == pytest.approx(1)


def test_a_bare_array_cannot_follow_two_images_that_are_flipped(noise):
    mask = nibabel.Nifti1Image((noise > 0).astype(np.uint8), AFFINE)
    images = {"a": mask, "b": mask.slicer[::-1]}
    with pytest.raises(voxhalo.DataError, match="with_array"):
        voxhalo.run(noise, "mask @a mask @b", images)
    assert_array_equal(voxhalo.run(noise, "mask @a mask @b", {"a": mask, "b": mask}), noise.clip(0))


@pytest.mark.parametrize("name", ["bone", "lung-sides"])
def test_recipes_that_change_the_grid_inside_take_any_memory_order(form, name):
    ct = voxhalo.read(CHEST)
    expected = np.asarray(voxhalo.recipe(ct, name))
    turned = ct.array.transpose(2, 0, 1)[::-1]
    geometry = {"spacing": np.take(ct.spacing, [2, 0, 1]), "orientation": "IRA"}
    for voxels in np.ascontiguousarray(turned), np.asfortranarray(turned):
        found = voxhalo.recipe(form(voxels), name, **geometry)
        assert_array_equal(on_host(found), expected.transpose(2, 0, 1)[::-1], strict=True)


def test_components_are_chosen_by_side_and_then_checked(form):
    legs = np.zeros((4, 5, 12), bool)
    legs[:, :, 1:4] = legs[:, :, 7:] = True
    side = voxhalo.coordinate(form(legs), "left", spacing=(1, 1, 2), orientation="SPL")
    assert_array_equal(on_host(side), np.broadcast_to(2 * np.arange(12), legs.shape))
    left = voxhalo.choose(form(legs), values=side, lower=12, min_share=0.5)
    assert_array_equal(on_host(left), legs & (np.arange(12) > 5))
    assert_array_equal(on_host(voxhalo.require(left, min_volume="100vox")), on_host(left))
    with pytest.raises(voxhalo.DataError, match="a leg, too small"):
        voxhalo.require(left, min_volume="101vox", message="a leg, too small")
