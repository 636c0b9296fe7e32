"""Cut, corrupt and absurd files: each is refused in one line, within a second and a gibibyte."""

import functools
import random
import struct
import subprocess
import zlib

import numpy as np
import pytest
from dicom_reading import needs_samples, right_results
from dicom_series import (
    COMPRESSED,
    SYNTAXES,
    compress,
    encode,
    frames_of,
    make_enhanced,
    make_series,
    scan,
    write_series,
)
from test_files_bombs import BLOCK, GIB, deflated_block, processor_seconds

pytestmark = pytest.mark.usefixtures("no_gpu")

VOXELS = scan((37, 34, 3))
# A shell sets the limits, since forking this large process would take longer than the run.
CONFINED = ["sh", "-c", 'ulimit -v 1048576 && ulimit -t 5 && exec "$@"', "sh"]
PIXEL_DATA = b"\xe0\x7f\x10\x00"


def attempt(voxhalo, path):
    """Gives the error, which is empty if the file is read."""
    start = processor_seconds()
    line = [*CONFINED, *voxhalo.line("info", path, "--threads", 2)]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60)
    assert processor_seconds() - start < 1
    if done.returncode == 0 and "DICOM series" in done.stdout:
        return done.stdout
    assert done.returncode in (0, 3), done.stderr
    lines = [line for line in done.stderr.splitlines() if not line.startswith("voxhalo: note:")]
    assert [line[:15] for line in lines] == ["voxhalo: error:"] * bool(done.returncode)
    return "".join(lines)


def cuts(size):
    """Thirty lengths, most of them in the header."""
    lengths = random.Random(size)
    return [0, 100, 132, size - 1, size - 8, *lengths.sample(range(133, min(size, 900)), 17)] + [
        lengths.randrange(size) for _ in range(8)
    ]


@pytest.mark.parametrize("kind", [*SYNTAXES, "enhanced"])
def test_a_cut_file_is_refused_alone_and_anywhere_in_a_folder(voxhalo, study, kind):
    if kind == "enhanced":
        images = make_series(scan((37, 34, 3, 3)))
        paths = [study / f"{volume}" for volume in range(3)]
        for volume, path in enumerate(paths):
            path.write_bytes(encode(make_enhanced(images[3 * volume :][:3]), "RLE"))
    else:
        paths = write_series(study, VOXELS, syntax=kind)
    for turn, length in enumerate(cuts(min(path.stat().st_size for path in paths) - 1)):
        path = paths[turn % 3]
        content = path.read_bytes()
        path.write_bytes(content[:length])
        assert str(path) in attempt(voxhalo, study if turn % 4 else path), length
        path.write_bytes(content)


@needs_samples
def test_cut_samples_are_refused(voxhalo, study, sample):
    choices = random.Random(0)
    names = [name for name in right_results() if name.startswith(("ct_encodings", "odd_pixels"))]
    for name in names:
        content = next(sample(name).iterdir()).read_bytes()
        for length in [choices.randrange(2000), choices.randrange(len(content) - 1)]:
            (study / "cut").write_bytes(content[:length])
            assert attempt(voxhalo, study / "cut"), (name, length)


@pytest.mark.parametrize("syntax", COMPRESSED)
def test_changed_bytes_in_a_stream_do_no_harm(voxhalo, study, syntax):
    """Most streams have no checksum, so only some of the changes are noticed."""
    image, changes = make_series(VOXELS)[0], random.Random(0)
    sound = compress(frames_of(image)[0], syntax)
    errors = []
    for turn in range(30):
        stream = bytearray(sound)
        for _ in range(3):
            stream[changes.randrange(len(stream) if turn % 2 else 120)] = changes.randrange(256)
        (study / "a").write_bytes(encode(image, syntax, [bytes(stream)]))
        errors.append(attempt(voxhalo, study))
    assert any(errors) and all("damaged pixel data" in error for error in errors if error)


@needs_samples
def test_markers_within_the_blocks_of_htj2k_are_refused(voxhalo, study, sample):
    content = next(sample("ct_encodings/htj2k").iterdir()).read_bytes()
    for start in range(content.rindex(b"\xff\x93") + 99, len(content) - 400, 300):
        (study / "a").write_bytes(content[:start] + b"\xff" * 300 + content[start + 300 :])
        assert "damaged pixel data" in attempt(voxhalo, study)


@pytest.mark.parametrize("syntax", ["explicit", "deflated", *COMPRESSED])
@pytest.mark.parametrize(
    "claim",
    [
        {"Rows": 65535, "Columns": 65535},
        {"Rows": 0},
        {"NumberOfFrames": 2**31 - 1},
        {"NumberOfFrames": 2},
        {"SamplesPerPixel": 65535},
    ],
    ids=str,
)
def test_an_absurd_size_is_refused(voxhalo, study, syntax, claim):
    streams = [compress(VOXELS[..., 0].T.view("u2"), syntax)] if syntax in COMPRESSED else None
    (study / "a").write_bytes(encode(make_series(VOXELS, **claim)[0], syntax, streams))
    assert "the DICOM file" in attempt(voxhalo, study)


def test_jpeg_2000_of_more_tiles_than_bytes_is_refused(voxhalo, study):
    rows = np.zeros((255, 255), "uint16")
    stream = bytearray(compress(rows, "JPEG 2000"))
    struct.pack_into(">II", stream, 24, 1, 1)
    (study / "a").write_bytes(encode(make_series(rows)[0], "JPEG 2000", [bytes(stream)]))
    assert "damaged pixel data" in attempt(voxhalo, study)
    assert voxhalo.peak_mib("info", "study", status=3) < 64


def test_deeply_nested_sequences_are_refused(voxhalo, study):
    opening = struct.pack("<HH2s2xiHHi", 0x40, 0x275, b"SQ", -1, 0xFFFE, 0xE000, -1)
    content = encode(make_series(VOXELS)[0])
    (study / "a").write_bytes(content.replace(PIXEL_DATA, opening * 100000 + PIXEL_DATA, 1))
    assert "nested too deeply" in attempt(voxhalo, study)


@functools.cache
def deflated_parts():
    """The plain start of a deflated file, its attributes, and its pixel data."""
    content = encode(make_series(VOXELS)[0], "deflated")
    start = 144 + struct.unpack_from("<I", content, 140)[0]
    attributes, tag, pixels = zlib.decompress(content[start:], -15).partition(PIXEL_DATA)
    return content[:start], attributes, tag + pixels


@pytest.mark.parametrize("place", ["after the pixels", "as the pixels", "in a value", "as tags"])
def test_a_deflate_bomb_is_refused(voxhalo, study, place):
    start, attributes, pixels = deflated_parts()
    before = {
        "after the pixels": pixels,
        "as the pixels": PIXEL_DATA + struct.pack("<2s2xI", b"OW", 2 * GIB),
        "in a value": struct.pack("<HH2s2xI", 0x42, 0x11, b"OB", 2 * GIB),
        "as tags": b"",
    }[place]
    packer = zlib.compressobj(wbits=-15)
    start += packer.compress(attributes + before) + packer.flush(zlib.Z_FULL_FLUSH)
    (study / "a").write_bytes(start + deflated_block() * (2 * GIB // BLOCK) + packer.flush())
    assert "the DICOM file" in attempt(voxhalo, study)


def test_a_header_that_ends_in_zeros_is_refused(voxhalo, study):
    """A copy that set the length first and then failed leaves this."""
    with open(study / "a", "wb") as file:
        file.write(encode(make_series(VOXELS)[0]).partition(PIXEL_DATA)[0])
        file.truncate(200 << 20)
    assert "the DICOM file" in attempt(voxhalo, study)


def test_functional_groups_that_have_lost_their_type_are_refused(voxhalo, study):
    content = encode(make_enhanced(make_series(VOXELS, RescaleIntercept=-1024)))
    (study / "a").write_bytes(content.replace(b"\x00\x52\x29\x92SQ", b"\x00\x52\x29\x92UN"))
    assert "lost their type" in attempt(voxhalo, study)
