"""NIfTI and Analyze through the command, against nibabel and SimpleITK."""

import gzip
import struct
import zlib

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from headers import OBLIQUE, RAMP, assert_same_geometry, encode, raw_header
from PIL import Image


def values(path):
    return np.asanyarray(nib.load(path, mmap=False).dataobj)


def luma(rgb):
    channels = np.stack([rgb["R"], rgb["G"], rgb["B"]], axis=-1).reshape(1, -1, 3)
    return np.asarray(Image.fromarray(channels).convert("L")).reshape(rgb.shape)


@pytest.fixture
def convert(voxhalo, tmp_path):
    """Runs the command on these bytes, and gives the output's values and the notes."""

    def run(content, *words, name="in.nii"):
        (tmp_path / name).write_bytes(content)
        notes = voxhalo("run", name, *words, "-o", "out.nii").stderr
        return values(tmp_path / "out.nii"), notes

    return run


@pytest.fixture
def refuse(voxhalo, tmp_path):
    """Gives the error for these bytes, after checking that an old output survives."""

    def run(content, name="in.nii"):
        (tmp_path / name).write_bytes(content)
        (tmp_path / "out.nii").write_bytes(b"old")
        message = voxhalo.fails("run", name, "-o", "out.nii", status=3)
        assert (tmp_path / "out.nii").read_bytes() == b"old"
        assert f"{name}: " in message
        return message

    return run


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", [nib.Nifti1Header, nib.Nifti2Header])
@pytest.mark.parametrize(
    ("stored", "ends", "working"),
    [
        ("uint8", (0, 255), "uint8"),
        ("int8", (-128, 127), "int16"),
        ("int16", (-32768, 32767), "int16"),
        ("uint16", (0, 65535), "uint16"),
        ("int32", (0, 3), "int32"),
        ("uint32", (0, 2**31 - 1), "int32"),
        ("uint32", (0, 65535), "uint16"),
        ("int64", (-(2**31), 7), "int32"),
        ("uint64", (0, 117), "uint8"),
        ("float32", (-np.inf, np.nan), "float32"),
        ("float64", (np.nan, 0.25), "float32"),
    ],
)
def test_types_keep_their_values(convert, order, kind, stored, ends, working):
    voxels = (RAMP % 3).astype(stored)
    voxels[0, 0, 0], voxels[-1, -1, -1] = ends
    found, notes = convert(encode(voxels, kind, order))
    assert found.dtype == working
    np.testing.assert_array_equal(found, voxels)
    assert "digits" not in notes


def test_float128_is_long_double(convert):
    header = encode(RAMP, datatype=1536, bitpix=128)[:352]
    found, _ = convert(header + (RAMP / 4).astype(np.longdouble).tobytes("F"))
    np.testing.assert_array_equal(found, RAMP / 4)


@pytest.mark.parametrize(
    ("stored", "value"),
    [("uint32", 2**31 + 1), ("int64", -(2**60) - 1), ("float64", 0.1), ("float64", 1e300)],
)
def test_lost_digits_warn(convert, stored, value):
    voxels = np.zeros((70, 70, 70), stored)
    voxels[-1, -1, -1] = value
    found, notes = convert(encode(voxels))
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(found, voxels.astype(np.float32))
    assert "lose digits" in notes


@pytest.mark.parametrize(
    ("slope", "intercept", "working"),
    [
        (0, 5, "uint16"),
        (np.nan, np.nan, "uint16"),
        (1, -1024, "int16"),
        (-2, 0, "int16"),
        (200, 1, "uint16"),
        (1000, 0, "int32"),
        (0.37, 3100.7, "float32"),
    ],
)
def test_scaling_is_applied_and_not_stored(convert, tmp_path, slope, intercept, working):
    found, notes = convert(encode(RAMP.astype(np.uint16), scl_slope=slope, scl_inter=intercept))
    assert found.dtype == working
    np.testing.assert_array_equal(found, values(tmp_path / "in.nii").astype(working))
    header = raw_header(tmp_path / "out.nii")
    assert (header["scl_slope"], header["scl_inter"], notes) == (1, 0, "")


@pytest.mark.parametrize("output", ["o.nii", "o.nii.gz", "o.hdr", "o.hdr.gz"])
@pytest.mark.parametrize(("kind", "order"), [(nib.Nifti1Header, "<"), (nib.Nifti2Header, ">")])
@pytest.mark.parametrize(
    "sform",
    [OBLIQUE + np.eye(4, k=3) * 10, OBLIQUE + np.eye(4, k=2) * [0, 0, 0.4, 0], OBLIQUE * 2],
    ids=["shifted", "sheared", "scaled"],
)
def test_both_forms_are_copied(voxhalo, tmp_path, output, kind, order, sform):
    timing = {"toffset": 1.5, "slice_code": 3, "slice_start": 1, "slice_end": 8, "dim_info": 57}
    series = np.stack([RAMP, -RAMP], axis=-1)
    (tmp_path / "in.nii").write_bytes(
        encode(series, kind, order, OBLIQUE, sform, xyzt_units=18, slice_duration=0.1, **timing)
    )
    voxhalo("run", "in.nii", "-o", output)
    assert raw_header(tmp_path / output)["sizeof_hdr"] == 348
    assert_same_geometry(raw_header(tmp_path / output), raw_header(tmp_path / "in.nii"))
    np.testing.assert_array_equal(values(tmp_path / output), series)
    np.testing.assert_allclose(voxhalo.json("info", output)["affine"][:3], sform[:3], atol=1e-5)


@pytest.mark.parametrize("output", ["o.nii", "o.nii.gz", "o.hdr"])
def test_itk_reads_the_output_as_it_reads_the_input(voxhalo, tmp_path, output):
    image = sitk.GetImageFromArray(RAMP)
    image.SetSpacing((0.5, 0.75, 5))
    image.SetOrigin((1, -2, 3))
    image.SetDirection((0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1))
    sitk.WriteImage(image, tmp_path / "in.nii.gz")
    voxhalo("run", "in.nii.gz", "-o", output)
    found = sitk.ReadImage(tmp_path / output)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(found), RAMP)
    for part in (sitk.Image.GetSpacing, sitk.Image.GetOrigin, sitk.Image.GetDirection):
        np.testing.assert_allclose(part(found), part(image), atol=1e-6)


@pytest.mark.parametrize("form", ["qform", "sform"])
def test_positions_in_metres_become_millimetres(voxhalo, convert, form):
    convert(encode(RAMP, xyzt_units=1, **{form: np.diag([1e-3, 1e-3, 1e-3, 1]) @ OBLIQUE}))
    np.testing.assert_allclose(voxhalo.json("info", "in.nii")["affine"], OBLIQUE, atol=1e-5)


def test_a_singular_sform_gives_way_to_the_qform(voxhalo, convert):
    _, notes = convert(encode(RAMP, qform=OBLIQUE, sform=np.zeros((4, 4))))
    assert "sform" in notes
    np.testing.assert_allclose(voxhalo.json("info", "in.nii")["affine"], OBLIQUE, atol=1e-5)


def test_a_2d_sform_needs_no_third_column(voxhalo, convert):
    _, notes = convert(encode(RAMP[:, :, 0], sform=OBLIQUE * [1, 1, 0, 1]))
    assert notes == ""
    expected = OBLIQUE * [1, 1, -1 / 3, 1]
    np.testing.assert_allclose(voxhalo.json("info", "in.nii")["affine"], expected, atol=1e-5)


def test_a_given_spacing_leaves_the_header_alone(convert, tmp_path):
    _, notes = convert(encode(RAMP, qform=OBLIQUE), "--spacing", "4,5,6")
    assert "keep the file's header" in notes
    assert_same_geometry(raw_header(tmp_path / "out.nii"), raw_header(tmp_path / "in.nii"))


@pytest.mark.parametrize("shape", [(5,), (5, 7), (5, 7, 1), (5, 7, 9, 1), (5, 7, 1, 2, 1)])
def test_dimensions_are_kept(convert, shape):
    assert convert(encode(np.ones(shape, np.uint8)))[0].shape == shape


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_one_volume_is_3d(voxhalo, convert, pack):
    series = np.stack([RAMP, RAMP + 1, RAMP + 2], axis=-1)
    found, _ = convert(pack(encode(series, scl_slope=2, scl_inter=0)), "--volume", 1)
    np.testing.assert_array_equal(found, 2 * (RAMP + 1), strict=True)
    assert "no volume 3" in voxhalo.fails("run", "in.nii", "--volume", 3, "-o", "x.nii", status=3)


@pytest.mark.parametrize(
    ("shape", "origin"), [((40000, 2, 1), 0), ((3, 3, 3), 1e6 + 0.01)], ids=["long", "far"]
)
def test_nifti2_is_written_when_nifti1_cannot_hold_the_grid(convert, tmp_path, shape, origin):
    sform = np.eye(4) + np.eye(4, k=3) * origin
    found, _ = convert(encode(np.ones(shape, np.uint8), nib.Nifti2Header, sform=sform))
    np.testing.assert_array_equal(found, np.ones(shape))
    assert raw_header(tmp_path / "out.nii")["sizeof_hdr"] == 540
    assert_same_geometry(raw_header(tmp_path / "out.nii"), raw_header(tmp_path / "in.nii"))


def test_an_offset_of_zero_means_after_the_header(convert):
    np.testing.assert_array_equal(convert(encode(RAMP, vox_offset=0))[0], RAMP)


def test_rgb_becomes_luma(convert):
    rgb = np.random.default_rng(1).integers(0, 256, (6, 5, 4, 3), np.uint8)
    rgb = rgb.view([(channel, "u1") for channel in "RGB"])[..., 0]
    found, notes = convert(encode(rgb, scl_slope=2, scl_inter=1))
    np.testing.assert_array_equal(found, luma(rgb))
    assert "luma" in notes


@pytest.mark.parametrize("padding", [b"", bytes(300_000)], ids=["bare", "padded"])
def test_every_gzip_member_is_read(convert, padding):
    voxels = np.random.default_rng(2).integers(0, 999, (90, 80, 70), np.int16)
    content = encode(voxels)
    members = [gzip.compress(content[at : at + 101]) for at in range(0, len(content), 101)]
    found, _ = convert(gzip.compress(b"") + b"".join(members) + padding)
    np.testing.assert_array_equal(found, voxels)


def test_a_gzip_header_may_straddle_two_reads(convert):
    content = encode(RAMP)
    first, second = gzip.compress(content[:400]), gzip.compress(content[400:])
    named = second[:3] + b"\x18" + second[4:10] + b"name\0comment\0" + second[10:]
    for inside in (1, 5, 12, 18):
        padded = first.ljust(256 * 1024 - inside, b"\0")
        np.testing.assert_array_equal(convert(padded + named)[0], RAMP)


def test_output_is_one_gzip_member(voxhalo, tmp_path):
    voxels = np.random.default_rng(3).integers(0, 99, (200, 200, 150), np.int16)
    (tmp_path / "in.nii").write_bytes(encode(voxels))
    voxhalo("run", "in.nii", "-o", "out.nii.gz")
    member = zlib.decompressobj(wbits=31)
    content = member.decompress((tmp_path / "out.nii.gz").read_bytes())
    assert member.eof and not member.unused_data
    assert content[352:] == voxels.tobytes("F")


@pytest.mark.parametrize(
    "halves", [("a.hdr", "a.img"), ("a.HDR", "a.img.gz"), ("a.Hdr.GZ", "a.IMG")], ids=str
)
@pytest.mark.parametrize("kind", [nib.Nifti1Pair, nib.Nifti2Pair, nib.Spm2AnalyzeImage])
def test_a_pair_is_named_by_either_half(voxhalo, tmp_path, halves, kind):
    voxels = RAMP.astype(np.uint8)
    voxels[:3, 0, 0] = [0x1F, 0x8B, 8]  # Bare voxels that start like gzip.
    nib.save(kind(voxels, np.diag([-2, 3, 4, 1])), tmp_path / "b.hdr")
    for name, source in zip(halves, ("b.hdr", "b.img"), strict=True):
        pack = gzip.compress if name.lower().endswith(".gz") else bytes
        (tmp_path / name).write_bytes(pack((tmp_path / source).read_bytes()))
    for name in halves:
        voxhalo("run", name, "-o", "out.nii")
        np.testing.assert_array_equal(values(tmp_path / "out.nii"), voxels)
        assert nib.load(tmp_path / "out.nii").header.get_zooms() == (2, 3, 4)


def test_analyze_is_scaled_by_its_calibration(convert, tmp_path):
    header = nib.Spm2AnalyzeImage(RAMP, None).header
    header["scl_slope"], header["glmax"], header["cal_min"], header["cal_max"] = 0, 400, 10, 110
    (tmp_path / "in.img").write_bytes(RAMP.tobytes("F"))
    found, _ = convert(header.binaryblock, name="in.hdr")
    np.testing.assert_array_equal(found, values(tmp_path / "in.hdr"))
    assert found.min() == 10


def flip_byte(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


HUGE = encode(RAMP, dim=[3, 30000, 30000, 30000, 1, 1, 1, 1])
BAD_FILES = {
    "empty": (b"", "empty"),
    "text": (b"no image\n" * 99, "not a NIfTI"),
    "cut": (encode(RAMP)[:-1], "truncated"),
    "cut gzip": (gzip.compress(encode(RAMP))[:-3], "truncated"),
    "cut before gzip": (gzip.compress(encode(RAMP)[:-1]), "truncated"),
    "crc": (flip_byte(gzip.compress(encode(RAMP) + bytes(10**6)), -6), "CRC"),
    "terabytes": (HUGE, "claims"),
    "terabytes in gzip": (gzip.compress(HUGE), "claims"),
    "overflow": (encode(RAMP, nib.Nifti2Header, dim=[4, *[2**62] * 7]), "claims"),
    "rank": (encode(RAMP, dim=[3000, *[1] * 7]), "dim[0]"),
    "negative size": (encode(RAMP, dim=[3, 5, -7, 9, 1, 1, 1, 1]), "dim[2]"),
    "offset": (encode(RAMP, vox_offset=np.nan), "vox_offset"),
    "datatype": (encode(RAMP, datatype=77), "datatype 77"),
    "complex": (encode(RAMP.astype(np.complex64)), "complex"),
    "vector": (encode(np.ones((2, 2, 2, 1, 3), np.uint8)), "vector"),
    "dicom": (bytes(128) + b"DICM" + bytes(300), "dcm2niix"),
    "bare dicom": (struct.pack("<HHI", 8, 5, 10) + b"ISO_IR 100", "dcm2niix"),
}


@pytest.mark.parametrize("fault", BAD_FILES)
def test_bad_files_are_refused_by_cause(refuse, fault):
    content, cause = BAD_FILES[fault]
    assert cause in refuse(content)


def test_half_a_pair_is_refused(refuse):
    assert "a.img is missing" in refuse(encode(RAMP, magic=b"ni1")[:348], "a.hdr")
    assert "b.hdr is missing" in refuse(RAMP.tobytes(), "b.img")


def test_a_dicom_folder_is_answered_with_a_command(voxhalo, tmp_path):
    (tmp_path / "Ann's CT/series").mkdir(parents=True)
    (tmp_path / "Ann's CT/series/IM1").write_bytes(BAD_FILES["dicom"][0])
    message = voxhalo.fails("run", "Ann's CT", "-o", "out.nii", status=3)
    assert "dcm2niix -z y -o . 'Ann'\\''s CT'" in message


def test_the_output_may_be_the_input(voxhalo, tmp_path):
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(encode(RAMP)))
    voxhalo("run", "a.nii.gz", "threshold", "--lower", 100, "-o", "a.nii.gz")
    np.testing.assert_array_equal(values(tmp_path / "a.nii.gz"), RAMP >= 100)


def test_published_files_agree_with_nibabel(voxhalo, tmp_path, data):
    paths = [*data.glob("nifti-forms/*"), *data.glob("ct/*"), *data.glob("mri/*")]
    assert paths
    for path in sorted(paths):
        check_published_file(voxhalo, path, tmp_path / "out.nii.gz")


def check_published_file(voxhalo, path, output):
    source = nib.load(path)
    if source.get_data_dtype().kind == "c" or source.ndim > 4:
        cause = "vector voxels" if source.ndim > 4 else "complex voxels"
        assert cause in voxhalo.fails("run", path, "-o", output, status=3)
        return
    voxhalo("run", path, "-o", output)
    found = values(output)
    if source.get_data_dtype().names:
        expected = luma(source.dataobj.get_unscaled())
    else:
        expected = source.get_fdata()
    if found.dtype == np.float32:
        expected = expected.astype(np.float32)
    assert found.shape == expected.shape
    np.testing.assert_array_equal(found, expected)
    assert nib.load(output).header.get_zooms()[:3] == source.header.get_zooms()[:3]
    if isinstance(source, nib.Nifti1Pair):
        header = raw_header(source.file_map.get("header", source.file_map["image"]).filename)
        assert_same_geometry(raw_header(output), header)
        if header["qform_code"] or header["sform_code"]:
            np.testing.assert_allclose(
                voxhalo.json("info", path)["affine"], source.affine, atol=1e-4
            )
