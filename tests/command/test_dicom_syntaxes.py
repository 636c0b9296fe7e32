"""Each transfer syntax, and the odd ways in which writers use them."""

import io
import struct

import numpy as np
import pytest
from dicom_reading import assert_reads, read, refusal
from dicom_series import (
    COMPRESSED,
    SYNTAXES,
    compress,
    encode,
    frames_of,
    item,
    make_enhanced,
    make_series,
    pillow_stream,
    scan,
    write_images,
    write_series,
)
from images import blobs
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

VOXELS = scan((37, 34, 3))
JPEGS = ["JPEG", "JPEG-LS", "JPEG 2000"]


def write_streams(study, voxels, syntax, make_stream, **attributes):
    whole = make_enhanced(make_series(voxels, **attributes))
    (study / "scan").write_bytes(encode(whole, syntax, list(map(make_stream, frames_of(whole)))))


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize("dtype", ["int16", "uint8"])
def test_slices_and_frames_on_any_number_of_threads(voxhalo, study, syntax, dtype):
    voxels = scan(VOXELS.shape, dtype)
    write_series(study / "classic", voxels, syntax=syntax)
    write_images(study / "enhanced", [make_enhanced(make_series(voxels))], syntax)
    for path in study.iterdir():
        for threads in [1, 4]:
            assert assert_reads(voxhalo, voxels, "--threads", threads, path=path) == ""


def test_the_slices_of_a_series_may_differ_in_syntax(voxhalo, study):
    voxels = scan((37, 33, len(SYNTAXES)))
    for image, syntax in zip(make_series(voxels), SYNTAXES, strict=True):
        write_images(study, [image], syntax, [syntax])
    assert_reads(voxhalo, voxels)


@pytest.mark.parametrize("syntax", ["explicit", "implicit"])
@pytest.mark.parametrize("has_meta", [True, False])
def test_a_file_needs_no_preamble(voxhalo, study, syntax, has_meta):
    for path in write_series(study, VOXELS, syntax=syntax):
        content = path.read_bytes()[132:]
        path.write_bytes(content[0 if has_meta else 12 + struct.unpack_from("<I", content, 8)[0] :])
    assert_reads(voxhalo, VOXELS)


@pytest.mark.parametrize("syntax", JPEGS)
@pytest.mark.parametrize("has_table", [True, False])
def test_a_frame_may_span_fragments(voxhalo, study, syntax, has_table):
    whole = make_enhanced(make_series(VOXELS))
    write_images(study, [whole], syntax, fragments_per_frame=3, has_bot=has_table)
    assert_reads(voxhalo, VOXELS)


@pytest.mark.parametrize("syntax", ["implicit", "explicit", "JPEG-LS"])
def test_an_icon_is_not_the_image(voxhalo, study, syntax):
    icon = item(Rows=4, Columns=4, BitsAllocated=8, PixelData=bytes(16))
    if syntax in COMPRESSED:
        icon.add_new("PixelData", "OB", encapsulate([compress(np.zeros((4, 4), "u1"), syntax)]))
        icon["PixelData"].is_undefined_length = True
    write_series(study, VOXELS, syntax=syntax, IconImageSequence=[icon])
    assert_reads(voxhalo, VOXELS)


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
@pytest.mark.parametrize("is_signed", [False, True])
def test_the_header_gives_the_sign_of_jpeg_2000(voxhalo, study, dtype, is_signed):
    def make_stream(rows):
        return pillow_stream(rows, "JPEG2000", no_jp2=True, signed=is_signed)

    write_streams(study, VOXELS.view(dtype), "JPEG 2000", make_stream)
    assert_reads(voxhalo, VOXELS.view(dtype))


def test_jpeg_2000_may_be_tiled_and_wrapped_in_jp2(voxhalo, study):
    voxels = scan(VOXELS.shape, "uint8")
    write_streams(
        study, voxels, "JPEG 2000", lambda rows: pillow_stream(rows, "JPEG2000", tile_size=(16, 16))
    )
    assert_reads(voxhalo, voxels)


def test_lossy_jpeg_is_within_a_grey_level_of_pillow(voxhalo, study):
    voxels = blobs((37, 33, 1), "uint8")
    stream = pillow_stream(voxels[..., 0].T, "JPEG")
    write_streams(study, voxels, uid.JPEGBaseline8Bit, lambda _: stream)
    expected = np.asarray(Image.open(io.BytesIO(stream))).T
    np.testing.assert_allclose(read(voxhalo)[0].squeeze().astype(int), expected, atol=1)


@pytest.mark.parametrize("syntax", COMPRESSED)
@pytest.mark.parametrize("lost", [4, 400])
def test_a_short_stream_in_a_whole_file_is_refused(voxhalo, study, syntax, lost):
    write_streams(study, VOXELS, syntax, lambda rows: compress(rows, syntax)[:-lost])
    assert "damaged pixel data" in refusal(voxhalo)


@pytest.mark.parametrize("syntax", JPEGS)
def test_an_end_marker_does_not_excuse_a_short_stream(voxhalo, study, syntax):
    write_streams(study, VOXELS, syntax, lambda rows: compress(rows, syntax)[:-400] + b"\xff\xd9")
    assert "damaged pixel data" in refusal(voxhalo)


@pytest.mark.parametrize("syntax", COMPRESSED)
@pytest.mark.parametrize("rows", [33, 35])
def test_a_stream_of_another_size_is_refused(voxhalo, study, syntax, rows):
    write_streams(study, VOXELS, syntax, lambda _: compress(scan((rows, 37), "uint16"), syntax))
    assert "damaged pixel data" in refusal(voxhalo)


def test_video_is_refused_with_a_command(voxhalo, study):
    write_streams(study, VOXELS, uid.MPEG2MPML, bytes)
    message = refusal(voxhalo)
    assert "transfer syntax" in message and "dcm2niix" in message
