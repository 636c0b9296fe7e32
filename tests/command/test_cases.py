"""Inputs on which image tools are known to go wrong, each on the CPU and on a GPU.

This file must run wherever a GPU is, so it needs only NumPy, SciPy, nibabel and pypng.
"""

import gzip
import itertools
import os
import resource
from fractions import Fraction

import nibabel as nib
import numpy as np
import png
import pytest
from headers import OBLIQUE, RAMP, assert_same_geometry, encode, raw_header
from images import (
    AFFINE,
    assert_mask,
    blobs,
    commas,
    load,
    lone_voxel,
    noise,
    refusal,
    run,
    save,
    sorted_median,
    speckle,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from torso import torso

THICK_SLICES = np.diag([0.5, 0.5, 5, 1])


@pytest.fixture
def voxhalo(on_device):
    return on_device


@pytest.fixture
def process(voxhalo, tmp_path):
    """Runs steps on a file of these bytes, and gives the output's values and the notes."""

    def run_on(content, *words, name="in.nii"):
        (tmp_path / name).write_bytes(content)
        notes = voxhalo("run", name, *words, "-o", "out.nii").stderr
        return load(tmp_path / "out.nii"), notes

    return run_on


def moved(affine, voxels):
    return affine @ nib.affines.from_matvec(np.eye(3), voxels)


def impulse(shape, value, dtype):
    voxels = np.zeros(shape, dtype)
    voxels[tuple(size // 2 for size in shape)] = value
    return voxels


# Geometry


@pytest.mark.parametrize(
    ("sform", "code", "spacing", "seed_noted"),
    [
        (OBLIQUE, 1, [1, 2, 3], False),
        (OBLIQUE + np.eye(4, k=3) * 10, 1, [1, 2, 3], True),
        (OBLIQUE @ (np.eye(4) + np.eye(4, k=2) * [0, 0, 4, 0]), 1, [1, 2, 5], True),
        (OBLIQUE * [2, 2, 2, 1], 1, None, None),
        (OBLIQUE * [2, 2, 2, 1], 4, [1, 2, 3], True),
    ],
    ids=["equal", "shifted", "sheared", "scaled", "registered"],
)
def test_forms_that_disagree(voxhalo, process, tmp_path, sform, code, spacing, seed_noted):
    content = encode(RAMP, qform=OBLIQUE, sform=sform, sform_code=code)
    found, _ = process(content, "gaussian", "--sigma", 2 if spacing else "2vox")
    sigmas = np.divide(2, spacing or 1)
    assert_allclose(found, ndimage.gaussian_filter(RAMP * 1.0, sigmas), atol=1e-3)
    assert_same_geometry(raw_header(tmp_path / "out.nii"), raw_header(tmp_path / "in.nii"))

    seed = commas((sform @ [1, 2, 3, 1])[:3])
    grow = ["grow", "--seed-ras", seed, "--tolerance", 0]
    if spacing:
        found, notes = process(content, *grow)
        assert np.argwhere(found).tolist() == [[1, 2, 3]]
        assert ("qform" in notes) == seed_noted
    else:
        for steps in (grow, ["gaussian", "--sigma", 2]):
            assert "--spacing" in voxhalo.fails("run", "in.nii", *steps, "-o", "no.nii", status=3)


def test_a_mask_is_never_combined_on_shape_alone(voxhalo, tmp_path):
    mask = speckle(RAMP.shape, 0.5)
    save(tmp_path / "near.nii", mask, AFFINE + np.eye(4, k=3) * 1e-5)
    save(tmp_path / "reversed.nii", mask[:, ::-1], moved(AFFINE, [0, 6, 0]) * [1, -1, 1, 1])
    for name in ("near.nii", "reversed.nii"):
        assert_array_equal(run(voxhalo, RAMP, "mask", name, affine=AFFINE)[0], RAMP * mask)
    save(tmp_path / "moved.nii", mask, moved(AFFINE, [0, 1, 0]))
    message = refusal(voxhalo, RAMP, "mask", "moved.nii", affine=AFFINE)
    assert "moved.nii" in message
    assert "grid" in message


@pytest.mark.parametrize(
    ("units", "pixdim", "spacing"),
    [
        (1, [0.001, 0.002, 0.003], [1, 2, 3]),
        (3, [500, 500, 2000], [0.5, 0.5, 2]),
        (2, [-2, 3, -4], [2, 3, 4]),
        (0, [2, 3, 4], [2, 3, 4]),
    ],
    ids=["metres", "microns", "negative", "no unit"],
)
def test_spacing_is_positive_millimetres(process, tmp_path, units, pixdim, spacing):
    mask = 1 - impulse(RAMP.shape, 1, "uint8")
    content = encode(mask, xyzt_units=units, pixdim=[1, *pixdim, 0, 0, 0, 0])
    found, _ = process(content, "distance")
    assert_allclose(found, ndimage.distance_transform_edt(mask, spacing), rtol=1e-6)
    assert_same_geometry(raw_header(tmp_path / "out.nii"), raw_header(tmp_path / "in.nii"))


@pytest.mark.parametrize(
    ("shape", "width"),
    [((1, 2, 3), 3), ((3, 1, 2), 9), ((2, 3, 1), 5), ((1025, 3, 2), 5), ((13, 7, 11), 15)],
    ids=str,
)
def test_short_and_prime_axes_under_longer_windows(voxhalo, shape, width):
    voxels = noise(shape)
    assert_array_equal(
        run(voxhalo, voxels, "median", "--size", width)[0], sorted_median(voxels, width)
    )
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", width / 2)
    assert_allclose(found, ndimage.gaussian_filter(voxels * 1.0, width / 2), atol=0.65)
    found, _ = run(voxhalo, voxels, "threshold", "--lower", 8000, "label")
    assert_array_equal(found.T, ndimage.label(voxels.T >= 8000)[0])


def test_volumes_do_not_bleed(voxhalo):
    voxels = np.zeros((9, 8, 7, 3), "int16")
    voxels[4, 4, 6, 1] = 1000
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", 1)
    assert_allclose(found, ndimage.gaussian_filter(voxels * 1.0, [1, 1, 1, 0]), atol=0.01)
    assert not found[..., [0, 2]].any()


def test_four_dimensions_with_one_volume_are_three(voxhalo, tmp_path):
    save(tmp_path / "fence.nii", RAMP >= 0)
    words = ["grow", "--seed", "1,2,3", "--lower", 50, "--within", "fence.nii"]
    found, results = run(voxhalo, lone_voxel()[..., None], *words)
    assert_mask(found, lone_voxel()[..., None] == 100)
    assert results["voxels"] == 1


def test_seed_is_i_j_k(voxhalo):
    found, _ = run(voxhalo, lone_voxel(), "grow", "--seed", "1,2,3", "--lower", 50)
    assert_mask(found, lone_voxel() == 100)


def test_seed_typed_k_j_i_gets_its_value_and_a_hint(voxhalo):
    message = refusal(voxhalo, lone_voxel(), "grow", "--seed", "3,2,1", "--lower", 50)
    assert "-17" in message
    assert "--seed 1,2,3" in message


def test_lps_point_given_as_ras_gets_its_value_and_a_hint(voxhalo):
    affine = moved(np.eye(4), [-2, -3, 0])
    words = ["1,1,3", "--lower", 50]
    message = refusal(voxhalo, lone_voxel(), "grow", "--seed-ras", *words, affine=affine)
    assert "-17" in message
    assert "--seed-lps 1,1,3" in message
    found, _ = run(voxhalo, lone_voxel(), "grow", "--seed-lps", *words, affine=affine)
    assert_mask(found, lone_voxel() == 100)


def test_lps_point_that_is_outside_as_ras_gets_a_hint(voxhalo):
    words = ["grow", "--seed-ras", "1,-18.5,-26", "--lower", 50]
    assert "--seed-lps 1,-18.5,-26" in refusal(voxhalo, lone_voxel(), *words, affine=AFFINE)


# Values


@pytest.mark.parametrize(
    ("slope", "intercept", "shift"), [(0, 5, 0), (np.nan, 5, 0), (1, -1024, -1024)]
)
def test_thresholds_are_in_scaled_units_and_masks_are_not(
    process, tmp_path, slope, intercept, shift
):
    scaling = {"scl_slope": slope, "scl_inter": intercept, "cal_max": 80, "intent_code": 5}
    content = encode(RAMP.astype("uint16"), **scaling)
    assert_mask(process(content, "threshold", "--lower", 124 + shift)[0], RAMP >= 124)
    header = raw_header(tmp_path / "out.nii")
    assert [header[field] for field in scaling] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ("--lower 100.5", [0, 0, 0, 1, 1]),
        ("--upper 100.5", [1, 1, 1, 0, 0]),
        ("--lower -0.5 --upper 40000", [0, 0, 1, 1, 1]),
        ("--lower 40000", [0, 0, 0, 0, 0]),
        ("--lower -1e30 --upper -1", [1, 1, 0, 0, 0]),
        ("--lower -inf --upper inf", [1, 1, 1, 1, 1]),
        ("--lower 100.25 --upper 100.75", [0, 0, 0, 0, 0]),
    ],
)
def test_bounds_are_not_cast_to_int16(voxhalo, bounds, expected):
    voxels = np.array([[-32768, -1, 100, 101, 32767]], "int16")
    assert_mask(run(voxhalo, voxels, "threshold", *bounds.split())[0], np.array([expected]))


def test_uint16_is_ordered_as_unsigned(voxhalo):
    voxels = np.random.default_rng(0).choice([32767, 32768, 65535], (40, 5, 4)).astype("uint16")
    found, _ = run(voxhalo, voxels, "median")
    assert_array_equal(found, ndimage.median_filter(voxels, 3))


def test_one_nan_gives_the_same_median_from_either_side(voxhalo):
    voxels = noise((7, 7, 7), "float32")
    voxels[2, 3, 4] = np.nan
    found, _ = run(voxhalo, voxels, "median")
    assert_array_equal(found, sorted_median(voxels, 3))
    assert_array_equal(np.flip(run(voxhalo, np.flip(voxels), "median")[0]), found)


def save_png(path, rows, **options):
    with open(path, "wb") as file:
        png.Writer(len(rows[0]), len(rows), greyscale=True, bitdepth=16, **options).write(
            file, rows
        )


@pytest.mark.parametrize("gamma", [None, 0.45])
def test_a_16_bit_png_keeps_its_values(voxhalo, tmp_path, gamma):
    rows = [[0x0102, 0, 65535], [32767, 32768, 1]]
    save_png(tmp_path / "in.png", rows, gamma=gamma)
    voxhalo("run", "in.png", "median", "--size", 1, "save", "out.nii", "-o", "out.png")
    written = png.Reader(bytes=(tmp_path / "out.png").read_bytes()).read()[2]
    assert [list(row) for row in written] == load(tmp_path / "out.nii").T.tolist() == rows


def test_a_ct_stored_as_png_gets_its_hounsfield_units_back(voxhalo, tmp_path):
    units = np.array([[-32768, -1024, -1], [0, 3071, 32767]], "int16")
    save_png(tmp_path / "ct.png", (units.astype(int) + 32768).tolist())
    voxhalo("run", "ct.png", "rescale", "--offset", -32768, "-o", "ct.nii")
    assert_array_equal(load(tmp_path / "ct.nii").squeeze(), units.T, strict=True)


def test_integer_impulse_keeps_its_sum(voxhalo):
    found, _ = run(voxhalo, impulse((45, 45, 45), 100, "uint8"), "gaussian", "--sigma", 10)
    assert found.sum(dtype="float64") == pytest.approx(100, abs=1e-3)


def test_constant_comes_back(voxhalo):
    found, _ = run(voxhalo, np.full((20, 9, 8), 255, "uint8"), "gaussian", "--sigma", 3)
    np.testing.assert_allclose(found, 255, rtol=1e-5)


def test_an_impulse_spreads_in_millimetres(voxhalo):
    voxels = impulse((41, 41, 9), 100, "int16")
    found, _ = run(voxhalo, voxels, "gaussian", "--sigma", 2, affine=THICK_SLICES)
    assert_allclose(found, ndimage.gaussian_filter(voxels * 1.0, [4, 4, 0.4]), rtol=1e-5)


# Thresholds, regions and masks


def otsu_score(voxels):
    """Gives the exact score of classes that start at these values, as a function."""
    least = int(voxels.min())
    heights = np.bincount(voxels.ravel().astype(int) - least)
    count = [0, *np.cumsum(heights).tolist()]
    total = [0, *np.cumsum(heights * np.arange(heights.size)).tolist()]
    return lambda *starts: sum(
        Fraction((total[end] - total[start]) ** 2, count[end] - count[start])
        for start, end in itertools.pairwise([0, *(each - least for each in starts), -1])
    )


def otsu(voxels):
    return max(range(voxels.min() + 1, voxels.max() + 1), key=otsu_score(voxels)) - 1


def test_otsu_within_ignores_padding(voxhalo):
    voxels = blobs((20, 19, 18)) * 6 - 1000
    voxels[:4] = -3024
    inside = ["threshold", "--lower", -2000, "as", "scanned", "use", "input"]
    words = ["threshold", "--method", "otsu", "--within", "@scanned"]
    found, results = run(voxhalo, voxels, *inside, *words)
    assert results["threshold"] == otsu(voxels[4:]) > otsu(voxels)
    assert_mask(found, voxels > results["threshold"])


@pytest.mark.parametrize("zeros", [0, 2 * 65536])
def test_four_classes_of_every_uint16_value(voxhalo, tmp_path, zeros):
    def even_cuts(first):
        """Equal counts are best split into equal lengths, so only the first cut is free."""
        rest = 65536 - first
        return first, first + rest // 3, first + rest // 3 + (rest + 1) // 3

    voxels = np.pad(np.arange(65536, dtype="uint16"), (zeros, 0)).reshape(64, 64, -1)
    score = otsu_score(voxels)
    best = max(map(even_cuts, range(1, 65534)), key=lambda cuts: score(*cuts))
    save(tmp_path / "in.nii", voxels)
    words = ["threshold", "--method", "otsu", "--classes", 4]
    (step,) = voxhalo.json("run", "in.nii", *words, "-o", "out.nii")["steps"]
    assert step["results"]["thresholds"] == [cut - 1 for cut in best]
    assert_array_equal(load(tmp_path / "out.nii"), np.digitize(voxels, best))
    assert step["compute_ms"] < 500


@pytest.mark.parametrize("roughness", [0, 4])
class TestTwoBallsAndADimmerBridge:
    i, j, k = np.indices((70, 15, 15))
    left = np.hypot(i - 24, np.hypot(j - 7, k - 7)) < 6
    right = np.hypot(i - 60, np.hypot(j - 7, k - 7)) < 6
    bridge = (abs(j - 7) < 2) & (k == 7) & (i > 24) & (i < 60)
    grow = ("grow", "--seed", "24,7,7", "--lower", 35)

    @pytest.fixture
    def voxels(self, roughness):
        clean = np.where(self.left | self.right, 120, 70 * self.bridge)
        return np.random.default_rng(0).normal(clean, roughness).round().astype("int16")

    def assert_one_ball(self, found, ball):
        assert found[ball].all()
        assert not found[~ball & ~self.bridge].any()

    def test_growing_leaks(self, voxhalo, voxels):
        assert_mask(run(voxhalo, voxels, *self.grow)[0], self.left | self.right | self.bridge)

    def test_within(self, voxhalo, tmp_path, voxels):
        save(tmp_path / "fence.nii", self.i != 42)
        self.assert_one_ball(
            run(voxhalo, voxels, *self.grow, "--within", "fence.nii")[0], self.left
        )

    def test_max_volume(self, voxhalo, voxels):
        words = [*self.grow, "--max-volume", 12]
        assert "--tighten" in refusal(voxhalo, voxels, *words, affine=AFFINE)
        found, results = run(voxhalo, voxels, *words, "--tighten", "lower", affine=AFFINE)
        self.assert_one_ball(found, self.left)
        assert 60 < results["lower"] <= 71

    def test_grow_labels(self, voxhalo, tmp_path, voxels):
        seeds = np.zeros(voxels.shape, "uint8")
        seeds[24, 7, 7], seeds[60, 7, 7], seeds[42, 0, 0] = 1, 2, 3
        save(tmp_path / "seeds.nii", seeds)
        found, _ = run(voxhalo, voxels, "grow-labels", "--seeds", "seeds.nii")
        self.assert_one_ball(found == 1, self.left)
        self.assert_one_ball(found == 2, self.right)


def test_checkerboard_labels_do_not_wrap(voxhalo, tmp_path):
    board = np.indices((64, 64, 64)).sum(0) % 2 == 0
    found, results = run(voxhalo, board, "label")
    assert results == {"components": 131072}
    assert_array_equal(found.T[board.T], np.arange(1, 131073))
    assert not found[~board].any()
    assert raw_header(tmp_path / "out.nii").get_intent()[0] == "label"


@pytest.mark.parametrize("shape", [(9, 9), (9, 9, 1), (9, 1, 9), (1, 9, 9)], ids=str)
def test_a_ring_in_one_slice_is_filled_and_touches_no_face(voxhalo, shape):
    radius = np.hypot(*np.indices((9, 9)) - 4).reshape(shape)
    ring = (radius > 2) & (radius < 3.5)
    assert_mask(run(voxhalo, ring, "fill")[0], radius < 3.5)
    assert_mask(run(voxhalo, ring, "keep", "--not-touching", "ijk")[0], ring)


def test_closing_leaves_a_full_volume_full(voxhalo):
    full = np.ones((9, 8, 7), "uint8")
    assert_mask(run(voxhalo, full, "close", "--radius", 3)[0], full)


@pytest.mark.parametrize(
    ("spacing", "shell"),
    [((1, 1, 5), 2), ((1.5, 1.5, 4), 4), ((2, 2, 2), 6), ((3, 3, 3), 3), ((5, 5, 5), 5)],
)
def test_recipes_leave_a_hollow_table_out(voxhalo, spacing, shell):
    scene = torso(spacing, shell)
    assert ndimage.label(scene.voxels > -500)[1] == 1
    for name, least_dice in {"body": 0.98, "bone": 0.8, "lungs": 0.98}.items():
        found = run(voxhalo, scene.voxels, "recipe", name, affine=scene.affine)[0] > 0
        truth = getattr(scene, name)
        assert not found[scene.table].any()
        assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > least_dice


def compared(voxhalo, a, b, *words):
    save(voxhalo.folder / "a.nii", a, THICK_SLICES)
    save(voxhalo.folder / "b.nii", b, THICK_SLICES)
    reply = voxhalo.json("compare", "a.nii", "b.nii", *words)
    return [reply[name] for name in ("dice", "jaccard", "hd_mm", "hd95_mm", "assd_mm")]


def test_distances_to_an_empty_mask_are_undefined(voxhalo):
    cube = np.pad(np.ones((5, 5, 5), "uint8"), 4)
    empty = np.zeros_like(cube)
    assert compared(voxhalo, empty, cube) == compared(voxhalo, cube, empty) == [0, 0, *[None] * 3]
    words = voxhalo("compare", "a.nii", "b.nii").stdout.split()
    assert words[words.index("all") + 6 :][:3] == ["undefined"] * 3
    assert compared(voxhalo, empty, empty) == [None] * 5


def test_single_voxels_one_slice_apart(voxhalo):
    a = impulse((5, 5, 5), 1, "uint8")
    b = np.roll(a, 1, axis=2)
    assert compared(voxhalo, a, b) == [0, 0, 5, 5, 5]
    assert compared(voxhalo, a, b, "--spacing", "1,1,2") == [0, 0, 2, 2, 2]


# Memory


def test_more_than_2_to_the_31_voxels_go_through_files(voxhalo, tmp_path, device):
    """The bytes also pass 2^32, where gzip's counts wrap. test_large.c has the other steps."""
    if os.environ.get("VOXHALO_TEST_LARGE") != device:
        pytest.skip(f"it needs 16 GiB; set VOXHALO_TEST_LARGE to {device}")
    shape = (1301, 1300, 1290)
    end = np.zeros((*shape[:2], 12), "int16")
    end[-9:, -9:, -9:] = 100
    with open(tmp_path / "in.nii", "wb") as file:
        file.write(encode(end, dim=[3, *shape, 1, 1, 1, 1])[:352])
        file.seek(2 * shape[0] * shape[1] * (shape[2] - 12), os.SEEK_CUR)
        file.write(end.tobytes("F"))
    expected = ndimage.median_filter(end, 3) > 0
    last = [size - 1 for size in shape]

    voxhalo("run", "in.nii", "median", "-o", "smooth.nii.gz")
    words = ["grow", "--seed", commas(last), "--lower", 1, "-o", "mask.nii.gz"]
    (step,) = voxhalo.json("run", "smooth.nii.gz", *words)["steps"]
    assert step["results"]["voxels"] == expected.sum()
    assert_mask(nib.load(tmp_path / "mask.nii.gz").dataobj[..., -12:], expected)
    reply = voxhalo.json("compare", "in.nii", "mask.nii.gz", "--kind", "labels")
    assert reply["dice"] == pytest.approx(2 * expected.sum() / (expected.sum() + 9**3))
    assert reply["hd_mm"] == pytest.approx(2**0.5)


def test_a_gpu_memory_cap_far_below_the_volume_changes_no_bit(voxhalo, tmp_path):
    voxels = blobs((160, 150, 140))
    steps = ["median", "save", "median.nii", "gaussian", "--sigma", 1]
    whole, _ = run(voxhalo, voxels, *steps)
    capped, _ = run(voxhalo, voxels, *steps, "--gpu-memory", "1M")
    assert capped.tobytes() == whole.tobytes()
    assert_array_equal(load(tmp_path / "median.nii"), ndimage.median_filter(voxels, 3))


@pytest.mark.parametrize("cause", ["--max-volume", "GPU memory"])
def test_a_small_job_works_after_a_failed_one(voxhalo, tmp_path, device, cause):
    """One job at a time, so that the second item gets the context in which the first failed."""
    small = 1 - impulse((5, 7, 9), 1, "uint8")
    save(tmp_path / "large.nii", 1 - impulse((120, 110, 100), 1, "uint8"))
    save(tmp_path / "small.nii", small)
    guard = ["--max-volume", "1000vox"] if cause == "--max-volume" else []
    steps = ["grow", "--seed", "0,0,0", "--lower", 1, *guard, "distance"]
    options = ["--jobs", 1, "--gpu-memory", "2M", "-o", "out/{stem}.nii"]
    fails = bool(guard) or device == "cuda"
    reply = voxhalo.json("batch", "large.nii", "small.nii", "--", *steps, *options, status=fails)
    assert (cause in str(reply["items"][0])) == fails
    assert (tmp_path / "out/large.nii").exists() != fails
    assert_allclose(load(tmp_path / "out/small.nii"), ndimage.distance_transform_edt(small), 1e-6)


def test_a_wide_median_needs_little_memory(voxhalo, tmp_path):
    """A table of the window's offsets for each place near an edge would take 2 GB."""
    voxels = noise((40, 36, 32))
    save(tmp_path / "in.nii", voxels)
    words = ["run", "in.nii", "-o", "out.nii", "--threads", 2, "--gpu-memory", "8M", "median"]
    assert voxhalo.peak_mib(*words, "--size", 3) + 64 > voxhalo.peak_mib(*words, "--size", 25)
    found, padded = load(tmp_path / "out.nii"), np.pad(voxels, 12, "symmetric")
    for i, j, k in np.argwhere(speckle(voxels.shape, 0.005)):
        assert found[i, j, k] == np.median(padded[i : i + 25, j : j + 25, k : k + 25])


# Files


@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize("name", ["X.NII.GZ", "x.nii", "x.nii.gz", "tête à l'eau.nii.gz", "x"])
def test_the_named_gzip_file_is_read_whole(process, tmp_path, name, members):
    (tmp_path / name.removesuffix(".gz")).write_bytes(encode(-RAMP))
    parts = np.array_split(np.frombuffer(encode(RAMP), "uint8"), members)
    found, _ = process(b"".join(map(gzip.compress, parts)), "rescale", "--offset", 1, name=name)
    assert_array_equal(found, RAMP + 1)


def test_a_plain_file_is_not_taken_for_the_packed_one_beside_it(process, tmp_path):
    (tmp_path / "in.nii.gz").write_bytes(gzip.compress(encode(-RAMP)))
    assert_array_equal(process(encode(RAMP), "rescale", "--offset", 1)[0], RAMP + 1)


def with_wrong_crc(packed):
    return packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]


SCAN = encode(noise((128, 128, 64)))
HUGE = encode(RAMP, dim=[3, 30000, 30000, 30000, 1, 1, 1, 1])
DAMAGED = {
    "cut": (SCAN[:-1], "truncated"),
    "cut gzip": (gzip.compress(SCAN, 1)[:-1000], "truncated"),
    "crc": (with_wrong_crc(gzip.compress(SCAN, 1)), "CRC"),
    "terabytes": (HUGE, "claims"),
    "terabytes in gzip": (gzip.compress(HUGE), "claims"),
}


def failure_beside_old_output(voxhalo, content, output, limits):
    def set_limits():
        for which, most in limits.items():
            resource.setrlimit(which, (most, most))

    (voxhalo.folder / "in.nii").write_bytes(content)
    (voxhalo.folder / output).write_bytes(b"old")
    words = ["run", "in.nii", "median", "--size", "3,1,1", "-o", output]
    message = voxhalo.fails(*words, status=3, preexec_fn=set_limits)
    assert (voxhalo.folder / output).read_bytes() == b"old"
    return message


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_file_fails_quickly_and_spares_the_old_output(voxhalo, device, fault):
    content, cause = DAMAGED[fault]
    seconds = {"cpu": 1, "cuda": 5}[device]  # of processor time, in which CUDA must also start
    message = failure_beside_old_output(voxhalo, content, "out.nii", {resource.RLIMIT_CPU: seconds})
    assert "in.nii: " in message
    assert cause in message


@pytest.mark.parametrize("output", ["out.nii", "out.nii.gz", "out.png"])
def test_a_full_disk_spares_the_old_output(voxhalo, output):
    content = encode(noise((1024, 1024), "uint16"))
    message = failure_beside_old_output(voxhalo, content, output, {resource.RLIMIT_FSIZE: 10**6})
    assert f"{output}: " in message
    assert "free some space" in message
