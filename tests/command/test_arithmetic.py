"""plus, minus, times and divide, against NumPy."""

import nibabel as nib
import numpy as np
import pytest
from images import TYPES, load, noise, refusal, run, save, speckle, with_gaps
from numpy.testing import assert_array_equal

SHAPE = (67, 5, 4)
OPERATIONS = {
    "plus": np.add,
    "minus": np.subtract,
    "times": np.multiply,
    "divide": lambda a, b: np.divide(a, b, np.zeros(np.broadcast(a, b).shape), where=b != 0),
}


def with_ends(dtype, seed):
    """Two of these, with the seeds 0 and 1, hold every pair of their types' extremes."""
    voxels = with_gaps(noise(SHAPE, dtype, seed), seed) * speckle(SHAPE, 0.9, seed)
    ends = np.finfo(dtype) if dtype == "float32" else np.iinfo(dtype)
    voxels[:4, 0, 0] = np.array([ends.min, ends.max])[[0, 1, 0, 1] if seed else [0, 0, 1, 1]]
    return voxels


@pytest.mark.parametrize("step", OPERATIONS)
def test_no_pair_of_types_overflows_or_rounds_twice(on_device, step):
    for second in TYPES:
        save(on_device.folder / "b.nii", b := with_ends(second, 1))
        for first in TYPES:
            found, _ = run(on_device, a := with_ends(first, 0), step, "b.nii")
            exact = OPERATIONS[step](a.astype(float), b.astype(float))
            fitting = (dtype for dtype in TYPES if fits(exact, dtype))
            is_whole = step != "divide" and "float32" not in (first, second)
            assert found.dtype == (next(fitting) if is_whole else "float32")
            with np.errstate(over="ignore"):
                assert_array_equal(found, exact.astype(found.dtype))


def fits(values, dtype):
    return (
        dtype == "float32"
        or np.iinfo(dtype).min <= values.min() <= values.max() <= np.iinfo(dtype).max
    )


def test_division_by_zero_gives_zero_and_is_counted(on_device):
    save(on_device.folder / "b.nii", np.float32([[[0, -0.0, 0, 0, np.nan, 1e-45]]]))
    found, results = run(on_device, np.float32([[[5, -5, 0, np.nan, 1, 1]]]), "divide", "b.nii")
    assert_array_equal(found.ravel(), [0, 0, 0, 0, np.nan, np.inf])
    assert results == {"divided_by_zero": 4}


@pytest.mark.parametrize("volumes", [1, 3])
def test_a_series_takes_one_volume_or_as_many(on_device, volumes):
    a, b = noise((*SHAPE, 3)), noise((*SHAPE, volumes), "uint8")
    save(on_device.folder / "b.nii", b)
    found, results = run(on_device, a, "divide", "b.nii")
    assert_array_equal(found, OPERATIONS["divide"](a, b.astype(float)).astype("float32"))
    assert results["divided_by_zero"] == (np.broadcast_to(b, a.shape) == 0).sum((0, 1, 2)).tolist()


def test_the_other_image_is_placed_by_position(on_device):
    a, b = noise(SHAPE), noise(SHAPE, seed=1)
    turned = nib.Nifti1Image(b, np.eye(4)).as_reoriented([[2, -1], [0, 1], [1, -1]])
    turned.to_filename(on_device.folder / "b.nii")
    found, _ = run(on_device, a, "crop", "--first", "3,1,2", "minus", "b.nii")
    assert_array_equal(found, (a.astype(int) - b)[3:, 1:, 2:])


def test_a_scaled_operand_counts_by_its_values(voxhalo):
    image = nib.Nifti1Image(noise(SHAPE, "uint8"), np.eye(4))
    image.header.set_slope_inter(0.25, -3)
    image.to_filename(voxhalo.folder / "b.nii")
    found, _ = run(voxhalo, a := noise(SHAPE), "plus", "b.nii")
    assert_array_equal(found, a + load(voxhalo.folder / "b.nii"))


@pytest.mark.parametrize(("value", "notes"), [(2**24 - 2, False), (2**24, True)])
def test_float32_says_when_it_loses_digits(voxhalo, value, notes):
    save(voxhalo.folder / "a.nii", np.int32([[[0, value]]]))
    save(voxhalo.folder / "b.nii", np.uint8([[[1, 1]]]))
    done = voxhalo("run", "a.nii", "plus", "b.nii", "-o", "out.nii")
    assert ("loses digits" in done.stderr) == notes


@pytest.mark.parametrize(
    ("shape", "words", "status", "message"),
    [
        ((*SHAPE, 2), "plus b.nii", 3, "it has 2 volumes"),
        ((60, 5, 4), "times b.nii", 3, "lacks values that are needed"),
        (SHAPE, "times 0.5", 2, "not the number 0.5; `rescale"),
        (SHAPE, "add b.nii", 2, "did you mean 'plus'?"),
    ],
)
def test_refusals(voxhalo, shape, words, status, message):
    save(voxhalo.folder / "b.nii", noise(shape))
    assert message in refusal(voxhalo, noise(SHAPE), *words.split(), status=status)


def test_a_real_scan_is_its_smooth_part_plus_the_rest(on_device, data):
    scan = data / "mri/t1_head.nii.gz"
    steps = "median save smooth.nii as smooth use input minus @smooth save rest.nii plus @smooth"
    on_device("run", scan, *steps.split(), "-o", "out.nii")
    smooth, rest, whole = (load(on_device.folder / f"{n}.nii") for n in ("smooth", "rest", "out"))
    assert_array_equal(rest, load(scan).astype(int) - smooth)
    assert_array_equal(whole, load(scan))
