"""SimpleITK's images, against SimpleITK's own filters and positions."""

import pickle
import subprocess
import sys
import tracemalloc

import nibabel
import numpy as np
import pytest
from conftest import CHEST
from nibabel.eulerangles import euler2mat
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, ndimage

import voxhalo

sitk = pytest.importorskip("SimpleITK")

TURN = euler2mat(0.3, 0.1, -0.2)
DIRECTIONS = {
    "oblique": TURN,
    "mirrored": TURN[:, [1, 2, 0]] * [1, -1, 1],
    "sheared": TURN @ [[1, 0, 0], [0, 1, np.sin(0.3)], [0, 0, np.cos(0.3)]],
    "rounded": TURN.round(6),  # as in a DICOM file, so its columns are not quite unit vectors
}
FLAT = euler2mat(0.3)[:2, :2]


def placed(array, direction=TURN, is_vector=False):
    """`array` is indexed as SimpleITK's are, backwards."""
    image = sitk.GetImageFromArray(array, isVector=is_vector)
    rank = image.GetDimension()
    image.SetOrigin((-31.7, 12.3, 105.1, 4.5)[:rank])
    image.SetSpacing((0.7, 1.1, 2.3, 0.8)[:rank])
    image.SetDirection(linalg.block_diag(direction, 1)[:rank, :rank].ravel().tolist())
    return image


def grid_of(image):
    return image.GetSize(), image.GetOrigin(), image.GetSpacing(), image.GetDirection()


def values_of(image):
    return sitk.GetArrayFromImage(image)


def assert_same(ours, theirs):
    assert type(ours) is sitk.Image
    assert ours.GetSize() == theirs.GetSize()
    assert_allclose(np.hstack(grid_of(ours)), np.hstack(grid_of(theirs)), rtol=0, atol=1e-11)
    assert_array_equal(values_of(ours), values_of(theirs))
    assert np.ptp(values_of(theirs)) > 0


@pytest.fixture
def image(noise):
    return placed(noise)


@pytest.fixture(params=DIRECTIONS)
def turned(request, noise):
    return placed(noise, DIRECTIONS[request.param])


def test_a_result_has_the_inputs_grid_to_the_bit(turned):
    found = voxhalo.median(turned, size=(5, 3, 1), border="nearest")
    assert_same(found, sitk.Median(turned, (2, 1, 0)))
    assert grid_of(found) == grid_of(turned)
    assert found.GetPixelID() == sitk.sitkInt16


def test_seeds_are_simpleitks_indices_or_points(turned, noise):
    seed = [int(index) for index in np.unravel_index(noise.argmax(), noise.shape)[::-1]]
    theirs = sitk.ConnectedThreshold(turned, [seed], 100, 9000)
    assert_same(voxhalo.grow(turned, seed=seed, lower=100), theirs)
    x, y, z = turned.TransformIndexToPhysicalPoint(seed)
    assert_same(voxhalo.grow(turned, seed_lps=(x, y, z), lower=100), theirs)
    assert_same(voxhalo.grow(turned, seed_ras=(-x, -y, z), lower=100), theirs)


def test_crop_and_pad_move_only_the_origin(turned):
    box = voxhalo.crop(turned, first=(2, 3, 5), last=(30, 17, 9))
    assert_same(box, turned[2:31, 3:18, 5:10])
    assert grid_of(box)[2:] == grid_of(turned)[2:]
    padded = voxhalo.pad(turned, margin=("3vox", "2vox", "1vox"), outside=7)
    assert_same(padded, sitk.ConstantPad(turned, (3, 2, 1), (3, 2, 1), 7))
    back = voxhalo.pad(voxhalo.reorient(box, "SRA"), like=turned)
    assert grid_of(back) == grid_of(turned)
    assert_same(back[2:31, 3:18, 5:10], box)


def test_a_box_that_a_file_has_rounded_goes_back_on_the_scans_grid(image, tmp_path):
    sitk.WriteImage(image[2:31, 3:18, 5:10] > 0, tmp_path / "box.nii")
    assert grid_of(voxhalo.pad(sitk.ReadImage(tmp_path / "box.nii"), like=image)) == grid_of(image)
    assert grid_of(voxhalo.run(image, "crop --first 2,3,5 pad --like @input")) == grid_of(image)


@pytest.mark.parametrize("letters", ["RAS", "LPS", "IRP"])
def test_reorient_equals_dicom_orient(turned, letters):
    assert_same(voxhalo.reorient(turned, letters), sitk.DICOMOrient(turned, letters))


def test_resample_takes_the_grid_of_like_to_the_bit(turned):
    like = sitk.Image((6, 5, 4), sitk.sitkComplexFloat32)  # Its pixels are not looked at.
    like.SetOrigin(turned.TransformIndexToPhysicalPoint((15, 9, 5)))
    like.SetSpacing((1 / 3, 0.9, 1.3))
    like.SetDirection(euler2mat(-0.7, 0.2, 0.4).ravel().tolist())
    found = voxhalo.resample(turned, like=like)
    assert grid_of(found) == grid_of(like)
    theirs = sitk.Resample(turned, like, outputPixelType=sitk.sitkFloat32)
    assert_allclose(values_of(found), values_of(theirs), atol=0.02)


def test_a_new_spacing_is_exactly_the_given_one(image):
    found = voxhalo.resample(image, voxel_size=(1.5, 1.3, 3))
    assert grid_of(found)[2:] == ((1.5, 1.3, 3), image.GetDirection())
    theirs = sitk.Resample(image, found, outputPixelType=sitk.sitkFloat32)
    assert_allclose(values_of(found), values_of(theirs), atol=0.02)
    respaced = voxhalo.median(image, spacing=(1 / 3, 2, 5))
    image.SetSpacing((1 / 3, 2, 5))
    assert grid_of(respaced) == grid_of(image)


def test_stats_and_compare(image):
    labels = sitk.ConnectedComponent(image > 300)
    shapes, intensities = sitk.LabelShapeStatisticsImageFilter(), sitk.LabelStatisticsImageFilter()
    shapes.Execute(labels)
    intensities.Execute(image, labels)
    rows = voxhalo.stats(labels, image)
    assert tuple(row["label"] for row in rows) == shapes.GetLabels()
    for row in rows:
        index = [row[f"centroid_{axis}"] for axis in "ijk"]
        centre = image.TransformContinuousIndexToPhysicalPoint(index)
        assert_allclose(centre, shapes.GetCentroid(row["label"]))
        assert row["volume_ml"] * 1000 == pytest.approx(shapes.GetPhysicalSize(row["label"]))
        assert row["mean"] == pytest.approx(intensities.GetMean(row["label"]))
    overlap = sitk.LabelOverlapMeasuresImageFilter()
    overlap.Execute(image > 0, image > 300)
    dice = voxhalo.compare(image > 0, sitk.DICOMOrient(image > 300, "SAR"))["dice"]
    assert dice == pytest.approx(overlap.GetDiceCoefficient())


def test_other_kinds_are_matched_by_position(image, tmp_path):
    mask, path = image > 0, tmp_path / "mask.nii"
    sitk.WriteImage(sitk.DICOMOrient(mask, "SAR"), path)
    for other in (path, voxhalo.read(path), nibabel.load(path), values_of(mask).T):
        assert_same(voxhalo.mask(image, other), sitk.Mask(image, mask))
    voxhalo.write(image, tmp_path / "a.nii")
    found = voxhalo.run(nibabel.load(tmp_path / "a.nii"), "mask @box", {"box": mask[4:, :, 2:]})
    expected = values_of(image).T.clip(0)
    expected[:4] = expected[..., :2] = 0
    assert_array_equal(found.dataobj, expected)


@pytest.mark.parametrize("shape", [(4, 5, 6), (6, 5, 6), (7, 7)])
def test_an_array_in_simpleitks_own_order_is_refused(shape, tmp_path):
    values = np.random.default_rng(1).integers(-9, 9, shape, np.int16)
    image = placed(values, TURN if len(shape) == 3 else FLAT)
    with pytest.raises(voxhalo.DataError, match=r"\[z, y, x\].*array\.T"):
        voxhalo.mask(image, values > 0)
    with pytest.raises(voxhalo.DataError, match=r"array\.T"):
        voxhalo.write(values, tmp_path / "a.nii", like=image)
    assert_array_equal(values_of(voxhalo.mask(image, (values > 0).T)), values.clip(0))


def test_simpleitk_reads_what_was_written(image, noise, tmp_path):
    for given, like in ((image, None), (noise.T, image)):
        voxhalo.write(given, tmp_path / "a.nii", like=like)
        saved = sitk.ReadImage(tmp_path / "a.nii")
        assert_allclose(np.hstack(grid_of(saved)), np.hstack(grid_of(image)), atol=1e-4)
        assert_array_equal(values_of(saved), noise)


def test_a_recipe_finds_the_same_sides_as_in_the_file():
    found = voxhalo.recipe(sitk.ReadImage(CHEST), "lung-sides")
    expected = voxhalo.recipe(voxhalo.read(CHEST), "lung-sides")
    assert_array_equal(values_of(found).T, expected.array)
    assert voxhalo.LabelNames(found) == expected.names


def test_halo(image):
    assert voxhalo.halo(image, "dilate --radius 2.4") == (3, 2, 1)


def test_2d_stays_2d_while_it_lies_in_its_plane(noise, image):
    flat = placed(noise[0], FLAT)
    assert_same(voxhalo.median(flat, (5, 3), border="nearest"), sitk.Median(flat, (2, 1)))
    assert_same(voxhalo.crop(flat, first=(2, 3), last=(30, 17)), flat[2:31, 3:18])
    assert_same(voxhalo.reorient(flat, "RPS"), flat[::-1, :])
    slab = sitk.JoinSeries([flat], 0.25, 1)
    lifted = voxhalo.resample(flat, like=slab, interpolation="nearest")
    assert_same(lifted, slab)
    assert_same(voxhalo.crop(image, first=(0, 0, 4), last=(34, 21, 4)), image[:, :, 4:5])


@pytest.mark.parametrize("volumes", [1, 3])
def test_a_fourth_axis_counts_volumes(noise, volumes):
    series = placed(np.stack([noise, -noise, noise // 2][:volumes]))
    found = voxhalo.median(series, border="nearest")
    assert grid_of(found) == grid_of(series)
    for volume in range(volumes):
        assert_same(found[..., volume], sitk.Median(series[..., volume]))
    assert_same(voxhalo.crop(series, first=(2, 3, 5)), series[2:, 3:, 5:, :])


@pytest.mark.parametrize("components", [1, 3])
@pytest.mark.parametrize("rank", [2, 3])
def test_a_vectors_components_count_volumes(noise, rank, components):
    values, direction = (noise, TURN) if rank == 3 else (noise[0], FLAT)
    stack = np.stack([values, -values, values // 2][:components], axis=-1)
    vectors = placed(stack, direction, is_vector=True)
    found = voxhalo.median(vectors, border="nearest")
    assert found.GetPixelID() == sitk.sitkVectorInt16
    assert_same(found, sitk.Median(vectors))
    assert_same(voxhalo.crop(vectors, first=(2,) * rank), vectors[(slice(2, None),) * rank])
    mask = placed((values > 0).view(np.uint8), direction)
    assert_same(voxhalo.mask(vectors, mask), sitk.Mask(vectors, mask))


@pytest.mark.parametrize("is_vector", [False, True])
def test_argmax_gives_a_scalar_image(noise, is_vector):
    scores = np.stack([noise, -noise, noise[::-1]]).astype(np.float32)
    given = placed(np.moveaxis(scores, 0, -1) if is_vector else scores, is_vector=is_vector)
    found = voxhalo.argmax(given)
    assert found.GetPixelID() == sitk.sitkUInt8
    assert_same(found, placed(scores.argmax(0)))


def test_load_gives_the_files_grid(image, tmp_path):
    other = sitk.DICOMOrient(image, "SAR")
    sitk.WriteImage(other, tmp_path / "a.nii")
    found = voxhalo.run(image[:, :, 0], ["load", tmp_path / "a.nii"])
    assert_allclose(np.hstack(grid_of(found)), np.hstack(grid_of(other)), atol=1e-4)
    assert_array_equal(values_of(found), values_of(other))


@pytest.mark.parametrize("dtype", [*"bBhHiIqQfd"])
def test_every_scalar_type_works_as_its_array_does(noise, dtype):
    values = (noise % 100).astype(dtype)
    found, expected = values_of(voxhalo.median(placed(values))), voxhalo.median(values)
    assert found.dtype == expected.dtype
    assert_array_equal(found, ndimage.median_filter(values, 3))


def test_a_label_map_is_taken_as_labels(image):
    labels = sitk.Cast(sitk.ConnectedComponent(image > 300), sitk.sitkUInt16)
    found = voxhalo.resample(sitk.LabelImageToLabelMap(labels), voxel_size=1)
    assert_same(found, voxhalo.resample(labels, voxel_size=1, interpolation="labels"))


def test_what_cannot_be_placed_or_ordered_is_refused():
    mixed = sitk.Image((3, 4, 5, 6), sitk.sitkUInt8)
    mixed.SetDirection(np.eye(4)[::-1].ravel().tolist())
    for given, message in [
        (sitk.Image((3, 4), sitk.sitkComplexFloat32), "ComplexToModulus"),
        (sitk.Image((3, 4, 5, 6), sitk.sitkVectorUInt8, 2), "VectorIndexSelectionCast"),
        (sitk.Image((3, 4, 5, 6, 2), sitk.sitkUInt8), r"image\[\.\.\., 0\]"),
        (sitk.Image(), "some voxels"),
        (mixed, "PermuteAxes"),
    ]:
        with pytest.raises(voxhalo.ArgumentError, match=message):
            voxhalo.median(given)


def test_masks_labels_and_components_are_known_to_the_next_step(image, tmp_path):
    mask = voxhalo.threshold(image, lower=300)
    labels = voxhalo.label(mask)
    assert_same(labels, sitk.ConnectedComponent(mask))
    assert_same(voxhalo.fill(labels), voxhalo.fill(mask))
    with pytest.raises(voxhalo.DataError, match="per_label"):
        voxhalo.fill(sitk.ConnectedComponent(mask))
    for marked in (mask, labels):
        expected = voxhalo.resample(marked, size=(40, 30, 20), interpolation="labels")
        voxhalo.write(marked, tmp_path / "a.nii")
        for copy in (pickle.loads(pickle.dumps(marked)), sitk.ReadImage(tmp_path / "a.nii")):
            found = voxhalo.resample(copy, size=(40, 30, 20))
            assert found.GetPixelID() == marked.GetPixelID()
            assert np.mean(values_of(found) == values_of(expected)) > 0.999


@pytest.mark.parametrize("suffix", ["nrrd", "mha"])
def test_label_names_travel_in_the_metadata(image, tmp_path, suffix):
    names = voxhalo.LabelNames({1: "Gefäß", 2: "left lung"}, colours={2: (221, 0, 101)})
    labels = voxhalo.select((image > 0) + (image > 300), [1, 2], names=names)
    sitk.WriteImage(voxhalo.relabel(labels, map={"left lung": 5}), tmp_path / f"a.{suffix}")
    saved = sitk.ReadImage(tmp_path / f"a.{suffix}")
    assert [row["name"] for row in voxhalo.stats(saved)] == ["Gefäß", "left lung"]
    voxhalo.write(saved, tmp_path / "a.nii")
    for found in (voxhalo.LabelNames(saved), voxhalo.read(tmp_path / "a.nii").names):
        assert (found, found.colours) == ({1: "Gefäß", 5: "left lung"}, {5: (221, 0, 101)})


def test_the_inputs_metadata_stays_behind(image, tmp_path):
    for key in ("0010|0010", "descrip", "ITK_FileNotes"):
        image.SetMetaData(key, "Doe^Jane")
    assert voxhalo.median(image).GetMetaDataKeys() == ()
    voxhalo.write(image, tmp_path / "a.nii")
    assert b"Doe" not in (tmp_path / "a.nii").read_bytes()


def test_the_input_is_not_copied_into_an_array():
    large = sitk.Image((200, 150, 100), sitk.sitkInt16) + 1
    tracemalloc.start()
    try:
        assert voxhalo.stats(image=large)[0]["mean"] == 1
        assert tracemalloc.get_traced_memory()[1] < large.GetNumberOfPixels()
    finally:
        tracemalloc.stop()


def test_voxhalo_does_not_import_simpleitk():
    code = "import sys, voxhalo; voxhalo.median([[1.0, 2], [3, 4]]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "voxhalo" in modules
    assert "SimpleITK" not in modules
