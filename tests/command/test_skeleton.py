"""`skeleton`, against SciPy's and scikit-image's topology and against shapes with a known axis."""

import numpy as np
import pytest
from images import AFFINE, SHAPES, TYPES, assert_mask, blobs, load, run, speckle, stored_mask
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from skimage.measure import euler_number
from skimage.morphology import skeletonize

CUBE = np.ones((3, 3, 3), int)
GRIDS = {
    "isotropic": np.eye(3),
    "thick slices": np.diag([0.7, 0.7, 2.5]),
    "tilted": np.array([[1, 0, 0], [0, 1, 0.5], [0, 0, 1]]),
}
ALONG = np.linspace(0, 1, 300)[:, None]
ARC_MM = 100


@pytest.fixture
def voxhalo(on_device):
    return on_device


def topology(mask):
    """The numbers of components and of cavities, and the Euler number, which gives the tunnels."""
    padded = np.pad(np.atleast_3d(mask) != 0, 1)
    return ndimage.label(padded, CUBE)[1], ndimage.label(~padded)[1] - 1, euler_number(padded, 3)


def degrees(mask):
    return (ndimage.convolve(mask.astype(int), CUBE, mode="constant") - 1) * mask


def is_simple(cube):
    """The rule of Bertrand and Malandain, for the centre of a 3x3x3 cube."""
    around, faces = cube.copy(), ndimage.generate_binary_structure(3, 1)
    around[1, 1, 1] = False
    gaps = ndimage.label(~cube & ndimage.generate_binary_structure(3, 2))[0]
    return ndimage.label(around, CUBE)[1] == 1 and len(set(gaps[faces]) - {0}) == 1


def circle(radius, angle):
    return radius * np.hstack([np.cos(angle * ALONG), np.sin(angle * ALONG), 0 * ALONG])


def swept(axis, radius, grid, seed, roughness=0):
    """Gives the mask within a radius of points, turned at random, its affine, and the points."""
    random = np.random.default_rng(seed)
    axis = Rotation.from_quat(random.normal(size=4)).apply(axis)
    inverse = np.linalg.inv(grid)
    margin = (radius + 3 * roughness) * np.linalg.norm(inverse, axis=1) + 1
    indices = axis @ inverse.T
    indices += margin + random.random(3) - indices.min(0)
    shape = (indices.max(0) + margin + 1).astype(int)
    centres = np.moveaxis(np.indices(shape), 0, -1) @ grid.T
    distances = KDTree(indices @ grid.T).query(centres, distance_upper_bound=radius + 3)[0]
    bumps = ndimage.gaussian_filter(random.normal(size=shape), 1)
    affine = np.eye(4)
    affine[:3, :3] = grid
    return distances <= radius + roughness * bumps / bumps.std(), affine, indices


def shape_of(results):
    return results["ends"], results["branches"]


@pytest.mark.parametrize("index", range(len(SHAPES) - 1))
@pytest.mark.parametrize("density", [0.2, 0.5, 0.85, None])
def test_topology_is_kept_and_nothing_more_can_go(voxhalo, index, density):
    shape = SHAPES[index]
    mask = speckle(shape, density) if density else blobs(shape) > 90
    found, results = run(voxhalo, stored_mask(mask, TYPES[index % 5]), "skeleton", affine=AFFINE)
    lines = np.atleast_3d(found != 0)
    assert not (lines & ~np.atleast_3d(mask)).any()
    assert topology(lines) == topology(mask)
    counts, padded = degrees(lines), np.pad(lines, 1)
    for i, j, k in np.argwhere(counts > 1)[::3]:
        assert not is_simple(padded[i : i + 3, j : j + 3, k : k + 3])
    assert list(results) == ["voxels", "length_mm", "ends", "branches"]
    assert results["voxels"] == lines.sum()
    branches = ndimage.label((counts == 1) | (counts == 2), CUBE)[1]
    assert shape_of(results) == ((counts == 1).sum(), branches)
    assert_mask(run(voxhalo, found, "skeleton", affine=AFFINE)[0], found)


def test_volumes_are_thinned_apart(voxhalo):
    masks = blobs(SHAPES[-1]) > 90
    masks[..., 1] = False
    found, results = run(voxhalo, masks, "skeleton")
    for volume in range(masks.shape[3]):
        alone, figures = run(voxhalo, masks[..., volume], "skeleton")
        assert_mask(found[..., volume], alone)
        assert {name: values[volume] for name, values in results.items()} == figures
        assert any(figures.values()) == (volume != 1)


@pytest.mark.parametrize("count", [1, 2, 70])
@pytest.mark.parametrize("step", [(1, 0, 0), (0, 0, 1), (0, 1, 1), (1, -1, 1)])
def test_a_thin_line_stays_as_it_is(voxhalo, step, count):
    points = np.outer(range(count), step)
    points -= points.min(0)
    mask = np.zeros(points.max(0) + 2, bool)
    mask[tuple(points.T)] = True
    found, results = run(voxhalo, mask, "skeleton", affine=AFFINE)
    assert_mask(found, mask)
    length = (count - 1) * np.linalg.norm(AFFINE[:3, :3] @ step)
    assert results["length_mm"] == pytest.approx(length, 1e-5)
    assert shape_of(results) == ((2, 1) if count > 1 else (0, 0))


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("radius", [2, 3, 4.5, 7])
@pytest.mark.parametrize("seed", range(2))
def test_a_bent_tube_gives_its_axis_length_and_radius(voxhalo, grid, radius, seed):
    mask, affine, axis = swept(circle(ARC_MM / 3, 3), radius, GRIDS[grid], (seed, int(radius)))
    found, results = run(voxhalo, mask, "skeleton", affine=affine)
    assert shape_of(results) == (2, 1)
    assert results["length_mm"] == pytest.approx(ARC_MM, 0.05)
    off_axis = KDTree(axis).query(np.argwhere(found), p=2 if grid == "isotropic" else np.inf)[0]
    assert off_axis.max() <= (1.25 if grid == "tilted" else 1)  # Depths ignore a shear.
    if grid != "tilted":
        steps = "as tube skeleton as lines use tube distance mask @lines"
        radii = run(voxhalo, mask, *steps.split(), affine=affine)[0][found != 0]
        assert np.median(radii) == pytest.approx(radius, abs=0.6)


@pytest.mark.parametrize("width", [(2, 2), (2, 3), (4, 4), (6, 6), (2, 1), (4, 1)])
@pytest.mark.parametrize("along", range(3))
def test_a_bar_of_even_width_keeps_its_length(voxhalo, width, along):
    bar = np.moveaxis(np.ones((41, *width), bool), 0, along)
    found, results = run(voxhalo, bar, "skeleton")
    assert shape_of(results) == (2, 1)
    assert 40 - max(width) - 1 <= results["length_mm"] <= 41
    across = np.argwhere(np.moveaxis(found, along, 0))[:, 1:]
    assert np.abs(across - (np.array(width) - 1) / 2).max() <= 0.5


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("radius", [2.5, 5])
def test_a_fork_a_ring_and_a_ball(voxhalo, grid, radius):
    def figures(axis, radius):
        mask, affine, _ = swept(axis, radius, GRIDS[grid], 1)
        return run(voxhalo, mask, "skeleton", affine=affine)[1]

    arms = [35 * ALONG * (np.cos(angle), np.sin(angle), 0) for angle in (0, 2.2, 4)]
    fork, ring = figures(np.vstack(arms), radius), figures(circle(18, 2 * np.pi), radius)
    assert (shape_of(fork), shape_of(ring)) == ((3, 3), (0, 1))
    assert fork["length_mm"] == pytest.approx(3 * 35, 0.05)
    assert ring["length_mm"] == pytest.approx(2 * np.pi * 18, 0.03)
    assert figures(np.zeros((1, 3)), 3 * radius)["voxels"] == 1


@pytest.mark.parametrize("radius", [3, 6])
@pytest.mark.parametrize("seed", range(3))
def test_a_rough_surface_sprouts_no_hair(voxhalo, radius, seed):
    mask = swept(circle(ARC_MM / 3, 3), radius, np.eye(3), seed, roughness=0.5)[0]
    assert topology(mask) == (1, 0, 1)
    assert shape_of(run(voxhalo, mask, "skeleton")[1]) == (2, 1)


def test_a_cavity_leaves_a_surface_without_length(voxhalo):
    distances = np.linalg.norm(np.indices((25, 25, 25)) - 12, axis=0)
    shell = (distances > 5) & (distances < 11)
    found, results = run(voxhalo, shell, "skeleton")
    assert topology(found) == (1, 1, 2)
    assert (results["length_mm"], *shape_of(results)) == (0, 0, 0)
    assert run(voxhalo, shell, "fill", "skeleton")[1]["voxels"] == 1


def test_the_space_around_the_mask_changes_nothing(voxhalo):
    mask = blobs((30, 21, 12)) > 90
    found, results = run(voxhalo, mask, "skeleton")
    moved, moved_results = run(voxhalo, np.pad(mask, ((37, 1), (1, 0), (2, 5))), "skeleton")
    assert_mask(moved[37:-1, 1:, 2:-5], found)
    assert moved_results == results


def test_real_vessels_lie_by_those_of_scikit_image_with_fewer_ends(voxhalo, data, tmp_path):
    steps = "median grow --seed 51,47,104 --lower 300 --upper 600 fill save mask.nii skeleton"
    voxhalo("run", data / "ct/chest_cta.nii.gz", *steps.split(), "-o", "lines.nii")
    mask, lines = (load(tmp_path / name) != 0 for name in ("mask.nii", "lines.nii"))
    theirs = skeletonize(mask)
    assert topology(lines) == topology(mask)
    assert np.median(KDTree(np.argwhere(theirs)).query(np.argwhere(lines))[0]) <= 1
    assert 20 < (degrees(lines) == 1).sum() < (degrees(theirs) == 1).sum()
