"""Cells that could be misread, on their way into a batch and out of it, and the report's notes."""

import nibabel
import numpy as np
import pytest
from cohorts import MASK, OUT, REPORT, column, make_scans, read_report, statuses, write_list
from images import save

LISTED = ["batch", "--list", "list.csv", "--"]
UNCHANGED = ["MAYO_001", "MAYO-001", "MAYO001", "Decathlon_07", "outcome_1", "outcome1", "marker2"]
UNCHANGED += ["Septic3", "001_002", "101-001", "01-001", "45-67", "12A", "3T", "1.5T", "12E", "#12"]
UNCHANGED += ["1.2.840.113619.2", "1-2-3-4", "MAR_1", "sub-01", "T1", "E12"]
GUARDED = ["SEPT2", "March 3", "1-Dec", "2 März 2020", "2020-03-04", "3/4", "1.2.2020", "1 1/2"]
GUARDED += ["2020-03-04T10:00:00Z", "10:30", "9 pm", "2310009E13", "1e-5", "5%", "(500)", "$5"]
GUARDED += ["1,000", "#N/A", "#REF!", "1234567890123456789"]


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.csv"


@pytest.fixture
def ramp(tmp_path):
    save(tmp_path / "a.nii", np.arange(-2000, 2000, dtype="int16").reshape(40, 10, 10), np.eye(4))


def with_cell(voxhalo, separator, cell, *words, status=0):
    (voxhalo.folder / "list.csv").write_text(f'input{separator}v\na.nii{separator}"{cell}"\n')
    return voxhalo.json(*LISTED, *words, *REPORT, status=status)["items"][0]


def test_only_what_a_spreadsheet_would_change_is_guarded(voxhalo, tmp_path, ramp, report):
    rows = [["a.nii", name] for name in UNCHANGED + GUARDED]
    write_list(tmp_path / "list.csv", [["input", "outcome_1"], *rows])
    voxhalo(*LISTED, *REPORT)
    assert column(report, "outcome_1") == UNCHANGED + [f"'{name}" for name in GUARDED]


@pytest.mark.parametrize(
    ("separator", "cell", "bound"),
    [
        (";", "-1000", -1000),
        (";", "-500,5", -500.5),
        (";", "-500.5", -500.5),
        (";", "0.125", 0.125),
        (";", "-1.0000", -1),
        (";", "+5", 5),
        (",", "-1.000", -1),
        (",", "[500]", 500),
    ],
)
def test_a_clear_number(voxhalo, ramp, separator, cell, bound):
    item = with_cell(voxhalo, separator, cell, "threshold", "--lower", "{v}")
    assert item["voxels"] == (np.arange(-2000, 2000) >= bound).sum()


@pytest.mark.parametrize(
    ("separator", "cell"),
    [
        *((";", cell) for cell in ["-1.000", "1.024", "1.000,5", "1,000.5", "(500,5)", "1 000"]),
        *((",", cell) for cell in ["(500)", "(1,000)", "-1,000", "500-", "1'000", "5%", "[500)"]),
        ("\t", "-1.000"),
        ("\t", "-500,5"),
    ],
)
def test_an_ambiguous_number_fails_its_row(voxhalo, tmp_path, ramp, separator, cell):
    rows = [["input", "v"], ["a.nii", f'"{cell}"'], ["a.nii", "1999"]]
    (tmp_path / "list.csv").write_text("\n".join(map(separator.join, rows)))
    reply = voxhalo.json(*LISTED, "threshold", "--lower", "{v}", *REPORT, status=1)
    assert statuses(reply) == ["failed", "ok"]


@pytest.mark.parametrize(
    ("separator", "cell", "mm3"),
    [(";", "1,5", 1.5**3), (";", "1.250", 1.25**3), (";", "(2,5)", 10), (",", "[2,5]", 10)],
)
def test_lengths_in_a_cell(voxhalo, ramp, separator, cell, mm3):
    item = with_cell(voxhalo, separator, cell, *MASK, "--spacing", "{v}")
    assert item["volume_ml"] == pytest.approx(item["voxels"] * mm3 / 1000)


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("words", [["--spacing", "{v}"], ["gaussian", "--sigma", "{v},2"]])
def test_one_length_or_two_fails_its_row(voxhalo, ramp, separator, words):
    assert "one number or two" in with_cell(voxhalo, separator, "1,5", *words, status=1)["error"]


@pytest.mark.parametrize(
    ("output", "cell"),
    [
        ("out/{v}.nii", "../x"),
        ("out/{v}.nii", "..\\x"),
        ("out/{v}.nii", "y/../../x"),
        ("out/{v}/x.nii", ".."),
        ("out/.{v}/x.nii", "."),
        ("{v}", "out/../x.nii"),
        ("{v}.nii", "HERE/x"),
    ],
)
@pytest.mark.parametrize("word", ["-o", "save"])
def test_a_cell_cannot_move_an_output(voxhalo, tmp_path, ramp, word, output, cell):
    item = with_cell(voxhalo, ",", cell.replace("HERE", str(tmp_path)), word, output, status=1)
    assert "outside its folder" in item["error"]
    assert {path.name for path in tmp_path.iterdir()} == {"a.nii", "list.csv", "report.csv"}


def test_a_cell_may_be_a_whole_path(voxhalo, tmp_path, ramp):
    with_cell(voxhalo, ",", tmp_path / "x..y", "-o", "{v}/{stem}.nii")
    assert (tmp_path / "x..y/a.nii").exists()


def test_an_input_cannot_move_an_output(voxhalo, tmp_path, ramp):
    above = f"../{tmp_path.name}/a.nii"
    done = voxhalo("batch", above, "-o", "out/{folder}/b.nii", status=1)
    assert "outside its folder" in done.stderr
    voxhalo("batch", above, "-o", "{folder}/b.nii")
    assert (tmp_path / "b.nii").exists()


def test_a_spreadsheet_does_not_change_what_resume_keeps(voxhalo, ramp, report):
    words = ["batch", "a.nii", "--", *MASK, *REPORT, "--resume"]
    voxhalo(*words)
    (row,) = read_report(report)
    row |= {"voxels": "1,900", "volume_ml": "1,9", "slices": "3,4"}
    report.write_text("\t".join(row) + "\r\n" + "\t".join(row.values()), encoding="utf-16")
    assert statuses(voxhalo.json(*words)) == ["skipped"]
    assert read_report(report) == [row | {"volume_ml": "1.9"}]


def test_notes_are_recorded_and_stay(voxhalo, tmp_path, report):
    make_scans(tmp_path, ["a.nii"])
    save(tmp_path / "b.nii", np.array([[[0, np.nan]]], "float32"))
    write_list(tmp_path / "list.csv", [["input", "Notes"], ["a.nii", "mine"], ["b.nii", "too"]])
    expected = ["", "1 NaN voxel | the result is empty"]
    for status in ("ok", "skipped"):
        reply = voxhalo.json(*LISTED, *MASK, *OUT, *REPORT, "--resume", "--quiet")
        assert statuses(reply) == 2 * [status]
        assert [item["notes"] for item in reply["items"]] == column(report, "notes") == expected
        assert column(report, "list_Notes") == ["mine", "too"]


def test_volumes_are_those_of_the_affine(voxhalo, tmp_path, report):
    ones, sheared = np.ones((10, 10, 10), "uint8"), np.eye(4)
    sheared[1, 2] = 0.5
    nibabel.save(nibabel.Nifti1Image(ones, sheared), tmp_path / "tilted.nii")
    twofold = nibabel.Nifti1Image(ones, np.diag([2, 2, 2, 1]))
    twofold.header.set_zooms((1, 1, 1))
    nibabel.save(twofold, tmp_path / "two.nii")
    done = voxhalo("batch", "tilted.nii", "two.nii", "--", "threshold", "--lower", 1, *REPORT)
    assert column(report, "volume_ml") == ["1", ""]
    assert "--spacing" in column(report, "notes")[1]
    assert "two.nii: voxels 1000\n" in done.stdout


def test_each_row_may_have_its_own_orientation(voxhalo, tmp_path):
    make_scans(tmp_path, ["a.nii"])
    voxhalo("run", "a.nii", "-o", "slices/{k}.png")
    words = [*LISTED, "-o", "out.nii", *REPORT, "--resume", "--orientation"]
    for cell, typed, status in [
        ("lps", "{o}", "ok"),
        ("lps", "LPS", "skipped"),
        ("ras", "{o}", "ok"),
        ("las", "Las", "ok"),
    ]:
        write_list(tmp_path / "list.csv", [["input", "o"], ["slices", cell]])
        assert statuses(voxhalo.json(*words, typed)) == [status]
        assert nibabel.aff2axcodes(nibabel.load(tmp_path / "out.nii").affine) == tuple(cell.upper())
    write_list(tmp_path / "list.csv", [["input", "o"], ["slices", "up"]])
    assert "--orientation takes" in voxhalo(*words, "{o}", status=1).stderr
