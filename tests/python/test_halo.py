"""Blocks with the library's halo give the whole image's bits, and none with less do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxhalo

SPACING = (2, 0.7, 0.1)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("", (0, 0, 0)),
        ("rescale --slope 2 window --lower 0 --upper 900 nan --to 0 binarize invert", (0, 0, 0)),
        ("median --size 1,3,7", (0, 1, 3)),
        ("median --size 3,1,1 as a use input minus @a clip --upper 9 cast --type int16", (1, 0, 0)),
        ("gaussian --sigma 1,1,0.1 --border mirror", (2, 6, 4)),
        ("median gaussian --sigma 1vox --truncate 2 threshold --lower 0", (3, 3, 3)),
        ("threshold --lower 800 dilate --radius 2,1.4,0.3", (1, 2, 3)),
        ("threshold --lower 100 open --radius 1vox", (2, 2, 2)),
        (
            "median --size 5,1,1 threshold --lower 0 as a use input median --size 1,1,3 mask @a",
            (2, 0, 1),
        ),
        ("median --size 9 use input median", (1, 1, 1)),
        ("nlm --noise 200 --patch 3,1,5 --search 3,5,3", (2, 2, 3)),
        ("clip --lower 0 nlm --noise 100 --rician", (3, 3, 3)),
        ("bilateral --sigma 1,0.5,0.1 --noise 200", (1, 2, 3)),
        ("gradient --sigma 0,0.5,0.1", (1, 3, 4)),
        ("vesselness --sigmas 0.1,0.2 --contrast 1", (2, 3, 10)),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_blocks_equal_the_whole(noise, steps, expected, order):
    noise = np.asarray(noise, order=order)
    assert voxhalo.halo(noise, steps, spacing=SPACING) == expected
    whole = voxhalo.run(noise, steps, spacing=SPACING)

    def in_blocks(axis, halo):
        pieces = []
        for at in range(noise.shape[axis]):
            start = max(at - halo, 0)
            block = noise[(slice(None),) * axis + (slice(start, at + halo + 1),)]
            pieces.append(voxhalo.run(block, steps, spacing=SPACING).take(at - start, axis))
        return np.stack(pieces, axis)

    for axis, halo in enumerate(expected):
        assert_array_equal(in_blocks(axis, halo).tobytes(), whole.tobytes())
        if halo:
            assert not np.array_equal(in_blocks(axis, halo - 1), whole)


@pytest.mark.parametrize(
    ("step", "passes"), [("dilate", 1), ("erode", 1), ("open", 2), ("close", 2)]
)
@pytest.mark.parametrize("order", "CF")
def test_blocks_of_touching_labels_equal_the_whole(noise, step, passes, order):
    labels = np.asarray(np.uint8([3, 0, 2, 1])[np.digitize(noise, [-150, 50, 300])], order=order)
    steps, spacing = f"{step} --radius 2 --per-label", (2, 1.5, 1)
    halo = voxhalo.halo(labels, steps, spacing=spacing)
    assert halo == (passes, passes, 2 * passes)
    whole = voxhalo.run(labels, steps, spacing=spacing)
    assert whole.any() and not np.array_equal(whole, labels)
    for corner in np.ndindex(5, 6, 7):
        starts = np.multiply(corner, (3, 4, 5))
        core = tuple(map(slice, starts, starts + np.array([3, 4, 5])))
        around = tuple(
            slice(max(c.start - h, 0), c.stop + h) for c, h in zip(core, halo, strict=True)
        )
        within = tuple(
            slice(c.start - a.start, c.stop - a.start) for c, a in zip(core, around, strict=True)
        )
        assert_array_equal(voxhalo.run(labels[around], steps, spacing=spacing)[within], whole[core])


def test_only_the_shape_and_spacing_are_needed():
    huge = np.broadcast_to(np.int16(0), (7, 90_000, 90_000, 90_000))
    assert voxhalo.halo(huge, "median --size 3,5,7", volume_axis=0) == (0, 1, 2, 3)
    assert voxhalo.halo(huge[0, :1], "median") == (0, 1, 1)
    assert voxhalo.halo((50, 60), "median --size 5,3 mask @m", ["m"]) == (2, 1)
    image = voxhalo.Image(np.zeros((4, 4, 4, 2)), spacing=(1, 2, 4))
    assert voxhalo.halo(image, "gaussian --sigma 1") == (4, 2, 1, 0)


@pytest.mark.parametrize(
    "steps",
    [
        "median threshold --method otsu",
        "clip --upper 99%",
        "normalize",
        "grow --seed 0,0,0 --lower 0",
        "hysteresis --low 1 --high 2",
        "as a grow-labels --seeds @a",
        "as a watershed --seeds @a",
        "split",
        "label",
        "keep --largest 1",
        "fill",
        "keep --largest 1 --per-label",
        "fill --per-label",
        "label --per-label",
        "relabel --by size",
        "distance",
        "skeleton",
        "recipe lungs",
        "save a.nii",
        "mesh a.stl",
        "mask a.nii",
    ],
)
@pytest.mark.filterwarnings("ignore::voxhalo.Note")
def test_a_step_that_sees_everything_has_no_halo(noise, steps):
    with pytest.raises(voxhalo.ArgumentError, match="no halo"):
        voxhalo.halo(noise, steps, spacing=1, orientation="LPS")


@pytest.mark.parametrize("order", "CF")
def test_diffusion_reaches_a_voxel_in_each_iteration(noise, order):
    noise, steps = np.asarray(noise, order=order), "diffuse --iterations 3 --noise 300"
    assert voxhalo.halo(noise, steps) == (3, 3, 3)
    core = voxhalo.run(noise, steps)[5:8, 9:12, 20:23]
    assert voxhalo.run(noise[2:11, 6:15, 17:26], steps)[3:6, 3:6, 3:6].tobytes() == core.tobytes()
    assert not np.array_equal(voxhalo.run(noise[3:10, 7:14, 18:25], steps)[2:5, 2:5, 2:5], core)


@pytest.mark.parametrize(
    ("steps", "option"),
    [
        ("nlm", "noise"),
        ("median bilateral --sigma 1", "noise"),
        ("diffuse", "noise"),
        ("vesselness --sigmas 1", "contrast"),
    ],
)
def test_a_step_that_estimates_a_figure_asks_for_it(noise, steps, option):
    with pytest.raises(voxhalo.ArgumentError, match=f"give --{option}"):
        voxhalo.halo(noise, steps, spacing=1)


def test_a_nibabel_image_has_its_own_spacing(noise):
    image = pytest.importorskip("nibabel").Nifti1Image(noise, np.diag([4, 1, 2, 1]))
    assert voxhalo.halo(image, "gaussian --sigma 1") == (1, 4, 2)
