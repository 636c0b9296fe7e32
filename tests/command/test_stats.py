"""`stats` against NumPy and ITK."""

import csv

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from images import AFFINE, TYPES, load, noise, save
from measures import assert_figures, label_rows, patches, stored_as
from PIL import Image

HEADER = (
    "label,voxels,volume_ml,centroid_i,centroid_j,centroid_k,centroid_r_mm,centroid_a_mm,"
    "centroid_s_mm,first_i,first_j,first_k,last_i,last_j,last_k"
)
SHAPE = (19, 14, 11)


def cell_value(column, text):
    return text if column == "name" else float(text) if text else None


def table(voxhalo, *words):
    rows = csv.DictReader(voxhalo("stats", *words).stdout.splitlines())
    return [{key: cell_value(key, text) for key, text in row.items()} for row in rows]


def assert_rows(found, expected, tolerance=1e-9):
    assert len(found) == len(expected)
    for row, wanted in zip(found, expected, strict=True):
        assert_figures(row, wanted, tolerance)


@pytest.mark.parametrize("image_type", TYPES)
@pytest.mark.parametrize("label_type", TYPES)
def test_every_type_as_csv_and_json(voxhalo, tmp_path, label_type, image_type):
    seed = TYPES.index(label_type)
    labels, image = patches(SHAPE, label_type, seed), noise(SHAPE, image_type, seed)
    save(tmp_path / "labels.nii", labels, AFFINE)
    save(tmp_path / "image.nii", image, AFFINE)
    expected = label_rows(labels, AFFINE, image)
    rows = table(voxhalo, "labels.nii", "--image", "image.nii")
    assert_rows(rows, expected)
    assert ",".join(rows[0]) == HEADER + ",mean,sd,min,max,name,median"
    assert [row["max"] for row in rows] == [row["max"] for row in expected]
    reply = voxhalo.json("stats", "labels.nii", "--image", "image.nii", "--device", "cpu")
    assert_rows(reply["labels"], expected)
    assert (reply["input"], reply["image"], reply["device"]) == ("labels.nii", "image.nii", "cpu")


@pytest.mark.parametrize("shape", [(1, 1, 1), (1025, 3, 2), (1, 70, 9), (65, 33, 1)])
def test_odd_shapes(voxhalo, tmp_path, shape):
    labels, image = patches(shape) + 1, noise(shape)
    save(tmp_path / "labels.nii", labels, AFFINE)
    save(tmp_path / "image.nii", image, AFFINE)
    found = table(voxhalo, "labels.nii", "--image", "image.nii")
    assert_rows(found, label_rows(labels, AFFINE, image))


def test_an_empty_mask_gives_the_header_alone(voxhalo, tmp_path):
    save(tmp_path / "empty.nii", np.zeros(SHAPE, "uint8"))
    assert voxhalo("stats", "empty.nii").stdout == HEADER + ",name\n"
    assert voxhalo.json("stats", "empty.nii")["labels"] == []


def test_no_label_wraps(voxhalo, tmp_path):
    board = np.indices((64, 64, 64)).sum(axis=0) % 2 == 0
    save(tmp_path / "board.nii", board)
    voxhalo("run", "board.nii", "label", "-o", "labels.nii")
    lines = voxhalo("stats", "labels.nii").stdout.splitlines()[1:]
    rows = np.loadtxt(lines, delimiter=",", usecols=range(6))
    np.testing.assert_array_equal(rows[:, 0], np.arange(1, 131_073))
    assert (rows[:, 1] == 1).all()
    np.testing.assert_array_equal(rows[:, 3:6], np.argwhere(board.T)[:, ::-1])


def test_sparse_labels_keep_all_their_digits(voxhalo, tmp_path):
    labels = patches(SHAPE, "int32", labels=(3, 70_000, 2**31 - 1))
    save(tmp_path / "labels.nii", labels, AFFINE)
    assert_rows(table(voxhalo, "labels.nii"), label_rows(labels, AFFINE))
    assert "\n2147483647," in voxhalo("stats", "labels.nii").stdout


def test_a_small_spread_on_a_large_mean(voxhalo, tmp_path):
    labels, image = patches(SHAPE), noise(SHAPE, "uint8").astype("int32") % 3 + 2_000_000_000
    save(tmp_path / "labels.nii", labels, AFFINE)
    save(tmp_path / "image.nii", image, AFFINE)
    found = table(voxhalo, "labels.nii", "--image", "image.nii")
    assert_rows(found, label_rows(labels, AFFINE, image), 1e-6)


def test_values_that_are_not_finite_are_left_out(voxhalo, tmp_path):
    save(tmp_path / "labels.nii", np.array([[1, 1, 1, 1, 2]], "uint8"))
    save(tmp_path / "image.nii", np.array([[2, np.nan, 4, np.inf, np.nan]], "float32"))
    words = ["labels.nii", "--image", "image.nii"]
    assert "2 NaN voxels" in voxhalo("stats", *words).stderr
    some = {"voxels": 4, "mean": 3, "sd": 2**0.5, "min": 2, "max": 4}
    none = {"voxels": 1, "mean": None, "sd": None, "min": None, "max": None}
    assert_rows(table(voxhalo, *words), [some, none])
    found = voxhalo.json("stats", *words)["labels"]
    assert_rows(found, [some | {"finite_voxels": 2}, none | {"finite_voxels": 0}])


@pytest.mark.parametrize("value", [-1, 0.5, np.inf])
def test_values_that_are_no_labels_are_refused(voxhalo, tmp_path, value):
    save(tmp_path / "values.nii", np.array([[0, 1, value]], "float32"))
    message = voxhalo.fails("stats", "values.nii", "--quiet", status=3)
    assert "values.nii" in message
    assert "whole" in message


def test_the_image_is_reordered_or_refused(voxhalo, tmp_path):
    labels, image = patches(SHAPE), noise(SHAPE)
    save(tmp_path / "labels.nii", labels, AFFINE)
    save(tmp_path / "turned.nii", *stored_as(image, AFFINE, "LIA"))
    found = table(voxhalo, "labels.nii", "--image", "turned.nii")
    assert_rows(found, label_rows(labels, AFFINE, image))
    save(tmp_path / "moved.nii", image, AFFINE @ nib.affines.from_matvec(np.eye(3), [1, 0, 0]))
    message = voxhalo.fails("stats", "labels.nii", "--image", "moved.nii", status=3)
    assert "moved.nii" in message
    assert "grid" in message


@pytest.mark.parametrize(("label_volumes", "image_volumes"), [(3, 3), (1, 3), (3, 1)])
def test_volumes(voxhalo, tmp_path, label_volumes, image_volumes):
    labels, image = patches((*SHAPE, label_volumes)), noise((*SHAPE, image_volumes))
    save(tmp_path / "labels.nii", labels, AFFINE)
    save(tmp_path / "image.nii", image, AFFINE)
    each = [
        label_rows(labels[..., n % label_volumes], AFFINE, image[..., n % image_volumes])
        for n in range(3)
    ]
    words = ["labels.nii", "--image", "image.nii"]
    assert_rows(
        table(voxhalo, *words), [row | {"volume_index": n} for n in range(3) for row in each[n]]
    )
    last = table(voxhalo, *words, "--volume", 2)
    assert_rows(last, each[2])
    assert "volume_index" not in last[0]
    assert "no volume 3" in voxhalo.fails("stats", *words, "--volume", 3, status=3)


def test_a_palette_gives_indices_and_a_png_no_position(voxhalo, tmp_path):
    picture = Image.fromarray(np.array([[0, 2, 2], [1, 0, 2]], "uint8"))
    picture.putpalette([0, 0, 0, 255, 0, 0, 0, 0, 255])
    picture.save(tmp_path / "labels.png")
    expected = [
        {"label": 1, "volume_ml": 0.006, "centroid_j": 1, "centroid_r_mm": None},
        {"label": 2, "volume_ml": 0.018, "centroid_i": 5 / 3, "last_i": 2},
    ]
    assert_rows(table(voxhalo, "labels.png", "--spacing", "2,3"), expected)


@pytest.mark.parametrize(
    ("labels", "image"),
    [
        ("ct/abdomen_3mm_labels", "ct/abdomen_3mm"),
        ("mri/flair_ms_lesions", "mri/flair_ms"),
        ("mri/t1_head_kmeans", "mri/t1_head"),
    ],
)
def test_real_scans_against_itk(voxhalo, data, labels, image):
    labels, image = data / f"{labels}.nii.gz", data / f"{image}.nii.gz"
    regions = sitk.ReadImage(labels)
    shapes, values = sitk.LabelShapeStatisticsImageFilter(), sitk.LabelStatisticsImageFilter()
    shapes.ComputePerimeterOff()
    shapes.Execute(regions)
    values.Execute(sitk.ReadImage(image, sitk.sitkFloat64), regions)
    rows = table(voxhalo, labels, "--image", image)
    assert [row["label"] for row in rows] == list(np.unique(load(labels))[1:])
    for row in rows:
        label = int(row["label"])
        left, posterior, superior = shapes.GetCentroid(label)
        expected = {
            "voxels": values.GetCount(label),
            "volume_ml": shapes.GetPhysicalSize(label) / 1000,
            "centroid_r_mm": -left,
            "centroid_a_mm": -posterior,
            "centroid_s_mm": superior,
            "mean": values.GetMean(label),
            "sd": values.GetSigma(label),
            "min": values.GetMinimum(label),
            "max": values.GetMaximum(label),
        }
        ends = [f"{end}_{axis}" for axis in "ijk" for end in ("first", "last")]
        expected |= dict(zip(ends, values.GetBoundingBox(label), strict=True))
        assert_rows([row], [expected], 1e-6)
