"""`resample` on labels: the heaviest label wins, and by default none is blended."""

import nibabel as nib
import numpy as np
import pytest
from images import commas, load, refusal, run, save
from pictures import ORANGE, pixels, where
from PIL import Image
from resampling import by_itk, comparable_with_itk, grid_of, patches, random_grid, resampled, zoomed
from scipy import ndimage

SHAPE = (30, 26, 22)
FINER = ["resample", "--voxel-size", 0.7]
UNMARKED = {
    "mask": patches(SHAPE, [0, 1, 0]).astype("uint8"),
    "mask of 255": patches(SHAPE, [0, 255, 0]).astype("uint8"),
    "float32": patches(SHAPE, [0, 1, 2, 5]).astype("float32"),
    "float64": patches(SHAPE, [0, 1, 2, 5]).astype("float64"),
    "NaN around": patches(SHAPE, [np.nan, 1, 3]).astype("float32"),
    "118 labels": patches(SHAPE, range(118)).astype("uint8"),
    "atlas": patches(SHAPE, range(1000, 2200, 3)).astype("int32"),
    "coarse atlas": np.ravel_multi_index(np.indices(SHAPE) * 2 // 3, SHAPE).astype("int32"),
    "ignored voxels": patches(SHAPE, range(-1, 60)).astype("int16"),
    "one-hot": (patches(SHAPE, range(3))[..., None] == np.arange(3)).astype("uint8"),
}
SHARED_LABELS = ["abdomen_3mm_labels", "flair_ms_lesions", "t1_head_kmeans"]


def assert_heaviest(found, labels, interpolate, used=...):
    """A label may win only with the greatest weight, as far as float32 can tell."""
    values = np.unique(labels)
    weights = np.stack([interpolate(labels == value)[used] for value in values])
    own = np.take_along_axis(weights, np.searchsorted(values, found[used])[None], 0)[0]
    assert found.dtype == labels.dtype
    assert np.isin(found, values).all()
    assert (weights.max(0) - own).max() < 2e-6


@pytest.mark.parametrize("size", [(47, 33, 40), (60, 13, 11), (11, 26, 50)])
def test_labels_agree_with_one_hot_scipy(on_device, size):
    labels = patches(SHAPE, [0, 3, 4, 90, 700, -1] * 20).astype("int16")
    found, _ = run(on_device, labels, "resample", "--size", commas(size), "--interpolation=labels")
    assert_heaviest(found, labels, lambda mask: zoomed(mask, size, 1))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_labels_agree_with_one_hot_itk_at_any_rotation(on_device, tmp_path, dtype):
    random = np.random.default_rng(len(dtype))
    grid, like = (random_grid(random, shape, (40, -90, 7)) for shape in (SHAPE, (31, 33, 29)))
    labels = patches(SHAPE, [0, 1, 2, 7, 200] * 30).astype(dtype)
    save(tmp_path / "in.nii", labels, grid.affine)
    like.save(tmp_path / "like.nii")
    found, _ = resampled(on_device, "in.nii", "--like=like.nii", "--interpolation=labels")
    inside = by_itk(np.ones(SHAPE), grid, like, "nearest", 0) > 0
    used = comparable_with_itk(grid, like, "linear")
    assert not found[used & ~inside].any()
    assert_heaviest(
        found, labels, lambda mask: by_itk(mask, grid, like, "linear", 0), used & inside
    )


def test_real_labels_agree_with_one_hot_scipy(on_device, tmp_path, data):
    labels = load(data / "ct/abdomen_3mm_labels.nii.gz")[45:75, 30:60, 70:94]
    found, _ = run(on_device, labels, "resample", "--size=47,41,30", "--interpolation=labels")
    assert_heaviest(found, labels, lambda mask: zoomed(mask, found.shape, 1))


@pytest.mark.parametrize("name", UNMARKED)
def test_unmarked_labels_need_the_option(on_device, name):
    labels = UNMARKED[name]
    assert "give --interpolation labels" in refusal(on_device, labels, *FINER)
    found, _ = run(on_device, labels, *FINER, "--interpolation", "labels")
    np.testing.assert_array_equal(np.unique(found), np.unique(labels))


@pytest.mark.parametrize(("name", "intent"), [("118 labels", "label"), ("ignored voxels", "none")])
def test_the_option_marks_a_result_that_cannot_be_negative(voxhalo, tmp_path, name, intent):
    run(voxhalo, UNMARKED[name], *FINER, "--interpolation=labels", "--preview", "out.png")
    assert nib.load(tmp_path / "out.nii").header.get_intent()[0] == intent
    assert where(pixels(tmp_path / "out.png"), ORANGE).any() == (intent == "label")


def test_a_png_mask_needs_the_option(voxhalo, tmp_path):
    Image.fromarray(UNMARKED["mask of 255"][..., 9]).save(tmp_path / "in.png")
    words = ["run", "in.png", "resample", "--size", "50,70", "-o", "out.png"]
    assert "give --interpolation labels" in voxhalo.fails(*words, status=3)
    voxhalo(*words, "--interpolation", "labels")
    with Image.open(tmp_path / "out.png") as picture:
        assert (picture.size, np.unique(picture).tolist()) == ((50, 70), [0, 255])


def test_linear_blends_labels_when_asked(voxhalo):
    found, _ = run(voxhalo, UNMARKED["mask"], *FINER, "--interpolation", "linear")
    assert ((found > 0.1) & (found < 0.9)).any()


@pytest.mark.parametrize("steps", ["binarize", "threshold --lower 60 label", "binarize crop"])
def test_what_a_step_marks_stays_labels_also_in_a_file(voxhalo, tmp_path, steps):
    labels, steps = UNMARKED["118 labels"], steps.split()
    expected, _ = run(voxhalo, labels, *steps, "save", "made.nii", *FINER, "--interpolation=labels")
    np.testing.assert_array_equal(run(voxhalo, labels, *steps, *FINER)[0], expected, strict=True)
    np.testing.assert_array_equal(resampled(voxhalo, "made.nii", *FINER[1:])[0], expected)
    assert "--antialias would blend" in refusal(voxhalo, labels, *steps, *FINER, "--antialias")


def test_what_a_header_marks_stays_labels(voxhalo, tmp_path):
    labels = np.random.default_rng(0).integers(0, 500, SHAPE).astype("int16") * 10
    image = nib.Nifti1Image(labels, np.eye(4))
    image.header.set_intent("label")
    image.to_filename(tmp_path / "in.nii")
    found, _ = resampled(voxhalo, "in.nii", *FINER[1:])
    assert np.isin(found, labels).all()
    assert nib.load(tmp_path / "out.nii").header.get_intent()[0] == "label"


def test_real_labels_are_refused_and_real_scans_are_not(voxhalo, data):
    patterns = ["ct/*", "mri/*", "png/medical/*", "../ct/*.nii.gz"]
    for path in (path for pattern in patterns for path in data.glob(pattern)):
        size = "9,9,9" if path.suffix != ".png" else "9,9"
        words = ["run", path, "resample", "--size", size, "-o", "out.nii"]
        if path.name.startswith("abdomen_3mm_labels"):  # Its label names mark it.
            voxhalo(*words)
            assert set(load(voxhalo.folder / "out.nii").flat) <= set(load(path).flat)
        elif path.name.split(".")[0] in SHARED_LABELS:
            assert "looks like a mask or labels" in voxhalo.fails(*words, status=3)
        else:
            voxhalo(*words)
            assert grid_of(voxhalo.folder / "out.nii").shape[:2] == (9, 9)


def test_a_smooth_scan_with_few_grey_levels_is_not_taken_for_labels(voxhalo):
    smooth = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=SHAPE), 4)
    scan = np.rint(1 + 50 * (smooth - smooth.min()) / np.ptp(smooth)).astype("uint8")
    assert 1 / 8 < (scan[1:] == scan[:-1]).mean() < 1 / 2
    assert run(voxhalo, scan, "resample", "--size", "20,20,20")[0].dtype == np.float32
