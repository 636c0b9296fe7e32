"""`resample` gives the values that SciPy, SimpleITK and scikit-image give, in the right place."""

import re

import numpy as np
import pytest
from conftest import ROOT
from grids import TILTED
from images import TYPES, commas, load, noise, run, save
from nibabel.affines import apply_affine, voxel_sizes
from resampling import (
    Grid,
    assert_close,
    blob,
    by_itk,
    centroid,
    comparable_with_itk,
    grid_of,
    random_grid,
    resampled,
    with_voxel_size,
    zoomed,
)
from skimage.transform import resize

ORDERS = {"linear": 1, "cubic": 3}
SIZES = [
    ((23, 19, 17), (31, 40, 18)),
    ((70, 21, 20), (33, 8, 7)),
    ((17, 24, 13), (67, 24, 5)),
    ((41, 29), (20, 77)),
]
SCANS = ["ct/abdomen_3mm.nii.gz", "mri/t1_head.nii.gz"]


def assert_like_itk(found, voxels, grid, target, interpolation):
    expected = by_itk(voxels, grid, target, interpolation, voxels.min())
    used = comparable_with_itk(grid, target, interpolation)
    assert np.count_nonzero(expected[used] != voxels.min()) > 200
    assert_close(found[used], expected[used], voxels, interpolation)


def assert_straight_and_whole(grid, target):
    directions = target.affine[:3, :3] / voxel_sizes(target.affine)
    np.testing.assert_allclose(directions.T @ directions, np.eye(3), atol=1e-6)
    np.testing.assert_allclose(target.centre, grid.centre, atol=1e-4)
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * grid.shape - 0.5
    reach = np.ptp(apply_affine(np.linalg.inv(target.affine) @ grid.affine, corners), axis=0)
    np.testing.assert_array_equal(target.shape, np.ceil(reach - 1e-3))


@pytest.mark.parametrize("interpolation", ORDERS)
@pytest.mark.parametrize("case", range(len(SIZES)))
def test_size_agrees_with_scipy(on_device, case, interpolation):
    shape, size = SIZES[case]
    voxels = noise(shape, TYPES[case + 1], case)
    options = ["--size", commas(size), "--interpolation", interpolation]
    found, results = run(on_device, voxels, "resample", *options)
    assert (found.dtype, results) == ("float32", {})
    assert_close(found, zoomed(voxels, size, ORDERS[interpolation]), voxels, interpolation)


@pytest.mark.parametrize("interpolation", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("seed", range(3))
def test_voxel_size_and_like_agree_with_itk(on_device, tmp_path, seed, interpolation):
    random = np.random.default_rng(seed)
    grid = random_grid(random, (33, 28, 27), random.uniform(-200, 200, 3))
    voxels = noise(grid.shape, TYPES[2 * seed], seed)
    save(tmp_path / "in.nii", voxels, grid.affine)
    method = ["--interpolation", interpolation]

    like = random_grid(random, (37, 30, 21), grid.centre + random.uniform(-3, 3, 3))
    like.save(tmp_path / "like.nii")
    found, made = resampled(on_device, "in.nii", "--like", "like.nii", *method)
    assert found.dtype == (voxels.dtype if interpolation == "nearest" else "float32")
    np.testing.assert_array_equal(made.affine, like.affine)
    assert_like_itk(found, voxels, grid, like, interpolation)

    sizes = random.uniform(0.7, 1.6, 3).round(2)
    found, made = resampled(on_device, "in.nii", "--voxel-size", commas(sizes), *method)
    wanted = with_voxel_size(grid, sizes)
    np.testing.assert_allclose(made.affine, wanted.affine, atol=1e-4)
    assert_like_itk(found, voxels, grid, wanted, interpolation)


@pytest.mark.parametrize("case", range(len(SIZES)))
def test_antialias_agrees_with_scikit_image(on_device, case):
    shape, size = SIZES[case]
    voxels = noise(shape, seed=case)
    found, _ = run(on_device, voxels, "resample", "--size", commas(size), "--antialias")
    expected = resize(voxels.astype(float), size, order=1, anti_aliasing=True)
    # Beyond the last centre, scikit-image mirrors where `resample` keeps the edge value.
    rims = [int(np.ceil((m / n - 1) / 2)) for n, m in zip(shape, size, strict=True)]
    inner = tuple(slice(rim, m - rim) for rim, m in zip(rims, size, strict=True))
    assert_close(found[inner], expected[inner], voxels, "linear")


@pytest.mark.parametrize("name", SCANS)
def test_real_scans_agree_with_the_libraries(on_device, tmp_path, data, name):
    on_device("run", data / name, "crop", "--first=30,30,5", "--last=93,89,54", "-o", "in.nii")
    voxels, grid = load(tmp_path / "in.nii"), grid_of(tmp_path / "in.nii")
    like = random_grid(np.random.default_rng(0), (40, 44, 36), grid.centre, (2, 4))
    like.save(tmp_path / "like.nii")
    size = (41, 70, 23)
    for interpolation, order in ORDERS.items():
        method = ["--interpolation", interpolation]
        found, _ = resampled(on_device, "in.nii", "--size", commas(size), *method)
        assert_close(found, zoomed(voxels, size, order), voxels, interpolation)
        found, _ = resampled(on_device, "in.nii", "--like", "like.nii", *method)
        assert_like_itk(found, voxels, grid, like, interpolation)


@pytest.mark.parametrize("method", ["linear", "cubic", "linear --antialias"])
@pytest.mark.parametrize("sheared", [False, True])
def test_a_blob_stays_where_it_was(on_device, tmp_path, sheared, method):
    random = np.random.default_rng(7)
    grid = random_grid(random, (44, 40, 36), (80, -120, 300), (1, 1.4))
    if sheared:
        grid = Grid(grid.shape, grid.affine @ (np.eye(4) + 0.3 * np.eye(4, k=1) * [0, 0, 1, 0]))
    centre = grid.centre + np.array([1.3, -0.7, 0.4])
    save(tmp_path / "in.nii", blob(grid, centre, 3), grid.affine)
    random_grid(random, (40, 40, 40), grid.centre).save(tmp_path / "like.nii")
    for way in ["--voxel-size=0.8,1.9,1.5", "--size=61,29,36", "--like=like.nii"]:
        found, made = resampled(on_device, "in.nii", way, "--interpolation", *method.split())
        finest = min(*voxel_sizes(grid.affine), *voxel_sizes(made.affine))
        assert np.linalg.norm(centroid(found, made) - centre) < 0.02 * finest, way


@pytest.mark.parametrize("sizes", ["0.7", "1vox", "1,0.6,2"])
def test_a_sheared_grid_comes_out_straight(on_device, tmp_path, sizes):
    voxels = noise((21, 30, 9))
    save(tmp_path / "in.nii", voxels, TILTED)
    grid = grid_of(tmp_path / "in.nii")
    found, made = resampled(on_device, "in.nii", "--voxel-size", sizes)
    assert_straight_and_whole(grid, made)
    # The reference sees the result's affine as the header has rounded it.
    used = comparable_with_itk(grid, made, "linear")
    expected = by_itk(voxels, grid, made, "linear", voxels.min())
    np.testing.assert_allclose(found[used], expected[used], atol=1e-4 * 2**16)


def test_the_tilted_head_comes_out_straight(on_device, data):
    path = data / "ct/head_tilted.nii.gz"
    voxels, grid = load(path), grid_of(path)
    found, made = resampled(on_device, path, "--voxel-size", 2.5)
    assert_straight_and_whole(grid, made)
    np.testing.assert_allclose(voxel_sizes(made.affine), 2.5, rtol=1e-6)
    assert_like_itk(found, voxels, grid, made, "linear")
    head_mm3 = np.count_nonzero(voxels > -500) * abs(np.linalg.det(grid.affine))
    assert np.count_nonzero(found > -500) * 2.5**3 == pytest.approx(head_mm3, rel=0.02)


@pytest.mark.parametrize("outside", [None, -7.5, np.nan])
def test_the_value_beyond_the_image_is_reported(on_device, tmp_path, outside):
    voxels = noise((6, 5, 4))
    Grid((9, 5, 4), np.eye(4)).save(tmp_path / "like.nii")
    option = [] if outside is None else [f"--outside={outside}"]
    found, results = run(on_device, voxels, "resample", "--like", "like.nii", *option)
    value = voxels.min() if outside is None else outside
    padded = np.pad(voxels.astype("float32"), [(0, 3), (0, 0), (0, 0)], constant_values=value)
    np.testing.assert_array_equal(found, padded)
    assert results == {"outside": None if np.isnan(value) else value}


@pytest.mark.parametrize("method", ["nearest", "linear --antialias", "cubic", "labels"])
def test_check_finds_the_same_bits(voxhalo, tmp_path, chest, against, method):
    grid = grid_of(tmp_path / chest)
    random_grid(np.random.default_rng(1), (30, 31, 32), grid.centre, (5, 12)).save(
        tmp_path / "like.nii"
    )
    method = ["--interpolation", *method.split()]
    steps = ["resample", "--size=67,30,41", *method, "resample", "--like=like.nii", *method]
    assert (
        "identical after every step" in voxhalo("check", chest, *steps, "--against", against).stdout
    )


def test_the_examples_in_the_manual(voxhalo, tmp_path, chest):
    (tmp_path / chest).rename(tmp_path / "ct.nii.gz")
    manual = (ROOT / "docs/resampling.md").read_text(encoding="utf-8")
    for command in re.findall(r"^voxhalo (.*)", manual, re.MULTILINE):
        voxhalo(*command.split())
    scan, air, fine = (load(tmp_path / f"{name}.nii.gz") for name in ["ct", "air", "fine"])
    assert ((scan <= -500) == air).mean() > 0.97
    assert fine.shape == (*scan.shape[:2], 2 * scan.shape[2])
