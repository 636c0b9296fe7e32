"""`compare` against NumPy, SciPy and ITK, and its pictures."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from images import AFFINE, TYPES, blobs, load, noise, save
from measures import assert_figures, differences, overlap, patches, stored_as
from numpy.testing import assert_array_equal
from pictures import (
    BLUE,
    VERMILION,
    YELLOW,
    assert_same_slices,
    coloured,
    has_verdict,
    panels,
    sampled,
    slices,
    under_strip,
    where,
)
from PIL import Image

SHAPE = (21, 17, 12)
SPACING = (1.5, 2, 3)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(voxhalo, a, b, *words, affine=AFFINE):
    save("a.nii", a, affine)
    save("b.nii", b, affine)
    return voxhalo.json("compare", "a.nii", "b.nii", *words)


def assert_labels(reply, a, b, spacing):
    assert_figures(reply, differences(a, b) | overlap(a != 0, b != 0, spacing))
    assert [row["label"] for row in reply["labels"]] == [n for n in np.union1d(a, b) if n]
    for row in reply["labels"]:
        in_a, in_b = a == row["label"], b == row["label"]
        assert_figures(
            row, overlap(in_a, in_b, spacing) | {"differing_voxels": (in_a ^ in_b).sum()}
        )


@pytest.mark.parametrize("second", TYPES)
@pytest.mark.parametrize("first", TYPES)
def test_images_of_every_type(voxhalo, first, second):
    a, b = noise(SHAPE, first, 1), noise(SHAPE, second, 2)
    reply = compare(voxhalo, a, b, "--device", "cpu")
    assert_figures(reply, differences(a, b))
    assert (reply["kind"], reply["device"]) == ("images", "cpu")
    assert "dice" not in reply


@pytest.mark.parametrize("seed", range(20))
def test_random_labels(voxhalo, seed):
    random = np.random.default_rng(seed)
    shape, spacing = random.integers(2, [80, 25, 16]), random.uniform(0.3, 5, 3).astype("float32")
    a = patches(shape, TYPES[seed % 5], seed)
    b = patches(shape, TYPES[seed // 4], seed + 100, labels=(1, 2, 7))
    if seed % 2:
        b = np.roll(a, 1, axis=seed % 3).astype(b.dtype)
    assert_labels(compare(voxhalo, a, b, affine=np.diag([*spacing, 1])), a, b, spacing)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.7, 0.7, 2.5), (0.05, 0.4, 500)])
def test_scattered_labels(voxhalo, spacing):
    random = np.random.default_rng(1)
    a, b = random.integers(1, 30, (2, 70, 25, 12), "uint8") * (
        random.random((2, 70, 25, 12)) < 0.02
    )
    spacing = np.array(spacing, "float32")
    reply = compare(voxhalo, a, b, "--kind", "labels", affine=np.diag([*spacing, 1]))
    assert_labels(reply, a, b, spacing)


@pytest.mark.parametrize("flat", range(3))
def test_one_slice_has_no_faces_above_and_below(voxhalo, flat):
    a, b = patches((30, 25), seed=1), patches((30, 25), seed=2)
    reply = compare(voxhalo, np.expand_dims(a, flat), np.expand_dims(b, flat))
    assert_labels(reply, a, b, np.delete(SPACING, flat))


def test_no_label_wraps(voxhalo):
    save("board.nii", np.indices((64, 64, 64)).sum(axis=0) % 2 == 0)
    voxhalo("run", "board.nii", "label", "-o", "a.nii")
    a = load("a.nii")
    save("b.nii", np.where(a == 131_072, 0, a))
    rows = voxhalo("compare", "a.nii", "b.nii", "--kind", "labels").stdout.splitlines()[7:-4]
    assert len(rows) == 131_072
    assert rows[-2].split()[:5] == ["131071", "1", "1", "1", "1.0000"]
    assert rows[-1].split()[:5] == ["131072", "1", "0", "0", "0.0000"]


def test_nan_equals_nan_and_is_left_out_of_sizes(voxhalo):
    a = np.array([[np.nan, np.nan, np.inf, 0, 1.5]], "float32")
    b = np.array([[np.nan, 7, np.inf, -0.0, 4.5]], "float32")
    expected = {"differing_voxels": 2, "max_abs_diff": 3, "rmse": 4.5**0.5}
    assert_figures(compare(voxhalo, a, b), expected)


def test_grids_are_accepted_reordered_or_refused(voxhalo):
    a, b = patches(SHAPE, seed=1), patches(SHAPE, seed=2)
    save("a.nii", a, AFFINE)
    save("near.nii", b, AFFINE @ nib.affines.from_matvec(np.eye(3), [1e-5, 0, 0]))
    save("reversed.nii", *stored_as(b, AFFINE, "PIR"))
    save("permuted.nii", *stored_as(b, AFFINE, "LAS"))
    for name in ("near.nii", "reversed.nii", "permuted.nii"):
        assert_labels(voxhalo.json("compare", "a.nii", name), a, b, SPACING)
    save("moved.nii", b, AFFINE @ nib.affines.from_matvec(np.eye(3), [0, 1, 0]))
    message = voxhalo.fails("compare", "a.nii", "moved.nii", "--preview", "view.png", status=3)
    assert "moved.nii" in message
    assert "grid" in message


@pytest.mark.parametrize(("in_a", "in_b"), [(2, 2), (1, 2), (2, 1)])
def test_each_volume_has_its_figures(voxhalo, in_a, in_b):
    a, b = patches((*SHAPE, in_a), seed=1), patches((*SHAPE, in_b), seed=2)
    reply = compare(voxhalo, a, b)
    assert len(reply["per_volume"]) == 2
    for n, figures in enumerate(reply["per_volume"]):
        assert_labels(figures, a[..., n % in_a], b[..., n % in_b], SPACING)
        alone = voxhalo.json("compare", "a.nii", "b.nii", "--volume", n)
        assert {key: alone[key] for key in figures} == figures
    assert voxhalo("compare", "a.nii", "b.nii").stdout.count("differing voxels") == 2


def test_text(voxhalo):
    compare(voxhalo, np.array([[1, 1, 2, 0]], "uint8"), np.array([[1, 0, 0, 0]], "uint8"))
    assert voxhalo("compare", "a.nii", "b.nii").stdout == (
        "compared as       labels\n"
        "differing voxels  2\n"
        "largest diff      2\n"
        "rmse              1.118034\n"
        "\n"
        "label    voxels A  voxels B   in both      dice   jaccard     hd mm   hd95 mm   assd mm"
        " precision    recall\n"
        "all             3         1         1    0.5000    0.3333     4.000     3.800     1.500"
        "    0.3333    1.0000\n"
        "1               2         1         1    0.6667    0.5000     2.000     1.900     0.667"
        "    0.5000    1.0000\n"
        "2               1         0         0    0.0000    0.0000 undefined undefined undefined"
        "    0.0000 undefined\n"
        "mean            -         -         -    0.3333    0.2500     2.000     1.900     0.667"
        "    0.2500    1.0000\n"
        "\n"
        "The row all is the foreground: all labels as one mask.\n"
        "The row mean leaves out what is undefined. "
        "Of 2 labels, A misses 0 and has 1 that B lacks.\n"
    )


def test_as_overrides_the_guess_and_surprises_are_noted(voxhalo):
    image, stripes = blobs(SHAPE, "uint8"), np.indices((9, 40, 2), "uint8")[1]
    assert compare(voxhalo, image, image)["kind"] == "images"
    assert compare(voxhalo, image, image, "--kind", "labels")["dice"] == 1
    assert voxhalo("compare", "a.nii", "b.nii").stderr == ""
    voxhalo("run", "a.nii", "threshold", "--lower", 99, "-o", "mask.nii")
    assert "--kind labels" in voxhalo("compare", "a.nii", "mask.nii").stderr
    assert voxhalo("compare", "mask.nii", "mask.nii").stderr == ""
    assert "dice" not in compare(voxhalo, stripes, stripes, "--kind", "images")
    assert "--kind images" in voxhalo("compare", "a.nii", "b.nii").stderr


def test_a_palette_gives_its_indices(voxhalo):
    picture = Image.fromarray(patches((20, 20)))
    picture.save("indices.png")
    picture.putpalette(noise(768, "uint8").tolist())
    picture.save("labels.png")
    assert voxhalo.json("compare", "labels.png", "indices.png")["differing_voxels"] == 0


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("a.nii", 2, "B is missing"),
        ("a.nii b.nii c.nii", 2, "c.nii"),
        ("a.nii b.nii --kind mask", 2, "auto, images or labels"),
        ("a.nii b.nii --image a.nii", 2, "needs --preview"),
        ("a.nii b.nii --window lung", 2, "needs --preview"),
        ("a.nii b.png --preview b.png", 2, "replace the input"),
        ("a.nii missing.nii", 3, "missing.nii"),
        ("a.nii b.nii --kind labels", 3, "whole"),
        ("a.nii b.nii --image small.nii --preview view.png", 3, "small.nii"),
        ("a.nii b.nii --device cuda", 4, "GPU"),
    ],
)
def test_refusals(voxhalo, no_gpu, line, status, words):
    compare(voxhalo, patches(SHAPE), noise(SHAPE, "float32"))
    save("small.nii", blobs((3, 3, 3)))
    assert words in voxhalo.fails("compare", *line.split(), status=status)


@pytest.mark.parametrize("background", [[], ["--image", "image.nii"]])
def test_the_picture_tells_a_from_b(voxhalo, background):
    a, b = patches(SHAPE, seed=1, labels=(1, 2)), patches(SHAPE, seed=2, labels=(1, 2))
    save("image.nii", blobs(SHAPE))
    at = compare(voxhalo, a, b, "--preview", "view.png", *background, affine=None)["preview"]["at"]
    assert a[tuple(at)] != b[tuple(at)]
    for panel, in_a, in_b in zip(panels("view.png"), slices(a, at), slices(b, at), strict=True):
        shown = sampled(panel, in_a.shape)
        assert_array_equal(where(shown, VERMILION), (in_a != 0) & (in_b == 0))
        assert_array_equal(where(shown, BLUE), (in_a == 0) & (in_b != 0))
        assert_array_equal(where(shown, YELLOW), (in_a * in_b != 0) & (in_a != in_b))
        assert_array_equal(coloured(shown), in_a + in_b != 0)
        assert shown[in_a + in_b == 0].any() == bool(background)
    assert all(where(under_strip("view.png"), one).any() for one in (VERMILION, BLUE, YELLOW))


@pytest.mark.parametrize("change", [50, np.nan])
def test_the_picture_finds_the_one_volume_and_voxel_that_differ(voxhalo, change):
    a = blobs((*SHAPE, 3), "float32")
    b = a.copy()
    b[19, 2, 10, 1] += change
    shown = compare(voxhalo, a, b, "--preview", "view.png", affine=None)["preview"]
    assert (shown["at"], shown["volume"]) == ([19, 2, 10], 1)
    for panel, plane in zip(panels("view.png"), slices((a != b)[..., 1], (19, 2, 10)), strict=True):
        assert_array_equal(where(sampled(panel, plane.shape), YELLOW), plane)
        assert_array_equal(coloured(sampled(panel, plane.shape)), plane)


def test_the_picture_goes_through_the_largest_differences(voxhalo):
    a = blobs(SHAPE)
    b = a + 1
    b[3, 14, 2] += 40
    assert compare(voxhalo, a, b, "--preview", "view.png")["preview"]["at"] == [3, 14, 2]


def test_equal_images_give_a_plain_picture_that_says_so(voxhalo):
    compare(voxhalo, blobs(SHAPE), blobs(SHAPE), "--preview", "same.png")
    voxhalo("view", "a.nii", "-o", "plain.png")
    assert_same_slices("same.png", "plain.png")
    assert has_verdict("same.png") and not has_verdict("plain.png")


@pytest.mark.parametrize(
    "name", ["ct/abdomen_3mm_labels", "mri/flair_ms_lesions", "mri/t1_head_kmeans"]
)
def test_real_labels_against_a_shifted_copy(voxhalo, data, name):
    path = data / f"{name}.nii.gz"
    scan, a = nib.load(path), load(path)
    b = np.roll(a, (2, -1, 1), axis=(0, 1, 2))
    nib.Nifti1Image(b, None, scan.header).to_filename("b.nii")
    assert_labels(voxhalo.json("compare", path, "b.nii"), a, b, scan.header.get_zooms())


def test_grown_lesions_against_itk(voxhalo, data):
    truth = data / "mri/flair_ms_lesions.nii.gz"
    steps = ["grow", "--seed", "107,128,105", "--lower", 85, "--upper", 140]
    voxhalo("run", data / "mri/flair_ms.nii.gz", *steps, "-o", "grown.nii")
    masks = [sitk.ReadImage(path) for path in ("grown.nii", truth)]
    overlaps, distances = (
        sitk.LabelOverlapMeasuresImageFilter(),
        sitk.HausdorffDistanceImageFilter(),
    )
    overlaps.Execute(*masks)
    distances.Execute(*(mask - sitk.BinaryErode(mask, [1] * 3, sitk.sitkCross) for mask in masks))
    expected = {
        "dice": overlaps.GetDiceCoefficient(),
        "jaccard": overlaps.GetJaccardCoefficient(),
        "hd_mm": distances.GetHausdorffDistance(),
    }
    assert_figures(voxhalo.json("compare", "grown.nii", truth), expected)


def test_a_mask_equals_its_own_png(voxhalo):
    voxhalo("phantom", "--size", "40,30", "-o", "slice.png")
    voxhalo("run", "slice.png", "threshold", "--lower", 500, "save", "mask.png", "-o", "mask.nii")
    for pair in (["mask.png", "mask.nii"], ["mask.nii", "mask.png"]):
        reply = voxhalo.json("compare", *pair)
        assert reply["differing_voxels"] == 0
        assert [(row["label"], row["dice"]) for row in reply["labels"]] == [(1, 1)]
    assert voxhalo.json("compare", *pair, "--kind", "images")["max_abs_diff"] == 254
    voxhalo("compare", *pair, "--preview", "pair.png")
    voxhalo("compare", "mask.nii", "mask.nii", "--preview", "same.png")
    assert_same_slices("pair.png", "same.png")
    assert has_verdict("pair.png")


def test_255_is_a_label_if_any_volume_has_another(voxhalo):
    a = np.ones((3, 3, 3, 2), "uint8")
    b = a * 255
    assert [each["rmse"] for each in compare(voxhalo, a, b)["per_volume"]] == [0, 0]
    b[0, 0, 0, 1] = 7
    assert compare(voxhalo, a, b)["per_volume"][0]["rmse"] == 254
