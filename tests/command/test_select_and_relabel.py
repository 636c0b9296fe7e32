"""`select` and `relabel` on numbers. test_select_by_name.py has the names."""

import numpy as np
import pytest
import SimpleITK as sitk
from images import SHAPES, TYPES, counts, load, refusal, run, save, volumes, with_gaps
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.util import map_array

ROW = np.array([[[0, 1, 2, 3, 3, 7, 8, 9, 20]]], "uint8").T


def parcels(shape, dtype="uint8", labels=range(16), seed=0):
    """Runs of random lengths along i, with the labels in any order."""
    random = np.random.default_rng(seed)
    size = np.prod(shape)
    runs = np.cumsum(random.random(size) < 0.2)
    return random.choice(labels, size + 1)[runs].reshape(shape, order="F").astype(dtype)


def mapped(labels, pairs, dtype=None):
    old = np.unique(labels).astype("int64")
    new = np.array([pairs.get(label, label) for label in old])
    return map_array(labels.astype("int64"), old, new).astype(dtype or labels.dtype)


def notes(voxhalo, voxels, *steps):
    save(voxhalo.folder / "in.nii", voxels)
    return voxhalo("run", "in.nii", *steps, "-o", "out.nii").stderr


@pytest.mark.parametrize(("shape", "dtype"), list(zip(SHAPES, TYPES * 2, strict=False)))
def test_select_and_a_map_equal_numpy_and_scikit_image(on_device, shape, dtype):
    stored = with_gaps(parcels(shape, dtype))
    labels = np.nan_to_num(stored)
    found, results = run(on_device, stored, "select", "--labels", "12, 1,3 - 5,4")
    expected = np.where(np.isin(labels, [1, 3, 4, 5, 12]), labels, 0).astype(dtype)
    assert_array_equal(found, expected, strict=True)
    assert results == {"voxels": counts(expected)}

    found, results = run(on_device, stored, "relabel", "--map", "10-11=1,1=2,2=10,0=99,7=0")
    expected = mapped(labels, {10: 1, 11: 1, 1: 2, 2: 10, 0: 99, 7: 0})
    assert_array_equal(found, expected, strict=True)
    assert results == {"voxels": counts(expected)}


@pytest.mark.parametrize("greatest", [150_000, 2**31 - 1])
def test_many_labels(on_device, tmp_path, greatest):
    random = np.random.default_rng(1)
    ids = np.unique([0, greatest, *range(1, 5000), *random.integers(1, greatest, 100_000)])
    labels = parcels((100, 100, 60), "int32", ids)
    pairs = dict(zip(ids[::2], random.permutation(ids), strict=False))
    text = ",".join(f"{old}={new}" for old, new in list(pairs.items())[::2])
    (tmp_path / "map.txt").write_text(f"relabel --map {text}")
    found, _ = run(on_device, labels, "recipe", "map.txt")
    assert_array_equal(found, mapped(labels, dict(list(pairs.items())[::2])), strict=True)

    old, sizes = np.unique(labels[labels > 0], return_counts=True)
    order = {label: rank for rank, label in enumerate(old[np.argsort(-sizes, kind="stable")], 1)}
    found, results = run(on_device, labels, "relabel", "--by", "size")
    assert_array_equal(found, mapped(labels, order), strict=True)
    assert results["labels"] == len(old)


@pytest.mark.parametrize("dtype", TYPES)
def test_by_size_equals_itk_in_each_volume(on_device, dtype):
    labels = parcels((21, 9, 5, 3), dtype, range(0, 250, 2))
    labels[..., 1] = 0
    found, results = run(on_device, labels, "relabel", "--by", "size")
    assert found.dtype == dtype
    for own, before, count in zip(volumes(found), volumes(labels), results["labels"], strict=True):
        expected = sitk.RelabelComponent(sitk.GetImageFromArray(before.astype("uint16")))
        assert_array_equal(own, sitk.GetArrayFromImage(expected))
        assert count == own.max()


@pytest.mark.parametrize(
    ("dtype", "new", "result"),
    [
        ("uint8", 255, "uint8"),
        ("uint8", 256, "int16"),
        ("int16", 32768, "uint16"),
        ("uint16", 65536, "int32"),
        ("float32", 2**24, "float32"),
        ("float32", 2**24 + 1, "int32"),
    ],
)
def test_the_type_grows_to_hold_a_new_number(voxhalo, dtype, new, result):
    found, _ = run(voxhalo, ROW.astype(dtype), "relabel", f"--map=3={new}")
    assert_array_equal(found, mapped(ROW, {3: new}, result), strict=True)


def test_labels_that_are_a_little_off_become_whole(voxhalo):
    found, _ = run(voxhalo, ROW + np.float32(0.002), "select", "--labels=3")
    assert_array_equal(found, np.where(ROW == 3, 3, 0))


@pytest.mark.parametrize("words", ["select --labels=3", "relabel --map=3=4", "relabel --by=size"])
def test_values_are_no_labels(voxhalo, words):
    assert "negative values" in refusal(voxhalo, ROW.astype("int16") - 1, *words.split())
    assert "fractions" in refusal(voxhalo, ROW * np.float32(1.5), *words.split())


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("select", "--labels LIST is required"),
        ("select --labels 1,,2", "like 1,3-5,liver; '' names no label"),
        ("select --labels 5-3", "'5-3' runs backwards"),
        ("select --labels 1.5", "'1.5' is no whole number"),
        ("select --labels=-1", "'-1' is no whole number"),
        ("select --labels 2147483648", "is no whole number from 0 to 2147483647"),
        ("select --labels 1=2", "is for `relabel --map`"),
        ("select --labels 0", "0 is the background"),
        (f"select --labels {'x' * 256}", "...' is too long for a name"),
        ("relabel", "give either --map or --by"),
        ("relabel --map 1=2 --by size", "not both"),
        ("relabel --map 1,2=3", "like 10-11=1,liver=2; '1' has no ="),
        ("relabel --map 1=2-3", "'1=2-3' needs one whole number"),
        ("relabel --map 1=liver", "'1=liver' needs one whole number"),
        ("relabel --map 1-5=1,9=9,3=2", "gives the label 3 two numbers, 1 and 2"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_list_or_map_shows_the_form(voxhalo, words, complaint):
    assert complaint in refusal(voxhalo, ROW, *words.split(), status=2)


def test_a_list_with_none_of_the_labels_is_refused(voxhalo):
    message = refusal(voxhalo, ROW, "select", "--labels=4-6,300")
    assert "the image has no label 4-6, 300; it has 1-3, 7-9, 20." in message
    assert "also list 0=0" in refusal(voxhalo, ROW, "relabel", "--map=4=1")
    many = np.arange(0, 20000, 2, dtype="int16").reshape(100, 100)
    message = refusal(voxhalo, many, "select", "--labels=1")
    assert "it has 2, 4, 6" in message and " more. " in message and len(message) < 400


def test_labels_may_be_absent(voxhalo):
    assert "the image has no label 55\n" in notes(voxhalo, ROW, "select", "--labels=3,55")
    assert "no label" not in notes(voxhalo, ROW, "select", "--labels=0,55")
    assert not load(voxhalo.folder / "out.nii").any()
    assert_array_equal(run(voxhalo, ROW, "relabel", "--map=0=0,55=1")[0], ROW)
    assert run(voxhalo, 0 * ROW, "select", "--labels=55")[1] == {"voxels": 0}


def test_one_volume_with_the_label_is_enough(voxhalo):
    series = np.stack([0 * ROW, ROW, ROW + 30, ROW], -1)
    assert run(voxhalo, series, "select", "--labels=33")[1] == {"voxels": [0, 0, 2, 0]}
    message = refusal(voxhalo, series, "select", "--labels=99")
    assert "volume 1: no volume has the label 99; this one has 1-3, 7-9, 20." in message


def test_a_merge_with_an_unlisted_label_gets_a_note(voxhalo):
    assert "already had the label 1, 3," in notes(voxhalo, ROW, "relabel", "--map=7-8=1,9=3,20=4")
    for pairs in ["7-9=1,1=1", "7-9=1,1=0", "7-9=4", "1=2,2=1"]:
        assert "already" not in notes(voxhalo, ROW, "relabel", f"--map={pairs}")


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_one_label_is_a_mask(voxhalo, dtype):
    labels = parcels((30, 20, 10), dtype, [0, 5, 5, 5, 9])
    found, _ = run(voxhalo, labels, "select", "--labels=5", "fill")
    assert_array_equal(found, ndimage.binary_fill_holes(labels == 5))
    found, _ = run(voxhalo, labels, "select", "--labels=5", "distance")
    np.testing.assert_allclose(found, ndimage.distance_transform_edt(labels == 5), rtol=1e-6)


def test_some_components_are_still_a_mask(voxhalo):
    mask = np.random.default_rng(2).random((30, 20, 10)) < 0.2
    steps = ["label", "relabel", "--by=size", "select", "--labels=1-3", "keep", "--largest=2"]
    assert_array_equal(run(voxhalo, mask, *steps)[0], run(voxhalo, mask, "keep", "--largest=2")[0])


def test_a_png_holds_the_numbers(voxhalo, tmp_path):
    labels = parcels((40, 30))
    save(tmp_path / "in.nii", labels)
    voxhalo("run", "in.nii", "select", "--labels=1", "save", "a.png", "relabel", "--map=1=300",
            "-o", "b.png")  # fmt: skip
    assert_array_equal(np.asarray(Image.open(tmp_path / "a.png")).T, labels == 1)
    assert_array_equal(np.asarray(Image.open(tmp_path / "b.png")).T, 300 * (labels == 1))


def test_a_batch_takes_a_list_from_a_cell(voxhalo, tmp_path):
    save(tmp_path / "in.nii", ROW)
    (tmp_path / "list.csv").write_text("input;organs\nin.nii;1,7\n")
    voxhalo("batch", "--list", "list.csv", "--", "select", "--labels", "{organs}", "-o", "out.nii")
    assert_array_equal(load(tmp_path / "out.nii"), ROW * np.isin(ROW, [1, 7]))
