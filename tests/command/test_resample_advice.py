"""The errors for sheared and mismatched grids name words that mend them."""

import re
import shlex

import numpy as np
import pytest
from grids import OBLIQUE, TILTED
from images import load, noise, save
from resampling import patches

SHAPE = (24, 20, 12)


@pytest.fixture(autouse=True)
def files(tmp_path):
    coarse = OBLIQUE @ np.diag([1.5, 1.25, 1, 1])
    mask = patches((16, 16, 12), [0, 1, 0, 1]).astype("uint8")
    save(tmp_path / "scan.nii", noise(SHAPE), OBLIQUE)
    save(tmp_path / "truth.nii", patches(SHAPE, [0, 1, 0, 1]).astype("uint8"), OBLIQUE)
    save(tmp_path / "coarse.nii", noise(mask.shape), coarse)
    for name in ["mask.nii", "my mask.nii"]:
        save(tmp_path / name, mask, coarse)


def advice(voxhalo, line, status=3):
    """Gives the first quoted words of the error that say `resample`."""
    error = voxhalo(*shlex.split(line), status=status).stderr
    return re.search(r"`([^`]*resample [^`]*)`", error)[1]


@pytest.mark.parametrize(
    ("line", "moved"),
    [
        ("run scan.nii median mask {} -o out.nii", "mask.nii"),
        ("run scan.nii crop --around {} -o out.nii", "'my mask.nii'"),
        ("run scan.nii minus {} -o out.nii", "coarse.nii"),
        ("view scan.nii --mask {} -o out.png", "mask.nii"),
        ("batch scan.nii -- mask {} -o out.nii", "mask.nii"),
        # A measure leaves the scan and the reference as they are.
        ("stats {} --image scan.nii", "mask.nii"),
        ("compare {} truth.nii", "mask.nii"),
        ("compare {} scan.nii --kind images", "coarse.nii"),
    ],
)
def test_the_command_for_a_file(voxhalo, tmp_path, line, moved):
    words = shlex.split(advice(voxhalo, line.format(moved), 1 if "batch" in line else 3))
    assert words[:3] == ["voxhalo", "run", moved.strip("'")]
    voxhalo(*words[1:])
    made = load(tmp_path / "resampled.nii.gz")
    assert (made.shape, made.dtype) == (SHAPE, "uint8" if "mask" in moved else "float32")
    voxhalo(*shlex.split(line.format("resampled.nii.gz")))


@pytest.mark.parametrize(
    "line",
    [
        "run coarse.nii threshold --lower 0 {} stats --image scan.nii",
        "run mask.nii crop {} compare truth.nii",
        "run scan.nii resample --voxel-size 2 threshold --lower 0 {} stats --image @input",
        "run coarse.nii threshold --lower 0 {} as bright load scan.nii mask @bright -o out.nii",
    ],
)
def test_the_step_for_a_computed_image(voxhalo, line):
    step = advice(voxhalo, line.format(""))
    assert step.startswith("resample --like")
    voxhalo(*line.format(step).split())


def test_the_steps_for_a_file_when_the_grid_is_in_no_file(voxhalo, tmp_path):
    line = "run scan.nii resample --size 9,10,11 {} mask {} -o out.nii"
    voxhalo(*line.format(advice(voxhalo, line.format("", "mask.nii")), "@other").split())
    assert load(tmp_path / "out.nii").shape == (9, 10, 11)


def test_pad_like_points_to_resample(voxhalo):
    step = advice(voxhalo, "run coarse.nii pad --like scan.nii -o out.nii")
    assert step == "resample --like scan.nii"


@pytest.mark.parametrize("step", ["distance", "dilate --radius 60"])
def test_the_step_for_a_sheared_grid(voxhalo, tmp_path, step):
    save(
        tmp_path / "tilted.nii",
        patches((3, 260, 260), [0, 1]) > 0,
        TILTED @ np.diag([1, 1, 0.1, 1]),
    )
    line = f"run tilted.nii {{}} {step} -o out.nii"
    voxhalo(*line.format(advice(voxhalo, line.format(""))).split())
    assert load(tmp_path / "out.nii").any()


def test_the_size_for_an_image_without_a_position(voxhalo, tmp_path):
    voxhalo("run", "mask.nii", "-o", "slices/{k}.png")
    words = ["run", "slices", "resample", "--interpolation=labels", "-o", "out.nii"]
    error = voxhalo.fails(*words, "--like=scan.nii", status=3)
    voxhalo(*words, *re.search(r"give (--size \S+) instead", error)[1].split())
    assert load(tmp_path / "out.nii").shape == SHAPE
