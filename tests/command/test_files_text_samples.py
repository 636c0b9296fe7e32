"""Published NRRD and MetaImage files, and files that are cut short."""

import bz2
import gzip
import json
import zlib

import numpy as np
import pytest
from images import load
from numpy.testing import assert_allclose
from text_headers import RAW, VOXELS, mha_bytes, nrrd_bytes


@pytest.fixture
def samples(data):
    if not (data.parent / "formats/expected.json").exists():
        pytest.skip("the samples of formats are missing")
    return data.parent / "formats"


def assert_right(voxhalo, path, right):
    voxhalo("run", path, "-o", "out.nii")
    voxels, found = load(voxhalo.folder / "out.nii").astype(float), voxhalo.json("info", path)
    assert found["size"] == [*right["size"], 1, 1][:3]
    assert found["volumes"] == np.prod(right["size"][3:]) * right.get("components", 1)
    assert_allclose(voxels.sum(), right["sum"], rtol=1e-7)
    if "weighted_sum" in right:
        first = voxels.reshape(*found["size"], -1)[..., : right["components"]].sum(-1)
        i, j, k = np.indices(first.shape)
        assert_allclose((first * (1 + i + 2 * j + 3 * k)).sum(), right["weighted_sum"], rtol=1e-7)
    if "axes" in right:
        affine, rank = np.array(found["affine"]), len(right["axes"])
        steps = np.transpose(right["axes"]) * right["spacing"][:rank]
        assert_allclose(affine[:rank, :rank], steps, atol=1e-5)
        assert_allclose(affine[:rank, 3], right["origin"], atol=1e-5)


@pytest.mark.parametrize("folder", ["nrrd/", "metaimage/"])
def test_published_samples(voxhalo, samples, folder):
    expected = json.loads((samples / "expected.json").read_text())
    names = [name for name in expected if name.startswith(folder)]
    assert names
    for name in names:
        if expected[name]["right"]:
            assert_right(voxhalo, samples / name, *expected[name]["right"])
        else:
            voxhalo.fails("info", samples / name, status=3)


WHOLE_FILES = {
    "raw": nrrd_bytes(),
    "gzip": nrrd_bytes(encoding="gzip", data=gzip.compress(RAW)),
    "at the end of gzip": nrrd_bytes(
        encoding="gzip", byte_skip=-1, data=gzip.compress(b"abc" + RAW)
    ),
    "bzip2": nrrd_bytes(encoding="bzip2", data=bz2.compress(RAW)),
    "text": nrrd_bytes(encoding="text", data=b"%d\n" * 60 % tuple(VOXELS.ravel("F"))),
    "hex": nrrd_bytes(encoding="hex", data=RAW.hex().encode()),
    "mha": mha_bytes(),
    "channels": mha_bytes(
        DimSize="5 4 1", ElementNumberOfChannels=3, CompressedData=True, data=zlib.compress(RAW)
    ),
}


@pytest.mark.parametrize("kind", WHOLE_FILES)
def test_a_file_that_is_cut_short_is_refused(voxhalo, tmp_path, kind):
    content = WHOLE_FILES[kind]
    (tmp_path / "in").write_bytes(content)
    assert voxhalo.json("info", "in")["max"] == VOXELS.max()
    limited = voxhalo.under("prlimit", f"--as={1 << 30}", "--cpu=1")
    for size in [
        *range(1, len(content), len(content) // 20),
        *range(len(content) - 10, len(content)),
    ]:
        (tmp_path / "in").write_bytes(content[:size])
        assert limited.fails("info", "in", "--threads", 2, status=3).count("\n") == 1
