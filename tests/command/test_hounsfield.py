"""`require --hounsfield`, and so each built-in recipe, takes a CT and refuses all else."""

import nibabel as nib
import numpy as np
import pytest
from images import assert_mask, dice, load, refusal, run, save
from scipy import ndimage
from torso import torso

REFUSED = "not Hounsfield units"
CHECK = ["require", "--hounsfield"]
SCENE = torso((5, 5, 10), 5)
CT = SCENE.voxels
FIELD = np.hypot(*np.ogrid[-1:1:76j, -1:1:64j, 0:0:24j][:2]) < np.ones(24)


def padded(voxels, value):
    return np.where(FIELD, voxels, value).astype(voxels.dtype)


def windowed(voxels, lower, upper):
    return np.rint(255 * np.clip((voxels - lower) / (upper - lower), 0, 1)).astype("int16")


def mri(floor):
    random = np.random.default_rng(0)
    signal = np.where(SCENE.body, 400, 0) + random.normal(0, floor, (2, *CT.shape))
    return np.hypot(*signal)


def forms_of_ct(voxels):
    i, j, k = np.array(voxels.shape) // 2
    return {
        "whole": voxels,
        "floats": voxels.astype("float32"),
        "axial": voxels[:, :, k],
        "coronal": voxels[:, j : j + 1],
        "middle": voxels[i // 2 : -i // 2, j // 2 : -j // 2, k // 2 : -k // 2],
    }


def other_units(voxels):
    floats = voxels.astype("float32")
    return {
        "plus 1024": voxels + 1024,
        "unsigned": (voxels + 1024).clip(0).astype("uint16"),
        "plus 32768": floats + 32768,
        "minus 1024": voxels - 1024,
        **{f"times {factor}": floats * factor for factor in (0.001, 0.1, 0.5, 2, 10)},
        "z-scores": (floats - floats.mean()) / floats.std(),
        "0 to 1": (floats - floats.min()) / np.ptp(floats),
        "soft window": windowed(voxels, -160, 240),
        "lung window": windowed(voxels, -1350, 150),
        "bone window": windowed(voxels, -500, 1300),
        **{f"clipped at {floor}": voxels.clip(floor, 400) for floor in (-900, -500, -175, -100)},
        "bytes": windowed(voxels, -1024, 3071).astype("uint8"),
        "mask": (voxels > -500).astype("int16"),
    }


ACCEPTED = {
    **forms_of_ct(CT),
    **{f"padding {value}": padded(CT, value) for value in (-32768, -3024, -1500, -1024)},
    "NaN outside": padded(CT.astype("float32"), np.nan),
    "blurred padding": ndimage.gaussian_filter(padded(CT, -3024), 1),
    "clamped air": CT.clip(-1000),
    "soft tissue alone": CT[30:46, 40:48, 7:11],
    "air alone": CT[:, 58:],
    "padding alone": np.full((9, 9), -3024, "int16"),
    "no noise": np.where(SCENE.body, 0, -1000).astype("int16"),
}
OTHERS = {
    **other_units(CT),
    **{f"offset, padding {at}": padded(CT + 1024, at) for at in (-2000, -1024, -1000, -500, 0)},
    "offset, blurred padding": ndimage.gaussian_filter(padded(CT + 1024, -2000), 1),
    "offset, cropped": CT[30:46, 40:48, 7:11] + 1024,
    "MRI": mri(20).astype("int16"),
    "MRI without background": mri(20).astype("float32") * SCENE.body,
    "zeros": np.zeros((9, 9, 9), "int16"),
    "NaN": np.full((9, 9, 9), np.nan, "float32"),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_ct_is_taken(voxhalo, name):
    found, _ = run(voxhalo, ACCEPTED[name], *CHECK, affine=SCENE.affine)
    np.testing.assert_array_equal(found, ACCEPTED[name], strict=True)


@pytest.mark.parametrize("name", OTHERS)
def test_anything_else_is_refused(voxhalo, name):
    assert REFUSED in refusal(voxhalo, OTHERS[name], *CHECK, affine=SCENE.affine)


@pytest.mark.parametrize("name", ["body", "bone", "lungs", "lung-sides"])
def test_the_message_names_the_way_out(voxhalo, name):
    message = refusal(voxhalo, CT + 1024, "recipe", name, "--quiet", affine=SCENE.affine)
    assert f"recipe {name}" in message and "`rescale --offset -1024`" in message
    steps = ["rescale", "--offset", -1024, "recipe", name]
    expected, _ = run(voxhalo, CT, "recipe", name, affine=SCENE.affine)
    assert_mask(run(voxhalo, CT + 1024, *steps, affine=SCENE.affine)[0], expected)


def test_padding_with_zero_is_refused_with_the_steps_that_mend_it(voxhalo):
    message = refusal(voxhalo, padded(CT, 0), "recipe", "body", affine=SCENE.affine)
    steps = [*message.split("`")[1].split(), "recipe", "body"]
    found, _ = run(voxhalo, padded(CT, 0), *steps, affine=SCENE.affine)
    assert dice(found > 0, SCENE.body & FIELD) > 0.98


def test_every_volume_is_judged(voxhalo):
    voxels = np.stack([CT, CT, CT + 1024], -1)
    assert "volume 2: the values" in refusal(voxhalo, voxels, *CHECK, affine=SCENE.affine)


@pytest.mark.parametrize("first", ["recipe body", "recipe bone", "window --lower 0 --upper 80"])
def test_the_current_image_is_judged_not_the_input(voxhalo, first):
    assert REFUSED in refusal(voxhalo, CT, *first.split(), *CHECK, affine=SCENE.affine)


def test_a_recipe_inside_a_file_and_a_copy_are_checked(voxhalo, tmp_path):
    (tmp_path / "outer.txt").write_text("median recipe bone")
    assert REFUSED in refusal(voxhalo, CT + 1024, "recipe", "outer.txt", affine=SCENE.affine)
    (tmp_path / "copy.txt").write_text(voxhalo("help", "bone").stdout)
    assert REFUSED in refusal(voxhalo, CT + 1024, "recipe", "copy.txt", affine=SCENE.affine)


def test_the_gpu_gives_the_same_verdict(voxhalo, tmp_path, gpu):
    for name, voxels in {**ACCEPTED, **OTHERS}.items():
        save(tmp_path / "in.nii", voxels, SCENE.affine)
        words = [
            "run",
            "in.nii",
            "median",
            "--size",
            1,
            *CHECK,
            "--device",
            "cuda",
            "-o",
            "out.nii",
        ]
        voxhalo(*words, status=3 * (name in OTHERS))


@pytest.mark.parametrize("name", ["abdomen_3mm", "chest_cta", "head_tilted"])
def test_real_ct_in_its_own_units_and_in_others(voxhalo, data, name):
    image = nib.load(data / f"ct/{name}.nii.gz")
    step = image.shape[0] // 120
    voxels, affine = np.asanyarray(image.dataobj)[::step, ::step], np.diag([4.0, 4, 4, 1])
    for form in forms_of_ct(voxels).values():
        run(voxhalo, form, *CHECK, affine=affine)
    for what, form in other_units(voxels).items():
        assert REFUSED in refusal(voxhalo, form, *CHECK, affine=affine), what


@pytest.mark.parametrize("name", ["flair_ms.nii.gz", "t1_head.nii.gz", "fmri_4d.nii"])
def test_real_mri(voxhalo, data, name):
    assert REFUSED in refusal(voxhalo, load(data / "mri" / name), *CHECK)
