"""DICOM, NRRD and MetaImage files. The command's tests cover the formats themselves."""

import ctypes.util
import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from conftest import AFFINE
from dicom_series import AXIAL, make_series, scan, write_images, write_series

import voxhalo


@pytest.fixture
def study(tmp_path):
    write_series(tmp_path / "a", scan(seed=1), number=3, SeriesDescription="Thorax")
    write_series(tmp_path / "b", scan((6, 4, 3), seed=2), number=7, syntax="JPEG 2000")
    return tmp_path


def test_a_series_is_chosen_from_the_list(study):
    first, second = voxhalo.list_series(study)
    assert first == {
        **{"series": 1, "modality": "CT", "description": "Thorax", "series_number": 3},
        **{"kind": None, "echo_ms": None, "plane": "axial", "size": (13, 10, 5), "volumes": 1},
        **{"spacing_mm": (0.75, 0.5, 2.5), "problem": None},
    }
    image = voxhalo.read(study, series=second["series"])
    np.testing.assert_array_equal(image, scan((6, 4, 3), seed=2))
    np.testing.assert_array_equal(image.affine, AXIAL)
    np.testing.assert_array_equal(voxhalo.median(study / "b"), voxhalo.median(image))


def test_errors_name_the_keywords(study):
    with pytest.raises(voxhalo.DataError, match=r'series=N.*\[1\] CT "Thorax"'):
        voxhalo.read(study)
    with pytest.raises(voxhalo.DataError, match="no series 3; `series` takes"):
        voxhalo.read(study, series=3)
    with pytest.raises(voxhalo.ArgumentError, match="from 1"):
        voxhalo.read(study, series=0)
    with pytest.raises(voxhalo.FileError, match="No such file"):
        voxhalo.list_series(study / "missing")


def test_other_formats_have_no_series(tmp_path):
    voxhalo.write(scan(), tmp_path / "a.nii")
    assert voxhalo.list_series(tmp_path) == voxhalo.list_series(tmp_path / "a.nii") == []


def test_a_missing_slice_is_interpolated_on_request(tmp_path):
    images = make_series(scan())
    write_images(tmp_path, images[:2] + images[3:])
    assert voxhalo.list_series(tmp_path)[0]["problem"] == "uneven slices"
    with pytest.raises(voxhalo.FileError, match="even_slices=True"):
        voxhalo.read(tmp_path)
    with pytest.warns(voxhalo.Note, match="interpolated 5 slices"):
        image = voxhalo.read(tmp_path, even_slices=True)
    np.testing.assert_array_equal(image.array[..., 2], (scan()[..., 1] + scan()[..., 3]) / 2)


def test_declared_padding_follows_the_image(tmp_path):
    voxels = np.abs(scan()) // 8
    voxels[:6] = -1000
    write_series(tmp_path, voxels, PixelPaddingValue=-1000)
    results = {}
    voxhalo.threshold(voxhalo.median(voxhalo.read(tmp_path)), method="otsu", results=results)
    assert results["padding"] == -1000
    assert results["threshold"] > 0


@pytest.mark.parametrize("name", ["a.nrrd", "a.seg.nrrd", "a.nhdr", "a.mha", "a.mhd"])
def test_text_headers_keep_the_grid(tmp_path, name):
    labels = np.abs(scan()) % 3
    voxhalo.write(voxhalo.Image(labels, affine=AFFINE), tmp_path / name)
    image = voxhalo.read(tmp_path / name)
    np.testing.assert_array_equal(image, labels)
    np.testing.assert_array_equal(image.affine, AFFINE)
    corner = sitk.ReadImage(tmp_path / name).TransformIndexToPhysicalPoint((1, 2, 3))
    np.testing.assert_allclose(corner, AFFINE[:3] @ [1, 2, 3, 1] * [-1, -1, 1])


def test_a_segmentation_keeps_its_names(tmp_path):
    names = {1: "Leber", 2: "Milz"}
    voxhalo.write(
        voxhalo.Image(np.abs(scan()) % 3, affine=AFFINE, names=names), tmp_path / "a.seg.nrrd"
    )
    assert dict(voxhalo.read(tmp_path / "a.seg.nrrd").names) == names


def test_what_a_text_header_does_not_state_stays_unknown(tmp_path):
    header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\nspacings: 2 3 "
    (tmp_path / "a.nrrd").write_bytes(header + b"4\n\n" + bytes(range(8)))
    (tmp_path / "b.nrrd").write_bytes(header + b"nan\n\n" + bytes(range(8)))
    image = voxhalo.read(tmp_path / "a.nrrd")
    assert image.spacing == (2, 3, 4)
    with pytest.raises(voxhalo.DataError, match="orientation"):
        voxhalo.reorient(image)
    with pytest.raises(voxhalo.DataError, match="spacing"):
        voxhalo.gaussian(voxhalo.read(tmp_path / "b.nrrd"), 1)


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_another_dcmtk_may_be_loaded_first(study, mode):
    other = ctypes.util.find_library("dcmjpeg")
    if not other:
        pytest.skip("the system has no DCMTK")
    script = f"""import ctypes
ctypes.CDLL({other!r}, ctypes.{mode})
import voxhalo
print(voxhalo.read("a").array.sum())"""
    done = subprocess.run([sys.executable, "-c", script], cwd=study, capture_output=True, text=True)
    assert (done.returncode, done.stderr, int(done.stdout)) == (0, "", scan(seed=1).sum())
