"""The surfaces that `mesh` makes."""

import itertools

import nibabel as nib
import nrrd
import numpy as np
import pytest
from images import AFFINE, blobs, save, speckle
from meshes import (
    RAS_TO_LPS,
    assert_solid,
    ball,
    in_order,
    in_voxels,
    make,
    midpoints,
    read,
    shell_counts,
    shell_volumes,
    winding_numbers,
)
from numpy.testing import assert_allclose, assert_array_equal

TURNED = nib.affines.from_matvec(nib.eulerangles.euler2mat(0.4, -0.7, 1.1), (120, -85, 1400))
SHEARED = np.array([[0.5, 0, 0, 3], [0, 0.5, -1.3, -7], [0, 0, 4, 11], [0, 0, 0, 1]])
GRIDS = {
    "plain": np.eye(4),
    "permuted": AFFINE,
    "mirrored": np.diag([-1, 1, 1, 1]),
    "oblique": TURNED @ np.diag([0.4, 0.4, 5, 1]),
    "oblique and mirrored": TURNED @ np.diag([1, -2, 3, 1]),
    "sheared": SHEARED,
}


def every_case():
    """The 256 ways to set the corners of a cube, each apart from the others."""
    mask = np.zeros((24, 24, 12), bool)
    places = itertools.product(range(0, 24, 3), range(0, 24, 3), range(0, 12, 3))
    for case, (i, j, k) in enumerate(places):
        mask[i : i + 2, j : j + 2, k : k + 2] = (case >> np.arange(8) & 1).reshape(2, 2, 2)
    return mask


def nested():
    """A voxel in a cavity, in a box that fills the image."""
    return np.pad(np.pad(np.ones((1, 1, 1), bool), 1), 1, constant_values=True)


MASKS = {
    "every case": every_case(),
    "every case as a cavity": ~every_case(),
    "sparse": speckle((13, 12, 11), 0.2),
    "half": speckle((16, 15, 14), 0.5),
    "dense": speckle((13, 12, 11), 0.85),
    "across words": speckle((131, 3, 4), 0.6),
    "to the end of a word": speckle((62, 4, 3), 0.7),
    "past the end of a word": speckle((63, 4, 3), 0.7),
    "checkerboard": np.indices((7, 6, 5)).sum(axis=0) % 2 == 0,
    "blobs": blobs((21, 17, 9)) > 100,
    "voxel": np.ones((1, 1, 1), bool),
    "line": np.pad(np.ones((1, 9, 1), bool), 2),
    "sheet": np.ones((1, 8, 9), bool),
    "nested": nested(),
    "2D": speckle((19, 17), 0.6),
}


@pytest.mark.parametrize(("name", "grid"), list(zip(MASKS, itertools.cycle(GRIDS))))
def test_the_surface_is_a_solid_on_the_mask_with_and_without_smoothing(voxhalo, name, grid):
    mask = MASKS[name]
    rough, results = make(voxhalo, mask, affine=GRIDS[grid])
    affine = nib.load(voxhalo.folder / "in.nii").affine
    voxels = in_voxels(rough, affine)
    assert_allclose(voxels, np.round(2 * voxels) / 2, atol=1e-3)
    assert_array_equal(in_order(np.round(2 * voxels) / 2), midpoints(mask))
    volumes = shell_volumes(rough)
    assert ((volumes > 0).sum(), (volumes < 0).sum()) == shell_counts(mask)

    smooth, smooth_results = make(voxhalo, mask, "--smooth", 10, affine=GRIDS[grid])
    assert_array_equal(smooth.faces, rough.faces)
    assert_allclose(shell_volumes(smooth), volumes, rtol=1e-3)
    assert np.linalg.norm(in_voxels(smooth, affine) - voxels, axis=1).max() < 0.451
    for mesh, figures in ((rough, results), (smooth, smooth_results)):
        assert_solid(mesh)
        expected = [len(mesh.faces), mesh.area, mesh.volume / 1000]
        assert list(figures) == ["triangles", "area_mm2", "volume_ml"]
        assert list(figures.values()) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("passes", [0, 1, 1000])
@pytest.mark.parametrize("grid", GRIDS)
def test_exactly_the_masks_voxel_centres_are_inside(voxhalo, grid, passes):
    mask = speckle((6, 5, 4), 0.6, seed=passes)
    mesh, _ = make(voxhalo, mask, "--smooth", passes, affine=GRIDS[grid], name="a.stl")
    assert_solid(mesh)
    padded = np.pad(mask, 1)
    indices = np.indices(padded.shape).reshape(3, -1).T - 1
    centres = nib.affines.apply_affine(RAS_TO_LPS @ GRIDS[grid], indices)
    assert_allclose(winding_numbers(mesh, centres), padded.ravel(), atol=1e-6)


def test_long_smoothing_turns_no_triangle_over_and_keeps_each_volume(voxhalo):
    rough, _ = make(voxhalo, MASKS["half"])
    smooth, _ = make(voxhalo, MASKS["half"], "--smooth", 200)
    assert (rough.face_normals * smooth.face_normals).sum(axis=1).min() > 0.3
    assert_allclose(shell_volumes(smooth), shell_volumes(rough), rtol=1e-4)


def test_a_thin_branch_neither_drains_away_nor_breaks_into_beads(voxhalo):
    mask = np.pad(ball(8, (1, 1, 1)), ((0, 20), (0, 0), (0, 0)))
    mask[10:, 10, 10] = True
    for passes in (10, 1000):
        voxels = in_voxels(make(voxhalo, mask, "--smooth", passes)[0], np.eye(4))
        middle = voxels[(voxels[:, 0] > 24) & (voxels[:, 0] < 33)]
        assert_allclose(np.linalg.norm(middle[:, 1:] - 10, axis=1), 0.5, atol=0.08)
        assert voxels[:, 0].max() > len(mask) - 1


@pytest.mark.parametrize(
    ("radius", "spacing"), [(6, (1, 1, 1)), (20, (1, 1, 1)), (20, (0.7, 0.7, 2.5))], ids=str
)
def test_a_ball_has_its_volume_and_when_smoothed_its_area(voxhalo, radius, spacing):
    mask, affine = ball(radius, spacing), np.diag([*spacing, 1])
    rough, smooth = (make(voxhalo, mask, "--smooth", n, affine=affine)[0] for n in (0, 10))
    assert rough.volume == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.02)
    assert smooth.volume == pytest.approx(rough.volume, rel=1e-6)
    assert smooth.area == pytest.approx(4 * np.pi * radius**2, rel=0.01)


def test_turning_a_mask_changes_no_figure(voxhalo):
    mask = MASKS["half"]
    expected = make(voxhalo, mask)[1]
    for turned in (mask[::-1], mask.T, np.rot90(mask, axes=(1, 2))):
        assert make(voxhalo, turned)[1] == pytest.approx(expected, rel=1e-12)


def test_a_nrrd_in_lps_gives_its_own_coordinates(voxhalo, tmp_path):
    mask, directions, origin = MASKS["sparse"], SHEARED[:3, :3].T[[1, 0, 2]], [40, -8, 3]
    header = {"space": "left-posterior-superior", "space directions": directions}
    nrrd.write(str(tmp_path / "a.nrrd"), mask.astype("uint8"), header | {"space origin": origin})
    voxhalo("run", "a.nrrd", "mesh", "a.ply")
    mesh = read(tmp_path / "a.ply")
    assert_solid(mesh)
    voxels = (mesh.vertices - origin) @ np.linalg.inv(directions)
    assert_array_equal(in_order(voxels.round(3)), midpoints(mask))


def test_the_mesh_stays_in_place_when_the_grid_changes(voxhalo, tmp_path):
    save(tmp_path / "in.nii", np.pad(MASKS["blobs"], 3), AFFINE)
    voxhalo("run", "in.nii", "mesh", "a.ply", "crop", "reorient", "--to", "SAL", "mesh", "b.ply")
    first, second = (read(tmp_path / name) for name in ("a.ply", "b.ply"))
    assert_array_equal(in_order(first.vertices), in_order(second.vertices))
    assert_solid(second)


def test_a_real_blood_pool(voxhalo, tmp_path, data):
    steps = "median grow --seed 51,47,104 --lower 300 --upper 600 fill mesh a.stl --smooth 10"
    *_, filled, meshed = voxhalo.json("run", data / "ct/chest_cta.nii.gz", *steps.split())["steps"]
    assert read(tmp_path / "a.stl").is_volume
    millilitres = filled["results"]["voxels"] * 1.5**3 / 1000
    assert meshed["results"]["volume_ml"] == pytest.approx(millilitres, rel=0.01)
