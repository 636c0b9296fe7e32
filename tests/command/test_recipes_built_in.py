"""What the built-in recipes find in synthetic scans."""

import itertools
import re

import nibabel as nib
import numpy as np
import pytest
from conftest import ROOT
from images import assert_mask, dice, load, refusal, run, save
from scipy import ndimage
from torso import torso

NAMES = ["body", "bone", "lungs", "any-lung", "lung-sides"]


def mask_of(voxhalo, path, *steps):
    voxhalo("run", path, *steps, "-o", "mask.nii")
    return load(voxhalo.folder / "mask.nii") > 0


def found_in(voxhalo, scene, name):
    return run(voxhalo, scene.voxels, "recipe", name, affine=scene.affine)[0] > 0


@pytest.mark.parametrize(
    "size", ["128", "64", "97,83,61", "160,160,35", "40,44,36", "24", "256,256", "90,70"]
)
def test_lungs_of_the_phantom(voxhalo, tmp_path, size):
    voxhalo("phantom", "--size", size, "-o", "ct.nii", "--truth", "truth.nii")
    found = mask_of(voxhalo, "ct.nii", "recipe", "lungs")
    assert dice(found, load(tmp_path / "truth.nii") > 0) >= 0.98


@pytest.mark.parametrize(
    "changes",
    [
        {"padding": -3024},
        {"padding": -1500},
        {"padding": -1024},
        {"mouth": True},
        {"noise": 80},
        {"field": (380, 320, 90)},
        {"field": (290, 320, 240)},
        {"field": (200, 320, 240)},
        {"field": (200, 180, 240)},
        {"field": (200, 320, 240), "mouth": True},
        {"field": (220, 220, 240), "padding": -2048},
        {"field": (220, 220, 240), "padding": -1024},
        {"field": (300, 300, 240), "padding": -3024},
    ],
    ids=str,
)
def test_hard_fields_of_view(voxhalo, changes):
    scene = torso(**changes)
    body, lungs = (found_in(voxhalo, scene, name) for name in ("body", "lungs"))
    assert dice(body, scene.body) > 0.98
    assert dice(lungs, scene.lungs) > 0.97
    assert not body[scene.table].any()
    assert not lungs[scene.bowel].any()


def test_a_thin_stretch_of_chest_wall_holds_the_lung_in(voxhalo):
    scene = torso()
    groove = ~ndimage.binary_dilation(scene.lungs, iterations=2)
    groove[:85] = groove[:, :50] = groove[:, 57:] = False
    scene.voxels[groove] = -1000
    assert dice(found_in(voxhalo, scene, "lungs"), scene.lungs) > 0.98


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_storage_order_does_not_matter(voxhalo, tmp_path, order):
    scene = torso((4, 3, 6), field=(200, 320, 240), mouth=True)
    steps = "recipe body save body.nii use input recipe bone save bone.nii use input recipe lungs"
    expected = [found_in(voxhalo, scene, name) for name in NAMES[:3]]
    for flips in itertools.product([1, -1], repeat=3):
        turn = np.column_stack([order, flips])
        nib.Nifti1Image(scene.voxels, scene.affine).as_reoriented(turn).to_filename(
            tmp_path / "turned.nii"
        )
        voxhalo("run", "turned.nii", *steps.split(), "-o", "lungs.nii")
        for name, mask in zip(NAMES[:3], expected, strict=True):
            assert_mask(load(tmp_path / f"{name}.nii"), nib.apply_orientation(mask, turn))


@pytest.mark.parametrize("name", NAMES)
def test_a_copy_works_mid_chain_and_spares_other_names(voxhalo, tmp_path, name):
    scene = torso((5, 5, 5), 5)
    expected = found_in(voxhalo, scene, name)
    save(tmp_path / "shifted.nii", scene.voxels + 1024, scene.affine)
    text = voxhalo("help", name).stdout
    (tmp_path / "copy.txt").write_text(text)
    words = ["rescale", "--offset", -1024, "recipe", "copy.txt"]
    assert_mask(mask_of(voxhalo, "shifted.nii", *words).astype("u1"), expected)
    steps = re.sub("#.*", "", text)
    steps = re.sub('".*"', "", steps)
    assert all("." in given for given in re.findall(r"\bas (\S+)", steps))


def test_help_prints_the_files_of_the_repository(voxhalo):
    texts = {name: (ROOT / f"recipes/{name}.txt").read_text() for name in NAMES}
    listed = voxhalo.json("help", "recipe")["recipes"]
    assert {recipe["name"]: recipe["text"] for recipe in listed} == texts
    for name, text in texts.items():
        assert text in voxhalo("help", "recipe").stdout
        assert voxhalo("help", name.upper()).stdout == text


def test_a_built_in_recipe_prints_one_line_and_names_its_steps_in_json(voxhalo, chest):
    words = ["run", chest, "recipe", "lungs", "invert", "-o", "mask.nii"]
    done = voxhalo(*words)
    assert re.fullmatch(r"lungs: voxels \d+\ninvert: voxels \d+\n", done.stdout)
    assert done.stderr == ""
    *inner, last = voxhalo.json(*words)["steps"]
    assert {step["recipe"] for step in inner} == {"lungs"} and last["recipe"] is None


def test_a_failure_names_the_recipe_that_was_typed_and_the_line(voxhalo):
    message = refusal(voxhalo, np.full((9, 9, 9), -1000, "int16"), "recipe", "lungs")
    assert re.search(r"recipe lungs: recipe any-lung, line \d+: require: .* only air", message)


def test_no_lung_is_a_failure_or_an_empty_mask(voxhalo):
    scene = torso((5, 5, 5), 5)
    belly = np.where(ndimage.binary_dilation(scene.lungs), 30, scene.voxels).astype("int16")
    for name in "lungs", "lung-sides":
        assert "no lung found" in refusal(voxhalo, belly, "recipe", name, affine=scene.affine)
    assert not run(voxhalo, belly, "recipe", "any-lung", affine=scene.affine)[0].any()


@pytest.mark.parametrize("value", [-1000, -3024])
def test_padding_changes_nothing(voxhalo, value):
    scene = torso((5, 5, 5), 5, field=(200, 180, 150))
    margins = [(3, 8), (0, 5), (4, 1)]
    padded = np.pad(scene.voxels, margins, constant_values=value)
    for name in "lungs", "bone":
        found, _ = run(voxhalo, padded, "recipe", name, affine=scene.affine)
        assert_mask(found, np.pad(found_in(voxhalo, scene, name), margins))


def test_nan_outside_the_field_of_view_is_padding(voxhalo):
    scene = torso((4, 4, 4), field=(220, 180, 160), padding=-1024)
    voxels = np.where(scene.voxels == -1024, np.nan, scene.voxels).astype("float32")
    for name in "lungs", "bone":
        found, _ = run(voxhalo, voxels, "recipe", name, affine=scene.affine)
        assert dice(found > 0, found_in(voxhalo, scene, name)) > 0.999


@pytest.mark.parametrize("towards_right", [1, -1])
def test_the_sides_are_the_patients_and_the_trachea_is_in_neither(voxhalo, towards_right):
    scene = torso((4, 4, 4))
    affine = scene.affine @ np.diag([towards_right, 1, 1, 1])
    sides, _ = run(voxhalo, scene.voxels, "recipe", "lung-sides", affine=affine)
    x = towards_right * (np.arange(len(sides)) - len(sides) // 2)[:, None, None]
    assert sides.dtype == "uint8" and not sides[abs(x.ravel()) < 3].any()
    assert dice(sides == 1, scene.lungs & (x > 3)) > 0.97
    assert dice(sides == 2, scene.lungs & (x < -3)) > 0.97


def test_contrast_agent_is_not_returned_as_bone(voxhalo):
    scene = torso((4, 4, 4))
    aorta = np.hypot(*np.ogrid[-47:48, -33:47])[..., None] * np.ones(60) < 4.5
    voxels = scene.voxels + 350 * (aorta & ~scene.lungs).astype("int16")
    assert "contrast agent" in refusal(voxhalo, voxels, "recipe", "bone", affine=scene.affine)


def test_a_second_leg_belongs_to_the_body_and_a_rail_of_the_table_does_not(voxhalo):
    x, y, _ = np.ogrid[:80, :50, :12]
    legs = (np.hypot(x - 20, y - 30) < 14) | (np.hypot(x - 58, y - 30) < 12)
    legs, rail = np.broadcast_arrays(legs, y < 4, np.empty((80, 50, 12)))[:2]
    voxels = np.select([legs, rail], [30, 320], -990).astype("int16")
    affine = np.diag([3, 3, 3, 1])
    body, _ = run(voxhalo, voxels, "recipe", "body", affine=affine)
    assert dice(body > 0, legs) > 0.99
    assert not run(voxhalo, voxels, "recipe", "bone", affine=affine)[0].any()
