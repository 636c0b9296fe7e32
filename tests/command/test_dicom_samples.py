"""Published files from many makers give the results that other readers agree on."""

import numpy as np
import pytest
from dicom_reading import listed, needs_samples, read, refusal, right_results

pytestmark = needs_samples

REFUSED = {
    "ct_ge_tilt_uneven": "the gaps are 4.002 (2 times), 1.081, 6.999 (2 times) mm",
    "dicomdir/77654033/CT2": "the gaps are 202.5, 1.25 (2 times) mm",
    "mr_mosaic": "is a mosaic",
    "mr_multiframe_no_position/emri_small_jpeg_2k_lossless_too_short": "is cut short",
    "single_slices/MR_truncated": "is cut short",
    "single_slices/rtplan": "holds no image",
}
COLOUR = ["ct_philips_study/S4010", "single_slices/SC_rgb_small_odd"]


def assert_values(voxels, right, is_colour):
    voxels = voxels.reshape((*voxels.shape, 1, 1)[:4]).astype(float)
    voxels = voxels.sum(3, keepdims=True) if is_colour else voxels
    assert list(voxels.shape) == [*right["size"], 1][:4]
    i, j, k = np.ogrid[tuple(map(slice, voxels.shape[:3]))]
    sums = voxels.sum(), (voxels[..., 0] * (1 + i + 2 * j + 3 * k)).sum()
    are_whole = np.array_equal(voxels, voxels.round())
    expected = right["sum"], right["weighted_sum"]
    assert sums == pytest.approx(expected, rel=0 if are_whole else 1e-6, abs=0.01)


def assert_geometry(affine, right):
    np.testing.assert_allclose(affine[:3, 3], right["origin"], atol=1e-3)
    in_plane = np.transpose(right["axes"][:2]) * right["spacing"][:2]
    np.testing.assert_allclose(affine[:3, :2], in_plane, atol=1e-4)
    step = right.get("step", np.multiply(right["axes"][2], np.linalg.norm(affine[:3, 2])))
    np.testing.assert_allclose(affine[:3, 2], step, atol=1e-3)


@pytest.mark.parametrize("name", sorted(right_results().keys() - REFUSED.keys()))
def test_a_sample_gives_the_right_voxels_and_geometry(voxhalo, sample, name):
    results = right_results()[name]
    volumes = list(results["right"])
    if "lossy" in name:
        volumes[0] |= {key: results["simpleitk"][0][key] for key in ("sum", "weighted_sum")}
    count = len(listed(voxhalo, "series", sample(name))) if len(volumes) > 1 else 1
    assert count == len(volumes)
    for series in range(1, count + 1):
        voxels, affine, _ = read(voxhalo, "--series", series, path=sample(name))
        right = min(volumes, key=lambda each: abs(each["sum"] - voxels.sum(dtype=float)))
        volumes.remove(right)
        assert_values(voxels, right, name in COLOUR)
        if "origin" in right:
            assert_geometry(affine, right)


@pytest.mark.parametrize("name", REFUSED)
def test_a_sample_is_refused_by_cause(voxhalo, sample, name):
    assert REFUSED[name] in refusal(voxhalo, path=sample(name))


def test_a_study_gives_its_scan_without_the_localizer_and_the_text(voxhalo, sample):
    voxels, _, notes = read(voxhalo, path=sample("ct_philips_study"))
    assert_values(voxels, right_results()["ct_philips_study/S2010"]["right"][0], False)
    assert "passed over 2" in notes


def test_uneven_tilted_slices_keep_their_ends(voxhalo, sample):
    right = right_results()["ct_ge_tilt_uneven"]["right"][0]
    voxels, affine, _ = read(voxhalo, "--even-slices", path=sample("ct_ge_tilt_uneven"))
    step = np.multiply(right["step"], (right["size"][2] - 1) / (voxels.shape[2] - 1))
    assert_geometry(affine, right | {"step": step})
