"""`argmax`, alone and straight after `resample`."""

import numpy as np
import pytest
from headers import raw_header
from images import load, noise, refusal, run, save
from resampling import random_grid, zoomed

SHAPE = (19, 14, 11)
NIFTI_INTENT_LABEL = 1002


@pytest.mark.parametrize(("classes", "dtype"), [(2, "uint8"), (256, "uint8"), (257, "uint16")])
def test_argmax_agrees_with_numpy_on_ties_and_nan(on_device, tmp_path, classes, dtype):
    scores = np.random.default_rng(0).integers(-classes, classes, (*SHAPE, classes)).astype("f4")
    scores[::3, 2, :, 1:] = np.nan
    scores[::4, 5] = -np.inf
    found, _ = run(on_device, scores, "argmax")
    np.testing.assert_array_equal(found, scores.argmax(-1).astype(dtype), strict=True)
    assert raw_header(tmp_path / "out.nii")["intent_code"] == NIFTI_INTENT_LABEL


@pytest.mark.parametrize(
    "options",
    [
        "--size 40,31,7",
        "--voxel-size 0.8 --interpolation cubic",
        "--voxel-size 3 --antialias",
        "--like like.nii",
        "--like like.nii --interpolation nearest --outside 3",
    ],
)
def test_together_they_give_the_file_of_the_steps_apart(on_device, tmp_path, options):
    random = np.random.default_rng(2)
    grid, like = (random_grid(random, shape, (10, 20, 30)) for shape in (SHAPE, (20, 21, 22)))
    save(tmp_path / "in.nii", noise((*SHAPE, 5), "float32"), grid.affine)
    like.save(tmp_path / "like.nii")
    resample = ["run", "in.nii", "resample", *options.split()]
    on_device(*resample, "-o", "scores.nii")
    on_device("run", "scores.nii", "argmax", "-o", "apart.nii")
    for word in ["argmax", "--argmax"]:
        on_device(*resample, word, "-o", "together.nii")
        assert (tmp_path / "together.nii").read_bytes() == (tmp_path / "apart.nii").read_bytes()
    np.testing.assert_array_equal(
        load(tmp_path / "apart.nii"), load(tmp_path / "scores.nii").argmax(-1)
    )


def test_together_they_agree_with_scipy(on_device):
    scores, size = noise((*SHAPE, 6), "float32"), (33, 30, 17)
    found, _ = run(on_device, scores, "resample", "--size=33,30,17", "argmax")
    expected = np.stack([zoomed(scores[..., at], size, 1) for at in range(6)], -1)
    best = np.take_along_axis(expected, found[..., None].astype(int), -1)[..., 0]
    assert (expected.max(-1) - best).max() < 1e-5 * np.ptp(scores)


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_together_they_do_not_hold_the_resampled_volumes(voxhalo, tmp_path, interpolation):
    save(tmp_path / "in.nii", noise((8, 8, 8, 48), "float32"))
    words = ["run", "in.nii", "--device=cpu", "resample", f"--interpolation={interpolation}"]
    least = voxhalo.peak_mib(*words, "--size=9,9,9", "argmax", "-o", "out.nii")
    volume_mib = 2
    peak = voxhalo.peak_mib(*words, "--size=128,64,64", "argmax", "-o", "out.nii")
    assert peak - least < 12 * volume_mib


def test_a_step_between_them_sees_the_volumes(voxhalo, tmp_path):
    scores = noise((*SHAPE, 3), "float32")
    found, _ = run(voxhalo, scores, "resample", "--size=9,20,5", "save", "scores.nii", "argmax")
    np.testing.assert_array_equal(found, load(tmp_path / "scores.nii").argmax(-1))


def test_check_finds_the_same_bits(voxhalo, tmp_path, against):
    save(tmp_path / "in.nii", noise((*SHAPE, 4), "float32"))
    steps = ["resample", "--voxel-size=0.6", "argmax", "binarize"]
    assert "identical" in voxhalo("check", "in.nii", *steps, "--against", against).stdout


@pytest.mark.parametrize("steps", ["argmax", "resample --size 5,5,5 argmax"])
def test_one_volume_is_refused(voxhalo, steps):
    assert "use `threshold --lower 0.5`" in refusal(voxhalo, noise(SHAPE), *steps.split())
