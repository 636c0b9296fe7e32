"""NIfTI files made byte by byte, and their headers as they are stored."""

import nibabel as nib
import numpy as np

GEOMETRY = [
    *("dim", "pixdim", "xyzt_units", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("dim_info", "slice_code", "slice_start", "slice_end", "slice_duration", "toffset"),
]
OBLIQUE = np.array([[0.6, -1.6, 0, 10.1], [0.8, 1.2, 0, -20.2], [0, 0, -3, 30.3], [0, 0, 0, 1]])
RAMP = np.arange(5 * 7 * 9, dtype=np.int16).reshape(5, 7, 9)


def encode(stored, kind=nib.Nifti1Header, order="<", qform=None, sform=None, **fields):
    """A single file's bytes, with fields that nibabel would repair when saving."""
    header = kind(endianness=order)
    header.set_data_dtype(stored.dtype)
    header.set_data_shape(stored.shape)
    header["vox_offset"] = header.single_vox_offset
    if qform is not None:
        header.set_qform(qform, code=1)
    if sform is not None:
        header.set_sform(sform, code=4)
    for name, value in fields.items():
        header[name] = value
    voxels = stored.astype(stored.dtype.newbyteorder(order)).tobytes("F")
    return header.binaryblock + bytes(4) + voxels


def raw_header(path):
    with nib.openers.ImageOpener(path) as file:
        start = file.read(540)
    kind = nib.Nifti2Header if nib.Nifti2Header.may_contain_header(start) else nib.Nifti1Header
    return kind(start[: kind.sizeof_hdr], check=False)


def assert_same_geometry(found, expected):
    for name in GEOMETRY:
        np.testing.assert_array_equal(found[name], expected[name].astype(found[name].dtype), name)
