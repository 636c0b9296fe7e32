"""clip, against NumPy."""

import nibabel as nib
import numpy as np
import pytest
from images import SHAPES, TYPES, load, noise, refusal, run, save, speckle, volumes, with_gaps
from numpy.testing import assert_array_equal
from scans import SMALL_SCANS

PERCENTILES = ["clip", "--lower", "0.5%", "--upper", "99.5%"]


def percentiles(voxels, percents=(0.5, 99.5)):
    return np.percentile(voxels[np.isfinite(voxels)].astype(float), percents).tolist()


def assert_clipped(found, voxels, lower, upper):
    assert_array_equal(
        found, voxels.astype(float).clip(lower, upper).astype("float32"), strict=True
    )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_each_volume_has_numpys_percentiles(on_device, shape):
    for dtype in TYPES:
        voxels = noise(shape, dtype) // 256 if dtype == "int32" else with_gaps(noise(shape, dtype))
        found, results = run(on_device, voxels, *PERCENTILES)
        bounds = np.column_stack([results["lower"], results["upper"]]).tolist()
        assert bounds == [percentiles(volume) for volume in volumes(voxels)]
        for ours, given, pair in zip(volumes(found), volumes(voxels), bounds, strict=True):
            assert_clipped(ours, given, *pair)


def crowded_floats():
    """Most of each one's voxels share a few bins of its histogram."""
    random = np.random.default_rng(3)
    normal = random.normal(size=(40, 30, 20))
    return {
        "background": normal.clip(0),
        "ceiling": normal.clip(None, 0),
        "plateau": np.where(abs(normal) < 1, 0.25, normal),
        "zeros inside": np.where(abs(normal) < 2, 0, normal**3 * np.where(normal < 0, 1e-6, 1)),
        "two values": np.where(np.arange(normal.size).reshape(normal.shape) % 2, 3.0, -1.0),
        "outliers": np.where(abs(normal) > 3.5, normal * 5e37, normal * 1e-30),
        "adjacent floats": 1000 + np.rint(normal) * 2.0**-14,
        "denormals": normal * 1e-43,
        "infinities": np.where(abs(normal) > 2, normal * np.inf, normal),
    }


@pytest.mark.parametrize("name", crowded_floats())
def test_percentiles_of_crowded_floats(on_device, name):
    voxels = crowded_floats()[name].astype("float32")
    for lower, upper in (0, 100), (0.5, 50), (49.99, 98):
        found, results = run(on_device, voxels, "clip", f"--lower={lower}%", f"--upper={upper}%")
        assert [results["lower"], results["upper"]] == percentiles(voxels, (lower, upper))
        assert_clipped(found, voxels, results["lower"], results["upper"])


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_within_gives_the_percentiles_and_all_voxels_are_clipped(on_device, dtype):
    voxels, mask = noise((67, 9, 8), dtype), speckle((67, 9, 8), 0.2)
    save(on_device.folder / "mask.nii", mask)
    words = ["clip", "--lower", -100, "--upper", "80%", "--within", "mask.nii"]
    found, results = run(on_device, voxels, *words)
    assert results == {"upper": percentiles(voxels[mask], 80)}
    assert_clipped(found, voxels, -100, results["upper"])


@pytest.mark.parametrize(
    ("dtype", "lower", "upper", "result"),
    [
        ("int16", -1000, 400, "int16"),
        ("int16", -1000.5, 400, "float32"),
        ("uint8", -1000, 70000, "uint8"),
        ("uint8", -0.5, 200, "uint8"),
        ("uint8", 300, 400, "int16"),
        ("uint16", -np.inf, -1, "int16"),
        ("int32", -(2**30) - 1, 2**30 + 1, "int32"),
        ("int32", -0.5, 1e7, "float32"),
        ("float32", -0.1, 0.7, "float32"),
    ],
)
def test_the_type_holds_numpys_result(voxhalo, dtype, lower, upper, result):
    voxels = with_gaps(noise((67, 5, 4), dtype))
    found, results = run(voxhalo, voxels, "clip", "--lower", lower, "--upper", upper)
    assert_array_equal(found, voxels.astype(float).clip(lower, upper).astype(result), strict=True)
    assert results == {}


def test_int32_values_are_not_rounded(voxhalo):
    voxels = np.int32([[[0, 5, 2**24 + 1]]])
    assert "`cast --type float32` first" in refusal(voxhalo, voxels, "clip", "--lower", 0.5)
    found, _ = run(voxhalo, voxels, "cast", "--type", "float32", "clip", "--lower", 0.5)
    assert found.ravel().tolist() == [0.5, 5, 2**24]


def test_labels_stay_labels_while_the_background_stays(voxhalo):
    for bound, intent in ("--upper=3", "label"), ("--lower=1", "none"):
        run(voxhalo, speckle((9, 9, 9), 0.1).astype("uint8"), "label", "clip", bound)
        assert nib.load(voxhalo.folder / "out.nii").header.get_intent()[0] == intent


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("", 2, "give --lower, --upper or both"),
        ("--lower 5 --upper 1", 2, "--lower 5 is above --upper 1"),
        ("--lower 60% --upper 1%", 2, "is above --upper"),
        ("--upper 100.1%", 2, "must be 0% to 100%, not 100.1%"),
        ("--lower 0,5%", 2, "one number or percentile"),
        ("--lower 0 --within @input", 2, "no bound is one"),
        ("--lower 1 --upper 50%", 3, "the lower bound, 1, is above the upper bound, 0"),
        ("--lower 1% --within @input", 3, "--within holds no voxel with a finite value"),
    ],
)
def test_refusals(voxhalo, options, status, message):
    zeros = np.zeros((4, 4, 4), "int16")
    assert message in refusal(voxhalo, zeros, "clip", *options.split(), status=status)


@pytest.mark.parametrize("scan", SMALL_SCANS, ids=str)
def test_real_scans(on_device, data, scan):
    blur = ["gaussian", "--sigma", "0.6vox", "save", "smooth.nii"]
    for before in [], blur:
        found, results = scan.run(on_device, data, *before, *PERCENTILES)
        voxels = np.squeeze(load(on_device.folder / "smooth.nii")) if before else scan.voxels(data)
        assert [results["lower"], results["upper"]] == percentiles(voxels)
        assert_clipped(found, voxels, results["lower"], results["upper"])
