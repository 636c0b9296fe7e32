"""Large gzip and zlib inputs, which several threads inflate at once."""

import gzip
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from conversions import convert, flip_byte, refuse
from headers import encode
from images import load
from text_headers import mha_bytes, nrrd_bytes

VOXELS = np.random.default_rng(5).normal(0, 15, (160, 160, 200)).astype("<i2")
RAW, CONTENT = VOXELS.tobytes("F"), encode(VOXELS)
PACKED = gzip.compress(CONTENT, 1)
MASK = ("median", "threshold", "--lower", 3)
MANY = ("--threads", 16, "--device", "cpu")


def read_calls():
    """Those of this process and of its finished children."""
    counts = Path("/proc/self/io")
    if not counts.exists():
        pytest.skip("this kernel does not count calls to read")
    return int(re.search(r"syscr: (\d+)", counts.read_text())[1])


def is_split(voxhalo, *words, files=1):
    """One thread reads 256 KiB at a time, and several read 64 KiB each."""
    before = read_calls()
    voxhalo(*words)
    return read_calls() - before > files * len(PACKED) / 2**16


def in_members(size):
    return b"".join(
        gzip.compress(CONTENT[at : at + size], 1) for at in range(0, len(CONTENT), size)
    )


FILES = {
    "one member": lambda: PACKED,
    "bgzip": lambda: in_members(65280),
    "padded members": lambda: gzip.compress(CONTENT[:-99], 1) + bytes(9) + gzip.compress(RAW[-99:]),
    "header alone": lambda: gzip.compress(CONTENT[: -len(RAW)]) + gzip.compress(RAW, 1) + b"rest",
    "nrrd": lambda: nrrd_bytes(data=gzip.compress(RAW, 1), sizes="160 160 200", encoding="gzip"),
    "metaimage": lambda: mha_bytes(
        data=zlib.compress(RAW, 1), DimSize="160 160 200", CompressedData="True"
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_format_is_inflated_in_parallel(voxhalo, tmp_path, kind):
    (tmp_path / "in").write_bytes(FILES[kind]())
    assert is_split(voxhalo, "run", "in", *MANY, "-o", "out.nii")
    np.testing.assert_array_equal(load(tmp_path / "out.nii"), VOXELS)


def test_the_threads_change_no_byte(voxhalo, tmp_path):
    (tmp_path / "in.nii").write_bytes(CONTENT)
    voxhalo("run", "in.nii", *MASK, "-o", "plain.nii.gz")
    voxhalo("run", "in.nii", "-o", "own.nii.gz")
    for threads in 1, 2, 3, 16:
        words = ("run", "own.nii.gz", *MASK, "--threads", threads, "-o", "out.nii.gz")
        assert is_split(voxhalo, *words) == (threads > 2)
        assert (tmp_path / "out.nii.gz").read_bytes() == (tmp_path / "plain.nii.gz").read_bytes()


def test_one_volume_is_taken_from_among_others(voxhalo):
    volumes = VOXELS.reshape(160, 160, 50, 4)
    found, _ = convert(voxhalo, gzip.compress(encode(volumes), 1), "--volume", 2, *MANY)
    np.testing.assert_array_equal(found, volumes[..., 2])


def test_a_stream_without_block_starts_is_still_read(voxhalo):
    packer = zlib.compressobj(1, wbits=31, strategy=zlib.Z_FIXED)
    content = packer.compress(CONTENT) + packer.flush()
    found, _ = convert(voxhalo, content, "threshold", "--lower", 3, "--threads", 3)
    np.testing.assert_array_equal(found, VOXELS >= 3)


@pytest.mark.parametrize("steps", [(), MASK], ids=["whole", "slabs"])
def test_damage_is_refused(voxhalo, steps):
    words = (*steps, "--threads", 4)
    assert "truncated" in refuse(voxhalo, PACKED[:-100_000], *words)
    assert "wrong CRC" in refuse(voxhalo, flip_byte(PACKED, len(PACKED) - 6), *words)
    assert "damaged" in refuse(voxhalo, flip_byte(PACKED, len(PACKED) // 2), *words)


def test_a_batch_splits_files_only_if_it_has_threads_to_spare(voxhalo, tmp_path):
    names = [f"{number}.nii.gz" for number in range(6)]
    for name in names:
        (tmp_path / name).write_bytes(PACKED)
    words = ("batch", *names, "--", *MASK, "--threads", 4, "--device", "cpu")
    assert not is_split(voxhalo, *words, "-o", "full/{name}.nii.gz", files=6)
    assert is_split(voxhalo, *words, "-o", "spare/{name}.nii.gz", "--jobs", 1, files=6)


def test_memory_does_not_grow_with_the_file(voxhalo, tmp_path):
    peaks = []
    for copies in 2, 10:
        header = nrrd_bytes(data=b"", sizes=f"160 160 {200 * copies}", encoding="gzip")
        (tmp_path / "in.nrrd").write_bytes(header + gzip.compress(RAW, 1) * copies)
        words = ("run", "in.nrrd", *MASK, "--threads", 3, "--device", "cpu", "-o", "out.nii")
        peaks.append(voxhalo.peak_mib(*words))
    assert peaks[1] < peaks[0] + 15
