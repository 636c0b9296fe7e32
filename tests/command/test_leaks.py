"""grow --max-volume and --tighten, and the three ways to stop a leak."""

import numpy as np
import pytest
from images import (
    TYPES,
    assert_mask,
    blobs,
    flood,
    marks,
    refusal,
    run,
    save,
    seed_options,
    speckle,
    volumes,
    with_gaps,
)
from scans import SCANS

OUTWARD = {"lower": -1, "upper": 1}


def beside(value, direction, dtype):
    """The next value that a voxel of this type can have."""
    if dtype == "float32":
        return float(np.nextafter(np.float32(value), np.float32(direction * np.inf)))
    return int(value) + direction


def grown(voxels, seeded, lower, upper, connectivity=6):
    return flood(
        (voxels >= np.float64(lower)) & (voxels <= np.float64(upper)), seeded, connectivity
    )


def tightened(voxels, seeded, bounds, side, room, connectivity=6):
    """Drops the region's outermost value until it fits. Gives the region and its results."""
    region = grown(voxels, seeded, **bounds, connectivity=connectivity)
    while region.sum() > room:
        outermost = voxels[region].min() if side == "lower" else voxels[region].max()
        bounds = {**bounds, side: beside(outermost, -OUTWARD[side], voxels.dtype)}
        region = grown(voxels, seeded, **bounds, connectivity=connectivity)
    return region, {"voxels": region.sum(), **bounds}


def place_of(voxels, side):
    """The voxel that tightening this side drops last."""
    index = np.nanargmax(voxels) if side == "lower" else np.nanargmin(voxels)
    return np.unravel_index(index, voxels.shape)


@pytest.mark.parametrize("side", OUTWARD)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    ("shape", "connectivity"), [((67, 5, 4), 6), ((13, 9, 7), 26), ((65, 19, 1), 8)], ids=str
)
def test_tighten_equals_brute_force(voxhalo, shape, connectivity, dtype, side):
    shift = 0 if dtype.startswith("u") else -100
    voxels = with_gaps(blobs(shape, dtype) + shift)
    point = place_of(voxels, side)
    bounds = {"lower": shift - 0.5, "upper": shift + 200.5}
    words = ["grow", *seed_options([point]), "--connectivity", connectivity, "--tighten", side]
    words += ["--lower", bounds["lower"], "--upper", bounds["upper"]]
    for room in (1, 30, 400, voxels.size):
        found, results = run(voxhalo, voxels, *words, "--max-volume", f"{room}vox")
        seeded = marks(shape, [point])
        expected, expected_results = tightened(voxels, seeded, bounds, side, room, connectivity)
        assert results == expected_results
        assert_mask(found, expected)


@pytest.mark.parametrize("side", OUTWARD)
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_tighten_may_drop_seeds_of_an_image_and_keeps_to_the_fence(voxhalo, tmp_path, side, dtype):
    voxels = blobs((67, 5, 4), dtype)
    seeded, fence = speckle(voxels.shape, 0.03), speckle(voxels.shape, 0.8, 1)
    save(tmp_path / "seeds.nii", seeded)
    save(tmp_path / "fence.nii", fence)
    words = "--seeds seeds.nii --within fence.nii --lower 5 --upper 195 --max-volume 150vox"
    found, results = run(voxhalo, voxels, "grow", *words.split(), "--tighten", side)
    fenced = np.where(fence, voxels, -1)
    expected, expected_results = tightened(fenced, seeded, {"lower": 5, "upper": 195}, side, 150)
    assert results == expected_results
    assert_mask(found, expected)
    assert (seeded & fence & ~expected).any()


@pytest.mark.parametrize("start", ["--tolerance 150", "--confidence 5", "--upper 200"])
def test_tighten_starts_from_any_kind_of_interval(voxhalo, start):
    voxels = blobs((30, 11, 7))
    point = place_of(voxels, "lower")
    words = ["grow", *seed_options([point]), *start.split()]
    _, loose = run(voxhalo, voxels, *words)
    found, results = run(voxhalo, voxels, *words, "--max-volume", "90vox", "--tighten", "lower")
    bounds = {"lower": loose.get("lower", -np.inf), "upper": loose["upper"]}
    expected, expected_results = tightened(
        voxels, marks(voxels.shape, [point]), bounds, "lower", 90
    )
    assert loose["voxels"] > 90
    assert results == expected_results
    assert_mask(found, expected)


def test_each_volume_is_tightened_alone(voxhalo):
    voxels = blobs((13, 11, 7, 3))
    voxels[5, 5, 5] = 200
    words = "grow --seed 5,5,5 --lower 0 --upper 200 --max-volume 99vox --tighten lower"
    found, results = run(voxhalo, voxels, *words.split())
    for index, volume in enumerate(volumes(voxels)):
        seeded = marks(volume.shape, [(5, 5, 5)])
        expected, its = tightened(volume, seeded, {"lower": 0, "upper": 200}, "lower", 99)
        assert {name: values[index] for name, values in results.items()} == its
        assert_mask(found[..., index], expected)


@pytest.mark.parametrize("scan", SCANS, ids=str)
def test_tighten_moves_least_on_a_scan(voxhalo, data, scan):
    voxels = scan.voxels(data)
    seeded = marks(voxels.shape, [scan.point])
    side = "upper" if scan.upper < 0 else "lower"
    room = flood(scan.tissue(data), seeded).sum() * 9 // 10
    words = ["grow", "--seed", scan.seed, *scan.interval, "--max-volume", f"{room}vox"]
    found, bounds = scan.run(voxhalo, data, *words, "--tighten", side)
    assert bounds.pop("voxels") == found.sum() <= room
    assert_mask(found, grown(voxels, seeded, **bounds))
    bounds[side] = beside(bounds[side], OUTWARD[side], voxels.dtype)
    assert grown(voxels, seeded, **bounds).sum() > room


@pytest.mark.parametrize(
    ("spacing", "enough", "too_little"),
    [
        ((1, 1, 1), "60vox", "59vox"),
        ((1.5, 2, 3), "0.54", "0.539"),
        ((1.5, 2, 3), "0.54ml", "0.539ml"),
        ((0.1, 0.1, 0.1), "0.00006", "0.0000599"),
        ((0.7, 0.7, 0.7), "0.02058", "0.02057"),
    ],
)
def test_a_region_may_fill_the_limit_but_not_pass_it(voxhalo, spacing, enough, too_little):
    voxels, affine = np.ones((5, 4, 3), "uint8"), np.diag([*spacing, 1])
    words = ["grow", "--seed", "0,0,0", "--lower", 1, "--max-volume"]
    assert run(voxhalo, voxels, *words, enough, affine=affine)[0].all()
    message = refusal(voxhalo, voxels, *words, too_little, affine=affine)
    assert "--max-volume" in message
    assert "--tighten" in message


@pytest.mark.parametrize(
    "words",
    [
        "--seed 1,0 --max-volume 2vox --tighten lower",
        "--seed 0,0 --seed 4,0 --max-volume 4vox --tighten lower",
        "--seed 4,0 --max-volume 4vox --tighten upper",
        "--seeds in.nii --max-volume 1vox --tighten lower",
    ],
)
def test_tighten_never_drops_a_point_seed_or_everything(voxhalo, words):
    voxels = np.array([[5], [7], [7], [9], [9]], "int16")
    assert "--max-volume" in refusal(voxhalo, voxels, "grow", "--lower", 0, *words.split())
