"""NIfTI files that are damaged, odd or something else: read right, noted or refused by cause."""

import gzip
import struct

import nibabel as nib
import numpy as np
import pytest
from conversions import convert, flip_byte, refuse
from headers import RAMP, encode

BAD_FILES = {
    "empty": (b"", "empty"),
    "text": (b"no image\n" * 99, "not a NIfTI"),
    "cut": (encode(RAMP)[:-1], "truncated"),
    "cut gzip": (gzip.compress(encode(RAMP))[:-3], "truncated"),
    "cut before gzip": (gzip.compress(encode(RAMP)[:-1]), "truncated"),
    "crc": (flip_byte(gzip.compress(encode(RAMP) + bytes(10**6)), -6), "CRC"),
    "overflow": (encode(RAMP, nib.Nifti2Header, dim=[4, *[2**62] * 7]), "claims"),
    "rank": (encode(RAMP, dim=[3000, *[1] * 7]), "dim[0]"),
    "negative size": (encode(RAMP, dim=[3, 5, -7, 9, 1, 1, 1, 1]), "dim[2]"),
    "offset": (encode(RAMP, vox_offset=np.nan), "vox_offset"),
    "negative offset": (encode(RAMP, vox_offset=-16), "vox_offset"),
    "later version": (encode(RAMP, magic=b"n+3"), "magic"),
    "nifti-2 magic": (encode(RAMP, nib.Nifti2Header, magic=b"n+1"), "magic"),
    "line ends": (encode(RAMP, nib.Nifti2Header).replace(b"\r\n", b"\n"), "transfer as text"),
    "one bit": (encode(RAMP, datatype=1, bitpix=1), "one bit"),
    "complex128": (encode(RAMP, datatype=1792, bitpix=128), "complex"),
    "complex256": (encode(RAMP, datatype=2048, bitpix=256), "complex"),
    "datatype": (encode(RAMP, datatype=77), "datatype 77"),
    "complex": (encode(RAMP.astype(np.complex64)), "complex"),
    "no intercept": (encode(RAMP, scl_slope=2, scl_inter=np.nan), "scl_inter 0"),
    "infinite intercept": (encode(RAMP, scl_slope=1, scl_inter=np.inf), "scl_inter 0"),
    "a slice too few": (encode(RAMP, dim=[3, 5, 7, 8, 1, 1, 1, 1]), "truncate -s 912"),
    "too narrow a type": (encode(RAMP, datatype=2, bitpix=8), "whole slices"),
    "extension in the voxels": (
        encode(RAMP)[:348] + struct.pack("<4B2i8x", 1, 0, 0, 0, 16, 6) + RAMP.tobytes("F"),
        "no room",
    ),
    "vector": (encode(np.ones((2, 2, 2, 2, 3), np.uint8)), "vector"),
    "dicom": (bytes(128) + b"DICM" + bytes(300), "dcm2niix"),
    "bare dicom": (struct.pack("<HHI", 8, 5, 10) + b"ISO_IR 100", "dcm2niix"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_bad_files_are_refused_by_cause(voxhalo, fault):
    content, cause = BAD_FILES[fault]
    assert cause in refuse(voxhalo, content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("field", "value"), [("vox_offset", 0), ("vox_offset", 348), ("bitpix", 32)]
)
def test_a_wrong_field_is_excused_only_if_the_length_agrees(voxhalo, pack, field, value):
    content = encode(RAMP, **{field: value})
    found, notes = convert(voxhalo, pack(content))
    np.testing.assert_array_equal(found, RAMP)
    assert notes == ""
    assert field in refuse(voxhalo, pack(content + bytes(16)))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("slices", [1, 80], ids=["whole", "in slabs"])
def test_voxels_that_the_header_leaves_out_are_noted(voxhalo, pack, slices):
    content = encode(np.ones((256, 256, slices), np.uint8)) + bytes(999)
    found, notes = convert(voxhalo, pack(content), "--threads", 2)
    assert found.shape == (256, 256, slices) and found.all()
    assert notes.count("999 bytes after the voxels") == 1


@pytest.mark.parametrize("size", [32, 0, -16, 17, 2**30])
def test_a_file_is_read_whatever_its_extensions_claim(voxhalo, size):
    content = encode(RAMP, vox_offset=384)
    extension = struct.pack("<4B2i24s", 1, 0, 0, 0, size, 6, b"remark")
    found, notes = convert(voxhalo, content[:348] + extension + content[352:])
    np.testing.assert_array_equal(found, RAMP)
    assert notes == ""


def test_a_damaged_dicom_folder_is_answered_with_a_command(voxhalo, tmp_path):
    (tmp_path / "Ann's CT/series").mkdir(parents=True)
    (tmp_path / "Ann's CT/series/IM1").write_bytes(BAD_FILES["dicom"][0])
    message = voxhalo.fails("run", "Ann's CT", "-o", "out.nii", status=3)
    assert "dcm2niix -z y -o . 'Ann'\\''s CT/series'" in message
