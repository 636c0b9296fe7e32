import numpy as np
import pytest
from images import blobs, counts, load, refusal, run
from numpy.testing import assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage import morphology

SPACINGS = [(1, 1, 1), (0.7, 0.7, 1.5), (2, 0.8, 0.8), (0.7, 0.7, 2.5)]


@pytest.fixture
def voxhalo(on_device):
    return on_device


def split(voxhalo, mask, spacing=(1, 1, 1), *options):
    return run(voxhalo, mask, "split", *options, affine=np.diag([*spacing, 1]))


def positions(least, greatest, spacing):
    axes = [np.arange(*ends) for ends in zip(least - 3.3, greatest + 3, spacing, strict=True)]
    return np.stack(np.meshgrid(*axes, indexing="ij"), -1)


def chain_of_balls(radii, spacing, random):
    """Each neck has 0.6 of the smaller ball's radius. Gives each ball's depth at each voxel."""
    necks = 0.6 * np.minimum(radii[:-1], radii[1:])
    gaps = np.sqrt(radii[:-1] ** 2 - necks**2) + np.sqrt(radii[1:] ** 2 - necks**2)
    turns = Rotation.from_rotvec(random.normal(0, 0.25, (len(gaps), 3)))
    moves = turns.apply(Rotation.random(rng=random).apply([1, 0, 0])) * gaps[:, None]
    centres = np.cumsum([np.zeros(3), *moves], axis=0)
    at = positions((centres.T - radii).min(1), (centres.T + radii).max(1), spacing)
    return np.stack(
        [r - np.linalg.norm(at - c, axis=-1) for c, r in zip(centres, radii, strict=True)]
    )


@pytest.mark.parametrize("spacing", SPACINGS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_chain_of_balls_of_mixed_sizes_is_parted_at_its_necks(voxhalo, spacing, seed):
    random = np.random.default_rng(seed)
    radii = random.permutation([6.0, 7, 9, 12, 15])
    depths = chain_of_balls(radii, spacing, random)
    mask = depths.max(0) >= 0
    found, results = split(voxhalo, mask, spacing)
    assert results["components"] == len(radii) == found.max()
    assert_array_equal(found > 0, mask)
    labels = [found.flat[ball.argmax()] for ball in depths]
    assert len(set(labels)) == len(radii)
    for label, ball in zip(labels, depths, strict=True):
        assert np.mean(found[(ball >= 0) & ((depths >= 0).sum(0) == 1)] == label) > 0.9


@pytest.mark.parametrize("spacing", SPACINGS, ids=str)
@pytest.mark.parametrize("radii", [(30, 8, 8), (25, 15, 6), (18, 18, 7)], ids=str)
def test_an_ellipsoid_stays_whole(voxhalo, spacing, radii):
    at = positions(np.full(3, -radii[0]), np.full(3, radii[0]), spacing)
    diagonal = Rotation.align_vectors([[1, 1, 1]], [[1, 0, 0]])[0]
    turns = [Rotation.identity(), diagonal, *Rotation.random(2, rng=0)]
    masks = np.stack([((at @ turn.as_matrix() / radii) ** 2).sum(-1) <= 1 for turn in turns], -1)
    assert_array_equal(split(voxhalo, masks, spacing)[0], masks)


def two_discs():
    """Their radii are 12 and 8, and their neck's is about 4."""
    i, j = np.indices((50, 30))
    return (np.hypot(i - 14, j - 15) <= 12) | (np.hypot(i - 32, j - 15) <= 8)


@pytest.mark.parametrize(("depth", "parts"), [("2", 2), ("6mm", 2), ("9", 1)])
def test_the_depth_is_in_millimetres_below_the_smaller_object(voxhalo, depth, parts):
    assert split(voxhalo, two_discs(), (2, 2, 9), "--depth", depth)[0].max() == parts


@pytest.mark.parametrize(
    ("mask", "spacing", "depth"),
    [(two_discs(), (2, 2, 9), 2), (blobs((20, 19, 9)) > 80, (0.7, 0.7, 2.5), 1.34)],
)
def test_the_reported_depth_repeats_the_result(voxhalo, mask, spacing, depth):
    found, results = split(voxhalo, mask, spacing)
    assert results["depth"] == depth
    assert_array_equal(split(voxhalo, mask, spacing, "--depth", depth)[0], found)


@pytest.mark.parametrize("depth", [0.3, 0.9, 1.6])
def test_each_part_has_one_of_scikit_images_h_maxima(voxhalo, depth):
    mask = ndimage.gaussian_filter(blobs((60, 50, 40), "float32") - 100, 2) > -1
    mask = morphology.isotropic_opening(mask, 2)
    distances, faces = ndimage.distance_transform_edt(mask), morphology.ball(1)
    capped = morphology.reconstruction(distances - depth, distances, footprint=faces)
    maxima, count = ndimage.label(morphology.local_maxima(capped, faces) & mask)
    found, results = split(voxhalo, mask, (1, 1, 1), "--depth", depth)
    assert results["components"] == count > ndimage.label(mask)[1]
    peaks = ndimage.maximum_position(distances, maxima, range(1, count + 1))
    assert sorted(found[peak] for peak in peaks) == list(range(1, count + 1))


def test_with_a_great_depth_it_is_label(voxhalo):
    mask = blobs((40, 31, 22, 2)) > 120
    found, results = split(voxhalo, mask, (1, 1, 1), "--depth", 99)
    labelled, expected = run(voxhalo, mask, "label")
    assert_array_equal(found, labelled, strict=True)
    assert results["components"] == expected["components"]
    assert counts(found) == counts(mask)


@pytest.mark.parametrize("value", [0, 1])
def test_an_empty_mask_has_no_part_and_a_full_one_has_one(voxhalo, value):
    found, results = split(voxhalo, np.full((9, 8, 7), value, "uint8"))
    assert (found == value).all()
    assert results["components"] == value


def test_a_sheared_grid_is_refused_with_the_way_out(voxhalo):
    sheared = np.array([[1, 0, 0, 0], [0, 1, 0.4, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    assert "resample" in refusal(voxhalo, blobs((9, 8, 7)) > 99, "split", affine=sheared)


def test_confluent_lesions_are_parted_and_none_is_lost(voxhalo, data, tmp_path):
    lesions = data / "mri/flair_ms_lesions.nii.gz"
    voxhalo("run", lesions, "split", "-o", "parts.nii")
    found, (components, count) = load(tmp_path / "parts.nii"), ndimage.label(load(lesions))
    assert_array_equal(found > 0, components > 0)
    assert (
        count < found.max() == len(np.unique([found[found > 0], components[found > 0]], axis=1).T)
    )
