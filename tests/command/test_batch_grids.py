"""Batches whose steps change the grid or load another file, and steps that make tables."""

import nibabel as nib
import numpy as np
import pytest
from cohorts import MASK, OUT, REPORT, assert_masks, column, make_scans, statuses, write_list
from images import AFFINE, load, save, speckle

VOXEL_ML = 3 * 1.5 * 2 / 1000
LIST = ["--list", "list.csv"]


@pytest.fixture
def scans(tmp_path):
    return make_scans(tmp_path, ["a.nii.gz", "b.nii"])


@pytest.fixture
def others(tmp_path, scans):
    """A file for each scan, on a grid whose voxels are 0.5 mm wide."""
    (tmp_path / "other").mkdir()
    found = {stem: speckle((12, 30, 7), 0.3, seed) for seed, stem in enumerate("ab")}
    for stem, mask in found.items():
        save(tmp_path / f"other/{stem}.nii", mask, np.diag([0.5, 0.5, 0.5, 1]))
    return found


def assert_figures(folder, masks, voxel_ml):
    counts = [np.count_nonzero(mask) for mask in masks]
    assert column(folder / "report.csv", "voxels") == [str(count) for count in counts]
    volumes = [float(cell) for cell in column(folder / "report.csv", "volume_ml")]
    assert volumes == pytest.approx([count * voxel_ml for count in counts])


@pytest.mark.parametrize(
    "steps",
    [
        "threshold --lower 100 crop --first 2,3,1 --last 15,9,6",
        "threshold --lower 190 crop --margin 1vox",
        "threshold --lower 100 pad --margin 4",
        "pad --size 30,31,12 threshold --lower 100",
        "threshold --lower 100 label reorient --to LPS",
    ],
)
def test_files_previews_and_figures_follow_the_result(voxhalo, tmp_path, scans, steps):
    voxhalo("batch", *scans, "--", *steps.split(), *OUT, "--preview", "qc/{stem}.png", *REPORT)
    results = []
    for name, voxels in scans.items():
        voxhalo("run", name, *steps.split(), "-o", "one.nii", "--preview", "one.png")
        ours, alone = nib.load(tmp_path / f"out/{name[0]}.nii.gz"), nib.load(tmp_path / "one.nii")
        results.append(load(tmp_path / "one.nii"))
        assert ours.shape != voxels.shape
        np.testing.assert_array_equal(ours.dataobj, results[-1])
        np.testing.assert_array_equal(ours.affine, alone.affine)
        assert (tmp_path / f"qc/{name[0]}.png").read_bytes() == (tmp_path / "one.png").read_bytes()
    assert_figures(tmp_path, results, VOXEL_ML)


def test_cells_give_the_box_the_margin_and_the_orientation(voxhalo, tmp_path, scans):
    rows = [["a.nii.gz", "(1, 2, 3)", "1vox", "RAS"], ["b.nii", "4,0,2", "2vox", "ipl"]]
    write_list(tmp_path / "list.csv", [["input", "first", "margin", "to"], *rows])
    steps = ["crop", "--first={first}", "pad", "--margin", "{margin}", "--outside", 0]
    voxhalo(
        "batch", *LIST, "--", *steps, "save", "box/{stem}.nii.gz", "reorient", "--to={to}", *OUT
    )
    boxes = {
        "a": np.pad(scans["a.nii.gz"][1:, 2:, 3:], 1),
        "b": np.pad(scans["b.nii"][4:, :, 2:], 2),
    }
    assert_masks(tmp_path / "box", boxes)
    for stem, letters in (("a", "RAS"), ("b", "IPL")):
        assert nib.aff2axcodes(nib.load(tmp_path / f"out/{stem}.nii.gz").affine) == tuple(letters)


def test_an_empty_mask_fails_only_its_own_crop(voxhalo, tmp_path, scans):
    save(tmp_path / "air.nii", np.zeros((5, 6, 7), "int16"), AFFINE)
    reply = voxhalo.json("batch", "air.nii", "b.nii", "--", *MASK, "crop", *OUT, status=1)
    assert statuses(reply) == ["failed", "ok"]
    assert "empty" in reply["items"][0]["error"]


def test_millilitres_and_previews_follow_a_loaded_file(voxhalo, tmp_path, scans, others):
    words = ["load", "other/{stem}.nii", "invert", *OUT, "--preview", "qc/{stem}.png", *REPORT]
    voxhalo("batch", *scans, "--", *words)
    assert_masks(tmp_path / "out", {stem: ~mask for stem, mask in others.items()})
    assert_figures(tmp_path, [~mask for mask in others.values()], 0.5**3 / 1000)
    voxhalo("run", "other/b.nii", "invert", "-o", "one.nii", "--preview", "one.png")
    pytest.importorskip("pictures").assert_same_slices(tmp_path / "qc/b.png", tmp_path / "one.png")


def test_millilitres_return_to_the_input_with_use(voxhalo, tmp_path, scans, others):
    voxhalo("batch", *scans, "--", *MASK, "as", "m", "load", "other/a.nii", "use", "m", *REPORT)
    assert_figures(tmp_path, [each >= 100 for each in scans.values()], VOXEL_ML)


def test_a_cell_names_a_file_to_load_beside_the_list(voxhalo, tmp_path, scans, others):
    write_list(tmp_path / "other/list.csv", [["input", "file"], [tmp_path / "b.nii", "a.nii"]])
    voxhalo("batch", "--list", "other/list.csv", "--", "load", "{file}", *OUT)
    assert_masks(tmp_path / "out", {"b": others["a"]})
    rows = [["a.nii.gz", "gone.nii"], ["b.nii", "other\\a.nii"]]
    write_list(tmp_path / "list.csv", [["input", "file"], *rows])
    reply = voxhalo.json("batch", *LIST, "--", "load", "{file}", *OUT, status=1)
    assert statuses(reply) == ["failed", "ok"]
    assert "gone.nii" in reply["items"][0]["error"]


def test_resume_notices_that_a_loaded_file_has_changed(voxhalo, tmp_path, scans, others):
    words = ["batch", *scans, "--", "load", "other/{stem}.nii", *OUT, *REPORT, "--resume"]
    voxhalo(*words)
    assert statuses(voxhalo.json(*words)) == ["skipped", "skipped"]
    save(tmp_path / "other/b.nii", ~others["b"])
    assert statuses(voxhalo.json(*words)) == ["skipped", "ok"]
    assert_masks(tmp_path / "out", {"a": others["a"], "b": ~others["b"]})


@pytest.mark.parametrize(
    "line",
    [
        "load other/{stem}.nii invert -o other/{stem}.nii",
        "load other/{stem}.nii invert save other/{stem}.nii",
        "and other/{stem}.nii save other/{stem}.nii",
        "crop --around=other/{stem}.nii save other/{stem}.nii",
        "load other/a.nii -o ./other/{stem}.nii",
    ],
)
def test_a_file_that_a_step_reads_is_not_replaced(voxhalo, scans, others, line):
    error = voxhalo.fails("batch", *scans, "--", *line.split(), "--overwrite", status=2)
    assert "would replace" in error


def test_load_takes_what_the_item_has_saved(voxhalo, tmp_path, scans):
    steps = [*MASK, "save", "m/{stem}.nii", "use", "input", "load", "m/{stem}.nii"]
    words = ["batch", *scans, "--", *steps, *OUT, *REPORT, "--resume"]
    voxhalo(*words)
    assert_figures(tmp_path, [each >= 100 for each in scans.values()], VOXEL_ML)
    assert statuses(voxhalo.json(*words)) == ["skipped", "skipped"]


def test_the_memory_budget_allows_for_padding(voxhalo, tmp_path):
    names = list(make_scans(tmp_path, [f"{number}.nii" for number in range(8)]))
    words = ["batch", *names, "--threads", 8, "--device", "cpu", *REPORT, "--"]
    steps = ["pad", "--size", "300,300,200", *MASK]
    assert "runs alone" not in voxhalo(*words, *MASK, "--memory", "60M").stderr
    assert voxhalo(*words, *steps, "--memory", "60M").stderr.count("runs alone") == len(names)
    assert voxhalo.peak_mib(*words, *steps, "--memory", "200M") < 200


@pytest.mark.parametrize(
    ("steps", "name"),
    [
        ("binarize stats", "stats"),
        ("compare other/{stem}.nii", "compare"),
        ("recipe r.txt", "stats"),
    ],
)
@pytest.mark.parametrize("inputs", [["b.nii"], ["a.nii.gz", "b.nii"]])
def test_a_step_that_makes_a_table_needs_a_file_for_it(
    voxhalo, tmp_path, others, inputs, steps, name
):
    (tmp_path / "r.txt").write_text("binarize stats")
    error = voxhalo.fails("batch", *inputs, "--", *steps.split(), *OUT, *REPORT, status=2)
    assert f"`{name}` makes a table" in error
    assert "add --table" in error
