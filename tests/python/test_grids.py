"""`crop`, `pad`, `reorient` and `load` change the grid, and every voxel keeps its place."""

import pickle

import numpy as np
import pytest
from conftest import CHEST, on_host, stand_in
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.spatial.transform import Rotation

import voxhalo

nibabel = pytest.importorskip("nibabel")


def affine_of(matrix):
    return nibabel.affines.from_matvec(np.array(matrix, float) * [2, 3, 4], [30, -12, 7])


AFFINES = {
    "straight": affine_of(np.eye(3)),
    "permuted": affine_of([[0, 0, -1], [1, 0, 0], [0, -1, 0]]),
    "oblique": affine_of(Rotation.from_euler("xyz", [20, -15, 100], degrees=True).as_matrix()),
    "tilted": affine_of([[-1, 0, 0], [0, 1, 0.3], [0, 0, 1]]),
}
OBLIQUE = AFFINES["oblique"]
FIRST, LAST = (2, 3, 5), (9, 17, 30)
BOX = np.s_[2:10, 3:18, 5:31]
CROP = "crop --first 2,3,5 --last 9,17,30"
CHANGES = [CROP, "crop --margin 1vox", "pad --margin 7", "reorient --to ASL pad --size 36,35,40"]


def turned(image, letters):
    ornt = nibabel.orientations
    return image.as_reoriented(
        ornt.ornt_transform(ornt.io_orientation(image.affine), ornt.axcodes2ornt(letters))
    )


def numbered(shape):
    """Each voxel has a value of its own, inside a border of zeros."""
    values = np.zeros(shape, np.int32)
    inner = values[2:-1, 3:-2, 4:-3]
    inner[...] = np.arange(1, inner.size + 1).reshape(inner.shape)
    return values


def places(values, affine):
    """Where each non-zero voxel lies in the patient, in the order of the values."""
    indices = np.argwhere(values)[np.argsort(values[values != 0])]
    return np.c_[nibabel.affines.apply_affine(affine, indices[:, :3]), indices[:, 3:]]


def assert_in_place(found, affine, given, given_affine):
    """Each non-zero voxel of `found` lies where the one with its value lay in `given`."""
    assert found.any()
    expected = places(np.where(np.isin(given, found), given, 0), given_affine)
    assert_allclose(places(found, affine), expected, atol=1e-3)


@pytest.fixture(params=[*AFFINES, "4D"])
def scan(request):
    """Its qform and sform differ, so that each must be moved on its own."""
    is_series = request.param == "4D"
    image = nibabel.Nifti1Image(numbered((13, 22, 35, *[3] * is_series)), None)
    image.set_qform(OBLIQUE, "scanner")
    image.set_sform(AFFINES.get(request.param, OBLIQUE + np.eye(4, k=3)), "aligned")
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4] = 2.5 if is_series else 1
    return image


def assert_same_image(found, expected):
    assert_array_equal(found.dataobj, expected.dataobj)
    assert_allclose(found.affine, expected.affine, atol=1e-4)


@pytest.mark.parametrize("steps", CHANGES)
def test_every_voxel_keeps_its_place_by_affine_qform_and_sform(scan, steps, tmp_path):
    given = np.asarray(scan.dataobj)
    scan.to_filename(tmp_path / "scan.nii")
    direct = voxhalo.run(scan, steps)
    direct.to_filename(tmp_path / "nibabel.nii")
    image = pickle.loads(pickle.dumps(voxhalo.run(tmp_path / "scan.nii", steps)))
    assert_in_place(image.array, image.affine, given, scan.affine)
    voxhalo.write(image, tmp_path / "image.nii")
    for found in (
        direct,
        *(nibabel.load(tmp_path / f"{name}.nii") for name in ("nibabel", "image")),
    ):
        values = np.asarray(found.dataobj)
        assert values.shape != given.shape
        assert_in_place(values, found.affine, given, scan.affine)
        assert_in_place(values, found.get_qform(), given, scan.get_qform())
        assert_in_place(values, found.get_sform(), given, scan.get_sform())
        for field in ("qform_code", "sform_code", "xyzt_units"):
            assert found.header[field] == scan.header[field]
        assert found.header.get_zooms()[3:] == scan.header.get_zooms()[3:]


@pytest.mark.parametrize("name", ["straight", "permuted", "oblique"])
@pytest.mark.parametrize("steps", CHANGES)
def test_simpleitk_finds_every_voxel_in_its_place(name, steps, tmp_path):
    sitk = pytest.importorskip("SimpleITK")
    given = numbered((13, 22, 35))
    voxhalo.run(nibabel.Nifti1Image(given, AFFINES[name]), steps).to_filename(tmp_path / "a.nii")
    found = sitk.ReadImage(tmp_path / "a.nii")
    axes = np.reshape(found.GetDirection(), (3, 3)) * found.GetSpacing()
    affine = np.diag([-1, -1, 1, 1]) @ nibabel.affines.from_matvec(axes, found.GetOrigin())
    assert_in_place(sitk.GetArrayFromImage(found).T, affine, given, AFFINES[name])


def test_crop_is_nibabels_slicer(scan):
    assert_same_image(voxhalo.crop(scan, first=FIRST, last=LAST), scan.slicer[BOX])
    assert_same_image(voxhalo.crop(scan), scan.slicer[2:-1, 3:-2, 4:-3])
    assert_same_image(
        voxhalo.crop(scan, first=(0, 0, 9), last=(12, 21, 9)), scan.slicer[:, :, 9:10]
    )


@pytest.mark.parametrize("letters", ["RAS", "LPS", "SPL", "AIR"])
def test_reorient_is_nibabels_as_reoriented(scan, letters):
    scan.header.set_dim_info(freq=1, phase=0, slice=2)
    found, expected = voxhalo.reorient(scan, letters), turned(scan, letters)
    assert_same_image(found, expected)
    assert found.header.get_dim_info() == expected.header.get_dim_info()


def test_pad_then_crop_gives_the_input_back(scan):
    padded = voxhalo.pad(scan, margin=("1vox", "2vox", "3vox"), outside=-7)
    found = voxhalo.crop(padded, first=(1, 2, 3), last=(13, 23, 37))
    assert_same_image(found, scan)
    assert_allclose(found.get_qform(), scan.get_qform(), atol=1e-4)


@pytest.mark.parametrize("load", [str, voxhalo.read, nibabel.load])
def test_pad_like_undoes_crop_and_reorient(scan, load, tmp_path):
    scan.to_filename(tmp_path / "scan.nii")
    small, like = voxhalo.run(scan, "crop reorient --to SPL"), load(tmp_path / "scan.nii")
    assert_same_image(voxhalo.pad(small, like=like, outside=0), scan)
    assert_same_image(voxhalo.run(small, "pad --like @a --outside 0", {"a": like}), scan)


@pytest.mark.parametrize("load", [str, nibabel.load])
def test_like_reads_no_voxels(load, noise, tmp_path):
    scan = nibabel.Nifti1Image(noise, OBLIQUE)
    scan.to_filename(tmp_path / "scan.nii.gz")
    packed = (tmp_path / "scan.nii.gz").read_bytes()
    (tmp_path / "scan.nii.gz").write_bytes(packed[: len(packed) * 3 // 4])
    assert voxhalo.pad(scan.slicer[BOX], like=load(tmp_path / "scan.nii.gz")).shape == noise.shape


def test_arrays_are_cropped_and_padded_in_their_own_index_order(form, noise):
    given = form(noise)
    found = voxhalo.crop(given, first=FIRST, last=LAST)
    assert type(found) is type(given)
    assert_array_equal(on_host(found), noise[BOX])
    widths = [(1, 1), (2, 2), (3, 3)]
    expected = np.pad(noise, widths, constant_values=noise.min())
    assert_array_equal(on_host(voxhalo.pad(given, margin=6, spacing=(6, 3, 2))), expected)
    expected = np.pad(noise, [(0, 1), (2, 2), (1, 2)], constant_values=9)
    assert_array_equal(on_host(voxhalo.pad(given, size=(14, 26, 38), outside=9)), expected)


def test_a_bounding_box_is_found_and_reported_in_index_order(form, noise):
    mask, results = np.zeros(noise.shape, bool), {}
    mask[FIRST] = mask[LAST] = True
    given = form(noise)
    found = voxhalo.crop(given, around=form(mask), results=results)
    assert type(found) is type(given)
    assert_array_equal(on_host(found), noise[BOX])
    assert [results[f"{end}_{axis}"] for end in ("first", "last") for axis in "ijk"] == [
        *FIRST,
        *LAST,
    ]
    with pytest.raises(voxhalo.DataError, match="empty"):
        voxhalo.crop(form(mask & False))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("steps", CHANGES)
def test_a_result_has_its_inputs_memory_order(noise, order, steps):
    assert voxhalo.run(np.array(noise, order=order), steps, orientation="RAS").flags[order]


def test_arrays_are_reoriented_in_their_own_index_order(form, noise):
    found = voxhalo.reorient(form(noise), "RAS", orientation="SPL")
    assert_array_equal(on_host(found), noise.T[::-1, ::-1])
    steps = "reorient --to RAS crop --first 5,3,2 --last 30,17,9"
    found = voxhalo.run(form(noise), steps, orientation="SPL")
    assert_array_equal(on_host(found), noise.T[::-1, ::-1][BOX[::-1]])
    with pytest.raises(voxhalo.DataError, match="orientation"):
        voxhalo.reorient(form(noise), "RAS")


@pytest.mark.parametrize("axis", [0, 1, 3])
@pytest.mark.parametrize("steps", [CROP, "crop --around @box"])
def test_an_axis_of_volumes_stays_where_it_is(form, noise, axis, steps):
    box = np.zeros(noise.shape, bool)
    box[BOX] = True
    given = form(np.stack([noise, -noise], axis))
    found = voxhalo.run(given, steps, {"box": form(box)}, volume_axis=axis)
    assert_array_equal(on_host(found), np.stack([noise[BOX], -noise[BOX]], axis))


def test_a_2d_array_stays_2d_unless_it_gains_slices(form, noise):
    plane = noise[0]
    found = voxhalo.crop(form(plane), first=(3, 5), last=(17, 30))
    assert_array_equal(on_host(found), plane[3:18, 5:31])
    assert_array_equal(on_host(voxhalo.pad(form(plane), margin=2, outside=0)), np.pad(plane, 2))
    found = voxhalo.pad(form(plane[None]), size=(22, 35, 3), outside=0, volume_axis=0)
    assert_array_equal(on_host(found), np.pad(plane[None, ..., None], [(0, 0)] * 3 + [(1, 1)]))


def test_an_image_without_a_place_keeps_its_spacing_and_gets_no_place(noise):
    found = voxhalo.crop(voxhalo.Image(noise, spacing=(1, 2, 5)), first=FIRST, last=LAST)
    assert (found.spacing, found.affine) == ((1, 2, 5), None)
    with pytest.raises(voxhalo.DataError):
        voxhalo.pad(found, like=voxhalo.Image(noise, spacing=(1, 2, 5)))


def test_a_given_spacing_moves_with_the_grid(noise):
    scan = nibabel.Nifti1Image(noise, AFFINES["permuted"])
    expected = voxhalo.median(scan, 1, spacing=(1, 2, 5)).slicer[BOX]
    assert_same_image(voxhalo.run(scan, CROP, spacing=(1, 2, 5)), expected)


def test_a_mask_that_was_cut_to_its_box_is_placed_by_position(scan):
    values = np.asarray(scan.dataobj)
    whole = nibabel.Nifti1Image((values % 3).astype(np.uint8), scan.affine)
    cut = turned(whole.slicer[2:-1, 3:-2, 4:-3], "SPL")
    assert_same_image(voxhalo.mask(scan, cut), voxhalo.mask(scan, whole))
    assert_equal(voxhalo.compare(whole, cut), voxhalo.compare(whole, whole))
    rows = zip(voxhalo.stats(cut, scan), voxhalo.stats(whole, scan), strict=True)
    for found, expected in rows:
        for name in ("label", "voxels", "mean", "centroid_r_mm"):
            assert found[name] == pytest.approx(expected[name], abs=1e-3)
    with pytest.raises(voxhalo.DataError, match="cover"):
        voxhalo.stats(whole, scan.slicer[BOX])


def test_bare_arrays_of_different_shapes_are_refused(noise):
    image = voxhalo.Image(noise, affine=OBLIQUE)
    for whole in (noise, image):
        with pytest.raises(voxhalo.DataError, match="not on one grid"):
            voxhalo.mask(whole, noise[BOX] > 0)
        with pytest.raises(voxhalo.DataError, match="not on one grid"):
            voxhalo.pad(noise[BOX], like=whole)


def test_a_cropped_result_of_label_is_still_taken_as_a_mask(noise):
    found = voxhalo.keep(voxhalo.crop(voxhalo.label(noise > 700)), largest=1)
    assert found.sum() == voxhalo.keep(noise > 700, largest=1).sum()


@pytest.mark.parametrize("kind", [nibabel.MGHImage, nibabel.Nifti2Image, nibabel.Spm2AnalyzeImage])
@pytest.mark.parametrize("steps", CHANGES)
def test_nibabels_other_classes_move_too(kind, steps):
    given = numbered((13, 22, 35))
    found = voxhalo.run(kind(given, OBLIQUE), steps)
    assert type(found) is kind
    assert_in_place(np.asarray(found.dataobj), found.affine, given, OBLIQUE)


def test_analyze_without_an_origin_gets_no_place(noise, tmp_path):
    nibabel.AnalyzeImage(noise, np.diag([2, 3, 4, 1])).to_filename(tmp_path / "a.img")
    given = nibabel.load(tmp_path / "a.img")
    found = voxhalo.run(given, CROP)
    assert (type(found), found.affine, found.header.get_zooms()) == (type(given), None, (2, 3, 4))
    assert_array_equal(found.dataobj, noise[BOX])


def test_analyze_becomes_a_nifti_pair_that_still_has_no_orientation(noise, tmp_path):
    stored = nibabel.Spm99AnalyzeImage(noise, None)
    stored.header["origin"][:3] = (3, 4, 5)
    stored.to_filename(tmp_path / "a.img")
    given = nibabel.load(tmp_path / "a.img")
    voxhalo.run(given, CROP).to_filename(tmp_path / "b.img")
    found = nibabel.load(tmp_path / "b.img")
    assert_same_image(found, given.slicer[BOX])
    with pytest.raises(voxhalo.DataError, match="orientation"):
        voxhalo.reorient(found, "RAS")


@pytest.mark.parametrize("name", AFFINES)
@pytest.mark.parametrize("steps", CHANGES)
def test_an_arrays_affine_follows_the_grid(form, name, steps):
    given, to_lps = numbered((13, 22, 35, 2)), np.diag([-1, -1, 1, 1])
    array = stand_in(form(np.moveaxis(given, -1, 0)), to_lps @ AFFINES[name], space="LPS")
    found = voxhalo.run(array, steps)
    assert (type(found), found.meta) == (type(array), array.meta)
    values = np.moveaxis(on_host(found), 0, -1)
    assert_in_place(values, to_lps @ found.affine, given, AFFINES[name])
    assert_array_equal(array.affine, to_lps @ AFFINES[name])


@pytest.mark.parametrize(
    ("channels", "meta"),
    [((), {}), ((2,), {"spatial_shape": [13, 22, 35], "original_affine": OBLIQUE})],
)
def test_a_cropped_arrays_channels_are_still_found(channels, meta):
    given = numbered((13, 22, 35, *channels))
    found = voxhalo.crop(stand_in(given, OBLIQUE, **meta), first=(4, 3, 5), last=(4, 17, 30))
    image = voxhalo.Image(found)
    assert image.shape == (1, 15, 26, *channels)
    assert_in_place(image.array, image.affine, given, OBLIQUE)


def test_a_2d_affine_stays_3x3(noise):
    found = voxhalo.crop(stand_in(noise, np.diag([2.0, 3, 1])), first=(3, 5), last=(17, 30))
    assert_array_equal(found, noise[:, 3:18, 5:31])
    assert_array_equal(found.affine, [[2, 0, 6], [0, 3, 15], [0, 0, 1]])


@pytest.mark.parametrize("channel_first", [False, True])
def test_monai_agrees(channel_first):
    transforms = pytest.importorskip("monai.transforms")
    given = transforms.LoadImage(ensure_channel_first=channel_first)(CHEST)
    found = voxhalo.reorient(voxhalo.run(given, CROP), "SLP")
    expected = transforms.LoadImage(ensure_channel_first=True)(CHEST)
    expected = transforms.SpatialCrop(roi_slices=BOX)(expected)
    expected = transforms.Orientation("SLP", labels=None)(expected)
    assert_array_equal(found.numpy(), expected.numpy() if channel_first else expected.numpy()[0])
    assert_allclose(found.affine.numpy(), expected.affine.numpy())


def test_torchio_agrees():
    torchio = pytest.importorskip("torchio")
    given = torchio.ScalarImage(CHEST)
    found, expected = voxhalo.pad(given, margin="2vox", outside=0), torchio.Pad(2)(given)
    assert_array_equal(found.data.numpy(), expected.data.numpy())
    assert_allclose(found.affine, expected.affine)
    assert given.spatial_shape == voxhalo.read(CHEST).shape


def test_load_gives_the_files_grid_to_every_kind(scan, form, noise, tmp_path):
    scan.to_filename(tmp_path / "scan.nii")
    steps, values = ["load", tmp_path / "scan.nii", *CROP.split()], scan.dataobj[BOX]
    affine = scan.slicer[BOX].affine
    for shape in [(5, 6), (5, 6, 7)]:
        given = form(np.zeros(shape, np.float32))
        found = voxhalo.run(given, steps)
        assert type(found) is type(given)
        assert_array_equal(on_host(found), values)
    series = np.zeros((5, 6, 7, 2), np.uint8)
    found = voxhalo.run(voxhalo.Image(form(series)), steps)
    assert_array_equal(on_host(found.array), values)
    assert_allclose(found.affine, affine, atol=1e-4)
    found = voxhalo.run(stand_in(form(series.T)), steps)
    assert_array_equal(on_host(found), np.moveaxis(values.reshape(8, 15, 26, -1), -1, 0))
    assert_allclose(found.affine, affine, atol=1e-4)


def test_load_gives_a_nibabel_image_the_files_header(scan, noise, tmp_path):
    scan.to_filename(tmp_path / "scan.nii")
    given, results = nibabel.Nifti1Image(noise[BOX], np.eye(4)), {}
    found = voxhalo.run(given, ["load", tmp_path / "scan.nii"])
    assert_same_image(found, scan)
    assert_allclose(found.get_qform(), scan.get_qform())
    assert found.header.get_zooms() == scan.header.get_zooms()
    voxhalo.run(given, ["load", tmp_path / "scan.nii", "threshold", "--lower", 1], results=results)
    counts = [each["voxels"] for each in results.get("per_volume", [results])]
    assert sum(counts) == np.count_nonzero(scan.dataobj)


def test_load_of_a_png_leaves_no_place_behind(scan):
    png = CHEST.with_name("chest_slice.png")
    found = voxhalo.run(scan, ["load", png])
    assert_array_equal(np.squeeze(found.dataobj), voxhalo.read(png))
    assert (found.affine, found.header["qform_code"], found.header["sform_code"]) == (None, 0, 0)


def test_tables_follow_the_index_order_of_their_own_step(form, tmp_path):
    mask, results = np.zeros((13, 22, 35), np.uint8), {}
    mask[BOX] = 1
    voxhalo.write(mask, tmp_path / "a.nii")
    steps = f"stats reorient --to RAS stats crop stats load '{tmp_path}/a.nii' stats"
    voxhalo.run(form(mask), steps, orientation="SAR", results=results)
    expected = [(FIRST, LAST), (FIRST[::-1], LAST[::-1]), ((0, 0, 0), (25, 14, 7)), (FIRST, LAST)]
    for (row,), (first, last) in zip(results["tables"], expected, strict=True):
        for axis, start, end in zip("ijk", first, last, strict=True):
            found = [row[f"{column}_{axis}"] for column in ("first", "last", "centroid")]
            assert found == [start, end, (start + end) / 2]
            assert list(map(type, found)) == [int, int, float]


@pytest.mark.parametrize("steps", ["pad --margin 2", "median crop", CROP, "reorient"])
def test_no_halo_serves_a_new_grid(steps):
    with pytest.raises(voxhalo.ArgumentError, match="changes the grid"):
        voxhalo.halo((40, 40, 40), steps, orientation="LPS")
