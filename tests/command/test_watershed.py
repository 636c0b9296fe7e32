import numpy as np
import pytest
from images import (
    AFFINE,
    SHAPES,
    TYPES,
    blobs,
    by_volume,
    counts,
    dice,
    load,
    refusal,
    run,
    save,
    speckle,
)
from numpy.testing import assert_array_equal
from scipy import ndimage, sparse
from skimage import morphology, segmentation

WATERSHED = ["watershed", "--seeds", "seeds.nii"]
MOST_STEPS = 16383
LIVER = 5


@pytest.fixture
def voxhalo(on_device):
    return on_device


def flood(voxhalo, relief, seeds, *options):
    save(voxhalo.folder / "seeds.nii", seeds)
    return run(voxhalo, relief, *WATERSHED, *options)[0]


def distinct(shape, dtype="float32"):
    """A smooth relief without two equal voxels."""
    ranks = blobs(shape, "float64").ravel().argsort().argsort()
    return ranks.reshape(shape).astype(dtype)


def seed_in_each_basin(relief, fence=True):
    minima = morphology.local_minima(np.where(fence, relief, np.inf), connectivity=1) & fence
    return ndimage.label(minima)[0].astype("int32")


def scipy_forest(relief, seeds):
    """The minimum spanning tree, with one more node that has the lightest edge to each seed."""
    numbers = np.arange(relief.size).reshape(relief.shape)
    starts = np.concatenate([np.delete(numbers, -1, axis).ravel() for axis in range(3)])
    ends = np.concatenate([np.delete(numbers, 0, axis).ravel() for axis in range(3)])
    lower, higher = np.sort([relief.flat[starts], relief.flat[ends]], axis=0).astype(float)
    seeded = np.flatnonzero(seeds)
    weights = np.append(2 + higher * relief.size + lower, np.ones(len(seeded)))
    nodes = np.append(starts, seeded), np.append(ends, np.full(len(seeded), relief.size))
    graph = sparse.csr_array((weights, nodes), (relief.size + 1,) * 2)
    forest = sparse.csgraph.minimum_spanning_tree(graph)[:-1, :-1]
    count, trees = sparse.csgraph.connected_components(forest, directed=False)
    labels = np.zeros(count, "int32")
    labels[trees[seeded]] = seeds.flat[seeded]
    return labels[trees].reshape(relief.shape)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_with_a_seed_in_each_basin_it_is_scikit_images(voxhalo, tmp_path, shape):
    relief = distinct(shape)
    seeds = by_volume(seed_in_each_basin, relief)
    save(tmp_path / "seeds.nii", seeds, AFFINE)
    found, results = run(voxhalo, relief, *WATERSHED, affine=AFFINE)
    assert_array_equal(found, by_volume(segmentation.watershed, relief, seeds), strict=True)
    assert results["voxels"] == counts(found)


def test_within_is_scikit_images_mask(voxhalo, tmp_path):
    relief, fence = distinct((40, 21, 17)), blobs((40, 21, 17), seed=3) > 90
    fence[:11] = fence[:, -4:] = False
    save(tmp_path / "fence.nii", fence)
    seeds = seed_in_each_basin(relief, fence)
    seeds[0, 0, 0] = 9999
    found = flood(voxhalo, relief, seeds, "--within", "fence.nii")
    assert_array_equal(found, segmentation.watershed(relief, seeds, mask=fence))


@pytest.mark.parametrize("dtype", TYPES[1:])
def test_with_few_seeds_it_is_scipys_spanning_forest(voxhalo, dtype):
    relief = distinct((37, 29, 23), dtype)
    labels = np.random.default_rng(1).choice([1, 2, 300, 2**31 - 1], relief.shape)
    seeds = (labels * speckle(relief.shape, 0.001)).astype("int32")
    assert_array_equal(flood(voxhalo, relief, seeds), scipy_forest(relief, seeds))


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("flip", [1, -1])
def test_a_ridge_that_is_flat_is_split_down_its_middle(voxhalo, axis, flip):
    """One seed is much nearer to the ridge, which must not matter."""

    def extruded(profile):
        return np.moveaxis(np.tile(np.array(profile, "uint8")[::flip], (5, 4, 1)), 2, axis)

    relief = extruded([*range(9), *[9] * 12, 0])
    found = flood(voxhalo, relief, extruded([1, *[0] * 20, 2]))
    assert_array_equal(found, extruded([1] * 15 + [2] * 7))


def test_on_a_constant_image_each_voxel_goes_to_a_seed_with_the_fewest_steps(voxhalo):
    shape = (70, 61, 52)
    seeds = ndimage.label(speckle(shape, 0.00005))[0].astype("int16")
    found = flood(voxhalo, np.full(shape, 7, "int16"), seeds)
    fewest = ndimage.distance_transform_cdt(seeds == 0, "taxicab")
    for label in range(1, seeds.max() + 1):
        own = ndimage.distance_transform_cdt(seeds != label, "taxicab")
        assert_array_equal(own[found == label], fewest[found == label])
    assert found.all()


def winding_corridor(rows):
    """A floor of 0 between walls of 1, with a seed at each end. Each turn adds 256 voxels."""
    relief = np.ones((255, 2 * rows - 1), "uint8")
    relief[:, ::2] = relief[-1, 1::4] = relief[0, 3::4] = 0
    seeds = np.zeros_like(relief)
    seeds[0, 0], seeds[-(rows % 2), -1] = 1, 2
    return relief, seeds


def test_a_winding_plateau_is_split_at_half_its_length(voxhalo):
    relief, seeds = winding_corridor(2 * MOST_STEPS // 256)
    floor = flood(voxhalo, relief, seeds)[relief == 0]
    assert abs(np.count_nonzero(floor == 1) - np.count_nonzero(floor == 2)) <= 1


def test_a_longer_plateau_is_cut_once_beyond_the_counted_steps(voxhalo):
    relief, seeds = winding_corridor(200)
    found = flood(voxhalo, relief, seeds) * (relief == 0)
    for label in (1, 2):
        assert np.count_nonzero(found == label) > MOST_STEPS
        assert ndimage.label(found == label)[1] == 1
    assert_array_equal(found > 0, relief == 0)


def test_a_slope_of_any_length_is_followed(voxhalo):
    relief = np.arange(30000, 0, -1, dtype="float32")[:, None] + [0, 0.5]
    seeds = np.zeros(relief.shape, "uint8")
    seeds[0, 0], seeds[-1, 0] = 1, 2
    assert np.count_nonzero(flood(voxhalo, relief.astype("float32"), seeds) == 2) == 59999


@pytest.mark.parametrize(
    ("relief", "expected"),
    [
        ([0, 1, np.nan, 2, np.nan, 0], [1, 1, 0, 0, 0, 2]),
        ([0, np.inf, 1, -np.inf, 1, 0], [1, 1, 2, 2, 2, 2]),
        ([0, -0.0, -0.0, -0.0, -0.0, 0], [1, 1, 1, 2, 2, 2]),
    ],
    ids=["NaN is a wall", "infinities are heights", "-0 is 0"],
)
def test_special_values(voxhalo, relief, expected):
    seeds = np.array([[1, 0, 0, 0, 0, 2]], "uint8")
    assert flood(voxhalo, np.array([relief], "float32"), seeds).tolist() == [expected]


@pytest.mark.parametrize(
    ("seeds", "options", "words"),
    [
        ([0, 0, 0], [], "--seeds is empty"),
        ([0, 1, 0], [], "every seed is on NaN"),
        ([0, 0, 1], ["--within", "fence.nii"], "outside --within"),
        ([1, 0, 0.5], [], "whole numbers"),
    ],
)
def test_no_seed_is_an_error(voxhalo, tmp_path, seeds, options, words):
    save(tmp_path / "seeds.nii", np.array([seeds], "float32"))
    save(tmp_path / "fence.nii", np.array([[1, 1, 0]], "uint8"))
    assert words in refusal(voxhalo, np.array([[1, np.nan, 2]], "float32"), *WATERSHED, *options)
    assert not (tmp_path / "out.nii").exists()


def test_the_volume_without_a_seed_is_named(voxhalo, tmp_path):
    seeds = np.zeros((4, 3, 2, 2), "uint8")
    seeds[..., 0] = 1
    save(tmp_path / "seeds.nii", seeds)
    assert "volume 1" in refusal(voxhalo, seeds, *WATERSHED)


def test_organs_grow_back_from_their_cores(voxhalo, data, tmp_path):
    organs = data / "ct/abdomen_3mm_labels.nii.gz"
    seeding = """erode --radius 6 --per-label as cores
        use input binarize dilate --radius 6 invert rescale --slope 200 plus @cores"""
    voxhalo("run", organs, *seeding.split(), "-o", "seeds.nii")
    flooding = ["gradient", "--sigma", 3, "save", "relief.nii", *WATERSHED]
    voxhalo("run", data / "ct/abdomen_3mm.nii.gz", *flooding, "-o", "found.nii")
    relief, seeds, found = (load(tmp_path / f"{name}.nii") for name in ("relief", "seeds", "found"))
    assert np.mean(found == segmentation.watershed(relief, seeds.astype("int32"))) > 0.99
    assert dice(found == LIVER, load(organs) == LIVER) > 0.9
