"""`mesh` in a batch."""

import os

import numpy as np
import pytest
from cohorts import REPORT, column, read_report, statuses, write_list
from faults import files_in
from images import AFFINE, blobs, save

FIGURES = ["triangles", "area_mm2", "volume_ml"]
LINE = ["batch", "a.nii", "b.nii", *REPORT, "--", "mesh", "out/{stem}_{label}.stl"]
FILES = ["a_2.stl", "a_9.stl", "b_30.stl", "b_9.stl"]


@pytest.fixture(autouse=True)
def label_maps(tmp_path):
    for seed, (name, labels) in enumerate([("a.nii", (2, 9)), ("b.nii", (9, 30))]):
        voxels = np.array([0, *labels], "uint8")[blobs((9, 8, 7), seed=seed) // 67]
        save(tmp_path / name, voxels, AFFINE)


def test_files_and_figures_are_those_of_run(voxhalo, tmp_path):
    rows = [["input", "label", "passes"], ["a.nii", "x", 0], ["b.nii", "y", 3]]
    write_list(tmp_path / "list.csv", rows)
    steps = ["mesh", "out/{row}/{Label}.ply", "--smooth", "{passes}", "-o", "out/{label}.nii"]
    reply = voxhalo.json("batch", "--list", "list.csv", *REPORT, "--", *steps)
    assert sorted(os.listdir(tmp_path / "out")) == ["1", "2", "x.nii", "y.nii"]
    for index, row in enumerate(read_report(tmp_path / "report.csv")):
        words = ["mesh", f"{index}/{{label}}.ply", "--smooth", row["passes"]]
        results = voxhalo.json("run", row["input"], *words)["steps"][0]["results"]
        assert files_in(tmp_path / f"out/{index + 1}") == files_in(tmp_path / str(index))
        assert {name: float(row[f"mesh_{name}"]) for name in FIGURES} == results
        assert {name: reply["items"][index][f"mesh_{name}"][0] for name in FIGURES} == results


def test_several_meshes_share_a_cell_and_a_batch_without_one_empties_it(voxhalo, tmp_path):
    words = ["batch", "a.nii", *REPORT, "--", "binarize"]
    voxhalo(*words, "mesh", "{stem}.stl", "invert", "mesh", "{stem}.ply", "-o", "out/{name}")
    assert len(column(tmp_path / "report.csv", "mesh_triangles")[0].split()) == 2
    voxhalo(*words, "-o", "out/{name}")
    assert column(tmp_path / "report.csv", "mesh_triangles") == [""]


def test_resuming_covers_each_labels_file_and_the_options(voxhalo, tmp_path):
    def resume(*options):
        return statuses(voxhalo.json(*LINE, *options, "--resume"))

    assert resume() == ["ok", "ok"]
    made, figures = files_in(tmp_path / "out"), column(tmp_path / "report.csv", "mesh_area_mm2")
    assert sorted(made) == FILES
    assert resume() == ["skipped", "skipped"]
    (tmp_path / "out/b_30.stl").unlink()
    assert resume() == ["skipped", "ok"]
    (tmp_path / "out/a_9.stl").write_bytes(b"")
    assert resume() == ["ok", "skipped"]
    assert files_in(tmp_path / "out") == made
    assert column(tmp_path / "report.csv", "mesh_area_mm2") == figures
    assert resume("--smooth", 1) == ["ok", "ok"]
    assert not made.items() & files_in(tmp_path / "out").items()


def test_a_moved_study_is_resumed(voxhalo, tmp_path):
    (tmp_path / "old").mkdir()
    for name in ("a.nii", "b.nii"):
        (tmp_path / name).rename(tmp_path / "old" / name)
    voxhalo.folder = tmp_path / "old"
    voxhalo(*LINE[:-1], f"{voxhalo.folder}/{LINE[-1]}")
    figures = column(voxhalo.folder / "report.csv", "mesh_triangles")
    voxhalo.folder = voxhalo.folder.rename(tmp_path / "new")
    assert statuses(voxhalo.json(*LINE, "--resume")) == ["skipped", "skipped"]
    assert column(voxhalo.folder / "report.csv", "mesh_triangles") == figures


def test_an_edited_mesh_is_kept_with_the_others_of_its_input(voxhalo, tmp_path):
    voxhalo(*LINE)
    (tmp_path / "out/b_30.stl").write_text("edited")
    before = files_in(tmp_path / "out")
    assert "b_30.stl has changed" in voxhalo(*LINE, "--resume").stderr
    assert "b_30.stl has changed" in voxhalo(*LINE, "--smooth", 1, status=1).stderr
    after = files_in(tmp_path / "out")
    assert [after[name] == before[name] for name in FILES] == [False, False, True, True]
    voxhalo(*LINE, "--overwrite")
    assert (tmp_path / "out/b_30.stl").stat().st_size > 84


def test_a_label_whose_file_is_a_link_is_written_through_it(voxhalo, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a_9.stl").symlink_to("../liver.stl")
    voxhalo(*LINE)
    assert (tmp_path / "liver.stl").read_bytes().startswith(b"voxhalo")
    assert statuses(voxhalo.json(*LINE, "--resume")) == ["skipped", "skipped"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("mesh out/{label}.stl", "both write"),
        ("mesh out/{stem}{label}.stl binarize mesh out/{stem}7.stl", "twice"),
        ("mesh out/{stem}.obj", ".stl or .ply"),
        ("mesh out/{stem}.stl --smooth -1", "--smooth"),
        ("mesh out/{stem}.stl --smoth 1", "did you mean --smooth"),
        ("mesh out/{stem}.stl --smooth", "needs a value"),
        ("mesh out/{stem}.stl --smooth 1 mediann", "median"),
        ("mesh out/{stem}/{label}/a.stl", "not a folder's"),
        ("mesh out/{stem}_{{LABEL}}.stl", "small letters"),
        ("mesh out/{stem}_{{label:03d}}.stl", "without a format"),
        ("-o out/{stem}.stl", "`mesh FILE`"),
        ("-o out/{stem}{label}.nii", "no {label}"),
        ("recipe steps.txt -o out/{name}", "a recipe's `mesh`"),
    ],
)
def test_a_shared_mistake_starts_nothing(voxhalo, tmp_path, steps, words):
    (tmp_path / "steps.txt").write_text("mesh a.stl")
    assert words in voxhalo.fails("batch", "a.nii", "b.nii", "--", *steps.split(), status=2)


def test_a_mesh_may_not_replace_an_input(voxhalo, tmp_path):
    (tmp_path / "a_5.stl").symlink_to("b.nii")
    line = ["batch", "a.nii", "a_5.stl", "--", "mesh", "{stem}_{label}.stl"]
    assert "would replace" in voxhalo.fails(*line, status=2)


def test_a_row_fails_alone(voxhalo, tmp_path):
    save(tmp_path / "empty.nii", np.zeros((3, 3, 3), "uint8"))
    rows = [["a.nii", "a", 1], ["a.nii", "b", -1], ["a.nii", "{label}", 1], ["empty.nii", "c", 1]]
    write_list(tmp_path / "list.csv", [["input", "id", "n"], *rows])
    steps = ["binarize", "mesh", "out/{id}.stl", "--smooth={n}"]
    voxhalo("batch", "--list", "list.csv", *REPORT, "--", *steps, status=1)
    errors = column(tmp_path / "report.csv", "error")
    assert not errors[0] and "--smooth" in errors[1] and "only text" in errors[2]
    assert "empty" in errors[3]
    assert os.listdir(tmp_path / "out") == ["a.stl"]
