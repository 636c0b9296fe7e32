"""An image of another extent on the same lattice is placed by its position in the patient."""

import nibabel as nib
import numpy as np
import pytest
from images import AFFINE, assert_mask, blobs, load, save
from nibabel.affines import from_matvec
from nibabel.eulerangles import euler2mat

SHAPE = (21, 17, 13)
OBLIQUE = from_matvec(euler2mat(0.3, -0.2, 0.15) * [1, -1.25, 2], [-90.5, 71.25, 33.1])
BOX = np.s_[4:15, 6:14, 2:9]
SCAN = blobs(SHAPE)
MASK = np.zeros(SHAPE, "uint8")
MASK[BOX] = blobs(SHAPE, seed=1)[BOX] > 80
MASK[8, 9, 5] = 1
BRIGHT = (SCAN > 110).astype("uint8")
# One chain for each option that takes a mask or labels.
STEPS = [
    "mask {} --outside -7",
    "threshold --method otsu --within {}",
    "hysteresis --low 90 --high 120 --within {}",
    "grow --seed 8,9,5 --lower 0 --within {}",
    "grow --seeds {} --lower 110",
    "grow-labels --seeds {}",
    "grow-labels --seeds bright.nii --within {}",
    "watershed --seeds {}",
    "watershed --seeds bright.nii --within {}",
    "crop --around {} --margin 2",
    "clip --upper 90% --within {}",
    "normalize --within {}",
    "bias --levels 2 --within {}",
    "threshold --lower 111 and {}",
    "threshold --lower 111 or {}",
    "threshold --lower 111 subtract {}",
    "threshold --lower 111 choose --overlap {}",
    "threshold --lower 111 choose --values bright.nii --lower 1 --within {}",
    "threshold --lower 111 require --overlap {}",
]


def cut(voxels, box, affine=OBLIQUE):
    return nib.Nifti1Image(voxels, affine).slicer[box]


def by_slicing(path):
    cut(MASK, BOX).to_filename(path)


def in_another_orientation(path):
    cut(MASK, BOX).as_reoriented([[2, -1], [0, 1], [1, -1]]).to_filename(path)


def by_simpleitk(path):
    sitk = pytest.importorskip("SimpleITK")
    whole = sitk.ReadImage(path.with_name("whole.nii"))
    sitk.WriteImage(sitk.DICOMOrient(whole[BOX], "SLA"), path)


def reaching_beyond_the_scan(path):
    wide = np.pad(MASK, [(3, 0), (0, 2), (1, 1)])
    cut(wide, np.s_[:19, 5:, :], OBLIQUE @ from_matvec(np.eye(3), [-3, 0, -1])).to_filename(path)


@pytest.fixture(autouse=True)
def files(tmp_path):
    for name, voxels in {"scan": SCAN, "whole": MASK, "bright": BRIGHT}.items():
        save(tmp_path / f"{name}.nii", voxels, OBLIQUE)
    by_slicing(tmp_path / "cut.nii")


@pytest.fixture(params=[by_slicing, in_another_orientation, by_simpleitk, reaching_beyond_the_scan])
def any_cut(request, files, tmp_path):
    request.param(tmp_path / "cut.nii")


def every_step(mask):
    chains = [f"use input {step} save {index}_{{}}" for index, step in enumerate(STEPS)]
    return " ".join(chains).replace("{}", mask).split()


def test_every_image_option_is_tested(voxhalo):
    others = {"stats", "compare", "load", "pad", "resample", "plus", "minus", "times", "divide"}
    for step in voxhalo.json("help")["steps"]:
        names = [f"--{item['name']}" for item in step["options"] if item["role"] == "labels"]
        names += [step["name"]] * (step["operand"] == "IMAGE")
        for name in names if step["name"] not in others else []:
            assert any(step["name"] in chain.split() and f"{name} {{}}" in chain for chain in STEPS)


@pytest.mark.usefixtures("any_cut")
def test_steps_give_what_the_whole_mask_gives(on_device, tmp_path):
    found, expected = (
        on_device.json("run", "scan.nii", *every_step(mask))["steps"]
        for mask in ["cut.nii", "whole.nii"]
    )
    assert [step["results"] for step in found] == [step["results"] for step in expected]
    for index, step in enumerate(STEPS):
        result = tmp_path / f"{index}_cut.nii"
        assert load(result).any(), step
        assert result.read_bytes() == (tmp_path / f"{index}_whole.nii").read_bytes(), step


@pytest.mark.usefixtures("any_cut")
def test_back_ends_agree(voxhalo, against):
    chain = " ".join(f"use input {step}" for step in STEPS).replace("{}", "cut.nii").split()
    assert voxhalo.json("check", "scan.nii", *chain, "--against", against)["identical"]


def table(voxhalo, *words):
    header, *rows = (line.split(",") for line in voxhalo(*words).stdout.split())
    columns = zip(header, np.transpose(rows), strict=True)
    return {name: cells.astype(float) for name, cells in columns if name != "name"}


@pytest.mark.usefixtures("any_cut")
def test_stats(on_device):
    found, expected = (
        table(on_device, "stats", mask, "--image", "scan.nii") for mask in ["cut.nii", "whole.nii"]
    )
    assert found["mean"] == pytest.approx(SCAN[MASK > 0].mean())
    for name in expected:
        if name[-2:] not in ["_i", "_j", "_k"]:
            assert found[name] == pytest.approx(expected[name], rel=1e-5), name


def overlap(voxhalo, *words):
    (row,) = voxhalo.json("compare", *words)["labels"]
    del row["name"]
    return row


@pytest.mark.usefixtures("any_cut")
def test_compare(on_device):
    for pair in ["{} bright.nii", "bright.nii {}"]:
        found, expected = (
            overlap(on_device, *pair.format(mask).split()) for mask in ["cut.nii", "whole.nii"]
        )
        assert found["voxels_both"] == np.count_nonzero(MASK & BRIGHT)
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("box", [np.s_[10:, :9, 4:], np.s_[17:, :3, 11:]], ids=["near", "apart"])
def test_compare_two_cut_masks(on_device, tmp_path, box):
    other = np.zeros_like(MASK)
    other[box] = 1
    save(tmp_path / "other.nii", other, OBLIQUE)
    cut(other, box).to_filename(tmp_path / "other_cut.nii")
    expected = overlap(on_device, "whole.nii", "other.nii")
    assert overlap(on_device, "cut.nii", "other_cut.nii") == pytest.approx(expected, rel=1e-5)


@pytest.mark.usefixtures("any_cut")
@pytest.mark.parametrize(
    "command", ["view scan.nii --mask {} -o", "compare bright.nii {} --image scan.nii --preview"]
)
def test_pictures(voxhalo, tmp_path, command):
    for mask in ["cut", "whole"]:
        voxhalo(*command.format(f"{mask}.nii").split(), f"{mask}.png")
    pytest.importorskip("pictures").assert_same_slices(tmp_path / "cut.png", tmp_path / "whole.png")


def test_each_volume_of_a_cut_mask_is_placed(on_device, tmp_path):
    scans, masks = np.stack([SCAN, -SCAN], -1), np.stack([MASK, MASK & BRIGHT], -1)
    save(tmp_path / "scans.nii.gz", scans, OBLIQUE)
    cut(masks, BOX).to_filename(tmp_path / "masks.nii.gz")
    for mask, options, expected in [
        ("masks.nii.gz", [], scans * masks),
        ("masks.nii.gz", ["--volume", 1], (scans * masks)[..., 1]),
        ("cut.nii", [], scans * MASK[..., None]),
    ]:
        on_device("run", "scans.nii.gz", "mask", mask, *options, "-o", "out.nii")
        np.testing.assert_array_equal(load(tmp_path / "out.nii"), expected)


def test_values_must_cover_the_labels(on_device, tmp_path):
    cut(SCAN, BOX).to_filename(tmp_path / "enough.nii")
    cut(SCAN, np.s_[5:15, 6:14, 2:9]).to_filename(tmp_path / "short.nii")
    found = table(on_device, "stats", "whole.nii", "--image", "enough.nii")
    assert found["mean"] == pytest.approx(SCAN[MASK > 0].mean())
    for mask in ["whole.nii", "cut.nii"]:
        assert "lacks values" in on_device.fails("stats", mask, "--image", "short.nii", status=3)
    assert "another extent" in on_device.fails("compare", "scan.nii", "enough.nii", status=3)


def test_or_refuses_to_lose_voxels(on_device, tmp_path):
    message = on_device.fails("run", "cut.nii", "or", "bright.nii", "-o", "out.nii", status=3)
    assert "would be lost" in message
    assert "pad --like" in message
    on_device("run", "cut.nii", "pad", "--like", "scan.nii", "or", "bright.nii", "-o", "out.nii")
    assert_mask(load(tmp_path / "out.nii"), MASK | BRIGHT)
    on_device("run", "cut.nii", "or", "whole.nii", "-o", "out.nii")
    assert_mask(load(tmp_path / "out.nii"), MASK[BOX])


def test_or_leaves_out_what_the_chain_has_cropped(on_device, tmp_path):
    on_device("run", "whole.nii", "crop", "or", "bright.nii", "-o", "out.nii")
    assert_mask(load(tmp_path / "out.nii"), (MASK | BRIGHT)[BOX])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (from_matvec(np.eye(3), [0.5, 0, 0]), "resample"),
        (from_matvec(np.eye(3), [0, 0, 0.01]), "resample"),
        (np.diag([2, 1, 1, 1]), "resample"),
        (np.diag([1, 1.001, 1, 1]), "resample"),
        (from_matvec(euler2mat(0.01)), "resample"),
        (from_matvec(np.eye(3), [17, 0, 0]), "wholly outside"),
    ],
    ids=["half a voxel", "a hundredth", "coarser", "stretched", "rotated", "disjoint"],
)
def test_other_grids_are_refused(voxhalo, tmp_path, change, message):
    save(tmp_path / "other.nii", MASK[BOX], cut(MASK, BOX).affine @ change)
    commands = [
        "run scan.nii mask other.nii -o out.nii",
        "run scan.nii crop --around other.nii -o out.nii",
        "run other.nii pad --like scan.nii -o out.nii",
        "stats other.nii --image scan.nii",
        "view scan.nii --mask other.nii -o out.png",
    ]
    for command in commands + ["compare whole.nii other.nii"] * (message == "resample"):
        assert message in voxhalo.fails(*command.split(), status=3), command


@pytest.mark.parametrize("before", ["", "crop --first 2,2,2", "pad --margin 1vox"])
def test_the_same_size_at_another_place_is_refused(voxhalo, tmp_path, before):
    save(tmp_path / "moved.nii", MASK, OBLIQUE @ from_matvec(np.eye(3), [3, 0, 0]))
    command = f"run scan.nii {before} mask moved.nii -o out.nii"
    assert "lost its origin" in voxhalo.fails(*command.split(), status=3)


def test_a_cut_mask_without_a_position_is_refused(voxhalo, tmp_path):
    nib.Nifti1Image(MASK[BOX], None).to_filename(tmp_path / "cut.nii")
    nib.Nifti1Image(MASK, None).to_filename(tmp_path / "bare.nii")
    for whole in ["whole.nii", "bare.nii"]:
        assert "no position" in voxhalo.fails("compare", whole, "cut.nii", status=3)
    for given in ["--spacing=2,2,2", "--orientation=LPS"]:
        assert "resample" in voxhalo.fails("compare", "bare.nii", "cut.nii", given, status=3)


def test_a_given_spacing_does_not_move_a_cut_mask(voxhalo, tmp_path):
    """The box begins a whole number of the new voxels away, so a wrong place would fit too."""
    save(tmp_path / "scan.nii", SCAN, AFFINE)
    save(tmp_path / "whole.nii", MASK, AFFINE)
    cut(MASK, BOX, AFFINE).to_filename(tmp_path / "cut.nii")
    spacing = ["--spacing", "1,1,1"]
    assert overlap(voxhalo, "cut.nii", "whole.nii", *spacing)["dice"] == 1
    found = table(voxhalo, "stats", "cut.nii", "--image", "scan.nii", *spacing)
    assert found["mean"] == pytest.approx(SCAN[MASK > 0].mean())
    voxhalo("run", "scan.nii", "mask", "cut.nii", *spacing, "-o", "out.nii")
    np.testing.assert_array_equal(load(tmp_path / "out.nii"), SCAN * MASK)


@pytest.mark.parametrize(
    "name",
    ["mri/t1_oblique.nii.gz", "ct/head_tilted.nii.gz", "mri/t1_head.nii.gz", "mri/fmri_4d.nii"],
)
def test_cut_masks_of_real_scans(voxhalo, tmp_path, data, name):
    scan = nib.load(data / name)
    voxels = np.asarray(scan.dataobj)
    box = tuple(slice(size // 2, size * 3 // 4) for size in scan.shape[:3])
    mask = np.zeros(scan.shape, "uint8")
    mask[box] = voxels[box] > np.median(voxels[box])
    nib.as_closest_canonical(cut(mask, box, scan.affine)).to_filename(tmp_path / "cut.nii")
    voxhalo("run", data / name, "mask", "cut.nii", "-o", "out.nii")
    assert np.array_equal(load(tmp_path / "out.nii"), voxels * mask)
