"""docs/network.md works as printed, and its differences from other libraries are as it says."""

import csv
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import CHEST, ROOT
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage.transform import resize

import voxhalo

PAGE = (ROOT / "docs/network.md").read_text(encoding="utf-8")
PYTORCH, NNUNET, THICK_SLICES, MONAI, MONAIS_GRID = re.findall(r"```python\n(.*?)```", PAGE, re.S)
CT = voxhalo.read(CHEST)
SCAN = np.ascontiguousarray(CT.array.T)
FIGURES = {"lower": -958, "upper": 270, "mean": -120.5, "std": 410.25}
SCALED = (SCAN.clip(-958, 270) + 120.5) / 410.25


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "ct.nii.gz").symlink_to(CHEST)
    (tmp_path / "dataset.json").write_text('{"labels": {"background": 0, "organ": 1}}')
    monkeypatch.chdir(tmp_path)


def names_after(*blocks, **names):
    exec("\n".join(blocks), names)
    return names


def dice(a, b):
    return 2 * np.sum(a & b) / (np.sum(a) + np.sum(b))


def test_the_commands_bring_a_prediction_back_to_its_scan():
    function = (
        f"voxhalo() {{ '{sys.executable}' -c 'import _voxhalo_command as c; c.main()' \"$@\"; }}"
    )
    before, *afters, scoring = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
    subprocess.check_call(["bash", "-c", f"{function}\n{before}"])
    ready = voxhalo.read("ready.nii.gz")
    assert_allclose(ready.spacing, 1.5)
    assert_allclose(
        [ready.array.mean(dtype=float), ready.array.std(dtype=float)], [0, 1], atol=1e-5
    )

    # This stands in for a network that finds the lungs, at a lower resolution to save time.
    truth = voxhalo.read(CHEST.with_name("chest_lungs.nii.gz"), labels=True)
    coarse = voxhalo.resample(ready, voxel_size=4)
    lungs = voxhalo.resample(voxhalo.binarize(truth), like=coarse, interpolation="linear").array
    voxhalo.write((lungs > 0.5).astype(np.uint8), "prediction.nii.gz", like=coarse)
    voxhalo.write(np.stack([1 - lungs, lungs], -1), "scores.nii.gz", like=coarse)
    assert len(afters) == 2
    voxhalo.write(voxhalo.binarize(truth), "truth.nii.gz")
    for after in afters:
        subprocess.check_call(["bash", "-c", f"{function}\n{after}{scoring}"])
        labels = voxhalo.read("labels.nii.gz")
        assert_array_equal(labels.affine, CT.affine)
        assert dice(labels.array == 1, truth.array > 0) > 0.98
        os.remove("labels.nii.gz")
        cleaned = voxhalo.read("cleaned.nii.gz")
        assert (cleaned.names, ndimage.label(cleaned.array)[1]) == ({1: "organ"}, 1)
        with open("scores.csv", newline="") as table:
            *_, row = csv.DictReader(table)
        expected = dice(cleaned.array == 1, truth.array > 0)
        assert (row["name"], float(row["dice"])) == ("organ", pytest.approx(expected, abs=1e-5))


def above_mean(batch):
    """This stands in for a network, with float16 logits."""
    return sys.modules["torch"].cat([-batch, batch], 1).half()


def test_the_pytorch_example(capsys):
    pytest.importorskip("torch")
    voxhalo.write(CT.array.mean() < CT.array, "truth.nii.gz", like=CT)
    names_after(PYTORCH, network=above_mean)
    labels = voxhalo.read("labels.nii.gz")
    assert_array_equal(labels.affine, CT.affine)
    name, score, _ = capsys.readouterr().out.split()
    assert name == labels.names[1] == "organ"
    assert float(score) == pytest.approx(dice(labels.array == 1, CT.array > CT.array.mean()))
    assert float(score) > 0.99


def scores_of(scaled):
    centres = np.float32([-2, -1.6, 0, 0.4, 0.9])[:, None, None, None]
    return -8 * abs(ndimage.gaussian_filter(scaled.astype(np.float32), 1) - centres)


def scikit_images(volumes, size, order, by_slice):
    """nnU-Net resamples with these options of `resize`."""
    options = {"mode": "edge", "anti_aliasing": False}
    if not by_slice:
        return np.stack([resize(volume, size, order, **options) for volume in volumes])
    planes = [[resize(plane, size[1:], order, **options) for plane in each] for each in volumes]
    return resize(np.array(planes), (len(volumes), *size), 0, **options)


@pytest.fixture(params=["scikit-image", "nnU-Net"])
def theirs(request):
    if request.param == "scikit-image":
        return scikit_images
    module = pytest.importorskip("nnunetv2.preprocessing.resampling.default_resampling")
    return lambda volumes, size, order, by_slice: module.resample_data_or_seg_to_shape(
        volumes, size, (3.1 if by_slice else 3, 1, 1), (1, 1, 1), order=order, force_separate_z=None
    )


def test_the_functions_in_the_place_of_nnunets(theirs):
    page = names_after(NNUNET, THICK_SLICES)
    found = page["prepare_ct"](SCAN, CT.spacing[::-1], (6, 5, 5), **FIGURES)
    assert found.shape == (58, 70, 70)
    difference = abs(found - theirs(SCALED[None], found.shape, 3, False)[0]) / np.ptp(SCALED)
    assert difference.max() < 0.011
    assert difference[9:-9, 9:-9, 9:-9].max() < 1e-4

    logits, shape = scores_of(found[::2, ::2, ::2]), (41, 50, 48)
    for function, by_slice in (("labels_from", False), ("labels_from_slices", True)):
        expected = theirs(logits.astype(float), shape, 1, by_slice).argmax(0)
        assert np.mean(page[function](logits, shape) != expected) < 1e-4

    expected = theirs(SCALED[None, ::3], (41, 140, 140), 3, True)[0]
    found = page["resample_slices"](SCALED[::3], expected.shape)
    assert_allclose(found, expected, atol=0.011 * np.ptp(SCALED))


def test_monais_grid_keeps_the_first_voxel():
    spaced = names_after(MONAIS_GRID)["spaced"]
    assert spaced.shape == (140, 140, 138)
    assert_array_equal(spaced.affine[:, 3], CT.affine[:, 3])
    ours = voxhalo.resample(CT, voxel_size=2.5)
    assert ours.shape == (140, 140, 140)
    assert round(spaced.affine[2, 3] - ours.affine[2, 3], 1) == 2.4


def test_the_monai_example_and_its_table():
    transforms = pytest.importorskip("monai.transforms")
    page = names_after(MONAI, MONAIS_GRID, network=above_mean)
    scan, labels = page["scan"], page["labels"]
    assert_allclose(labels.affine, scan.affine)
    assert dice(labels.numpy() == 1, CT.array > CT.array.mean()) > 0.99
    expected = transforms.Spacing(2.5)(scan)[0].numpy()
    assert_allclose(page["spaced"].array, expected, atol=1e-6 * np.ptp(SCAN))

    x, other = voxhalo.reorient(scan, "LPS"), voxhalo.resample(scan, size=(41, 40, 63))
    rows = re.findall(r"^\| `(.+)` \| `(.+)` \| (?:None|Under (1e-\d))", PAGE, re.M)
    assert len(rows) == 5
    for transform, call, tolerance in rows:
        expected = eval(transform, {**vars(transforms), "x": x, "other": other})
        expected = expected(x.clone()) if callable(expected) else expected
        found = eval(call, {**vars(voxhalo), "x": x, "other": other})
        assert_allclose(found.affine, expected.affine, atol=1e-4)
        atol = float(tolerance or 0) * np.ptp(expected.numpy())
        assert_allclose(found.numpy(), expected.numpy(), rtol=0, atol=atol, err_msg=call)
