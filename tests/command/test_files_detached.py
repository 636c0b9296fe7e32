"""The data files of .nhdr and .mhd headers: where they may lie, and who may replace them."""

import numpy as np
import pytest
import SimpleITK as sitk
from cohorts import MASK, REPORT, statuses
from images import load, save
from numpy.testing import assert_array_equal
from text_headers import RAW, VOXELS, itk_voxels, mha_bytes, nrrd_bytes


@pytest.fixture(params=[".nhdr", ".mhd"])
def ending(request):
    return request.param


@pytest.fixture
def header(ending):
    """Gives the bytes of a header that names a data file."""
    if ending == ".mhd":
        return lambda name: mha_bytes(file=name, data=b"")
    return lambda name: nrrd_bytes(data_file=name, data=b"")


@pytest.fixture
def case(tmp_path):
    """A folder for headers. There is a data file in it, under it and beside it."""
    for folder in ("case/sub", "case2"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("case/a b.raw", "case/sub/a.raw", "case2/a.raw"):
        (tmp_path / name).write_bytes(RAW)
    (tmp_path / "case/inner.raw").symlink_to("sub/a.raw")
    (tmp_path / "case/outer.raw").symlink_to("../case2/a.raw")
    (tmp_path / "case/door").symlink_to("../case2")
    return tmp_path / "case"


@pytest.mark.parametrize(
    "name", ["a b.raw", "./sub/a.raw", "sub/../a b.raw", "inner.raw", "{}/a b.raw"]
)
def test_data_may_lie_in_or_under_the_folder(voxhalo, tmp_path, case, header, name):
    (case / "h").write_bytes(header(name.format(case)))
    (tmp_path / "link").symlink_to("case")
    voxhalo("run", "link/h", "-o", "out.nii")
    assert_array_equal(load(tmp_path / "out.nii"), VOXELS)


@pytest.mark.parametrize(
    "name", ["../case2/a.raw", "{}2/a.raw", "outer.raw", "door/a.raw", "door/../case2/a.raw"]
)
def test_data_elsewhere_are_refused(voxhalo, case, header, name):
    (case / "h").write_bytes(header(name.format(case)))
    assert "outside the header's folder" in voxhalo.fails("info", "case/h", status=3)


def test_a_linked_header_may_have_linked_data_in_its_own_dataset(voxhalo, tmp_path, header):
    for name, content in (("a.h", header("a.raw")), ("a.raw", RAW)):
        stored = tmp_path / f"set/.git/annex/objects/{name}/key"
        stored.parent.mkdir(parents=True)
        stored.write_bytes(content)
        (tmp_path / "set/case").mkdir(exist_ok=True)
        (tmp_path / "set/case" / name).symlink_to(f"../.git/annex/objects/{name}/key")
    assert voxhalo.json("info", "set/case/a.h")["max"] == VOXELS.max()
    stored.rename(tmp_path / "private")
    stored.symlink_to(tmp_path / "private")
    assert "outside" in voxhalo.fails("info", "set/case/a.h", status=3)


def test_missing_data_are_named(voxhalo, tmp_path, header):
    (tmp_path / "h").write_bytes(header("a.raw"))
    assert "a.raw is missing" in voxhalo.fails("info", "h", status=3)


def test_raw_data_may_start_like_gzip(voxhalo, tmp_path, header):
    (tmp_path / "h").write_bytes(header("a.gz"))
    (tmp_path / "a.gz").write_bytes(b"\x1f\x8b\x08" + bytes(117))
    assert voxhalo.json("info", "h")["max"] == 8


@pytest.mark.parametrize("stem", ["LIST", " a b", "é", "=a"])
def test_an_odd_name_is_written_so_that_others_find_the_data(voxhalo, tmp_path, ending, stem):
    save(tmp_path / "in.nii", VOXELS)
    voxhalo("run", "in.nii", "-o", stem + ending)
    assert_array_equal(itk_voxels(sitk.ReadImage(tmp_path / (stem + ending))), VOXELS)
    assert voxhalo.json("info", stem + ending)["max"] == VOXELS.max()


def test_outputs_that_could_not_be_read_are_refused(voxhalo, tmp_path, case, ending):
    save(tmp_path / "in.nii", VOXELS)
    assert "%" in voxhalo.fails("run", "in.nii", "-o", f"a%d{ending}", status=2)
    assert "link" in voxhalo.fails("run", "in.nii", "-o", f"case/outer{ending}", status=3)


def test_two_outputs_cannot_share_a_data_file(voxhalo, tmp_path):
    save(tmp_path / "in.nii", VOXELS)
    assert "x.mhd" in voxhalo.fails("run", "in.nii", "save", "x.nhdr", "-o", "x.mhd", status=2)


@pytest.mark.parametrize("other", ["y.nhdr", "x.mha", "x.v2.MHD"])
def test_the_data_of_another_header_are_not_replaced(voxhalo, tmp_path, header, ending, other):
    save(tmp_path / "in.nii", VOXELS + 1)
    (tmp_path / other).write_bytes(header("x.raw"))
    (tmp_path / "x.raw").write_bytes(RAW)
    assert other in voxhalo.fails("run", "in.nii", "-o", f"x{ending}", status=3)
    assert (tmp_path / "x.raw").read_bytes() == RAW
    (tmp_path / other).unlink()
    voxhalo("run", "in.nii", "-o", f"x{ending}")
    assert (tmp_path / "x.raw").read_bytes() == (VOXELS + 1).tobytes("F")


def test_a_header_is_not_written_again_if_another_shares_its_data(
    voxhalo, tmp_path, header, ending
):
    save(tmp_path / "in.nii", VOXELS)
    for _ in range(2):
        voxhalo("run", "in.nii", "-o", f"x{ending}")
    (tmp_path / f"y{ending}").write_bytes(header("x.raw"))
    assert f"y{ending}" in voxhalo.fails("run", "in.nii", "-o", f"x{ending}", status=3)


def test_a_failed_run_leaves_neither_file(voxhalo, tmp_path, ending):
    save(tmp_path / "in.nii", VOXELS)
    assert "negative" in voxhalo.fails(
        "run", "in.nii", "save", f"x{ending}", "-o", "x.seg.nrrd", status=3
    )


def test_a_batch_resumes_by_the_data_files(voxhalo, tmp_path, header, ending):
    inputs = [f"a{ending}", "b.header", "c.seg.nrrd"]
    for name in inputs[:2]:
        (tmp_path / name).write_bytes(header(f"{name}.voxels"))
        (tmp_path / f"{name}.voxels").write_bytes(RAW)
    (tmp_path / inputs[2]).write_bytes(nrrd_bytes())
    words = ["batch", *inputs, "--", *MASK, "-o", "out/{stem}" + ending, *REPORT, "--resume"]
    assert statuses(voxhalo.json(*words)) == ["ok"] * 3
    assert statuses(voxhalo.json(*words)) == ["skipped"] * 3
    for name in inputs[:2]:
        (tmp_path / f"{name}.voxels").write_bytes((-VOXELS).tobytes("F"))
    assert statuses(voxhalo.json(*words)) == ["ok", "ok", "skipped"]
    (tmp_path / "out/c.raw").unlink()
    assert statuses(voxhalo.json(*words)) == ["skipped", "skipped", "ok"]
    for stem, voxels in (("a", -VOXELS), ("c", VOXELS)):
        found = itk_voxels(sitk.ReadImage(tmp_path / f"out/{stem}{ending}"))
        assert_array_equal(found, np.uint8(voxels >= 100))
