"""The built-in recipes on real scans. `bench/run recipes` tries many more cuts of them."""

import csv
import re

import nibabel as nib
import numpy as np
import pytest
from conftest import ROOT
from images import dice, load, region, save
from scipy import ndimage

BONES = [*range(25, 51), *range(69, 79), *range(91, 118)]
LOBES = range(10, 15)
MANUAL = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")


def mask_of(voxhalo, path, *steps):
    voxhalo("run", path, *steps, "-o", "mask.nii")
    return load(voxhalo.folder / "mask.nii") > 0


def assert_quoted(figure):
    assert f" {figure:.3f}" in MANUAL


@pytest.fixture
def more(data):
    if not (data.parent / "ct").is_dir():
        pytest.skip("the folder ct beside the real scans is missing")
    return data.parent / "ct"


@pytest.fixture
def chest_4mm(more):
    """Its voxels, its affine, and its right and left lung as 1 and 2."""
    sitk = pytest.importorskip("SimpleITK")
    scan, labels = (sitk.ReadImage(more / f"chest_4mm{end}.nrrd") for end in ("", "_labels"))
    regions = sitk.GetArrayFromImage(labels).T & 255
    sides = np.isin(regions, [12, 13, 14]) + 2 * np.isin(regions, [9, 10, 11])
    affine = np.diag([*np.multiply(scan.GetSpacing(), [-1, -1, 1]), 1])
    return sitk.GetArrayFromImage(scan).T, affine, sides


def test_a_whole_chest_and_the_emphysema_study_of_the_manual(voxhalo, tmp_path, chest_4mm):
    voxels, affine, sides = chest_4mm
    (tmp_path / "scans").mkdir()
    save(tmp_path / "scans/chest.nii.gz", voxels, affine)
    lungs = mask_of(voxhalo, "scans/chest.nii.gz", "recipe", "lungs")
    assert dice(lungs, sides > 0) >= 0.97
    assert_quoted(dice(lungs, sides > 0))

    words = re.search(r"voxhalo batch scans/\*.nii.gz (.*?)```", MANUAL, re.S)[1]
    voxhalo("batch", "scans/chest.nii.gz", *re.sub(r"[\\']", "", words).split())
    found = load(tmp_path / "sides/chest.nii.gz")
    rows = csv.DictReader((tmp_path / "copd.csv").read_text().splitlines())
    for label, row in zip([1, 2], rows, strict=True):
        assert dice(found == label, sides == label) >= 0.96
        assert_quoted(dice(found == label, sides == label))
        values = voxels[sides == label]
        assert float(row["p15"]) == pytest.approx(np.percentile(values, 15), abs=2)
        assert float(row["fraction_below"]) == pytest.approx((values < -950).mean(), abs=0.005)
    trachea = np.s_[28:37, :, 62:]
    assert (lungs & (sides == 0) & (voxels < -850))[trachea].sum() > 30
    assert not found[trachea][((sides == 0) & (voxels < -850))[trachea]].any()


def test_a_chest_cut_on_every_side(voxhalo, tmp_path, chest_4mm):
    voxels, affine, sides = chest_4mm
    boxes = [
        (*[slice(None)] * axis, kept)
        for axis in range(3)
        for at in (14, 26, 40, 50)
        for kept in (slice(at), slice(at, None))
    ]
    boxes += [np.s_[8:-8, 12:-16, 20:-20], np.s_[10:26, 20:44, 30:55], np.s_[:, :, 44:48]]
    boxes = [box for box in boxes if (sides[box] > 0).sum() * np.linalg.det(affine) >= 300e3]
    for number, box in enumerate(boxes):
        save(tmp_path / f"{number}.nii", voxels[box], affine)
    steps = "recipe lungs save lungs/{name} use input recipe body -o body/{name}"
    voxhalo("batch", *(f"{number}.nii" for number in range(len(boxes))), "--", *steps.split())
    assert len(boxes) > 20
    for number, box in enumerate(boxes):
        lungs, body = (load(tmp_path / f"{name}/{number}.nii") > 0 for name in ("lungs", "body"))
        assert dice(lungs, sides[box] > 0) >= 0.93, box
        assert body[sides[box] > 0].mean() >= 0.98, box


@pytest.mark.parametrize("box", [np.s_[:28], np.s_[..., 72:]], ids=["one lung", "one apex"])
def test_too_little_of_a_lung_has_no_side(voxhalo, tmp_path, chest_4mm, box):
    voxels, affine, _ = chest_4mm
    save(tmp_path / "part.nii", voxels[box], affine)
    message = voxhalo.fails("run", "part.nii", "recipe", "lung-sides", "-o", "a.nii", status=3)
    assert "cannot tell right from left" in message


@pytest.mark.parametrize("number", ["002", "003", "010", "012", "025", "035", "041", "047"])
def test_limbs_have_no_lung_and_their_bone_no_holes_or_table(voxhalo, more, number):
    path = more / f"sarcoma_{number}.nii.gz"
    assert "no lung found" in voxhalo.fails("run", path, "recipe", "lungs", "-o", "a.nii", status=3)
    body, bone = (mask_of(voxhalo, path, "recipe", name) for name in ("body", "bone"))
    # The table is at the back, apart from the limbs, which reach further forward.
    cores = ndimage.binary_erosion(load(path) > -500, iterations=3, border_value=1)
    parts, _ = ndimage.label(cores)
    limbs = np.isin(parts, np.setdiff1d(parts[:, : parts.shape[1] * 3 // 4], 0))
    table = (load(path) > -500) & ~ndimage.binary_dilation(limbs, iterations=9)
    assert not (body | bone)[table].any()
    assert body[limbs].mean() > 0.98
    assert ndimage.binary_fill_holes(bone, axes=(0, 1)).sum() < 1.01 * bone.sum()


def test_a_shoulder_with_a_sliver_of_lung_and_a_truncation_artefact(voxhalo, tmp_path, more):
    path = more / "sarcoma_005.nii.gz"
    voxels = load(path)
    lung = region(voxels <= -500, [(1, 49, 60)])
    assert dice(mask_of(voxhalo, path, "recipe", "lungs"), lung) > 0.97
    done = voxhalo("run", path, "recipe", "bone", "-o", "bone.nii")
    assert "the field of view cuts the patient" in done.stderr
    glare = ndimage.binary_dilation(voxels == -1000, iterations=4) & (voxels > 200)
    glare[:50] = False
    assert glare.sum() > 5000 and load(tmp_path / "bone.nii")[glare].mean() < 0.05


def test_abdomen(voxhalo, data):
    labels = load(data / "ct/abdomen_3mm_labels.nii.gz")
    body, bone, lungs = (
        mask_of(voxhalo, data / "ct/abdomen_3mm.nii.gz", "recipe", name)
        for name in ("body", "bone", "lungs")
    )
    assert body[labels > 0].mean() >= 0.999
    assert ndimage.label(body)[1] == 1
    assert dice(bone, np.isin(labels, BONES)) >= 0.88
    assert ndimage.binary_fill_holes(bone, axes=(0, 1)).sum() < 1.01 * bone.sum()
    assert dice(lungs, np.isin(labels, LOBES)) >= 0.9
    assert_quoted(dice(bone, np.isin(labels, BONES)))
    assert_quoted(dice(lungs, np.isin(labels, LOBES)))


def test_a_mattress_behind_a_patient_who_fills_the_field_is_no_lung(voxhalo, data):
    path = data / "ct/abdomen_3mm.nii.gz"
    nib.load(path).slicer[15:-15].to_filename(voxhalo.folder / "narrow.nii")
    whole = mask_of(voxhalo, path, "recipe", "lungs")[15:-15]
    assert dice(mask_of(voxhalo, "narrow.nii", "recipe", "lungs"), whole) > 0.95


def test_an_angiogram_with_lungs_cut_by_the_field_of_view(voxhalo, data):
    path = data / "ct/chest_cta.nii.gz"
    grown = region(load(path) <= -500, [(6, 35, 108)])
    lungs = mask_of(voxhalo, path, "recipe", "lungs")
    assert lungs[grown].mean() > 0.995  # A stretch of bronchus is left out.
    assert dice(lungs, grown) > 0.97
    assert_quoted(dice(lungs, grown))
    save(voxhalo.folder / "slice.nii", load(path)[:, :, 110:111], nib.load(path).affine)
    assert dice(mask_of(voxhalo, "slice.nii", "recipe", "lungs"), lungs[:, :, 110:111]) > 0.95
    assert "contrast agent" in voxhalo.fails("run", path, "recipe", "bone", "-o", "a.nii", status=3)


def test_head_with_thick_slices_padding_and_a_head_rest(voxhalo, data):
    path = data / "ct/head_tilted.nii.gz"
    voxels = load(path)
    body, bone, lungs = (
        mask_of(voxhalo, path, "recipe", name) for name in ("body", "bone", "any-lung")
    )
    ventricle = (241, 268, 14)
    skull = region(voxels >= 300, [(127, 157, 11)])
    head_rest = (voxels >= 300) & ~ndimage.binary_dilation(body, iterations=2)
    head_rest[100:412] = False
    assert np.count_nonzero(head_rest) > 10000
    assert body[ventricle] and not bone[ventricle]
    assert min(body[skull].mean(), bone[skull].mean()) > 0.99
    assert bone[head_rest].mean() < 0.05
    assert not lungs.any()


def test_the_chain_tuned_on_the_flair_scan(voxhalo, data):
    steps = re.search(r"voxhalo run flair.nii.gz (.*?) -o", MANUAL, re.S)[1].replace("\\", "")
    found = mask_of(voxhalo, data / "mri/flair_ms.nii.gz", *steps.split())
    overlap = dice(found, load(data / "mri/flair_ms_lesions.nii.gz") > 0)
    assert overlap > 0.84
    assert_quoted(overlap)
