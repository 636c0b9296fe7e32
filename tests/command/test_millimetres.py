"""Lengths, volumes, positions and the patient's sides all come from one affine."""

import itertools

import nibabel as nib
import numpy as np
import png
import pytest
from conftest import PROGRAM, Command
from headers import encode, raw_header
from images import assert_mask, commas, load, marks, refusal, run, save, speckle
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, spatial

TILTED = np.array([[-0.5, 0, 0, 9], [0, 0.6, 0.75, -7], [0, 0, 2, 3], [0, 0, 0, 1]])
SKEWED = np.array([[0.5, 0.25, -0.5, 0], [0, -1, 0.375, 1], [0.125, 0, 1.5, 2], [0, 0, 0, 1]])
CUBE = np.ones((10, 10, 10), "uint8")
IN_MILLIMETRES = [
    *("gaussian --sigma 1", "dilate --radius 2", "close --radius 0,0,2", "distance"),
    *("erode --radius 2", "open --radius 2", "skeleton"),
    *("keep --min-volume 0.1", "grow --seed 1,1,1 --lower 1 --max-volume 99"),
    *("grow-labels --seeds @input", "split"),
]
IN_VOXELS = """median dilate --radius 1vox close --radius 1vox keep --min-volume 1vox
    keep --largest 1 grow --seed 1,1,1 --lower 1 --max-volume 1000vox
    watershed --seeds @input"""


@pytest.fixture
def voxhalo(on_device):
    return on_device


def write(voxhalo, name, voxels, **fields):
    (voxhalo.folder / name).write_bytes(encode(voxels, **fields))
    return name


def volume_ml(voxhalo, *words):
    return voxhalo.json("stats", *words)["labels"][0]["volume_ml"]


def positions(mask, affine):
    return nib.affines.apply_affine(affine, np.argwhere(mask))


def within(mask, affine, radius):
    distances = spatial.KDTree(positions(mask, affine)).query(positions(mask | True, affine))[0]
    return distances.reshape(mask.shape) <= radius


def permutations(affine):
    for order in itertools.permutations(range(3)):
        yield order, affine[:, [*order, 3]]


@pytest.mark.parametrize(
    "pixdim", [[0.5, 0.6, 2], [0.5, 0.6, 2.136], [0.5, 0.6, 0], [0, np.nan, 0]]
)
def test_a_sheared_volume_is_the_determinant(voxhalo, pixdim):
    name = write(
        voxhalo, "in.nii", CUBE, sform=TILTED, sform_code=1, pixdim=[1, *pixdim, 1, 1, 1, 1]
    )
    assert volume_ml(voxhalo, name) == pytest.approx(0.6)
    for least, kept in ((0.599, 1000), (0.601, 0)):
        reply = voxhalo.json("run", name, "keep", "--min-volume", least, "-o", "out.nii")
        assert reply["steps"][0]["results"]["voxels"] == kept


@pytest.mark.parametrize("affine", [TILTED, SKEWED], ids=["tilted", "skewed"])
@pytest.mark.parametrize("radius", [1.9, 5.3, 41.3])
def test_balls_are_round_on_a_sheared_grid(voxhalo, affine, radius):
    mask = marks((150, 40, 12), [(3, 2, 1), (75, 20, 6), (149, 39, 0)][: 1 if radius > 9 else 3])
    expected = within(mask, affine, radius)
    for order, permuted in permutations(affine):
        found = run(voxhalo, mask.transpose(order), "dilate", "--radius", radius, affine=permuted)
        assert_mask(found[0], expected.transpose(order))
    assert_mask(run(voxhalo, ~mask, "erode", "--radius", radius, affine=affine)[0], ~expected)


def test_close_and_open_use_the_same_ball(voxhalo):
    mask = speckle((30, 25, 9), 0.1)
    closed = ~within(~within(np.pad(mask, 12), SKEWED, 2.3), SKEWED, 2.3)[12:-12, 12:-12, 12:-12]
    assert_mask(run(voxhalo, mask, "close", "--radius", 2.3, affine=SKEWED)[0], closed)
    opened = within(~within(mask, SKEWED, 1.1), SKEWED, 1.1)
    assert_mask(run(voxhalo, ~mask, "open", "--radius", 1.1, affine=SKEWED)[0], opened)


def test_a_radius_in_voxels_feels_no_shear(voxhalo):
    mask, dilate = speckle((20, 20, 9), 0.01), ("dilate", "--radius", "2vox")
    assert_mask(run(voxhalo, mask, *dilate, affine=SKEWED)[0], run(voxhalo, mask, *dilate)[0])


@pytest.mark.parametrize("affine", [TILTED, SKEWED], ids=["tilted", "skewed"])
def test_surface_distances_are_true_on_a_sheared_grid(voxhalo, affine):
    fields = np.random.default_rng(2).normal(size=(2, 60, 50, 14))
    masks = [ndimage.gaussian_filter(field, 3) > 0.03 for field in fields]
    for name, mask in zip(("a.nii", "b.nii"), masks, strict=True):
        save(voxhalo.folder / name, mask, affine)
    a, b = (positions(mask & ~ndimage.binary_erosion(mask), affine) for mask in masks)
    ways = [spatial.KDTree(b).query(a)[0], spatial.KDTree(a).query(b)[0]]
    found = voxhalo.json("compare", "a.nii", "b.nii")
    assert found["hd_mm"] == pytest.approx(max(map(np.max, ways)))
    assert found["hd95_mm"] == pytest.approx(max(np.percentile(way, 95) for way in ways))
    assert found["assd_mm"] == pytest.approx(np.concatenate(ways).mean())


def test_distance_refuses_a_shear_that_matters(voxhalo):
    mask = speckle((9, 9, 9), 0.9)
    assert "resample" in refusal(voxhalo, mask, "distance", affine=TILTED)
    expected = ndimage.distance_transform_edt(mask[..., 0], (0.5, 0.6))
    assert_allclose(
        run(voxhalo, mask[..., :1], "distance", affine=TILTED)[0][..., 0], expected, 1e-6
    )
    rounded = np.eye(4) + np.eye(4, k=1) * 1e-5
    expected = ndimage.distance_transform_edt(mask)
    assert_allclose(run(voxhalo, mask, "distance", affine=rounded)[0], expected, 1e-6)


def test_the_tilted_head(voxhalo, data):
    scan = nib.load(path := data / "ct/head_tilted.nii.gz")
    save(voxhalo.folder / "a.nii", marks(scan.shape, [(256, 256, 14)]), scan.affine)
    for j, millimetres in ((296, 32.52), (216, 24.24)):
        save(voxhalo.folder / "b.nii", marks(scan.shape, [(256, j, 19)]), scan.affine)
        assert voxhalo.json("compare", "a.nii", "b.nii")["hd_mm"] == pytest.approx(
            millimetres, abs=0.005
        )
    save(voxhalo.folder / "copy.nii", np.asanyarray(scan.dataobj), scan.affine)
    for source, name in ((path, "a.nii"), ("copy.nii", "b.nii")):
        voxhalo("run", source, "gaussian", "--sigma", 1, "recipe", "bone", "-o", name)
    assert_array_equal(load(voxhalo.folder / "a.nii"), load(voxhalo.folder / "b.nii"))
    assert volume_ml(voxhalo, "a.nii") == volume_ml(voxhalo, "b.nii")


DOUBTFUL = {
    "two spacings": (dict(sform=np.diag([2, 2, 2, 1]), sform_code=2), ["2,2,2", "1,1,1"]),
    "two thicknesses": (dict(sform=np.diag([1, 1, 1.1, 1]), sform_code=1), ["1,1,1.1", "1,1,1 "]),
    "no thickness": (dict(pixdim=[1, 1, 1, 0, 1, 1, 1, 1]), ["along k"]),
    "only a width": (dict(pixdim=[1, 2, 0, np.nan, 1, 1, 1, 1]), ["2,0,0"]),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_doubtful_millimetres_are_refused_until_given(voxhalo, name):
    fields, shown = DOUBTFUL[name]
    write(voxhalo, "in.nii", CUBE, **fields)
    lines = [["run", "in.nii", *steps.split(), "-o", "out.nii"] for steps in IN_MILLIMETRES]
    for line in [*lines, ["stats", "in.nii"], ["compare", "in.nii", "in.nii"]]:
        message = voxhalo.fails(*line, status=3)
        assert all(part in message for part in [*shown, "--spacing"]), message
        voxhalo(*line, "--spacing", 2)
    assert voxhalo("run", "in.nii", *IN_VOXELS.split(), "-o", "out.nii").stderr == ""
    voxhalo.fails("stats", "out.nii", status=3)
    assert Command(PROGRAM, voxhalo.folder).json("info", "in.nii")["voxel_mm3"] is None


@pytest.mark.parametrize("code", [3, 4, 5])
def test_pixdim_holds_beside_a_registration(voxhalo, code):
    write(voxhalo, "in.nii", CUBE, sform=SKEWED, sform_code=code, pixdim=[1, 1, 2, 3, 1, 1, 1, 1])
    assert volume_ml(voxhalo, "in.nii") == 6
    voxhalo("run", "in.nii", "--spacing", 2, "distance", "binarize", "-o", "out.nii")
    assert volume_ml(voxhalo, "out.nii") == 8
    assert_array_equal(nib.load(voxhalo.folder / "out.nii").affine, SKEWED)


@pytest.mark.parametrize("code", [1, 4])
def test_compare_refuses_files_that_disagree_about_millimetres(voxhalo, code):
    affine = np.diag([2, 2, 2, 1])
    write(
        voxhalo,
        "a.nii",
        marks(CUBE.shape, [(1, 1, 1)]).astype("uint8"),
        sform=affine,
        sform_code=code,
    )
    save(voxhalo.folder / "b.nii", marks(CUBE.shape, [(1, 1, 3)]), affine)
    for pair in (("a.nii", "b.nii"), ("b.nii", "a.nii")):
        assert "two spacings" in voxhalo.fails("compare", *pair, status=3)
        for spacing in (1, 2):
            assert voxhalo.json("compare", *pair, "--spacing", spacing)["hd_mm"] == 2 * spacing


TURNED = np.array([[0.6, -0.8, 0, 10], [0.8, 0.6, 0, -20], [0, 0, -1, 30], [0, 0, 0, 1]])


@pytest.mark.parametrize(
    "fields",
    [
        {},
        dict(qform=TURNED),
        dict(qform=TURNED, sform=TURNED, sform_code=1),
        dict(qform=TURNED, sform=TURNED, sform_code=1, xyzt_units=3),
        dict(sform=np.diag([3, 3, 3, 1]), sform_code=2),
    ],
    ids=["no position", "qform", "both forms", "microns", "two spacings"],
)
def test_outputs_carry_a_given_spacing(voxhalo, fields):
    write(voxhalo, "in.nii", CUBE, **fields)
    spacing = ("--spacing", "2,1,4")
    voxhalo("run", "in.nii", *spacing, "mask", "in.nii", "-o", "out.nii")
    assert volume_ml(voxhalo, "out.nii") == pytest.approx(8)
    header = raw_header(voxhalo.folder / "out.nii")
    expected = np.array([2, 1, 4]) * (1000 if "xyzt_units" in fields else 1)
    for affine in (header.get_best_affine(), header.get_qform()):
        assert_allclose(nib.affines.voxel_sizes(affine), expected, 1e-6)
    voxhalo("run", "in.nii", *spacing, "mask", "out.nii", "-o", "again.nii")
    assert volume_ml(voxhalo, "out.nii", "--image", "in.nii", *spacing) == pytest.approx(8)


def turned_by(degrees):
    rotation = spatial.transform.Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    return nib.affines.from_matvec(rotation * [0.7, 0.7, 2.5], [180, 170, -50])


@pytest.mark.parametrize("degrees", [179.9, 179.98, 180.3, 170])
def test_a_coarse_qform_is_still_its_scans_grid(voxhalo, degrees):
    voxels, affine = np.ones((512, 512, 2), "uint8"), turned_by(degrees)
    write(voxhalo, "scan.nii", voxels, sform=affine, sform_code=1, qform=affine)
    write(voxhalo, "mask.nii", voxels, qform=affine)
    assert voxhalo.json("compare", "scan.nii", "mask.nii")["dice"] == 1
    assert voxhalo.json("compare", "mask.nii", "scan.nii")["dice"] == 1
    shifted = affine + np.eye(4, k=3) * 0.01
    for other in (turned_by(degrees + 0.2), affine * [1.0001, 1, 1, 1], shifted):
        write(voxhalo, "mask.nii", voxels, qform=other)
        assert "grid" in voxhalo.fails("compare", "scan.nii", "mask.nii", status=3)


def save_unoriented(folder, kind, voxels, spacing):
    """Gives the words that name the image and restore its values and spacing."""
    if kind == "analyze":
        nib.AnalyzeImage(voxels, np.diag([*spacing, 1])).to_filename(folder / "in.hdr")
        return ["in.hdr"]
    if kind == "nifti":
        (folder / "bare.nii").write_bytes(encode(voxels, pixdim=[1, *spacing, 1, 1, 1, 1]))
        return ["bare.nii"]
    (folder / "slices").mkdir()
    for k in range(voxels.shape[2]):
        rows = (voxels[..., k].T.astype(int) + 4000).tolist()
        png.from_array(rows, "L;16").save(folder / f"slices/{k}.png")
    return ["slices", "--spacing", commas(spacing), "rescale", "--offset", -4000]


@pytest.mark.parametrize("kind", ["slices", "analyze", "nifti"])
def test_anatomy_needs_an_orientation(voxhalo, kind):
    voxhalo_alone = Command(PROGRAM, voxhalo.folder)
    voxhalo_alone("phantom", "--size", "50,56,40", "-o", "chest.nii")
    chest = nib.load(voxhalo.folder / "chest.nii")
    voxels = np.asanyarray(chest.dataobj)[:40, 6:].transpose(2, 0, 1)[:, ::-1]
    spacing = [8.75, 7, 6.25]
    given = save_unoriented(voxhalo.folder, kind, voxels, spacing)
    affine = np.array([[0, -7, 0, 0], [0, 0, 6.25, 0], [8.75, 0, 0, 0], [0, 0, 0, 1]])
    for steps in (
        "recipe lungs",
        "threshold --lower -500 fill --per-slice axial",
        "threshold --upper -500 keep --not-touching right",
    ):
        line = ["run", *given, *steps.split(), "-o", "given.nii"]
        assert "--orientation" in voxhalo.fails(*line, status=3)
        voxhalo(*line, "--orientation", "sla")
        expected = run(voxhalo, voxels, *steps.split(), affine=affine)[0]
        assert expected.any()
        assert_mask(load(voxhalo.folder / "given.nii"), expected)
    assert_allclose(nib.load(voxhalo.folder / "given.nii").affine, affine)
    voxhalo("run", *given, "--orientation", "SLA", "mask", "given.nii", "-o", "out.nii")
    seeded = ["run", *given, "grow", "--seed-ras", "0,0,0", "--tolerance", 9, "-o", "no.nii"]
    for more in ([], ["--orientation", "SLA"]):
        assert "--seed i,j,k" in voxhalo.fails(*seeded, *more, status=3)


def test_a_recipe_needs_a_spacing(voxhalo):
    given = save_unoriented(voxhalo.folder, "slices", np.zeros((4, 4, 4), "int16"), [1, 1])
    line = ["run", *given, "--orientation", "LPS", "recipe", "body", "-o", "out.nii"]
    assert "along k" in voxhalo.fails(*line, status=3)


def test_an_orientation_does_not_make_up_a_spacing(voxhalo):
    write(voxhalo, "in.nii", CUBE, pixdim=[1, 1, 1, 0, 1, 1, 1, 1])
    line = ["run", "in.nii", "--orientation", "LPS", "-o", "out.nii"]
    assert "--spacing" in voxhalo.fails(*line, status=3)
    voxhalo(*line, "--spacing", "1,1,3")
    assert volume_ml(voxhalo, "out.nii") == 3


def test_an_orientation_cannot_contradict_the_file(voxhalo):
    save(voxhalo.folder / "in.nii", CUBE, TILTED)
    line = ["run", "in.nii", "-o", "out.nii", "--orientation"]
    assert "LAS" in voxhalo.fails(*line, "LPS", status=3)
    for letters in ("LP", "LLS", "LPSI", "xyz"):
        voxhalo.fails(*line, letters, status=2)
    voxhalo(*line, "LAS")
    assert_allclose(nib.load(voxhalo.folder / "out.nii").affine, TILTED)


def test_a_negative_pixdim_leaves_the_sides_in_doubt(voxhalo):
    write(voxhalo, "in.nii", CUBE, qform=np.eye(4), pixdim=[1, -1, 1, 1, 1, 1, 1, 1])
    assert "RAS, assumed" in Command(PROGRAM, voxhalo.folder)("info", "in.nii").stdout
    line = ["run", "in.nii", "keep", "--not-touching", "left", "-o", "out.nii"]
    assert "--orientation" in voxhalo.fails(*line, status=3)
    voxhalo(*line, "--orientation", "LAS")
    assert nib.aff2axcodes(nib.load(voxhalo.folder / "out.nii").affine) == tuple("LAS")
