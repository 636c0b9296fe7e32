"""Small files that claim or inflate to far too much: each must cost little time and memory."""

import functools
import gzip
import os
import resource
import struct
import zlib

import nibabel as nib
import numpy as np
import pytest
from headers import RAMP, encode
from images import load
from png_bytes import END, chunk, header, pixels

pytestmark = pytest.mark.usefixtures("no_gpu")

MIB, GIB = 1 << 20, 1 << 30
BLOCK = 8 * MIB
COMMANDS = [
    "run IN median -o out.nii",
    "run IN threshold --lower 1 -o out.nii.gz --threads 1",
    "run IN threshold --lower 1 -o out.nii.gz --threads 2",
    "run IN label -o out.nii",
    "info IN",
    "stats IN",
    "compare IN IN",
    "view IN -o out.png",
]


@functools.cache
def deflated_block():
    packer = zlib.compressobj(wbits=-15)
    return packer.compress(bytes(BLOCK)) + packer.flush(zlib.Z_FULL_FLUSH)


def zlib_zeros(count):
    last = zlib.compress(bytes(count % BLOCK))
    return (
        last[:2]
        + deflated_block() * (count // BLOCK)
        + last[2:-4]
        + struct.pack(">HH", count % 65521, 1)
    )


def gzip_zeros(count):
    """Many members, since the checksum of one would take seconds."""
    return gzip.compress(bytes(BLOCK)) * (count // BLOCK) + gzip.compress(bytes(count % BLOCK))


def nifti_start(*size, kind=nib.Nifti1Header, **fields):
    dim = [len(size), *size, *[1] * (7 - len(size))]
    return encode(np.zeros(1, np.uint8), kind, dim=dim, **fields)[:-1]


def black_png(width, height, bits=8):
    stream = zlib_zeros((width * bits // 8 + 1) * height)
    return header(width, height, bits) + chunk(b"IDAT", stream) + END


def overfull_png(width, count):
    return header(width, 1) + chunk(b"IDAT", zlib_zeros(count)) + END


HUGE, LARGE = (30000, 30000, 30000), (2048, 2048, 1024)
PAIR = {"magic": b"ni1", "vox_offset": 0}
# The exit status, the cause, and the files, of which the first, or its folder, is the input.
BOMBS = {
    "terabytes": (3, "claims", lambda: {"a.nii": nifti_start(*HUGE) + bytes(99)}),
    "terabytes in gzip": (
        3,
        "claims",
        lambda: {"a.nii.gz": gzip.compress(nifti_start(*HUGE)) + gzip_zeros(GIB)},
    ),
    "terabytes in nifti-2": (
        3,
        "claims",
        lambda: {"a.nii": nifti_start(2**50, kind=nib.Nifti2Header)},
    ),
    "terabytes in a pair": (
        3,
        "claims",
        lambda: {"a.hdr": nifti_start(*HUGE, **PAIR), "a.img": bytes(99)},
    ),
    "honest gzip": (
        4,
        "out of memory",
        lambda: {"a.nii.gz": gzip.compress(nifti_start(*LARGE)) + gzip_zeros(4 * GIB)},
    ),
    "honest gzip pair": (
        4,
        "out of memory",
        lambda: {"a.img.gz": gzip_zeros(4 * GIB), "a.hdr": nifti_start(*LARGE, **PAIR)},
    ),
    "zeros after the voxels": (
        3,
        "128 MiB",
        lambda: {"a.nii.gz": gzip.compress(encode(RAMP)) + gzip_zeros(8 * GIB)},
    ),
    "zeros before the voxels": (
        3,
        "vox_offset",
        lambda: {
            "a.nii.gz": gzip.compress(nifti_start(2, 2, vox_offset=8 * GIB))
            + gzip_zeros(8 * GIB + 4 - 352)
        },
    ),
    "a pair's extension": (
        3,
        "128 MiB",
        lambda: {
            "a.hdr.gz": gzip.compress(nifti_start(2, 2, **PAIR)) + gzip_zeros(8 * GIB),
            "a.img": bytes(4),
        },
    ),
    "png of terabytes": (3, "claims", lambda: {"a.png": header(10**6, 10**6) + pixels([0]) + END}),
    "honest png": (4, "out of memory", lambda: {"a.png": black_png(65536, 65536)}),
    "honest png of bits": (4, "out of memory", lambda: {"a.png": black_png(65536, 65536, 1)}),
    "honest png row": (4, "out of memory", lambda: {"a.png": black_png(600 * MIB, 1)}),
    "surplus rows": (3, "Too much", lambda: {"a.png": overfull_png(2, 4 * GIB)}),
    "surplus after a long row": (3, "Too much", lambda: {"a.png": overfull_png(BLOCK, 4 * GIB)}),
    "honest slices": (
        4,
        "out of memory",
        lambda: dict.fromkeys(map("a/{}.png".format, range(200)), black_png(4096, 4096)),
    ),
    "surplus in slices": (
        3,
        "Too much",
        lambda: dict.fromkeys(map("a/{}.png".format, range(200)), overfull_png(2, 64 * MIB)),
    ),
}


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return next(iter(files)).split("/")[0]


def confined(voxhalo):
    # Each thread's stack and heap take address space too.
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return voxhalo.under("taskset", "--cpu-list", cores, "prlimit", f"--as={GIB}", "--cpu=5")


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_confined(voxhalo, command, name, status):
    start = processor_seconds()
    done = confined(voxhalo)(*command.replace("IN", name).split(), status=status)
    assert processor_seconds() - start < 1, command
    return done.stderr


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_within_a_second_and_a_gibibyte(voxhalo, tmp_path, bomb):
    status, cause, make_files = BOMBS[bomb]
    name = lay_out(tmp_path, make_files())
    before = sorted(tmp_path.iterdir())
    for command in COMMANDS:
        message = run_confined(voxhalo, command, name, status)
        assert "error: a" in message and cause in message, command
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    ("kind", "start"), [(b"zTXt", b"a\0\0"), (b"iTXt", b"a\0\1\0\0\0"), (b"iCCP", b"a\0\0")]
)
@pytest.mark.parametrize(("count", "size"), [(1, 4 * GIB), (900, 7 * MIB)])
def test_text_and_profiles_are_never_inflated(voxhalo, tmp_path, kind, start, count, size):
    bombs = chunk(kind, start + zlib_zeros(size)) * count
    (tmp_path / "a.png").write_bytes(header(2, 1) + bombs + pixels([0, 7]) + bombs + END)
    for command in COMMANDS:
        assert run_confined(voxhalo, command, "a.png", 0) == ""
    assert load(tmp_path / "out.nii").tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.nii.gz", gzip.compress(nifti_start(1000, 1000, 1000) + bytes(9))),
        ("a.png", header(30000, 30000) + pixels([0]) + END),
        ("b.png", header(16000, 16000, 8, 2, True) + pixels([0]) + END),
    ],
    ids=["gzip", "png", "interlaced colour"],
)
def test_memory_that_a_file_does_not_fill_is_not_touched(voxhalo, tmp_path, name, start):
    """The padding makes the claim possible, so it is only found out while reading."""
    (tmp_path / name).write_bytes(start + bytes(MIB))
    for command in COMMANDS:
        assert voxhalo.peak_mib(*command.replace("IN", name).split(), status=3) < 64, command


def test_a_sparse_image_of_over_2_to_the_31_voxels_is_no_bomb(voxhalo, tmp_path):
    size = (2048, 2048, 513)
    content = (
        gzip.compress(nifti_start(*size)) + gzip_zeros(np.prod(size) - 1) + gzip.compress(b"\7")
    )
    (tmp_path / "a.nii.gz").write_bytes(content)
    done = voxhalo("run", "a.nii.gz", "threshold", "--lower", 7, "-o", "out.nii.gz", "--threads", 1)
    assert done.stdout == "threshold: voxels 1\n"
