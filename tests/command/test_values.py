"""rescale, window and nan."""

import numpy as np
import pytest
from images import SHAPES, TYPES, counts, load, noise, refusal, run, with_gaps
from numpy.testing import assert_array_equal
from scans import SCANS


def windowed(voxels, lower, upper):
    scaled = np.rint((voxels.astype(float) - lower) * 255 / (upper - lower))
    return np.nan_to_num(scaled.clip(0, 255)).astype("uint8")


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_rescale_rounds_once(voxhalo, shape):
    for dtype in TYPES:
        voxels = with_gaps(noise(shape, dtype))
        found, _ = run(voxhalo, voxels, "rescale", "--slope", -0.37, "--offset", 1000.1)
        expected = (voxels.astype(float) * -0.37 + 1000.1).astype("float32")
        assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    ("dtype", "slope", "offset", "result"),
    [
        ("uint8", 1, 0, "uint8"),
        ("uint8", -1, 255, "uint8"),
        ("uint8", 1, 1, "int16"),
        ("uint8", 257, 0, "uint16"),
        ("uint8", 257, 1, "int32"),
        ("uint8", 1, 0.5, "float32"),
        ("int16", 0, 7, "uint8"),
        ("int16", -1, -1, "int16"),
        ("int16", -1, 0, "int32"),
        ("int16", 1, 32768, "uint16"),
        ("int16", 65536, 0, "int32"),
        ("int16", 65537, 0, "float32"),
        ("uint16", 1, -32768, "int16"),
        ("uint16", 1, -1024, "int32"),
        ("int32", -1, -1, "int32"),
        ("int32", 2, 0, "float32"),
        ("float32", 1, -1024, "float32"),
    ],
)
def test_rescale_takes_the_smallest_type_that_holds_any_result(
    voxhalo, dtype, slope, offset, result
):
    voxels = noise((67, 5, 4), dtype)
    if dtype != "float32":
        voxels[:2, 0, 0] = np.iinfo(dtype).min, np.iinfo(dtype).max
    found, _ = run(voxhalo, voxels, "rescale", "--slope", slope, "--offset", offset)
    assert_array_equal(found, (voxels.astype(float) * slope + offset).astype(result), strict=True)


@pytest.mark.parametrize(
    ("words", "fits", "overflows"),
    [("--offset 1", 2**31 - 2, 2**31 - 1), ("--slope -1", 1 - 2**31, -(2**31))],
)
def test_rescale_never_wraps_int32(voxhalo, words, fits, overflows):
    found, _ = run(voxhalo, np.array([[0, fits]], "int32"), "rescale", *words.split())
    assert found[0, 1] == 2**31 - 1
    assert "int32" in refusal(
        voxhalo, np.array([[0, overflows]], "int32"), "rescale", *words.split()
    )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_window_equals_numpy(voxhalo, shape):
    for dtype in TYPES:
        voxels = with_gaps(noise(shape, dtype))
        lower, upper = np.nanpercentile(voxels.astype(float), [20, 70]) + 0.3
        found, _ = run(voxhalo, voxels, "window", "--lower", lower, "--upper", upper)
        assert_array_equal(found, windowed(voxels, lower, upper), strict=True)


@pytest.mark.parametrize(
    ("lower", "upper"), [(0, 510), (-160, 240), (-40000, 40000), (100.25, 100.75)]
)
def test_window_on_every_int16_value(voxhalo, lower, upper):
    """Halves go to the even level, and the bounds are not cast."""
    voxels = np.arange(-32768, 32768, dtype="int16").reshape(256, 256)
    found, _ = run(voxhalo, voxels, "window", "--lower", lower, "--upper", upper)
    assert_array_equal(found, windowed(voxels, lower, upper), strict=True)


def test_window_of_nan_and_infinity(voxhalo):
    voxels = np.array([[np.nan, -np.inf, np.inf, 3e38]], "float32")
    assert run(voxhalo, voxels, "window", "--lower", -9, "--upper", 1)[0].tolist() == [
        [0, 0, 255, 255]
    ]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_nan_replaces_only_nan(voxhalo, shape):
    voxels = with_gaps(noise(shape, "float32"))
    voxels.flat[:4] = np.inf, -np.inf, -0.0, -np.nan
    found, results = run(voxhalo, voxels, "nan", "--to", -1024.1)
    expected = np.where(np.isnan(voxels), np.float32(-1024.1), voxels)
    assert_array_equal(found.view("uint32"), expected.view("uint32"), strict=True)
    assert results == {"replaced": counts(np.isnan(voxels))}


@pytest.mark.parametrize("dtype", TYPES[:4])
def test_nan_leaves_integers_alone(voxhalo, dtype):
    voxels = noise((67, 5, 4), dtype)
    found, results = run(voxhalo, voxels, "nan", "--to", -0.5)
    assert_array_equal(found, voxels, strict=True)
    assert results == {"replaced": 0}


def test_nan_on_a_file_that_spm_wrote(voxhalo, tmp_path, data):
    path = data / "nifti-forms/bigendian_float32_nan.nii"
    assert voxhalo("run", path, "nan", "--to", 0, "-o", "out.nii").stdout == "nan: replaced 153\n"
    assert_array_equal(load(tmp_path / "out.nii"), np.nan_to_num(load(path)))


@pytest.mark.parametrize("scan", SCANS, ids=str)
def test_on_a_scan(voxhalo, data, scan):
    words = ["rescale", "--slope", 1.1, "--offset", -3, "window", *scan.interval]
    rescaled = (scan.voxels(data).astype(float) * 1.1 - 3).astype("float32")
    expected = windowed(rescaled, scan.lower, scan.upper)
    assert_array_equal(scan.run(voxhalo, data, *words)[0], expected, strict=True)
