"""The files of `batch --gallery`, and the figures in them. test_gallery_page.py opens the page."""

import fcntl
import os
import signal
import subprocess

import nibabel as nib
import numpy as np
import pytest
from cohorts import MASK, OUT, REPORT, column, write_list
from galleries import read_cards, read_gallery
from images import load, save

GALLERY = ["--gallery", "qc.html"]
SCANS = ["a.nii", "b.nii"]
# Stored along S, R and A. A thin image has a small picture, which is quick to make.
AFFINE = np.array([[0, 2.0, 0, 0], [0, 0, 3, 0], [1, 0, 0, 0], [0, 0, 0, 1]])


def two_labels(length=20):
    labels = np.zeros((90, 4, 3), "uint8")
    labels[5 : 5 + length, :2, :2] = 1
    labels[60:70, 2, :2] = 7
    return labels


@pytest.fixture(autouse=True)
def scans(tmp_path):
    for number, name in enumerate(SCANS):
        labels = two_labels(20 + number)
        noise = np.random.default_rng(number).integers(-90, 90, labels.shape)
        save(tmp_path / name, (200 * (labels > 0) + noise).astype("int16"), AFFINE)
        (tmp_path / "labels").mkdir(exist_ok=True)
        save(tmp_path / "labels" / name, labels, AFFINE)


def pictures(folder):
    return {path.name: path.stat().st_ino for path in (folder / "qc_files").glob("*.png")}


def shown(folder):
    return {card["picture"] for card in read_cards(folder / "qc.html").values()}


@pytest.mark.parametrize(
    "words", [["labels/a.nii"], ["a.nii", "--", "load", "labels/{name}"]], ids=["input", "load"]
)
def test_label_maps_that_exist_get_figures_in_the_axes_of_the_patient(voxhalo, tmp_path, words):
    assert voxhalo.json("batch", *words, *GALLERY)["gallery"] == "qc.html"
    card = read_cards(tmp_path / "qc.html")[words[0]]
    sizes = {"width_mm": 6, "depth_mm": 6, "height_mm": 65, "box_fill": 100 / (65 * 3 * 2)}
    assert card["figures"] == pytest.approx({"volume_ml": 0.6, "labels": 2, **sizes}, rel=1e-5)
    assert card["by_label"] == {"label": [1, 7], "volume_ml": [0.48, 0.12]}
    assert os.listdir(tmp_path / "qc_files") == [card["picture"]]


def test_stats_and_compare_add_their_figures_without_a_table(on_device, tmp_path):
    truth = two_labels(30)
    truth[80, 0, 0] = 9
    save(tmp_path / "truth.nii", truth, AFFINE)
    steps = ["load", "labels/a.nii", "stats", "--image", "@input", "--below", 150]
    (tmp_path / "dataset.json").write_text('{"labels": {"background": 0, "missed": 9}}')
    steps += ["--percentiles", 15, "compare", "truth.nii", "--tolerance", 99]
    on_device("batch", "a.nii", "--", *steps, "--names", "dataset.json", *GALLERY)
    assert read_gallery(tmp_path / "qc.html")["names"] == {"9": "missed"}
    card = read_cards(tmp_path / "qc.html")["a.nii"]
    scan, labels = load(tmp_path / "a.nii"), two_labels()
    values = scan[labels > 0]
    expected = {"mean": values.mean(), "sd": values.std(ddof=1), "missed": 1, "extra": 0}
    expected |= {"fraction_below": (values < 150).mean(), "dice": 200 / 241, "mean_dice": 0.6}
    expected |= {"nsd": 1, "precision": 1, "recall": 100 / 141}
    assert {key: card["figures"][key] for key in expected} == pytest.approx(expected, rel=1e-5)
    assert card["by_label"]["label"] == [1, 7, 9]
    assert card["by_label"]["dice"] == [0.8, 1, 0]
    assert card["by_label"]["missed"] == [None, None, 1]
    assert card["by_label"]["p15"][0] == pytest.approx(np.percentile(scan[labels == 1], 15))
    assert card["by_label"]["median"] == [*(np.median(scan[labels == at]) for at in (1, 7)), None]


def test_values_components_and_unknown_millimetres_get_the_figures_that_they_have(
    voxhalo, tmp_path
):
    def card_of(*words):
        voxhalo("batch", *words, *GALLERY)
        return read_cards(tmp_path / "qc.html")[words[0]]

    assert card_of("a.nii", "--", "median")["figures"] == {}
    assert set(card_of("a.nii", "--", "compare", "b.nii")["figures"]) == {"rmse", "max_abs_diff"}
    components = card_of("a.nii", "--", *MASK, "label")
    assert (components["figures"]["labels"], components["by_label"]) == (2, {"label": []})
    image = nib.Nifti1Image(two_labels(), AFFINE)
    image.header["pixdim"][1:4] = 5
    image.to_filename(tmp_path / "two_spacings.nii")
    figures = card_of("two_spacings.nii")["figures"]
    assert figures["voxels"] == 100
    assert not any(key.endswith(("_ml", "_mm")) for key in figures)


def test_the_names_of_labels_are_stored_once(voxhalo, tmp_path):
    (tmp_path / "dataset.json").write_text('{"labels": {"background": 0, "liver": 1, "rib": 7}}')
    voxhalo("batch", "labels/a.nii", "labels/b.nii", "--names", "dataset.json", *GALLERY)
    assert read_gallery(tmp_path / "qc.html")["names"] == {"1": "liver", "7": "rib"}
    assert (tmp_path / "qc.html").read_text().count("liver") == 1


def test_inputs_of_one_name_and_a_preview_do_not_collide(voxhalo, tmp_path):
    words = ["a.nii", "labels/a.nii", "gone.nii", "--", *MASK, "--preview", "{row}.png"]
    voxhalo("batch", *words, "--window", "0,300", *GALLERY, status=1)
    first, second, gone = read_gallery(tmp_path / "qc.html")["cards"]
    for row, card in enumerate([first, second], 1):
        picture = (tmp_path / "qc_files" / card["picture"]).read_bytes()
        assert picture == (tmp_path / f"{row}.png").read_bytes()
    assert second["notes"] == ["the result is empty"]
    assert "gone.nii: cannot be opened" in gone["error"]
    assert "picture" not in gone


def test_running_again_replaces_only_what_is_the_gallerys_own(voxhalo, tmp_path):
    line = ["batch", "labels/a.nii", "labels/b.nii", *GALLERY]
    voxhalo(*line)
    page, old = (tmp_path / "qc.html").read_bytes(), read_cards(tmp_path / "qc.html")
    voxhalo(*line)
    assert (tmp_path / "qc.html").read_bytes() == page

    annotated = tmp_path / "qc_files" / old["labels/a.nii"]["picture"]
    annotated.write_bytes(b"an arrow was drawn on it")
    (tmp_path / "qc_files/mine.png").write_bytes(b"mine")
    for name in SCANS:
        save(tmp_path / "labels" / name, two_labels(40), AFFINE)
    voxhalo(*line)
    assert set(pictures(tmp_path)) == shown(tmp_path) | {annotated.name, "mine.png"}
    assert old["labels/b.nii"]["picture"] not in pictures(tmp_path)


def test_a_page_that_is_not_as_it_was_written_is_kept(voxhalo, tmp_path):
    page, line = tmp_path / "qc.html", ["batch", "a.nii", *GALLERY]
    page.write_text("<p>mine")
    assert "add --overwrite" in voxhalo.fails(*line, *REPORT, status=3)
    voxhalo(*line, "--overwrite")
    edited = page.read_text().replace("Export ticked", "Export tICKED")
    page.write_text(edited)
    assert "not a gallery as voxhalo wrote it" in voxhalo.fails(*line, status=3)
    assert page.read_text() == edited


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["a.nii", "--gallery", "qc"], 2, "end its name with .html"),
        (["--gallery", *SCANS], 2, "image's name; end it with .html"),
        (["a.nii", "--gallery", "{stem}.html"], 2, "its only field is {shard}"),
        (["a.nii", *GALLERY, "--shard", "1/2"], 2, "like 'gallery-{shard}.html'"),
        (["a.nii", *GALLERY, "--report", "qc.html"], 2, "would both write"),
        (["a.nii", *GALLERY, "--report", "qc_files"], 2, "would both write"),
        (["--list", "list.html", "--gallery", "list.html"], 2, "--gallery would replace"),
        (["qc_files/0.png", *GALLERY], 2, "--gallery keeps its pictures in qc_files"),
        (["a.nii", "--gallery", "taken.html"], 3, "taken_files: it cannot be the folder"),
    ],
)
def test_a_gallery_in_the_wrong_place_is_refused(voxhalo, tmp_path, words, status, message):
    write_list(tmp_path / "list.html", [["input"], ["a.nii"]])
    (tmp_path / "taken_files").write_text("mine")
    assert message in voxhalo.fails("batch", *words, status=status)


def test_two_batches_do_not_share_a_gallery(voxhalo, tmp_path):
    (tmp_path / "qc_files").mkdir()
    folder = os.open(tmp_path / "qc_files", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    assert "another batch" in voxhalo.fails("batch", "a.nii", *GALLERY, status=3)
    os.close(folder)


def test_each_shard_has_its_own_page(voxhalo, tmp_path):
    for shard, name in enumerate(SCANS, 1):
        voxhalo("batch", *SCANS, "--shard", f"{shard}/2", "--gallery", "new/qc-{shard}.html")
        (card,) = read_cards(tmp_path / f"new/qc-{shard}.html").values()
        assert card["input"] == name
        assert (tmp_path / f"new/qc-{shard}_files" / card["picture"]).exists()


def test_resume_keeps_the_cards_and_makes_only_missing_pictures(voxhalo, tmp_path):
    line = ["batch", *SCANS, "--", *MASK, *OUT, *REPORT, "--resume", *GALLERY]
    voxhalo(*line)
    page, before = (tmp_path / "qc.html").read_bytes(), pictures(tmp_path)
    folder_time = (tmp_path / "qc_files").stat().st_mtime_ns
    (tmp_path / "qc.html").unlink()
    assert voxhalo.json(*line)["skipped"] == 2
    assert (tmp_path / "qc.html").read_bytes() == page
    assert (tmp_path / "qc_files").stat().st_mtime_ns == folder_time

    (tmp_path / "qc_files" / next(iter(before))).unlink()
    assert voxhalo.json(*line)["skipped"] == 2
    assert set(pictures(tmp_path)) == set(before)


def test_a_gallery_can_be_added_to_a_finished_batch_with_corrections(voxhalo, tmp_path):
    line = ["batch", *SCANS, "--", *MASK, *OUT, *REPORT, "--resume"]
    voxhalo(*line)
    save(tmp_path / "out/b.nii.gz", two_labels(3), AFFINE)
    outputs = {path: path.stat().st_ino for path in (tmp_path / "out").iterdir()}
    fingerprints = column(tmp_path / "report.csv", "fingerprint")
    for _ in range(2):
        assert voxhalo.json(*line, *GALLERY)["skipped"] == 2
        first, second = read_gallery(tmp_path / "qc.html")["cards"]
        assert (first["status"], second["status"]) == ("ok", "changed")
        assert "before that change" in second["notes"][-1]
        assert shown(tmp_path) == set(pictures(tmp_path))
    assert {path: path.stat().st_ino for path in outputs} == outputs
    assert (load(tmp_path / "out/b.nii.gz") == two_labels(3)).all()
    assert column(tmp_path / "report.csv", "fingerprint") == fingerprints


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["terminate", "kill"])
def test_a_stopped_batch_leaves_a_whole_page_or_none_and_resumes(voxhalo, tmp_path, stop):
    save(tmp_path / "large.nii", np.random.default_rng(0).random((64, 64, 64), "float32"))
    write_list(tmp_path / "list.csv", [["input", "size"], ["a.nii", 3], ["large.nii", 31]])
    line = ["batch", "--list", "list.csv", "--", "median", "--size", "{size}", *REPORT, *GALLERY]
    line += ["--resume", "--threads", 1, "--simd", "scalar"]
    with subprocess.Popen(voxhalo.line(*line), cwd=tmp_path, stdout=subprocess.PIPE) as batch:
        assert batch.stdout.readline().startswith(b"a.nii")
        batch.send_signal(stop)
        batch.communicate()
    assert batch.returncode == -stop
    if stop == signal.SIGKILL:
        assert not (tmp_path / "qc.html").exists()
    else:
        cards = read_gallery(tmp_path / "qc.html")["cards"]
        assert [card["status"] for card in cards] == ["ok", "pending"]
    write_list(tmp_path / "list.csv", [["input", "size"], ["a.nii", 3], ["b.nii", 3]])
    assert voxhalo.json(*line)["skipped"] == 1
    assert shown(tmp_path) == set(pictures(tmp_path))
    assert len(pictures(tmp_path)) == 2
