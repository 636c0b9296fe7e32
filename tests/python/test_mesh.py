import itertools

import nibabel
import numpy as np
import pytest
import trimesh
from conftest import AFFINE, spaced_out
from numpy.testing import assert_array_equal
from scipy import ndimage

import voxhalo

MASK = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(9, 12, 70)), 1) > 0.05


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(tmp_path, mask, **keywords):
    figures = voxhalo.mesh(mask, tmp_path / "a.ply", smooth=3, **keywords)
    return figures, (tmp_path / "a.ply").read_bytes()


def test_each_kind_of_image_gives_the_commands_file_and_figures(tmp_path, command):
    sitk = pytest.importorskip("SimpleITK")
    image = nibabel.Nifti1Image(MASK.astype("uint8"), AFFINE)
    image.to_filename("a.nii")
    command("run", "a.nii", "mesh", "b.ply", "--smooth", 3)
    mesh = trimesh.load("b.ply")
    expected = {"triangles": len(mesh.faces), "area_mm2": mesh.area, "volume_ml": mesh.volume / 1e3}
    arrays = [voxhalo.Image(np.asarray(MASK, order=order), affine=AFFINE) for order in "CF"]
    for given in (image, "a.nii", tmp_path / "a.nii", sitk.ReadImage("a.nii"), *arrays):
        figures, content = written(tmp_path, given)
        assert content == (tmp_path / "b.ply").read_bytes()
        assert figures == pytest.approx(expected) and type(figures["triangles"]) is int


@pytest.mark.parametrize("name", ["a.ply", "{label}.ply"])
def test_the_order_in_memory_changes_no_byte(tmp_path, name):
    path = tmp_path / name.format(label=1)
    orders = itertools.permutations(range(3))
    arrays = [MASK.transpose(order).copy().transpose(np.argsort(order)) for order in orders]
    contents = set()
    for array in (*arrays, spaced_out(MASK), MASK.astype("float64"), MASK.astype("int64")):
        with pytest.warns(voxhalo.Note, match="`orientation`"):
            voxhalo.mesh(array, name, smooth=2, spacing=(3, 2, 0.5))
        contents.add(path.read_bytes())
    assert len(contents) == 1
    assert trimesh.load(path).is_volume


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("orientation", "axes"), [("LPS", [0, 1, 2]), ("SPL", [2, 1, 0])])
def test_spacing_and_orientation_follow_the_arrays_indices(order, orientation, axes):
    box = np.zeros((5, 6, 7), bool, order)
    box[1:3, 2:5, 3:] = True
    voxhalo.mesh(box, "a.stl", spacing=(4, 2, 1), orientation=orientation)
    mesh = trimesh.load("a.stl")
    assert mesh.is_volume
    assert_array_equal(mesh.bounds[:, axes], [[2, 3, 2.5], [10, 9, 6.5]])


@pytest.mark.filterwarnings("ignore::voxhalo.Note")
@pytest.mark.parametrize("order", "CF")
def test_a_2d_array_is_one_slice(order):
    voxhalo.mesh(np.ones((2, 5), bool, order), "a.stl", spacing=(4, 2))
    mesh = trimesh.load("a.stl")
    assert mesh.is_volume
    assert_array_equal(mesh.bounds, [[-2, -1, -0.5], [6, 9, 0.5]])


def test_labels_components_and_chains(tmp_path):
    image = voxhalo.Image(MASK, affine=AFFINE)
    parts = voxhalo.label(image)
    figures = voxhalo.mesh(parts, "parts/{label}.stl")
    assert len(list((tmp_path / "parts").iterdir())) == ndimage.label(MASK)[1] > 1
    assert voxhalo.mesh(parts, "a.stl") == pytest.approx(figures)
    results = {}
    assert_array_equal(voxhalo.run(image, "mesh b.stl", results=results).array, MASK)
    assert results["triangles"] == figures["triangles"]
    assert (tmp_path / "a.stl").read_bytes() == (tmp_path / "b.stl").read_bytes()


@pytest.mark.parametrize("name", ["--smooth.stl", "@a 'b' #c.stl", "é\\.stl"])
def test_a_path_is_only_text(tmp_path, name):
    voxhalo.mesh(MASK, name, orientation="RAS")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("mask", "name", "keywords", "error", "words"),
    [
        (MASK, "a.obj", {}, voxhalo.ArgumentError, r"\.stl or \.ply"),
        (MASK, "a.stl", {"smooth": -1}, voxhalo.ArgumentError, "`smooth`"),
        (MASK, "a.stl", {"smoth": 1}, TypeError, "smoth"),
        (MASK, "gone/a.stl", {}, voxhalo.FileError, "does not exist"),
        (MASK & False, "a.stl", {}, voxhalo.DataError, "empty"),
        (MASK + 1, "a.stl", {}, voxhalo.DataError, "{label}"),
        (MASK, "a.stl", {"volume_axis": 0}, voxhalo.DataError, "9 volumes; give one at a time"),
    ],
)
def test_errors_leave_no_file(tmp_path, mask, name, keywords, error, words):
    with pytest.raises(error, match=words):
        voxhalo.mesh(mask, name, **keywords)
    assert not list(tmp_path.iterdir())
