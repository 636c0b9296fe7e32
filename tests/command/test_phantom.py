import re

import nibabel as nib
import numpy as np
import pytest
from conftest import ROOT
from images import assert_mask, commas, load
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import stats


def anatomy(shape):
    x, y, z = np.meshgrid(*((2 * np.arange(n) + 1 - n) / n for n in shape), indexing="ij")
    lungs = ((abs(x) - 0.4) / 0.3) ** 2 + (y / 0.45) ** 2 + (z / 0.8) ** 2 < 1
    body = (x / 0.9) ** 2 + (y / 0.7) ** 2 < 1
    return np.select([lungs, body], [-800, 40], -1000)


def load_png(path):
    return np.array(Image.open(path)).T


def test_volume_and_truth(voxhalo, tmp_path):
    shape = (70, 64, 50)
    reply = voxhalo.json("phantom", "--size", commas(shape), "-o", "ct.nii", "--truth", "lungs.nii")
    voxels = load(tmp_path / "ct.nii")
    assert voxels.dtype == np.int16
    assert_mask(load(tmp_path / "lungs.nii"), anatomy(shape) == -800)

    noise = (voxels - anatomy(shape)).ravel("F")
    assert abs(noise).max() == 92
    assert (noise.mean(), noise.std()) == pytest.approx((0, 25), abs=0.2)
    assert stats.kurtosis(noise) == pytest.approx(0, abs=0.05)
    for lag in (1, 70, 70 * 64):
        assert abs(np.corrcoef(noise[lag:], noise[:-lag])[0, 1]) < 0.01

    affine = nib.load(tmp_path / "ct.nii").affine
    assert_array_equal(nib.load(tmp_path / "lungs.nii").affine, affine)
    assert_array_equal(affine[:3, :3], np.diag(reply["spacing_mm"]))
    assert_array_equal(nib.affines.apply_affine(affine, np.array(shape) - 0.5), [175, 175, 175])


def test_png_slice_is_offset_and_clamped(voxhalo, tmp_path):
    voxhalo("phantom", "--size", "60,50", "-o", "slice.nii")
    done = voxhalo("phantom", "--size", "60,50", "-o", "slice.png", "--truth", "lungs.png")
    assert "HU + 1024" in done.stderr
    hounsfield = load(tmp_path / "slice.nii").squeeze()
    assert_array_equal(load_png(tmp_path / "slice.png"), (hounsfield + 1024).clip(0))
    lungs = anatomy((60, 50, 1)).squeeze() == -800
    assert_array_equal(load_png(tmp_path / "lungs.png"), 255 * lungs)


def test_sample_data_is_what_its_readme_makes(voxhalo, tmp_path):
    samples = ROOT / "sample_data"
    for line in re.findall(r"^voxhalo (.*)", (samples / "README.md").read_text(), re.MULTILINE):
        voxhalo(*line.split())
    kept = sorted(path for path in samples.iterdir() if path.suffix != ".md")
    assert [path.name for path in kept] == sorted(path.name for path in tmp_path.iterdir())
    assert sum(path.stat().st_size for path in kept) < 1_000_000
    # Compressed bytes depend on the compressor's version, so the contents are compared.
    for path in kept:
        made = tmp_path / path.name
        if path.suffix == ".png":
            assert_array_equal(load_png(made), load_png(path), strict=True)
        else:
            assert_array_equal(load(made), load(path), strict=True)
            assert_array_equal(nib.load(made).affine, nib.load(path).affine)
