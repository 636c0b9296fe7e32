"""Arrays with an `affine`, as MONAI and TorchIO make them, are placed by it."""

import numpy as np
import pytest
from conftest import AFFINE, CHEST, on_host, stand_in
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import voxhalo

VOXEL_ML = 0.024


@pytest.fixture
def nibabel():
    return pytest.importorskip("nibabel")


@pytest.fixture
def monai():
    return pytest.importorskip("monai")


@pytest.fixture
def inside(noise):
    return (noise > 300).astype(np.uint8)


@pytest.mark.parametrize("channels", [(), (1,), (2,), (2, 3)])
def test_a_step_uses_the_affine_and_gives_the_kind_back(form, inside, channels):
    given = stand_in(form(np.tile(inside, (*channels, 1, 1, 1))), name="scan")
    found = voxhalo.distance(given)
    assert (type(found), found.shape, found.meta) == (type(given), given.shape, given.meta)
    assert_array_equal(found.affine, AFFINE)
    assert found.meta is not given.meta
    expected = ndimage.distance_transform_edt(inside, (2, 3, 4))
    assert_allclose(on_host(found), np.broadcast_to(expected, given.shape), rtol=1e-6)


def test_a_result_is_in_its_inputs_order(inside):
    assert voxhalo.invert(stand_in(inside[None])).flags.c_contiguous


def test_figures_are_those_of_the_image(form, inside, noise):
    image, given = voxhalo.Image(inside, affine=AFFINE), stand_in(form(inside[None]))
    assert voxhalo.stats(given)[0]["volume_ml"] == pytest.approx(inside.sum() * VOXEL_ML)
    assert voxhalo.stats(given, form(noise[None])) == voxhalo.stats(image, noise)
    assert voxhalo.stats(form(inside), given) == voxhalo.stats(image, image)
    assert voxhalo.compare(given, noise > 0) == voxhalo.compare(image, noise > 0)
    assert voxhalo.halo(given, "dilate --radius 4") == (0, 2, 1, 1)
    rows = voxhalo.stats(stand_in(form(np.stack([inside, 1 - inside]))))
    assert [row["volume_index"] for row in rows] == [0, 1]


def test_as_an_argument_it_is_reordered_or_refused(nibabel, noise, inside):
    image = nibabel.Nifti1Image(noise, AFFINE)
    turned = nibabel.as_closest_canonical(nibabel.Nifti1Image(inside, AFFINE))
    found = voxhalo.mask(image, stand_in(turned.dataobj[None], turned.affine))
    assert_array_equal(found.dataobj, noise * inside)
    with pytest.raises(voxhalo.DataError, match="not the image's grid"):
        voxhalo.mask(image, stand_in(inside, AFFINE + np.eye(4, k=3)))


@pytest.mark.parametrize("count", [1, 2])
def test_images_and_files_get_the_affine_and_the_channels_last(
    nibabel, form, noise, tmp_path, count
):
    channels = np.stack([noise, -noise][:count])
    given, expected = stand_in(form(channels)), np.moveaxis(channels, 0, -1).squeeze()
    image = voxhalo.Image(given)
    assert_array_equal(on_host(image.array), expected)
    assert_array_equal(image.affine, AFFINE)
    voxhalo.write(given, tmp_path / "a.nii")
    voxhalo.write(form(channels), tmp_path / "b.nii", like=given)
    voxhalo.write(given, tmp_path / "c.nii", like=image)
    for name in ("a.nii", "b.nii", "c.nii"):
        saved = nibabel.load(tmp_path / name)
        assert_array_equal(saved.dataobj, expected)
        assert_allclose(saved.affine, AFFINE)


def test_its_voxels_are_not_put_on_another_grid(noise, tmp_path):
    mirrored = voxhalo.Image(noise, affine=AFFINE * [-1, 1, 1, 1])
    with pytest.raises(voxhalo.DataError, match="affine of its own"):
        mirrored.with_array(stand_in(noise))
    with pytest.raises(voxhalo.DataError, match="affine of its own"):
        voxhalo.write(stand_in(noise), tmp_path / "a.nii", like=mirrored)


@pytest.mark.parametrize(
    ("rows", "meta"),
    [
        ((1, 1, 1), {}),
        ((-1, -1, 1), {"space": "LPS"}),
        ((1000, 1000, 1000), {"xyzt_units": np.array(11)}),
    ],
)
def test_the_affine_keeps_its_space_and_unit(inside, rows, meta):
    own = AFFINE * np.c_[[*rows, 1]]
    given = stand_in(inside, own, **meta)
    assert_allclose(voxhalo.Image(given).affine, AFFINE)
    assert_allclose(voxhalo.invert(given, spacing=(4, 3, 2)).affine, own * [2, 1, 0.5, 1])


def test_a_batch_needs_one_affine(inside):
    batch = np.tile(inside, (2, 1, 1, 1, 1))
    rows = voxhalo.stats(stand_in(batch, np.stack([AFFINE] * 2), space=["RAS"] * 2))
    assert [row["volume_ml"] for row in rows] == pytest.approx([inside.sum() * VOXEL_ML] * 2)
    with pytest.raises(voxhalo.ArgumentError, match="one at a time"):
        voxhalo.stats(stand_in(batch, np.stack([AFFINE, AFFINE * [2, 1, 1, 1]])))


@pytest.mark.parametrize(
    ("shape", "side", "meta", "channel_axis"),
    [
        ((1, 6, 7), 4, {}, 0),
        ((5, 6, 7), 3, {}, 0),
        ((3, 6, 7), 4, {"spatial_shape": [6, 7]}, 0),
        ((6, 7, 3), 4, {"spatial_shape": [6, 7]}, 2),
        ((5, 6, 7, 2), 4, {"spatial_shape": [5, 6, 7]}, 3),
        ((2, 5, 6, 7), 4, {"spatial_shape": [9, 9, 9]}, 0),
        ((3, 6, 7), 4, {"spatial_shape": [3, 6, 7]}, None),
    ],
)
def test_the_channels_are_found(shape, side, meta, channel_axis):
    given = stand_in(np.zeros(shape), np.diag([*[1, 2, 4][: side - 1], 1]), **meta)
    halo = iter([4, 2, 1])
    expected = tuple(0 if axis == channel_axis else next(halo) for axis in range(len(shape)))
    assert voxhalo.halo(given, "gaussian --sigma 1") == expected


@pytest.mark.parametrize(
    ("shape", "meta"), [((3, 6, 7), {}), ((5,) * 4, {"spatial_shape": [5] * 3})]
)
def test_ambiguous_channels_must_be_named(shape, meta):
    given = stand_in(np.zeros(shape), **meta)
    with pytest.raises(voxhalo.ArgumentError, match="volume_axis=0"):
        voxhalo.median(given)
    assert voxhalo.halo(given, "median", volume_axis=0) == (0, *[1] * (len(shape) - 1))


def test_an_affine_that_was_only_filled_in_places_nothing(inside):
    given = stand_in(inside[None], np.eye(4), space="RAS")
    with pytest.raises(voxhalo.DataError, match="orientation"):
        voxhalo.fill(given, per_slice="axial")
    image = voxhalo.Image(inside, affine=AFFINE)
    assert voxhalo.stats(given, image) == voxhalo.stats(image, image)


@pytest.mark.parametrize("channel_first", [False, True])
def test_monai_gives_the_lungs_of_the_file(monai, tmp_path, channel_first):
    given = monai.transforms.LoadImage(dtype=None, ensure_channel_first=channel_first)(CHEST)
    if channel_first:
        given = monai.transforms.Orientation("SLP", labels=None)(given)
    found, expected = voxhalo.recipe(given, "lungs"), voxhalo.recipe(voxhalo.read(CHEST), "lungs")
    assert isinstance(found, monai.data.MetaTensor)
    assert found.is_contiguous() == given.is_contiguous()
    assert len(found.applied_operations) == len(given.applied_operations)
    voxhalo.write(found, tmp_path / "lungs.nii")
    assert voxhalo.compare(expected, tmp_path / "lungs.nii")["dice"] == 1
    volume = voxhalo.stats(expected)[0]["volume_ml"]
    assert voxhalo.stats(found)[0]["volume_ml"] == pytest.approx(volume)


def test_monais_series_and_batches(monai, nibabel, noise, tmp_path):
    series = np.stack([noise, -noise], -1)
    nibabel.Nifti1Image(series, AFFINE).to_filename(tmp_path / "a.nii")
    expected = ndimage.median_filter(series, (3, 3, 3, 1))
    loaded = monai.transforms.LoadImage()(tmp_path / "a.nii")
    assert_array_equal(voxhalo.median(loaded).numpy(), expected)
    batch = monai.data.list_data_collate([monai.transforms.EnsureChannelFirst()(loaded)] * 3)
    found = monai.data.decollate_batch(voxhalo.median(batch.requires_grad_(), spacing=1))[2]
    assert_array_equal(found.numpy(), np.moveaxis(expected, -1, 0))
    assert_allclose(found.affine.numpy(), AFFINE / [2, 3, 4, 1])


def test_torchio_gets_its_image_back():
    given = pytest.importorskip("torchio").ScalarImage(CHEST)
    found, expected = voxhalo.recipe(given, "lungs"), voxhalo.recipe(voxhalo.read(CHEST), "lungs")
    assert type(found) is type(given)
    assert_array_equal(found.data[0].numpy(), expected)
    assert_array_equal(given.data[0].numpy(), voxhalo.read(CHEST))
    assert voxhalo.compare(found, expected)["dice"] == 1
