"""Folders of PNG slices in both directions, against pypng."""

import numpy as np
import pytest
from images import load, save
from png_bytes import load_png, save_png


@pytest.mark.parametrize(
    ("dtype", "last", "bits"),
    [
        ("uint8", 255, 8),
        ("uint16", 3, 16),
        ("int16", 255, 8),
        ("int32", 256, 16),
        ("float32", -0.4, 8),
        ("float32", 255.6, 16),
        ("float32", 65535.4, 16),
    ],
)
def test_all_slices_share_the_least_depth(voxhalo, tmp_path, dtype, last, bits):
    voxels = np.arange(3 * 2 * 12).reshape(3, 2, 12).astype(dtype)
    voxels[-1, -1, -1] = last
    save(tmp_path / "in.nii", voxels)
    notes = voxhalo("run", "in.nii", "-o", "out/s{k}.png").stderr
    assert ("rounded" in notes) == (dtype == "float32")
    assert len(list((tmp_path / "out").iterdir())) == 12
    for k in range(12):
        rows, info = load_png(tmp_path / f"out/s{k}.png")
        assert info["bitdepth"] == bits
        np.testing.assert_array_equal(rows[..., 0].T, np.rint(voxels[..., k]))


@pytest.mark.parametrize("value", [-1, 65536, np.nan, np.inf])
def test_values_beyond_png_point_to_window(voxhalo, tmp_path, value):
    save(tmp_path / "in.nii", np.array([[[1, value]]], np.float32))
    assert "window" in voxhalo.fails("run", "in.nii", "-o", "out/{k}.png", status=3)


def test_volumes_do_not_fit_one_png(voxhalo, tmp_path):
    save(tmp_path / "in.nii", np.ones((2, 2, 2, 2), np.uint8))
    assert "--volume" in voxhalo.fails("run", "in.nii", "-o", "out/{k}.png", status=3)
    assert "{k}" in voxhalo.fails("run", "in.nii", "--volume", 0, "-o", "out.png", status=3)


@pytest.mark.parametrize("values", [[0, 0.3, 0.9], [0, 0.001, 0.002], [0, 1.4, 5.5], [-0.3, 0, 0]])
@pytest.mark.parametrize("output", ["out.png", "out/{k}.png"])
def test_small_fractions_are_not_rounded_away(voxhalo, tmp_path, values, output):
    save(tmp_path / "in.nii", np.array([values], np.float32))
    assert "rescale" in voxhalo.fails("run", "in.nii", "-o", output, status=3)


def test_labels_that_are_nearly_whole_are_rounded(voxhalo, tmp_path):
    save(tmp_path / "in.nii", np.array([[0, 1.00005, 2.99995]], np.float32))
    voxhalo("run", "in.nii", "-o", "out.png")
    assert load_png(tmp_path / "out.png")[0].ravel().tolist() == [0, 1, 3]


def fill_folder(voxhalo, names):
    """Each slice holds its place in `names`."""
    (voxhalo.folder / "in").mkdir()
    for k, name in enumerate(names.split()):
        save_png(voxhalo.folder / "in" / (name if "png" in name.lower() else f"{name}.png"), [[k]])


SERIES = [
    "only",
    "9 10 11",
    "098 099 100",
    "s8.png S9.PNG s010.png s11.Png",
    "a B c",
    "s7_z0 s7_z5 s7_z10",
    "slice_007 slice_009 slice_011",
    "slice-8 slice-9 slice-10",
    "IM-0001-0007 IM-0001-0008 IM-0001-0009",
    "2024-01-31_9 2024-01-31_10 2024-01-31_11",
    "z-10 z-5 z0 z5 z10",
    "z-5 z+0 z+5",
    "z-30 z-20 z-10",
    "z-1.5 z-1.4 z-1.3",
    "z-0 z-1 z-2",
    "z-001 z-002 z-003",
    "z-000 z-005 z-010",
    "slice-0 slice-5 slice-10",
    "z_-5.0 z_-2.5 z_-0.0",
    "-5.0 -2.5 -0.0",
    "z-2.5 z-0.0 z2.5",
    "-3 -2 -1",
    "s_-3 s_-2 s_-1",
    "s1 s1.25 s1.5 s1.75 s2",
    "s1.25 s1.5",
    "s1,25 s1,5 s1,75",
    "-2.5 0 2.5 5 7.5 10",
    "0.0 0.6 1.2 1.9 2.5",
    "0.1 0.2 0.30000000000000004",
    "scan1.9 scan1.10",
    "1.2.840.8 1.2.840.9 1.2.840.10 1.2.840.11",
    "i1_z7.5 i2_z5 i3_z2.5",
    "t120003_1 t120001_2 t120009_3",
]


@pytest.mark.parametrize("names", SERIES)
def test_slices_are_in_the_order_of_their_numbers(voxhalo, tmp_path, names):
    fill_folder(voxhalo, names)
    for other in "._s1.png", ".DS_Store", "Thumbs.db", "notes.txt":
        (tmp_path / "in" / other).write_text("not a slice")
    assert voxhalo("run", "in", "-o", "out.nii").stderr == ""
    assert load(tmp_path / "out.nii").ravel().tolist() == list(range(len(names.split())))


NO_SERIES = {
    "1 2 4": "missing between 2.png and 4.png",
    "0 2 4 8": "missing between 4.png and 8.png",
    "z-10 z-5 z5": "missing between z-5.png and z5.png",
    "s1 s1.25 s1.75": "missing between s1.25.png and s1.75.png",
    "1 2 preview": "preview.png are not named as slices of one series",
    "1 1_mask 2": "1_mask.png are not named as slices of one series",
    "image mask": "not named as slices of one series",
    "a b d": "not named as slices of one series",
    "a1 a2 b3": "not named as slices of one series",
    "0 1 01 2": "two series",
    "s1 S1": "two series",
    "IM-1-1 IM-1-2 IM-2-1 IM-2-2": "two series",
    "IM-1-1 IM-1-2 IM-2-3": "two series",
    "z-1 z-2 z-3": "minus sign",
    "z-5.0 z-2.5 z-0.0": "minus sign",
    "z-2.0 z-1.0 z-0.0": "minus sign",
    "z-10 z-5 z-0": "minus sign",
}


@pytest.mark.parametrize("names", NO_SERIES)
def test_names_that_are_not_one_even_series_are_refused(voxhalo, names):
    fill_folder(voxhalo, names)
    assert NO_SERIES[names] in voxhalo.fails("run", "in", "-o", "out.nii", status=3)


@pytest.mark.parametrize("other", ["m.nii.gz", "M.NII", "m.hdr", "1.dcm", "IM0001", "2.jpg"])
@pytest.mark.parametrize("names", ["preview", "0 1"])
def test_a_folder_with_other_images_is_no_stack(voxhalo, tmp_path, names, other):
    fill_folder(voxhalo, names)
    (tmp_path / "in" / other).write_bytes(bytes(128) + (b"" if "." in other else b"DICM"))
    # Beside DICOM, one PNG is a picture, so the error is about the DICOM file.
    cause = "the DICOM file" if (names, other) == ("preview", "IM0001") else f"also holds {other}"
    assert cause in voxhalo.fails("compare", "in", "in", status=3)


def test_one_png_above_other_folders_is_no_stack(voxhalo, tmp_path):
    fill_folder(voxhalo, "preview")
    (tmp_path / "in/masks").mkdir()
    assert "no stack" in voxhalo.fails("compare", "in", "in", status=3)


@pytest.mark.parametrize("bits", [1, 16])
def test_only_blank_slices_may_have_another_depth(voxhalo, tmp_path, bits):
    (tmp_path / "in").mkdir()
    save_png(tmp_path / "in/0.png", [[0, 255]])
    save_png(tmp_path / "in/1.png", [[0, 1]], False, bitdepth=1, palette=[(0,) * 3, (255,) * 3])
    save_png(tmp_path / "in/2.png", [[0, 0]], bitdepth=bits)
    assert voxhalo("run", "in", "-o", "out.nii").stderr == ""
    assert load(tmp_path / "out.nii")[1, 0].tolist() == [255, 255, 0]
    save_png(tmp_path / "in/2.png", [[0, 1]], bitdepth=bits)
    assert f"in/2.png: is {bits}-bit" in voxhalo.fails("run", "in", "-o", "out.nii", status=3)


def test_bad_folders_are_refused(voxhalo, tmp_path):
    def message():
        return voxhalo.fails("run", "in", "-o", "out.nii", status=3)

    (tmp_path / "in").mkdir()
    assert "no .png" in message()
    save_png(tmp_path / "in/1.png", [[1, 2]])
    save_png(tmp_path / "in/2.png", [[1, 2, 3]])
    assert "in/2.png: is 3x1 but in/1.png is 2x1" in message()
    (tmp_path / "in/2.png").write_bytes((tmp_path / "in/1.png").read_bytes()[:-14])
    assert "in/2.png: the PNG is damaged (truncated)" in message()
