import numpy as np
import pytest
import SimpleITK as sitk
from images import (
    AFFINE,
    TYPES,
    assert_mask,
    blobs,
    commas,
    lone_voxel,
    refusal,
    region,
    run,
    save,
)
from scipy import ndimage

SHAPE = (70, 17, 13)


def brightest(voxels):
    return [int(index) for index in np.unravel_index(voxels.argmax(), voxels.shape)]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("connectivity", [6, 26])
def test_equals_itk(voxhalo, dtype, connectivity):
    voxels = blobs(SHAPE, dtype)
    seed = brightest(voxels)
    interval = ["--lower", 115, "--upper", 200, "--connectivity", connectivity]
    found, results = run(voxhalo, voxels, "grow", "--seed", commas(seed), *interval)
    grown = sitk.ConnectedThreshold(
        sitk.GetImageFromArray(voxels.T), [seed], 115, 200, connectivity=int(connectivity == 26)
    )
    assert_mask(found, sitk.GetArrayFromImage(grown).T)
    assert results == {"voxels": found.sum(), "lower": 115, "upper": 200}
    assert 1 < found.sum() < (voxels >= 115).sum()


@pytest.mark.parametrize(
    ("shape", "connectivity"),
    [(SHAPE, 6), (SHAPE, 18), (SHAPE, 26), ((131, 40, 1), 4), ((131, 40, 1), 8), ((1025, 3, 2), 6)],
)
def test_several_seeds(voxhalo, shape, connectivity):
    voxels = blobs(shape)
    allowed = voxels >= np.percentile(voxels, 75)
    seeds = np.random.default_rng(0).choice(np.argwhere(allowed), 5)
    words = [f"--seed={commas(seed)}" for seed in seeds]
    words += ["--lower", voxels[allowed].min(), "--connectivity", connectivity]
    assert_mask(run(voxhalo, voxels, "grow", *words)[0], region(allowed, seeds, connectivity))


def test_2d_seed_has_two_indices(voxhalo):
    voxels = blobs((50, 40, 1))
    seed = brightest(voxels)
    found, _ = run(voxhalo, voxels, "grow", "--seed", commas(seed[:2]), "--lower", 100)
    assert_mask(found, region(voxels >= 100, [seed]))


@pytest.mark.parametrize("space", ["ras", "lps"])
def test_world_seed_means_the_voxel_that_itk_finds(voxhalo, tmp_path, space):
    voxels = np.arange(5 * 7 * 9, dtype="int16").reshape(5, 7, 9)
    save(tmp_path / "in.nii", voxels, AFFINE)
    lps = sitk.ReadImage(tmp_path / "in.nii").TransformContinuousIndexToPhysicalPoint(
        (1.4, 1.6, 3.3)
    )
    point = lps if space == "lps" else (-lps[0], -lps[1], lps[2])
    words = ["grow", f"--seed-{space}", commas(point), "--tolerance", 0]
    found, _ = run(voxhalo, voxels, *words, affine=AFFINE)
    assert np.argwhere(found).tolist() == [[1, 2, 3]]


def test_seed_image_passes_over_seeds_outside_the_interval(voxhalo, tmp_path):
    voxels = blobs(SHAPE)
    seeds = np.random.default_rng(1).random(SHAPE) < 0.005
    save(tmp_path / "seeds.nii", seeds)
    point = brightest(voxels)
    words = ["--seeds", "seeds.nii", "--seed", commas(point), "--lower", 125]
    found, _ = run(voxhalo, voxels, "grow", *words)
    assert_mask(found, region(voxels >= 125, [*np.argwhere(seeds), point]))


def test_tolerance_is_around_the_first_seed(voxhalo):
    voxels = blobs(SHAPE)
    seeds = [np.argwhere(voxels == value)[0] for value in (130, 140)]
    words = [f"--seed={commas(seed)}" for seed in seeds]
    found, results = run(voxhalo, voxels, "grow", *words, "--tolerance", 20.5)
    assert (results["lower"], results["upper"]) == (109.5, 150.5)
    assert_mask(found, region(abs(voxels - 130) <= 20, seeds))


def test_each_volume_has_its_own_region(voxhalo):
    voxels = blobs((12, 11, 10, 3))
    found, results = run(voxhalo, voxels, "grow", "--seed", "5,5,5", "--tolerance", 25)
    near = abs(voxels - voxels[5, 5, 5]) <= 25
    assert_mask(found, np.stack([region(near[..., t], [(5, 5, 5)]) for t in range(3)], -1))
    assert results["voxels"] == found.sum((0, 1, 2)).tolist()


def test_serpentine_is_followed_to_its_end(voxhalo):
    voxels = np.zeros((67, 65, 1), "uint8")
    voxels[:, ::2] = voxels[-1, 1::4] = voxels[0, 3::4] = 1
    assert_mask(run(voxhalo, voxels, "grow", "--seed", "0,0,0", "--lower", 1)[0], voxels)


@pytest.mark.parametrize("seed", ["5,0,0", "0,-1,0", "0,0,9", "0,0,1e18"])
def test_seed_outside_the_image(voxhalo, seed):
    message = refusal(voxhalo, lone_voxel(), "grow", "--seed", seed, "--tolerance", 1)
    assert "outside the image" in message


def test_seed_outside_the_fence(voxhalo, tmp_path):
    save(tmp_path / "fence.nii", lone_voxel() < 0)
    words = ["grow", "--seed", "1,2,3", "--lower", 50, "--within", "fence.nii"]
    assert "--within" in refusal(voxhalo, lone_voxel(), *words)


@pytest.mark.parametrize("connectivity", [6, 18, 26])
def test_regions_on_both_sides_of_the_size_at_which_a_flood_fill_gives_up(voxhalo, connectivity):
    """On this grid, that is 28 voxels."""
    density = {6: 0.24, 18: 0.1, 26: 0.078}[connectivity]
    allowed = np.random.default_rng(1).random((70, 40, 36)) < density
    rank = {6: 1, 18: 2, 26: 3}[connectivity]
    labels, _ = ndimage.label(allowed, ndimage.generate_binary_structure(3, rank))
    sizes = list(np.bincount(labels.ravel()))
    for size in (1, max(n for n in sizes if n <= 28), min(n for n in sizes if n > 28)):
        expected = labels == sizes.index(size)
        words = ["--seed", commas(np.argwhere(expected)[-1]), "--connectivity", connectivity]
        found, _ = run(voxhalo, allowed.astype("int16"), "grow", "--lower", 1, *words)
        assert_mask(found, expected)
