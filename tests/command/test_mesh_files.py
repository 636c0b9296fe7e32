"""The files that `mesh` writes, and what it refuses."""

import os

import nibabel as nib
import numpy as np
import pytest
from faults import files_in
from images import AFFINE, blobs, load, refusal, save
from meshes import assert_solid, in_order, make, midpoints, read
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

MASK = blobs((21, 17, 9)) > 110
LABELS = np.array([0, 3, 0, 41, 700], "int16")[blobs((21, 17, 9)) // 41]
STL_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def test_both_formats_hold_the_same_triangles_and_say_lps(voxhalo, tmp_path):
    mesh, _ = make(voxhalo, MASK, "--smooth", 3, affine=AFFINE, name="a.Ply")
    make(voxhalo, MASK, "--smooth", 3, affine=AFFINE, name="a.STL")
    stl, ply = ((tmp_path / name).read_bytes() for name in ("a.STL", "a.Ply"))
    assert b"SPACE=LPS" in stl[:80] and not stl.startswith(b"solid")
    head = ply.partition(b"end_header\n")[0].splitlines()
    assert {b"comment SPACE=LPS", b"format binary_little_endian 1.0"} <= set(head)
    records = np.frombuffer(stl, STL_RECORD, offset=84)
    assert int.from_bytes(stl[80:84], "little") == len(records)
    assert_array_equal(records["corners"], mesh.triangles)
    assert_allclose(records["normal"], mesh.face_normals, atol=1e-6)
    assert not records["attribute"].any()


def test_it_prints_its_results_and_passes_the_image_on(voxhalo, tmp_path):
    _, results = make(voxhalo, MASK)
    done = voxhalo("run", "in.nii", "mesh", "b.ply", "-o", "out.nii")
    assert done.stdout.startswith(f"mesh: triangles {results['triangles']}, area_mm2 ")
    assert not done.stderr
    assert_array_equal(load(tmp_path / "out.nii"), MASK)


@pytest.mark.parametrize("device", ["cpu", "cuda", "simulated"])
def test_a_packed_mask_on_any_device_gives_the_same_file(request, voxhalo, tmp_path, device):
    if device == "cuda":
        request.getfixturevalue("gpu")
    command = request.getfixturevalue("simulated") if device == "simulated" else voxhalo
    make(voxhalo, MASK, "--smooth", 2)
    save(tmp_path / "scan.nii", blobs(MASK.shape))
    (tmp_path / "steps.txt").write_text("invert mesh 'my mesh.ply' --smooth 2\ninvert")
    steps = ["threshold", "--upper", 110, "recipe", "steps.txt", "mesh", "{label}.ply", "invert"]
    where = "cpu" if device == "cpu" else "cuda"
    command("run", "scan.nii", *steps, "-o", "out.nii", "--device", where)
    assert (tmp_path / "my mesh.ply").read_bytes() == (tmp_path / "a.ply").read_bytes()
    assert_array_equal(in_order(read(tmp_path / "1.ply").vertices * [-1, -1, 1]), midpoints(~MASK))
    assert_array_equal(load(tmp_path / "out.nii"), MASK)


def test_check_compares_the_figures_and_writes_once(voxhalo, tmp_path, against):
    _, results = make(voxhalo, MASK, "--smooth", 2)
    reply = voxhalo.json("check", "in.nii", "mesh", "b.ply", "--smooth", 2, "--against", against)
    assert reply["identical"] and reply["steps"][0]["results"] == results
    assert sorted(os.listdir(tmp_path)) == ["a.ply", "b.ply", "in.nii"]


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_each_label_gets_the_mesh_of_its_mask(voxhalo, tmp_path, dtype):
    save(tmp_path / "labels.nii", LABELS.astype(dtype), AFFINE)
    reply = voxhalo.json("run", "labels.nii", "mesh", "new/{label}-{label}.stl", "--smooth", 2)
    expected, totals = {}, np.zeros(3)
    for label in (3, 41, 700):
        _, results = make(voxhalo, label == LABELS, "--smooth", 2, affine=AFFINE, name="a.stl")
        expected[f"{label}-{label}.stl"] = (tmp_path / "a.stl").read_bytes()
        totals += list(results.values())
    assert files_in(tmp_path / "new") == expected
    assert list(reply["steps"][0]["results"].values()) == pytest.approx(totals)


def test_a_rerun_with_fewer_labels_is_refused_until_the_old_meshes_are_gone(voxhalo, tmp_path):
    save(tmp_path / "in.nii", LABELS)
    voxhalo("run", "in.nii", "mesh", "out/{label}.ply")
    (tmp_path / "out/notes-5.ply").write_text("another file")
    before = files_in(tmp_path)
    fewer = [
        "run",
        "in.nii",
        "select",
        "--labels",
        "3,700",
        "mesh",
        "out/{label}.ply",
        "--smooth=1",
    ]
    message = voxhalo.fails(*fewer, status=3)
    assert "out/41.ply" in message and "remove the old meshes" in message
    assert files_in(tmp_path) == before
    (tmp_path / "out/41.ply").unlink()
    voxhalo(*fewer)
    assert (tmp_path / "out/3.ply").read_bytes() != before["out/3.ply"]


def test_a_later_failure_leaves_old_meshes_and_no_new_folder(voxhalo, tmp_path):
    save(tmp_path / "in.nii", MASK)
    (tmp_path / "a.stl").write_text("earlier")
    steps = "mesh a.stl mesh new/{label}.ply require --max-volume 1vox"
    voxhalo.fails("run", "in.nii", *steps.split(), status=3)
    assert (tmp_path / "a.stl").read_text() == "earlier"


@pytest.mark.parametrize(
    ("steps", "status", "words"),
    [
        ("mesh a.obj", 2, "end it with .stl or .ply"),
        ("mesh a.stl.gz", 2, "end it with .stl or .ply"),
        ("mesh a.nii", 2, "`save`"),
        ("save a.stl", 2, "`mesh FILE`"),
        ("-o a.PLY", 2, "`mesh FILE`"),
        ("mesh {k}.stl", 2, "{label}"),
        ("mesh {label}/a.stl", 2, "not a folder's"),
        ("mesh a.stl mesh ./a.stl", 2, "earlier output"),
        ("mesh {label}.stl mesh 12.stl", 2, "earlier output"),
        ("mesh 1{label}.stl mesh {label}.stl", 2, "earlier output"),
        ("mesh link.stl -o a.nii", 2, "earlier output"),
        ("mesh a.stl stats --table a.stl", 2, "mesh's name"),
        ("mesh gone/a.stl", 3, "does not exist"),
        ("mesh gone/too/{label}.stl", 3, "does not exist"),
        ("mesh folder.stl", 3, "is a folder"),
    ],
)
def test_a_wrong_name_is_found_before_the_input_is_opened(voxhalo, tmp_path, steps, status, words):
    (tmp_path / "folder.stl").mkdir()
    (tmp_path / "link.stl").symlink_to("a.nii")
    assert words in voxhalo.fails("run", "missing.nii", *steps.split(), status=status)


@pytest.mark.parametrize(
    ("voxels", "name", "words"),
    [
        (MASK & False, "a.stl", "empty"),
        (MASK & False, "new/{label}.stl", "empty"),
        (LABELS, "a.stl", "put {label} in the file's name for a mesh of each label, or put `bin"),
        (LABELS - 1, "a.stl", "threshold"),
        (LABELS - 1, "{label}.stl", "negative"),
        (MASK / np.float32(2), "a.stl", "probabilities"),
    ],
)
def test_what_has_no_surface_is_refused(voxhalo, voxels, name, words):
    assert words in refusal(voxhalo, voxels, "mesh", name)


def without_voxels(path):
    """An error about such a file's grid can only have come from its header."""
    path.write_bytes(path.read_bytes()[:-50])
    return path.name


def test_one_of_several_volumes_must_be_chosen(voxhalo, tmp_path):
    make(voxhalo, MASK)
    save(tmp_path / "4d.nii.gz", np.stack([~MASK, MASK], axis=3))
    voxhalo("run", "4d.nii.gz", "--volume", 1, "mesh", "b.ply")
    assert (tmp_path / "a.ply").read_bytes() == (tmp_path / "b.ply").read_bytes()
    cut = without_voxels(tmp_path / "4d.nii.gz")
    assert "--volume" in voxhalo.fails("run", cut, "mesh", "c.ply", status=3)


@pytest.mark.parametrize(("code", "words"), [(1, "two spacings"), (4, "--spacing 2,2,2")])
def test_an_sform_that_contradicts_pixdim_needs_a_spacing(voxhalo, tmp_path, code, words):
    image = nib.Nifti1Image(MASK.astype("uint8"), None)
    image.header.set_sform(np.diag([2, 2, 2, 1]), code)
    image.to_filename(tmp_path / "a.nii")
    assert words in voxhalo.fails("run", "a.nii", "mesh", "a.ply", status=3)
    voxhalo("run", "a.nii", "--spacing", "2,2,2", "mesh", "a.ply")
    assert_array_equal(in_order(read(tmp_path / "a.ply").vertices / [-2, -2, 2]), midpoints(MASK))


def test_a_position_that_is_only_a_convention_needs_an_orientation(voxhalo, tmp_path):
    image = nib.Spm99AnalyzeImage(MASK.astype("uint8"), None)
    image.header["origin"][:3] = 5
    image.to_filename(tmp_path / "a.hdr")
    assert "--orientation" in voxhalo.fails("run", "a.hdr", "mesh", "a.ply", status=3)
    voxhalo("run", "a.hdr", "--orientation", "LAS", "mesh", "a.ply")
    assert_solid(read(tmp_path / "a.ply"))


@pytest.mark.parametrize("name", ["a.ply", "a.stl"])
def test_without_a_position_the_mesh_is_not_marked_as_lps(voxhalo, tmp_path, name):
    Image.fromarray(MASK[..., 4].T).save(tmp_path / "a.png")
    words = ["run", "a.png", "--spacing", "2,3,4", "mesh", name]
    for options in ([], ["--orientation", "LPS"]):
        assert ("mirror image" in voxhalo(*words, *options).stderr) == (not options)
        assert (b"SPACE" in (tmp_path / name).read_bytes()) == bool(options)
        mesh = read(tmp_path / name)
        assert_solid(mesh)
        assert_array_equal(in_order(mesh.vertices / [2, 3, 4]), midpoints(MASK[..., 4]))


def test_vertices_that_float32_would_merge_are_refused(voxhalo, tmp_path):
    near, far = (nib.affines.from_matvec(np.eye(3) / 128, (0, 0, z)) for z in (1000, 1e5))
    assert_solid(make(voxhalo, MASK, "--smooth", 50, affine=near, name="a.stl")[0])
    save(tmp_path / "far.nii.gz", MASK, far)
    cut = without_voxels(tmp_path / "far.nii.gz")
    assert "float32" in voxhalo.fails("run", cut, "mesh", "b.stl", status=3)


def test_the_labels_of_a_real_abdomen(voxhalo, tmp_path, data):
    path = data / "ct/abdomen_3mm_labels.nii.gz"
    voxhalo("run", path, "mesh", "out/{label}.ply")
    labels, affine = load(path), nib.load(path).affine
    assert set(os.listdir(tmp_path / "out")) == {f"{n}.ply" for n in np.unique(labels)[1:]}
    liver = read(tmp_path / "out/5.ply")
    centre = nib.affines.apply_affine(affine, np.argwhere(labels == 5).mean(axis=0))
    assert liver.is_volume
    assert_allclose(liver.center_mass, centre * [-1, -1, 1], atol=0.2)
