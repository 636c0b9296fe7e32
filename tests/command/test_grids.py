"""What crop, pad, reorient and load give and refuse, alone and in chains."""

import re

import nibabel as nib
import numpy as np
import pytest
from conftest import ROOT
from grids import (
    BOX,
    FILES,
    IN_BOX,
    OBLIQUE,
    SCANS,
    SHAPE,
    UPRIGHT,
    assert_in_place,
    by_nibabel,
    shift,
    write,
)
from images import AFFINE, assert_mask, blobs, commas, load, noise, refusal, run, save
from nibabel.affines import apply_affine


def island(shape=SHAPE):
    mask = np.zeros(shape, "uint8")
    mask[4, 5, 2] = mask[7, 3, 3] = 1
    return mask


@pytest.mark.parametrize(
    ("margin", "first", "last"),
    [
        (None, (4, 3, 2), (7, 5, 3)),
        ("1vox", (3, 2, 1), (8, 6, 4)),
        ("3", (2, 1, 1), (9, 7, 4)),
        ("3.1mm,0,1vox", (1, 3, 1), (10, 5, 4)),
        ("1000", (0, 0, 0), (12, 10, 6)),
    ],
)
def test_crop_to_a_bounding_box(on_device, tmp_path, margin, first, last):
    save(tmp_path / "mask.nii", island(), AFFINE)
    options = ["--margin", margin] if margin else []
    box = tuple(map(slice, first, np.add(last, 1)))
    for voxels, around in [(island(), []), (noise(SHAPE), ["--around", "mask.nii"])]:
        found, results = run(on_device, voxels, "crop", *around, *options, affine=AFFINE)
        np.testing.assert_array_equal(found, voxels[box], strict=True)
        assert tuple(results.values()) == first + last
        np.testing.assert_allclose(nib.load(tmp_path / "out.nii").affine, AFFINE @ shift(first))


def test_the_box_spans_all_volumes_unless_one_is_chosen(on_device):
    voxels = np.zeros((*SHAPE, 3), "float32")
    voxels[2, 3, 1, 0], voxels[9, 8, 5, 2], voxels[0, 0, 0, 1] = -0.5, 7, np.nan
    np.testing.assert_array_equal(run(on_device, voxels, "crop")[0], voxels[IN_BOX])
    assert run(on_device, voxels, "crop", "--volume", 2)[0].tolist() == [[[7]]]


def test_crop_takes_the_box_that_stats_reports(voxhalo, tmp_path):
    save(tmp_path / "mask.nii", island(), AFFINE)
    header, row = voxhalo("stats", "mask.nii").stdout.split()
    row = dict(zip(header.split(","), row.split(","), strict=True))
    box = [f"--{end}={commas(row[f'{end}_{axis}'] for axis in 'ijk')}" for end in ["first", "last"]]
    assert_mask(run(voxhalo, island(), "crop", *box)[0], island()[4:8, 3:6, 2:4])


@pytest.mark.parametrize(
    ("options", "widths"),
    [
        ("--margin 3", [(2, 2), (2, 2), (1, 1)]),
        ("--margin 0,2vox,3.5mm", [(0, 0), (2, 2), (2, 2)]),
        ("--size 16,11,11", [(1, 2), (0, 0), (2, 2)]),
    ],
)
def test_pad_widths(on_device, tmp_path, options, widths):
    voxels = noise(SHAPE)
    found, results = run(on_device, voxels, "pad", *options.split(), affine=AFFINE)
    np.testing.assert_array_equal(found, np.pad(voxels, widths, constant_values=voxels.min()))
    assert results == {"outside": voxels.min()}
    expected = AFFINE @ shift([-before for before, _ in widths])
    np.testing.assert_allclose(nib.load(tmp_path / "out.nii").affine, expected)


@pytest.mark.parametrize(
    ("values", "dtype", "steps", "outside", "result_type"),
    [
        ([-1024, 40], "int16", "pad", -1024, "int16"),
        ([np.nan, -np.inf, 2.5, 7], "float32", "pad", 2.5, "float32"),
        ([1, 1], "uint8", "pad", 0, "uint8"),
        ([5, 9], "int16", "threshold --lower 0 pad", 0, "uint8"),
        ([5, 9], "uint8", "pad --outside 200", 200, "uint8"),
        ([5, 9], "uint8", "pad --outside -1000", -1000, "int16"),
        ([5, 9], "int16", "pad --outside 0.5", 0.5, "float32"),
        ([5, 9], "int16", "pad --outside nan", np.nan, "float32"),
    ],
)
def test_pad_value(on_device, values, dtype, steps, outside, result_type):
    voxels = np.resize(np.array(values, dtype), (4, 3, 2))
    found, _ = run(on_device, voxels, *steps.split(), "--margin", "1vox")
    inside = np.ones_like(voxels) if "threshold" in steps else voxels
    expected = np.pad(inside.astype(result_type), 1, constant_values=outside)
    np.testing.assert_array_equal(found, expected, strict=True)


def test_all_volumes_are_padded_with_one_value(on_device):
    voxels = np.arange(48, dtype="int16").reshape(2, 3, 4, 2)[..., ::-1] - 5
    found, _ = run(on_device, voxels, "pad", "--margin", 1)
    np.testing.assert_array_equal(
        found, np.pad(voxels, [(1, 1)] * 3 + [(0, 0)], constant_values=-5)
    )


@pytest.mark.parametrize(
    ("steps", "status", "message"),
    [
        ("threshold --lower 5 crop", 3, "the image is empty"),
        ("threshold --lower 5 as none use input crop --around @none", 3, "--around is empty"),
        ("crop --first 0,0,0 --last 12,11,6", 3, "--last has j 11, but the image ends at 10"),
        ("crop --first 13,0,0", 3, "--first has i 13, but the image ends at 12"),
        ("crop --first 5,0,0 --last 4,3,3", 2, "--first 5 is above --last 4"),
        ("crop --first -1,0,0", 2, "--first"),
        ("crop --first 1,1,1 --margin 2", 2, "leave out --around and --margin"),
        ("crop --margin -1", 2, "--margin"),
        ("pad", 2, "give one of --margin"),
        ("pad --margin 1 --size 20,20,20", 2, "give one of --margin"),
        ("pad --size 20,10,20", 3, "--size has 10 voxels along j, but the image has 11"),
        ("crop pad --size 2,2,2", 3, "--size has 2 voxels along i, but the image has 4"),
        ("pad --margin 1000000", 2, "too large"),
        ("pad --size 60000,60000,60000", 4, "memory"),
        ("crop as small use input pad --like @small", 3, "reaches beyond the grid of --like"),
        ("reorient --to RAL", 2, "RAL"),
        ("load missing.nii", 3, "missing.nii"),
    ],
)
def test_refusals(voxhalo, steps, status, message):
    assert message in refusal(voxhalo, island(), *steps.split(), status=status)


def test_reorient_needs_an_orientation(voxhalo, tmp_path):
    write(tmp_path / "in.nii")
    assert "--orientation" in voxhalo.fails("run", "in.nii", "reorient", "-o", "out.nii", status=3)


def test_names_and_saves_keep_their_own_grids(on_device, tmp_path):
    voxels = blobs(SHAPE)
    chain = f"""threshold --lower 100 as bright use input crop {" ".join(BOX)} as piece
        save piece.nii mask @bright reorient save masked.nii
        use bright save bright.nii use piece threshold --lower 100 as small use input mask @small"""
    found, _ = run(on_device, voxels, *chain.split(), affine=AFFINE)

    masked = np.where(voxels >= 100, voxels, 0)
    expected = np.zeros_like(voxels)
    expected[IN_BOX] = masked[IN_BOX]
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(load(tmp_path / "piece.nii"), voxels[IN_BOX])
    assert_mask(load(tmp_path / "bright.nii"), voxels >= 100)
    turned = nib.as_closest_canonical(nib.Nifti1Image(masked, AFFINE).slicer[IN_BOX])
    np.testing.assert_array_equal(load(tmp_path / "masked.nii"), turned.dataobj)
    np.testing.assert_allclose(nib.load(tmp_path / "masked.nii").affine, turned.affine)


@pytest.mark.parametrize("change", ["crop --first 2,3,1", "pad --margin 4", "reorient --to ILP"])
def test_later_steps_work_as_on_a_saved_file(voxhalo, tmp_path, change):
    """Indices, lengths, faces and the patient's sides all belong to the new grid."""
    save(tmp_path / "in.nii.gz", blobs((23, 21, 19)), AFFINE)
    seed = commas(apply_affine(AFFINE, (9, 9, 9)))
    later = f"""as start gaussian --sigma 2,1,3 median --size 3,1,1 save 0{{0}}.nii
        use start grow --seed 6,5,4 --tolerance 25 save 1{{0}}.nii
        use start grow --seed-ras {seed} --tolerance 25 dilate --radius 3 save 2{{0}}.nii
        use start threshold --lower 135 keep --not-touching left,superior --min-volume 0.02
        fill --per-slice axial label -o 3{{0}}.nii"""
    voxhalo("run", "in.nii.gz", *change.split(), "save", "saved.nii", *later.format("a").split())
    voxhalo("run", "saved.nii", *later.format("b").split())
    for index in range(4):
        assert load(tmp_path / f"{index}a.nii").any()
        assert (tmp_path / f"{index}a.nii").read_bytes() == (
            tmp_path / f"{index}b.nii"
        ).read_bytes()


def test_a_seed_outside_the_box_is_refused(voxhalo):
    steps = ["crop", "grow", "--seed", "7,3,3", "--lower", 1]
    assert "outside" in refusal(voxhalo, island(), *steps)


def test_a_recipe_after_crop_and_reorient(voxhalo, tmp_path, chest):
    chain = """recipe lungs save whole.nii use input recipe body as body
        use input crop --around @body --margin 2vox reorient --to SLP recipe lungs
        pad --like @input -o out.nii"""
    voxhalo("run", chest, *chain.split())
    assert load(tmp_path / "whole.nii").any()
    assert_mask(load(tmp_path / "out.nii"), load(tmp_path / "whole.nii"))


@pytest.mark.parametrize("volume", [None, 1])
def test_steps_before_a_crop_overlap_with_reading(voxhalo, tmp_path, volume):
    voxels = blobs((96, 80, 70, 2))
    save(tmp_path / "in.nii.gz", voxels, AFFINE)
    chain = """rescale --offset 1 save all.nii.gz crop --first 5,6,30 --last 90,70,60
        rescale --offset 1 save piece.nii.gz load all.nii.gz reorient -o out.nii.gz"""
    voxhalo("run", "in.nii.gz", *chain.split(), *(["--volume", volume] if volume else []))
    voxels = voxels[..., volume] if volume else voxels
    np.testing.assert_array_equal(load(tmp_path / "piece.nii.gz"), voxels[5:91, 6:71, 30:61] + 2)
    expected = nib.as_closest_canonical(nib.Nifti1Image(voxels + 1, AFFINE))
    np.testing.assert_array_equal(load(tmp_path / "out.nii.gz"), expected.dataobj)


def test_load_takes_a_file_with_its_own_grid(on_device, tmp_path):
    other = write(tmp_path / "other.nii", **FILES["4D"])
    found, _ = run(on_device, island((20, 20, 20)), "load", other, "crop", *BOX)
    np.testing.assert_array_equal(found, load(other)[IN_BOX], strict=True)
    assert_in_place(by_nibabel, other, tmp_path / "out.nii", shift([2, 3, 1]))

    found, _ = run(on_device, island((20, 20, 20)), "load", other, "--volume", 2)
    np.testing.assert_array_equal(found, load(other)[..., 2], strict=True)


def test_load_gives_what_the_chain_saved_and_not_the_old_file(voxhalo, tmp_path):
    write(tmp_path / "piece.nii")
    steps = ["crop", "save", "piece.nii", "use", "input", "load", "./piece.nii", "invert"]
    found, _ = run(voxhalo, island(), *steps, affine=AFFINE)
    assert_mask(found, island()[4:8, 3:6, 2:4] == 0)
    np.testing.assert_allclose(nib.load(tmp_path / "out.nii").affine, AFFINE @ shift([4, 3, 2]))


def test_png_in_and_out(voxhalo, tmp_path):
    image = pytest.importorskip("PIL.Image")
    rows = blobs((11, 13), "uint8")
    image.fromarray(rows).save(tmp_path / "in.png")
    chain = """crop --first 2,3 --last 9,8 save piece.png threshold --lower 100
        pad --like @input save back.png use input pad --margin 2vox --outside 255 -o wide.png"""
    voxhalo("run", "in.png", *chain.split())

    back = np.zeros_like(rows)
    back[3:9, 2:10] = 255 * (rows[3:9, 2:10] >= 100)
    wide = np.pad(rows, 2, constant_values=255)
    for name, expected in {"piece": rows[3:9, 2:10], "back": back, "wide": wide}.items():
        with image.open(tmp_path / f"{name}.png") as found:
            np.testing.assert_array_equal(found, expected)
    # The saved piece has no position, so nothing says where it was cut from.
    voxhalo.fails("run", "piece.png", "pad", "--like", "in.png", "-o", "out.png", status=3)


@pytest.mark.parametrize("box", ["--first 0,0,3 --last 12,10,3", "--around slice.nii"])
def test_one_slice_can_be_a_png(voxhalo, tmp_path, box):
    image = pytest.importorskip("PIL.Image")
    voxels = blobs(SHAPE, "uint8")
    save(tmp_path / "in.nii.gz", voxels)
    save(tmp_path / "slice.nii", np.indices(SHAPE)[2] == 3)
    voxhalo("run", "in.nii.gz", "crop", *box.split(), "-o", "out.png")
    with image.open(tmp_path / "out.png") as found:
        np.testing.assert_array_equal(found, voxels[:, :, 3].T)
    assert "7 slices" in voxhalo.fails("run", "in.nii.gz", "crop", "-o", "all.png", status=3)


@pytest.mark.parametrize("change", ["crop --first 2,3,1 --last 9,8,5", "crop reorient --to SLA"])
def test_a_preview_shows_the_new_grid(voxhalo, tmp_path, change):
    pictures = pytest.importorskip("pictures")
    save(tmp_path / "in.nii", blobs(SHAPE), AFFINE)
    save(tmp_path / "mask.nii", island(), AFFINE)
    window = ["--window", "0,200"]
    chain = f"load mask.nii binarize {change} -o out.nii --preview preview.png".split()
    voxhalo("run", "in.nii", *chain, *window)
    box = IN_BOX if "--first" in change else np.s_[4:8, 3:6, 2:4]
    nib.load(tmp_path / "in.nii").slicer[box].to_filename(tmp_path / "piece.nii")
    voxhalo("view", "piece.nii", "--mask", "out.nii", *window, "-o", "view.png")

    found, expected = (pictures.panels(tmp_path / name) for name in ["preview.png", "view.png"])
    assert len(found) == 3
    for panel, expected_panel in zip(found, expected, strict=True):
        np.testing.assert_array_equal(panel, expected_panel)


def test_a_preview_after_load_shows_the_file_if_the_input_does_not_fit(voxhalo, tmp_path):
    write(tmp_path / "other.nii", shape=(*SHAPE, 2), qform=OBLIQUE)
    write(tmp_path / "more_volumes.nii", shape=(*SHAPE, 3), qform=OBLIQUE)
    write(tmp_path / "other_grid.nii", qform=UPRIGHT)
    voxhalo("run", "other.nii", "threshold", "--lower", 0, "--preview", "expected.png")
    for name in ["more_volumes.nii", "other_grid.nii"]:
        voxhalo("run", name, "load", "other.nii", "threshold", "--lower", 0, "--preview", "out.png")
        pytest.importorskip("pictures").assert_same_slices(
            tmp_path / "out.png", tmp_path / "expected.png"
        )


def test_the_examples_in_the_manual(voxhalo, tmp_path, chest):
    (tmp_path / chest).rename(tmp_path / "ct.nii.gz")
    manual = (ROOT / "docs/grids.md").read_text(encoding="utf-8")
    for command in re.findall(r"^voxhalo (.*)", manual, re.MULTILINE):
        voxhalo(*command.split())
    scan, box, air = (load(tmp_path / f"{name}.nii.gz") for name in ["ct", "roi", "air"])
    assert box.size < scan.size
    assert air.sum() == (box <= -500).sum() == (scan[air > 0] <= -500).sum()


CHECKED = """crop --first 1,2,0 pad --margin 3vox,1vox,2vox reorient --to ILA
    pad --size 90,90,90 --outside -0.5 use input threshold --lower {lower} keep --largest 1 crop
    reorient --to PSR as part pad --like @input use input crop --around @part --margin 2
    mask @part reorient --to LPI"""


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("shape", [(67, 41), (65, 34, 33), (13, 11, 7, 3)], ids=commas)
def test_back_ends_agree(voxhalo, tmp_path, shape, dtype, against):
    save(tmp_path / "in.nii", blobs(shape, dtype), OBLIQUE)
    chain = CHECKED.format(lower=130).split()
    assert voxhalo.json("check", "in.nii", *chain, "--against", against)["identical"]


@pytest.mark.parametrize("name", SCANS[:4])
def test_back_ends_agree_on_real_scans(voxhalo, data, name, against):
    chain = CHECKED.format(lower=100).replace("--size 90,90,90", "--margin 1").split()
    assert voxhalo.json("check", data / name, *chain, "--against", against)["identical"]
