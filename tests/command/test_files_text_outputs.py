"""Writing NRRD and MetaImage, against SimpleITK and pynrrd."""

import re
import zlib

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from images import TYPES, load, noise, save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from text_headers import (
    OBLIQUE,
    VOXELS,
    itk_affine,
    itk_voxels,
    knows_orientation,
    mha_bytes,
    nrrd_bytes,
)

NAMES = ["o.nrrd", "o.nhdr", "o.mha", "o.mhd"]
SHEAR = np.array([[1, 0, 0, 0], [0, 1, 0.3, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
FLAT = np.array([[0.6, -1.6, 0, 10], [0.8, 1.2, 0, -20], [0, 0, 1, 0], [0, 0, 0, 1]])
# The shape and affine of the input, and the axes that the output has.
GRIDS = {
    "oblique": ((5, 4, 3), OBLIQUE, 3),
    "sheared": ((5, 4, 3), OBLIQUE @ SHEAR, 3),
    "2D": ((5, 4), FLAT, 2),
    "2D in space": ((5, 4), OBLIQUE, 3),
    "one slice": ((5, 4, 1), FLAT, 3),
    "4D": ((5, 4, 3, 2), OBLIQUE, 4),
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("grid", GRIDS)
def test_others_open_an_output_on_the_grid_of_its_input(voxhalo, tmp_path, grid, name):
    shape, affine, rank = GRIDS[grid]
    voxels = noise(shape)
    save(tmp_path / "in.nii", voxels, affine)
    voxhalo("run", "in.nii", "-o", name)
    affine, voxels = nib.load(tmp_path / "in.nii").affine, voxels.reshape((*shape, 1)[:rank])
    image = sitk.ReadImage(tmp_path / name)
    assert_array_equal(itk_voxels(image), voxels, strict=True)
    assert_allclose(itk_affine(image), affine, atol=1e-12)
    assert_array_equal(voxhalo.json("info", name)["affine"], affine)
    if ".n" in name:
        found, header = nrrd.read(str(tmp_path / name))
        assert_array_equal(found, voxels, strict=True)
        assert header["kinds"] == ["domain", "domain", "domain", "list"][:rank]


@pytest.mark.parametrize("name", ["o.NRRD", "o.Mha"])
@pytest.mark.parametrize("dtype", [*TYPES, "float64"])
def test_a_conversion_keeps_type_and_digits(voxhalo, tmp_path, dtype, name):
    voxels = VOXELS / 7 if dtype == "float64" else noise((5, 4, 3), dtype)
    save(tmp_path / "in.nii", voxels)
    voxhalo("run", "in.nii", "-o", name)
    voxhalo("run", name, "-o", "back.nii")
    assert_array_equal(load(tmp_path / "back.nii"), voxels, strict=True)


@pytest.mark.parametrize("name", NAMES)
def test_slabs_and_threads_do_not_change_a_file(voxhalo, tmp_path, name):
    voxels = noise((256, 256, 70)) // 4096
    save(tmp_path / "in.nii.gz", voxels)
    voxhalo("run", "in.nii.gz", "--threads", 1, "-o", name)
    first = (tmp_path / name).read_bytes()
    voxhalo("run", name, "--threads", 2, "-o", name)
    assert (tmp_path / name).read_bytes() == first
    assert_array_equal(itk_voxels(sitk.ReadImage(tmp_path / name)), voxels)


def test_mha_states_the_size_of_its_zlib_stream_and_its_letters(voxhalo, tmp_path):
    save(tmp_path / "in.nii", VOXELS, OBLIQUE)
    voxhalo("run", "in.nii", "-o", "o.mha")
    header, data = (tmp_path / "o.mha").read_bytes().split(b"ElementDataFile = LOCAL\n")
    assert int(re.search(rb"CompressedDataSize = (.*)", header)[1]) == len(data)
    assert zlib.decompress(data) == VOXELS.tobytes("F")
    sitk.WriteImage(sitk.ReadImage(tmp_path / "in.nii"), tmp_path / "itk.mha")
    assert re.search(rb"AnatomicalOrientation.*", (tmp_path / "itk.mha").read_bytes())[0] in header


@pytest.mark.parametrize("name", [*NAMES, "o.seg.nrrd"])
@pytest.mark.parametrize("spacing", [[], ["--spacing", "0.5,0.7,2"]], ids=["bare", "spaced"])
def test_a_png_gains_no_position(voxhalo, tmp_path, name, spacing):
    Image.fromarray(noise((4, 5), "uint8")).save(tmp_path / "in.png")
    voxhalo("run", "in.png", *spacing, "-o", name)
    found = voxhalo.json("info", name)
    assert found["affine"] is None
    assert found["spacing_mm"] == ([0.5, 0.7, 2] if spacing else [1, 1, 1])
    assert sitk.ReadImage(tmp_path / name).GetSpacing()[:2] == tuple(found["spacing_mm"][:2])


@pytest.mark.parametrize("name", NAMES)
def test_an_assumed_orientation_stays_assumed(voxhalo, tmp_path, name):
    (tmp_path / "in").write_bytes(nrrd_bytes(spacings="1 2 3"))
    voxhalo("run", "in", "-o", name)
    assert not knows_orientation(voxhalo, name)
    assert voxhalo.json("info", name)["affine"] == voxhalo.json("info", "in")["affine"]
    voxhalo("run", "in", "--orientation", "RAS", "-o", name)
    assert knows_orientation(voxhalo, name)


def test_a_position_that_itk_adds_counts_despite_our_key(voxhalo, tmp_path):
    (tmp_path / "a.nrrd").write_bytes(nrrd_bytes("voxhalo:=no-position", spacings="1 2 3"))
    image = sitk.ReadImage(tmp_path / "a.nrrd")
    image.SetOrigin([1, 2, 3])
    sitk.WriteImage(image, tmp_path / "b.nrrd")
    assert_array_equal(voxhalo.json("info", "b.nrrd")["affine"], itk_affine(image))


@pytest.mark.parametrize("name", [*NAMES, "o.seg.nrrd"])
@pytest.mark.parametrize(("steps", "intent"), [([], (0, b"mask")), (["label"], (1002, b""))])
def test_masks_and_labels_stay_so(voxhalo, tmp_path, name, steps, intent):
    save(tmp_path / "in.nii", VOXELS)
    voxhalo("run", "in.nii", "threshold", "--lower", 900, *steps, "-o", name)
    voxhalo("run", name, "-o", "back.nii")
    header = nib.load(tmp_path / "back.nii").header
    assert (header["intent_code"], header["intent_name"]) == intent
    assert not header.extensions


@pytest.mark.parametrize(
    "content",
    [nrrd_bytes("PatientName:=Doe", "content: Doe", "# Doe"), mha_bytes("Name = Doe")],
    ids=["nrrd", "mha"],
)
def test_no_key_of_the_input_is_repeated(voxhalo, tmp_path, content):
    (tmp_path / "in").write_bytes(content)
    for name in [*NAMES[::2], "o.nii"]:
        said = voxhalo("run", "in", "-o", name, "--json")
        assert b"Doe" not in (tmp_path / name).read_bytes() + (said.stdout + said.stderr).encode()
    (tmp_path / "in").write_bytes(content.replace(b"5 4 3", b"Doe"))
    assert "Doe" not in voxhalo.fails("info", "in", status=3)
