"""normalize, against SciPy and NumPy."""

import re

import numpy as np
import pytest
from conftest import ROOT
from images import TYPES, by_volume, load, noise, refusal, run, save, speckle, with_gaps
from numpy.testing import assert_allclose, assert_array_equal
from scans import SMALL_SCANS
from scipy import stats

METHODS = {
    "zscore": lambda a: stats.zscore(a, axis=None, nan_policy="omit"),
    "minmax": lambda a: (a - np.nanmin(a)) / (np.nanmax(a) - np.nanmin(a)),
    "max": lambda a: a / np.nanmax(a),
}


def assert_close(found, expected):
    assert found.dtype == "float32"
    assert_allclose(found, expected, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(67, 31), (9, 8, 7, 3)], ids=str)
def test_each_volume_has_its_own_figures(on_device, shape, method):
    for dtype in TYPES:
        voxels = with_gaps(noise(shape, dtype))
        found, _ = run(on_device, voxels, "normalize", "--method", method)
        assert_close(found, by_volume(METHODS[method], voxels.astype(float)))
        assert method == "zscore" or np.nanmax(found) == 1
        assert method != "minmax" or np.nanmin(found) == 0


def test_within_gives_the_figures_and_all_voxels_are_scaled(on_device):
    voxels, mask = noise((67, 9, 8), "float32") + 5000, speckle((67, 9, 8), 0.2)
    save(on_device.folder / "mask.nii", mask)
    inside = voxels[mask].astype(float)
    found, results = run(on_device, voxels, "normalize", "--within", "mask.nii")
    assert results == pytest.approx({"mean": inside.mean(), "std": inside.std()}, rel=1e-9)
    assert_close(found, (voxels - inside.mean()) / inside.std())
    _, results = run(on_device, voxels, "normalize", "--within", "mask.nii", "--method", "minmax")
    assert results == {"min": inside.min(), "max": inside.max()}


def test_infinities_stay_and_do_not_count(voxhalo):
    found, results = run(voxhalo, np.float32([[[-np.inf, 1, 3, np.inf, np.nan]]]), "normalize")
    assert_array_equal(found.ravel(), [-np.inf, -1, 1, np.inf, np.nan])
    assert results == {"mean": 2, "std": 1}


def test_a_small_spread_about_a_large_mean_keeps_its_digits(voxhalo):
    voxels = 2**30 + noise((20, 9, 8), "uint8").astype("int32")
    found, _ = run(voxhalo, voxels, "normalize")
    assert_close(found, METHODS["zscore"](voxels - 2.0**30))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([7, 7, np.nan], "", "every finite voxel is 7"),
        ([7, 7], "--method max", "every finite voxel is 7"),
        ([0.0, -0.0], "--method minmax", "no spread"),
        ([0, 3, 3], "--within @input", "every finite voxel under --within is 3"),
        ([0, 0], "--within @input", "--within holds no voxel"),
        ([np.nan, np.inf], "", "no voxel has a finite value"),
        ([-5, -1], "--method max", "the greatest value is -1"),
    ],
)
def test_refusals(voxhalo, values, options, message):
    assert message in refusal(voxhalo, np.float32([[values]]), "normalize", *options.split())


def test_the_documented_ways_to_normalise(voxhalo):
    page = (ROOT / "docs/steps.md").read_text(encoding="utf-8")
    table = page.partition("## Normalising")[2].partition("<!--")[0]
    inside = speckle((20, 9, 8), 0.7)
    a = noise(inside.shape, "float32").astype("int16") * inside
    set_values = a[a != 0]
    expected = [
        METHODS["zscore"](a.clip(*np.percentile(a, [0.5, 99.5]))),
        np.where(a != 0, (a - set_values.mean()) / set_values.std(), 0),
        (a.clip(-200, 300) + 200) / 500,
        (a.clip(-20, 200) - 100) / 40,
    ]
    for steps, wanted in zip(re.findall(r"\| `(.*)` \|", table), expected, strict=True):
        assert_allclose(run(voxhalo, a, *steps.split())[0], wanted, atol=1e-6)


@pytest.mark.parametrize("scan", SMALL_SCANS, ids=str)
def test_real_scans(on_device, data, scan):
    found, _ = scan.run(on_device, data, "normalize")
    assert_close(found, METHODS["zscore"](scan.voxels(data).astype(float)))


def test_a_ct_is_made_ready_for_a_network(on_device, data):
    steps = (
        "reorient --to RAS as ct recipe body as body use ct crop --around @body save cropped.nii "
        "clip --lower 0.5% --upper 99.5% normalize"
    )
    on_device("run", data / "ct/abdomen_3mm.nii.gz", *steps.split(), "-o", "ready.nii")
    cropped = load(on_device.folder / "cropped.nii")
    clipped = cropped.clip(*np.percentile(cropped, [0.5, 99.5]))
    assert_close(load(on_device.folder / "ready.nii"), METHODS["zscore"](clipped))
