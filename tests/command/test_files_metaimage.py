"""Reading MetaImage, against SimpleITK and headers that are written out here."""

import gzip
import zlib

import numpy as np
import pytest
import SimpleITK as sitk
from conversions import convert, flip_byte, refuse
from images import load
from numpy.testing import assert_allclose, assert_array_equal
from text_headers import (
    RAW,
    VOXELS,
    info_of,
    itk_affine,
    itk_voxels,
    knows_orientation,
    mha_bytes,
    voxels_of,
)

ZLIB = zlib.compress(RAW)
TURNED = "0 1 0 0 0 -1 -1 0 0"


@pytest.mark.parametrize(
    ("name", "compressed"), [("a.mha", True), ("a.mhd", True), ("a.mhd", False)]
)
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_every_type_of_simpleitk(voxhalo, tmp_path, dtype, name, compressed):
    voxels = (VOXELS % 100 - (0 if "u" in dtype else 50)).astype(dtype)
    sitk.WriteImage(sitk.GetImageFromArray(voxels.T), tmp_path / name, compressed)
    voxhalo("run", name, "-o", "out.nii")
    assert_array_equal(load(tmp_path / "out.nii"), voxels)


@pytest.mark.parametrize("name", ["a.mha", "a.nrrd"])
@pytest.mark.parametrize("is_vector", [False, True])
def test_a_series_and_channels_of_simpleitk_are_volumes(voxhalo, tmp_path, name, is_vector):
    image = sitk.GetImageFromArray(np.arange(120, dtype="f4").reshape(2, 3, 4, 5), is_vector)
    image.SetSpacing([1, 2, 3, 4])
    image.SetOrigin([5, 6, 7, 8])
    sitk.WriteImage(image, tmp_path / name, True)
    voxhalo("run", name, "-o", "out.nii")
    assert_array_equal(load(tmp_path / "out.nii"), itk_voxels(image))
    assert_array_equal(voxhalo.json("info", name)["affine"], itk_affine(image))


def test_further_axes_are_volumes_with_a_note(voxhalo):
    stored = np.arange(240, dtype="<i2").reshape((2, 5, 2, 2, 3, 2), order="F")
    content = mha_bytes(
        NDims=5, DimSize="5 2 2 3 2", ElementNumberOfChannels=2, data=stored.tobytes("F")
    )
    found, notes = convert(voxhalo, content, name="in.mha")
    assert_array_equal(found, np.moveaxis(stored, 0, 3).reshape((5, 2, 2, 12), order="F"))
    assert notes.count("12 volumes") == 1


SAME_VOXELS = {
    "CRLF": mha_bytes("a remark", "", "Name = a = b", end="\r\n", file="Local"),
    "spelling": mha_bytes(
        "\ufeffndims=3", "elementtype : met_short_array", NDims=None, ElementType=None
    ),
    "big-endian": mha_bytes(ElementByteOrderMSB="true", data=VOXELS.byteswap().tobytes("F")),
    "two byte orders": mha_bytes(BinaryDataByteOrderMSB=False, ElementByteOrderMSB=True),
    "no compressed size": mha_bytes(CompressedData=True, data=ZLIB),
    "gzip": mha_bytes(CompressedData=True, data=gzip.compress(RAW)),
    "text": mha_bytes(BinaryData=False, data=b"%d " * 60 % tuple(VOXELS.ravel("F"))),
    "at the end": mha_bytes(HeaderSize=-1, data=b"abc" + RAW),
    "header size": mha_bytes(HeaderSize=200, data=b"").ljust(200) + RAW,
}


@pytest.mark.parametrize("way", SAME_VOXELS)
def test_ways_to_store_the_same_voxels(voxhalo, way):
    assert_array_equal(voxels_of(voxhalo, SAME_VOXELS[way]), VOXELS, strict=True)


def test_the_name_tells_a_header_that_starts_with_long_remarks(voxhalo):
    content = mha_bytes("Comment = " + "x" * 5000)
    assert_array_equal(convert(voxhalo, content, name="in.MHA")[0], VOXELS)


def test_values_are_scaled_by_the_intensity_function(voxhalo):
    content = mha_bytes(ElementToIntensityFunctionSlope=2, ElementToIntensityFunctionOffset=-1024)
    assert_array_equal(voxels_of(voxhalo, content), 2 * VOXELS - 1024)


@pytest.mark.parametrize(
    ("keys", "is_stated"),
    [
        ({"TransformMatrix": TURNED, "Offset": "1 2 3", "ElementSpacing": "2 -3 4"}, True),
        ({"Orientation": TURNED, "Position": "1 2 3", "ElementSize": "2 3 4"}, True),
        ({"Rotation": TURNED, "Origin": "1 2 3", "Offset": "4 5 6", "origin": "7 8 9"}, True),
        ({"TransformMatrix": TURNED, "AnatomicalOrientation": "RAI"}, True),
        ({"ElementSpacing": "2 3 4", "ElementSize": "5 6 7"}, False),
        ({"ElementSpacing": "2 3 4", "AnatomicalOrientation": "RAI"}, True),
        ({"ElementSpacing": "2 3 4", "AnatomicalOrientation": "LPI"}, False),
    ],
    ids=str,
)
def test_geometry_is_that_of_simpleitk(voxhalo, tmp_path, keys, is_stated):
    (tmp_path / "a.mha").write_bytes(mha_bytes(**keys))
    expected = itk_affine(sitk.ReadImage(tmp_path / "a.mha"))
    assert_array_equal(voxhalo.json("info", "a.mha")["affine"], expected)
    assert knows_orientation(voxhalo, "a.mha") == is_stated
    assert ("ambiguous" in voxhalo("info", "a.mha").stderr) == ("LPI" in keys.values())


def test_distance_units_count(voxhalo):
    found = info_of(voxhalo, mha_bytes(ElementSpacing="1 2 3", Offset="0 0 4", DistanceUnits="cm"))
    assert_allclose(found["affine"][2], [0, 0, 30, 40])
    assert info_of(voxhalo, mha_bytes(DistanceUnits="cm"))["spacing_mm"] == [1, 1, 1]


def test_a_spacing_of_0_is_unknown(voxhalo):
    assert info_of(voxhalo, mha_bytes(ElementSpacing="1 2 0"))["voxel_mm3"] is None


BAD_FILES = {
    "no end": (mha_bytes()[:40], "truncated"),
    "other object": (mha_bytes(ObjectType="Tube"), "`ObjectType`"),
    "no rank": (mha_bytes(NDims=None), "`NDims`"),
    "sizes": (mha_bytes(DimSize="5 4 -3"), "`DimSize`"),
    "channels": (mha_bytes(ElementNumberOfChannels=0), "Channels`"),
    "type": (mha_bytes(ElementType="MET_STRING"), "`ElementType`"),
    "flag": (mha_bytes(CompressedData="maybe"), "True or False"),
    "matrix": (mha_bytes(Orientation="RAI"), "`Orientation`"),
    "flat": (mha_bytes(TransformMatrix="1 0 0 1 0 0 0 0 1"), "no grid"),
    "decimal comma": (mha_bytes(ElementSpacing="0,5 0,5 1"), "`ElementSpacing`"),
    "slope": (mha_bytes(ElementToIntensityFunctionSlope=0), "Slope`"),
    "voxels in the header": (mha_bytes(HeaderSize=4), "`HeaderSize`"),
    "huge": (mha_bytes(DimSize="9999 9999 9999", CompressedData=True, data=ZLIB), "claims"),
    "checksum": (mha_bytes(CompressedData=True, data=flip_byte(ZLIB, -2)), "zlib data is damaged"),
    "too narrow a type": (mha_bytes(ElementType="MET_UCHAR"), "whole slices"),
    "list": (mha_bytes(file="LIST 2D", data=b"a.raw\nb.raw\n"), "cat FILES"),
    "pattern": (mha_bytes(file="s%03d.raw 1 3 1", data=b""), "cat FILES"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_bad_files_are_refused_by_cause(voxhalo, fault):
    content, cause = BAD_FILES[fault]
    assert cause in refuse(voxhalo, content, name="in.mha")


@pytest.mark.parametrize("program", ["voxhalo", "voxhalo_zlib"])
def test_either_inflater_checks_a_zlib_stream_to_its_end(voxhalo, program):
    if program != "voxhalo":
        voxhalo.program = voxhalo.program.with_name(program)
    if not voxhalo.program.exists():
        pytest.skip(f"{program} is missing; build with -DVOXHALO_TESTS=ON")
    content = mha_bytes(CompressedData=True, data=ZLIB)
    assert_array_equal(voxels_of(voxhalo, content), VOXELS)
    for missing in range(1, 7):
        assert "truncated" in refuse(voxhalo, content[:-missing], name="in.mha")
    assert "checksum" in refuse(voxhalo, flip_byte(content, len(content) - 1), name="in.mha")
