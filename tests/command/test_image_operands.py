"""The images that a chain names: their errors, and a palette as its input."""

import numpy as np
import pytest
from images import blobs, load, refusal, save
from PIL import Image


@pytest.mark.parametrize("steps", ["and", "mask", "threshold --lower 0 --within"])
def test_a_file_that_cannot_be_used_is_named(voxhalo, tmp_path, steps):
    voxels = blobs((6, 5, 4))
    assert "gone.nii" in refusal(voxhalo, voxels, *steps.split(), "gone.nii")
    save(tmp_path / "coarse.nii", voxels[1:], np.diag([2, 2, 2, 1]))
    assert "coarse.nii: its grid" in refusal(voxhalo, voxels, *steps.split(), "coarse.nii")


@pytest.mark.parametrize(
    ("steps", "set_pixels"),
    [
        ("dilate --radius 0", 1),
        ("as cells invert as rest use cells subtract @rest", 1),
        ("invert as rest use input threshold --lower 1", 1),
    ],
)
def test_a_palette_gives_its_indices_to_any_step(voxhalo, tmp_path, steps, set_pixels):
    picture = Image.new("P", (4, 3))
    picture.putpalette([0, 0, 200, 200, 0, 0])
    picture.putpixel((1, 1), 1)
    picture.save(tmp_path / "cells.png")
    voxhalo("run", "cells.png", *steps.split(), "-o", "out.nii")
    assert np.count_nonzero(load(tmp_path / "out.nii")) == set_pixels
