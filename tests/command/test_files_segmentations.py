"""3D Slicer's .seg.nrrd, and label names in NRRD."""

import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from conversions import convert
from images import load, refusal, save
from numpy.testing import assert_allclose, assert_array_equal
from text_headers import OBLIQUE, VOXELS, itk_affine, itk_voxels, nrrd_bytes

LABELS = np.array([0, 1, 5, 300], "int16")[VOXELS % 4]
TABLE = (
    '1 255 0 51 1 1 1 "C:\\new\\\\ := é 肝"\n5 1 2 3 1 1 1 "Segment_5"\n9 7 8 9 1 1 1 "absent"\n'
)


def names_in(voxhalo, *words):
    return voxhalo.json("info", *words).get("label_names") or []


def segments_in(path):
    header = nrrd.read_header(str(path))
    found = []
    while f"Segment{len(found)}_ID" in header:
        start = f"Segment{len(found)}_"
        found.append({k.removeprefix(start): v for k, v in header.items() if k.startswith(start)})
    return found


@pytest.mark.parametrize("name", ["o.seg.nrrd", "o.nrrd", "o.nhdr"])
@pytest.mark.parametrize("table", [TABLE, "1 no colour\n"], ids=["colours", "plain"])
def test_names_and_colours_survive_both_ways(voxhalo, tmp_path, name, table):
    save(tmp_path / "in.nii", LABELS)
    (tmp_path / "names.txt").write_text(table, encoding="utf-8")
    voxhalo("run", "in.nii", "--names", "names.txt", "-o", "named.nii")
    expected = names_in(voxhalo, "named.nii")
    assert len(expected) == table.count("\n")
    voxhalo("run", "named.nii", "-o", name)
    voxhalo("run", name, "-o", "back.nii")
    assert names_in(voxhalo, "back.nii") == expected
    assert names_in(voxhalo, "in.nii", "--names", name) == expected
    assert sitk.ReadImage(tmp_path / name).GetMetaData("Segment0_Name") == expected[0]["name"]


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_unnamed_labels_get_segments(voxhalo, tmp_path, dtype):
    save(tmp_path / "in.nii", LABELS.astype(dtype), OBLIQUE)
    voxhalo("run", "in.nii", "-o", "o.SEG.nrrd")
    segments = segments_in(tmp_path / "o.SEG.nrrd")
    assert [one["LabelValue"] for one in segments] == ["1", "5", "300"]
    assert {(one["Layer"], one["Extent"]) for one in segments} == {("0", "0 4 0 3 0 2")}
    assert all(len({one[key] for one in segments}) == 3 for key in ("ID", "Name", "Color"))
    image = sitk.ReadImage(tmp_path / "o.SEG.nrrd")
    assert itk_voxels(image).dtype.kind == "i"
    assert_array_equal(itk_voxels(image), LABELS)
    assert_allclose(itk_affine(image), OBLIQUE, atol=1e-5)
    assert names_in(voxhalo, "o.SEG.nrrd") == []


def test_volumes_are_layers_on_the_first_axis(voxhalo, tmp_path):
    series = np.stack([LABELS, LABELS == 5], -1)
    save(tmp_path / "in.nii", series)
    voxhalo("run", "in.nii", "-o", "o.seg.nrrd")
    assert_array_equal(nrrd.read(str(tmp_path / "o.seg.nrrd"))[0], np.moveaxis(series, 3, 0))
    found = [(one["Layer"], one["LabelValue"]) for one in segments_in(tmp_path / "o.seg.nrrd")]
    assert found == [("0", "1"), ("0", "5"), ("0", "300"), ("1", "1")]
    voxhalo("run", "o.seg.nrrd", "-o", "back.nii")
    assert_array_equal(load(tmp_path / "back.nii"), series)


def test_layers_have_names_only_one_at_a_time(voxhalo, tmp_path):
    lines = [
        f"Segment{n}_{key}"
        for n, name in enumerate("ab")
        for key in (f"Name:={name}", f"Layer:={n}", "LabelValue:=1")
    ]
    content = nrrd_bytes(
        *lines, dimension=4, sizes="2 5 2 3", kinds="list domain domain domain", data=bytes(120)
    )
    assert convert(voxhalo, content, name="in.seg.nrrd")[1].count("several layers") == 1
    assert names_in(voxhalo, "out.nii") == []
    assert convert(voxhalo, content, "--volume", 1, name="in.seg.nrrd")[1] == ""
    assert [one["name"] for one in names_in(voxhalo, "out.nii")] == ["b"]
    assert "several layers" in voxhalo.fails("info", "out.nii", "--names", "in.seg.nrrd", status=3)


def test_damaged_segments_give_a_note_and_no_names(voxhalo):
    found, notes = convert(
        voxhalo, nrrd_bytes("Segment0_Name:=a", "Segment0_Color:=red"), name="in"
    )
    assert_array_equal(found, VOXELS)
    assert "names of its segments are ignored" in notes
    assert names_in(voxhalo, "out.nii") == []


@pytest.mark.parametrize(
    ("voxels", "cause"),
    [
        (VOXELS, "negative values"),
        (VOXELS.astype("f4"), "negative values"),
        (LABELS.astype("f4") / 2, "fractions"),
        (LABELS.astype("f4") / 1e6, "fractions"),
        (LABELS.astype("f4") * 2**30, "beyond int32"),
        (np.arange(40000, dtype="i4").reshape(200, 200), "at most 32768 segments"),
    ],
)
def test_what_is_no_label_map_is_refused(voxhalo, voxels, cause):
    assert cause in refusal(voxhalo, voxels, "save", "o.seg.nrrd")
