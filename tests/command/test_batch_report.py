"""The report of a batch, and --resume."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pytest
from cohorts import (
    MASK,
    OUT,
    REPORT,
    assert_masks,
    column,
    make_scans,
    read_report,
    statuses,
    write_list,
)
from images import blobs, load, noise, save
from skimage.filters import threshold_otsu

GUARDED = ["=1+1.nii", "-x", "+1", "@a", "007", "1e5", "MAR1", "1-2", "12", "TRUE", "'q", "2 Okt"]
PLAIN = ["001.nii", "sub-01", "P01", "é ü.nii", 'a,"b".nii', "a;b.nii", "two\nlines.nii", "marrow"]
LISTED = ["batch", "--list", "list.csv", "--", "threshold", "--lower", "{low}"]
RESUME = [*LISTED, *OUT, *REPORT, "--resume"]


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.csv"


def list_lows(folder, **lows):
    write_list(folder / "list.csv", [["input", "low"], *([f"{n}.nii", v] for n, v in lows.items())])


def flip_last_bit(path):
    """The file keeps its size and time."""
    facts, data = path.stat(), path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))


def swap(first, second):
    data = first.read_bytes()
    first.write_bytes(second.read_bytes())
    second.write_bytes(data)


@pytest.fixture
def scans(tmp_path):
    list_lows(tmp_path, a=100, b=100, c=100)
    return make_scans(tmp_path, ["a.nii", "b.nii", "c.nii"])


def test_a_row_has_the_figures_of_its_input(voxhalo, tmp_path, report):
    scans = make_scans(tmp_path, [f"{number}.nii.gz" for number in range(12)])
    steps = ["threshold", "--method", "otsu"]
    reply = voxhalo.json("batch", *scans, "--", *steps, *REPORT, "--threads", 5, "--device", "cpu")
    assert column(report, "input") == [item["input"] for item in reply["items"]] == list(scans)
    assert (reply["ok"], reply["failed"], reply["report"]) == (12, 0, "report.csv")
    for row, item, voxels in zip(read_report(report), reply["items"], scans.values(), strict=True):
        threshold = threshold_otsu(voxels)
        assert (row["status"], row["error"], row["device"]) == ("ok", "", "cpu")
        assert [float(row["thresholds"])] == item["thresholds"] == [threshold]
        assert int(row["voxels"]) == item["voxels"] == (voxels > threshold).sum()
        assert float(row["volume_ml"]) == pytest.approx(item["voxels"] * 9 / 1000)
        parts = [item[f"{part}_ms"] for part in ("read", "compute", "write")]
        assert 0 < sum(parts) <= item["total_ms"] == pytest.approx(float(row["total_ms"]), abs=0.06)
    assert report.read_bytes().startswith(b"input,status,error,device,voxels,volume_ml,thresholds,")


@pytest.mark.parametrize(
    ("steps", "counts"),
    [
        ("threshold --lower 100 label", True),
        ("threshold --lower 100 as m invert use m save out/{stem}.nii", True),
        ("threshold --lower 100 --preview out/{stem}.png", True),
        ("threshold --lower 100 distance", False),
        ("", False),
    ],
)
def test_voxels_are_those_of_the_result(voxhalo, scans, report, steps, counts):
    voxhalo("batch", "a.nii", "--", *steps.split(), *REPORT)
    assert column(report, "voxels") == [str((scans["a.nii"] >= 100).sum()) if counts else ""]


def test_a_streamed_result_and_all_volumes_are_counted(voxhalo, tmp_path, report):
    large, series = noise((200, 200, 80)), blobs((9, 8, 7, 3))
    save(tmp_path / "large.nii", large)
    save(tmp_path / "series.nii", series)
    voxhalo("batch", "large.nii", "series.nii", "--", *MASK, *OUT, *REPORT, "--spacing", 2)
    for row, voxels in zip(read_report(report), (large, series), strict=True):
        assert int(row["voxels"]) == (voxels >= 100).sum()
        assert float(row["volume_ml"]) == pytest.approx(int(row["voxels"]) * 0.008)


def test_every_threshold_and_bound_is_reported(voxhalo, scans, report):
    steps = ["threshold", "--method", "otsu", "--classes", 3, "use", "input"]
    steps += ["threshold", "--method", "yen", "use", "input"]
    steps += ["grow", "--seed", "1,1,1", "--tolerance", 500]
    found = [
        step["results"] for step in voxhalo.json("run", "a.nii", *steps, "-o", "x.nii")["steps"]
    ]
    voxhalo("batch", "a.nii", "--", *steps, *REPORT)
    (row,) = read_report(report)
    assert row["thresholds"] == "'{} {} {}".format(*found[0]["thresholds"], found[2]["threshold"])
    value = int(scans["a.nii"][1, 1, 1])
    assert (int(row["lower_bounds"]), int(row["upper_bounds"])) == (value - 500, value + 500)


@pytest.fixture
def odd_report(voxhalo, tmp_path, report):
    names = GUARDED + PLAIN
    make_scans(tmp_path, names)
    rows = [[name, name, "-1.5", "x"] for name in names]
    write_list(tmp_path / "list.csv", [["input", "id", "=z", "Status"], *rows])
    voxhalo("batch", "--list", "list.csv", "--", *MASK, *REPORT)
    return report


def test_text_stays_text_and_numbers_stay_numbers(voxhalo, odd_report):
    written = [f"'{name}" for name in GUARDED] + PLAIN
    assert odd_report.read_bytes().startswith(b"\xef\xbb\xbfinput,")
    assert column(odd_report, "input") == written
    assert column(odd_report, "id") == ["12" if name == "'12" else name for name in written]
    assert set(column(odd_report, "'=z")) == {"-1.5"}
    assert set(column(odd_report, "list_Status")) == {"x"}
    before = odd_report.read_bytes()
    reply = voxhalo.json("batch", "--list", "list.csv", "--", *MASK, *REPORT, "--resume")
    assert reply["skipped"] == len(written)
    assert odd_report.read_bytes() == before


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_keeps_names_as_text(tmp_path, odd_report):
    # Commas, quotes, UTF-8, US English, and every kind of number and date recognised.
    reading = "--infilter=CSV:44,34,76,1,,1033,false,true"
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", reading, "--convert-to", "fods", odd_report]
    subprocess.run(convert, cwd=tmp_path, check=True, capture_output=True, timeout=200)
    rows = ElementTree.parse(tmp_path / "report.fods").findall(".//{*}table-row")[1:]
    kind = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
    for row, name in zip(rows, GUARDED + PLAIN, strict=True):
        shown = "\n".join("".join(line.itertext()) for line in row[0].findall("{*}p"))
        assert (row[0].get(kind), shown) in [("string", name), ("string", f"'{name}")]
        assert row[4].get(kind) == "float"


def test_a_name_that_is_not_utf8(voxhalo, tmp_path, report):
    name = os.fsdecode(b"s\xe9ance.nii")
    make_scans(tmp_path, [name])
    words = ["batch", name, "-o", "out/{name}", *REPORT, "--resume"]
    assert statuses(voxhalo.json(*words)) == ["ok"]
    assert statuses(voxhalo.json(*words)) == ["skipped"]
    assert column(report, "input") == ["s\ufffdance.nii"]
    assert os.listdir(tmp_path / "out") == [name]


def test_a_report_that_cannot_be_written_starts_nothing(voxhalo, tmp_path, scans):
    (tmp_path / "folder").mkdir()
    for name in ("folder", "list.csv/report.csv"):
        assert name in voxhalo.fails("batch", *scans, *OUT, "--report", name, status=3)


def test_resume_does_only_what_failed_or_is_missing(voxhalo, tmp_path, scans, report):
    (tmp_path / "b.nii").rename(tmp_path / "away")
    assert statuses(voxhalo.json(*RESUME, status=1)) == ["ok", "failed", "ok"]
    first, kept = read_report(report), (tmp_path / "out/a.nii.gz").stat()
    (tmp_path / "away").rename(tmp_path / "b.nii")
    (tmp_path / "out/c.nii.gz").unlink()
    assert statuses(voxhalo.json(*RESUME, "--threads", 3)) == ["skipped", "ok", "ok"]
    assert read_report(report)[0] == first[0]
    assert column(report, "status") == 3 * ["ok"]
    assert column(report, "error") == 3 * [""]
    assert (tmp_path / "out/a.nii.gz").stat().st_ino == kept.st_ino
    assert_masks(tmp_path / "out", {name[0]: each >= 100 for name, each in scans.items()})
    assert statuses(voxhalo.json(*RESUME[:-1])) == 3 * ["ok"]


def test_resume_sees_what_has_changed(voxhalo, tmp_path, scans, report):
    def redone(*more):
        return [status == "ok" for status in statuses(voxhalo.json(*RESUME, *more))]

    redone()
    list_lows(tmp_path, a=100, b=120, c=100)
    assert redone() == [False, True, False]
    flip_last_bit(tmp_path / "c.nii")
    assert redone() == 3 * [False]
    save(tmp_path / "c.nii", scans["a.nii"])
    assert redone() == [False, False, True]
    assert redone("invert") == redone("invert", "--spacing", 3) == 3 * [True]
    assert redone("--preview", "{stem}.png") == 3 * [True]
    (tmp_path / "a.png").unlink()
    assert redone("--preview", "{stem}.png") == [True, False, False]
    assert column(report, "input") == list(scans)


def test_resume_sees_into_recipes_pairs_and_folders(voxhalo, tmp_path, scans, report):
    voxhalo("run", "a.nii", "-o", "slices/{k}.png")
    voxhalo("run", "slices", "save", "pair.hdr", "-o", "mask.nii")
    (tmp_path / "outer.txt").write_text("binarize recipe inner.txt")
    (tmp_path / "inner.txt").write_text("and mask.nii")
    words = ["batch", "pair.hdr", "slices", "--", "recipe", "outer.txt", *REPORT, "--resume"]
    words += ["-o", "out/{stem}/{k}.png"]
    voxhalo(*words)
    for change, expected in [
        (lambda: (tmp_path / "inner.txt").write_text("invert"), [True, True]),
        (lambda: (tmp_path / "inner.txt").write_text("or mask.nii"), [True, True]),
        (lambda: flip_last_bit(tmp_path / "mask.nii"), [True, True]),
        (lambda: flip_last_bit(tmp_path / "pair.img"), [True, False]),
        (lambda: swap(tmp_path / "slices/4.png", tmp_path / "slices/5.png"), [False, True]),
    ]:
        change()
        before = column(report, "fingerprint")
        voxhalo(*words)
        assert [each not in before for each in column(report, "fingerprint")] == expected
    shutil.rmtree(tmp_path / "out/pair")
    assert statuses(voxhalo.json(*words)) == ["ok", "skipped"]


@pytest.mark.parametrize("member", [0, 2**16, 2**30], ids=["plain", "bgzip", "gzip"])
def test_resume_sees_one_voxel_in_the_middle_of_a_large_input(voxhalo, tmp_path, member):
    """Stored blocks keep the file's size. Level 1 makes it smaller than its content."""
    voxels, path = noise((128, 128, 128), "uint8"), tmp_path / "a.nii"
    voxels[..., :8] = 0
    for value, status in [(1, "ok"), (1, "skipped"), (2, "ok")]:
        if status == "skipped" and not member:  # A plain file is known by its times.
            assert statuses(voxhalo.json("batch", "a.nii", *REPORT, "--resume")) == [status]
            continue
        voxels[64, 64, 64] = value
        save(path, voxels)
        if member:
            data, level = path.read_bytes(), int(member > 2**16)
            parts = (data[at : at + member] for at in range(0, len(data), member))
            path.write_bytes(b"".join(gzip.compress(part, level, mtime=0) for part in parts))
        assert path.stat().st_size > 2**20
        os.utime(path, (0, 0))
        assert statuses(voxhalo.json("batch", "a.nii", *REPORT, "--resume")) == [status]


def test_resume_loses_no_row_and_no_added_column(voxhalo, tmp_path, scans, report):
    voxhalo(*RESUME)
    rows = [row | {"checked by": f"reader {n}"} for n, row in enumerate(read_report(report))]
    lines = [";".join(cells) for cells in [rows[0], *(row.values() for row in reversed(rows))]]
    with_commas = re.sub(r"(?<=\d)\.(?=\d)", ",", "\r\n".join(lines))
    report.write_bytes(with_commas.encode("utf-8-sig"))
    list_lows(tmp_path, c=100, b=120)
    assert "1 row of other inputs" in voxhalo(*RESUME).stderr
    c, b, a = read_report(report)
    assert (c, a) == (rows[2], rows[0])
    assert (b["low"], b["checked by"]) == ("120", "reader 1")
    assert int(b["voxels"]) == (scans["b.nii"] >= 120).sum()


def test_resume_tells_apart_the_rows_of_one_input(voxhalo, tmp_path, scans, report):
    for lows, expected in [([90, 110], ["ok", "ok"]), ([110, 130], ["skipped", "ok"])]:
        write_list(tmp_path / "list.csv", [["input", "low"], *(["a.nii", low] for low in lows)])
        assert statuses(voxhalo.json(*LISTED, *REPORT, "--resume")) == expected
        assert column(report, "voxels") == [str((scans["a.nii"] >= low).sum()) for low in lows]


def test_resume_knows_a_row_by_its_output(voxhalo, tmp_path, scans, report):
    def resume(*rows):
        write_list(tmp_path / "list.csv", [["id", "input", "low"], *rows])
        return statuses(voxhalo.json(*LISTED, "-o", "out/{id}.nii.gz", *REPORT, "--resume"))

    resume(["L", "a.nii", 90], ["R", "a.nii", 110])
    rows = [row | {"qc": f"{row['id']} is fine"} for row in read_report(report)]
    write_list(report, [rows[0], *(row.values() for row in rows)])
    assert resume(["L", "a.nii", 95]) == ["ok"]
    assert_masks(tmp_path / "out", {"L": scans["a.nii"] >= 95, "R": scans["a.nii"] >= 110})
    assert column(report, "qc") == ["L is fine", "R is fine"]
    assert column(report, "output") == ["out/L.nii.gz", "out/R.nii.gz"]


def test_each_row_may_have_its_own_spacing_and_volume(voxhalo, tmp_path, report):
    save(tmp_path / "a.nii", np.arange(16, dtype="uint8").reshape(2, 2, 2, 2, order="F"))
    rows = [["input", "mm", "t"], ["a.nii", 10, 0], ["a.nii", "10,20,5", 1], ["a.nii", "wide", 0]]
    words = ["batch", "--list", "list.csv", "--", "threshold", "--lower", 5, *REPORT, "--resume"]
    words += ["--spacing", "{mm}", "--volume={t}"]
    write_list(tmp_path / "list.csv", rows)
    assert "--spacing takes one to three lengths" in voxhalo(*words, status=1).stderr
    assert column(report, "volume_ml") == ["3", "8", ""]
    write_list(tmp_path / "list.csv", [*rows[:2], ["a.nii", 20, 1]])
    assert statuses(voxhalo.json(*words)) == ["skipped", "ok"]
    assert column(report, "volume_ml") == ["3", "64"]
    assert "{mm}" in voxhalo.fails("run", "a.nii", "--spacing", "{mm}", "-o", "b.nii", status=2)


@pytest.mark.parametrize("steps", [[], ["median"], ["invert", "median", "nan", "--to", 0]])
def test_a_mask_that_passes_in_slabs_is_counted(voxhalo, tmp_path, steps):
    voxhalo("phantom", "--size", "256,256,128", "-o", "ct.nii", "--truth", "mask.nii.gz")
    reply = voxhalo.json("batch", "mask.nii.gz", "--", *steps, "-o", "out.nii", "--threads", 2)
    assert reply["items"][0]["voxels"] == load(tmp_path / "out.nii").sum() > 0


def test_inputs_may_not_move_between_resumed_shards(voxhalo, tmp_path, scans):
    words = ["--", *MASK, *OUT, "--report", "{shard}.csv", "--resume", "--shard", "1/2"]
    voxhalo("batch", "b.nii", "c.nii", *words)
    assert "b.nii, which now falls" in voxhalo.fails("batch", *scans, *words, status=3)
    assert statuses(voxhalo.json("batch", "b.nii", "c.nii", "a.nii", *words)) == ["skipped", "ok"]


def test_a_report_replaces_no_list_and_no_log(voxhalo, tmp_path, scans):
    assert "a list" in voxhalo.fails("batch", *scans, "--report", "list.csv", status=3)
    (tmp_path / "log").write_text("so far\n")
    with open(tmp_path / "log", "a") as log:
        words = [voxhalo.program, "batch", "a.nii", "--report", "/dev/stdout"]
        assert subprocess.run(words, cwd=tmp_path, stdout=log).returncode == 3
    assert (tmp_path / "log").read_text() == "so far\n"


def test_a_report_is_a_list_too(voxhalo, tmp_path, scans):
    write_list(tmp_path / "list.csv", [["input", "id", "seed"], ["a.nii", "007", "(1, 2, 3)"]])
    steps = ["--", "grow", "--seed", "{seed}", "--tolerance", 0]
    voxhalo("batch", "--list", "list.csv", *steps, *REPORT)
    reply = voxhalo.json("batch", "--list", "report.csv", *steps, "-o", "{id}.nii")
    assert reply["items"][0]["lower_bounds"] == [scans["a.nii"][1, 2, 3]]
    assert (tmp_path / "007.nii").exists()


def test_resume_leaves_a_file_that_is_no_report(voxhalo, scans, report):
    report.write_text("input,age\na.nii,70\n")
    assert "no report to resume" in voxhalo.fails(*RESUME, status=3)
    assert report.read_text() == "input,age\na.nii,70\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_rows_outlive_a_signal(voxhalo, tmp_path, scans, report, number):
    save(tmp_path / "slow.nii", noise((256, 256, 128), "float32"))
    rows = [["input", "size"], ["a.nii", 3], ["b.nii", 3], ["slow.nii", 21], ["c.nii", 3]]
    write_list(tmp_path / "list.csv", rows)
    words = ["batch", "--list", "list.csv", "--", "median", "--size", "{size}", *OUT, *REPORT]
    words += ["--resume", "--threads", "1", "--device", "cpu"]
    with subprocess.Popen(
        [voxhalo.program, *words],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (report.exists() and len(read_report(report)) == 2):
            time.sleep(0.005)
        process.send_signal(number)
        assert process.wait(60) == -number
    done = read_report(report)[:2]
    if number != signal.SIGKILL:
        assert column(report, "status") == ["ok", "ok", "pending", "pending"]
        assert sorted(os.listdir(tmp_path / "out")) == ["a.nii.gz", "b.nii.gz"]
    save(tmp_path / "slow.nii", np.zeros((3, 3, 3), "uint8"))
    assert statuses(voxhalo.json(*words)) == ["skipped", "skipped", "ok", "ok"]
    assert read_report(report)[:2] == done


def test_the_figures_of_split_and_skeleton_get_columns_also_from_a_recipe(voxhalo, tmp_path):
    rods = np.zeros((30, 9, 5, 2), "uint8")
    rods[2:23, 2, 2] = rods[2:13, 6, 2, 1] = 1
    save(tmp_path / "rods.nii", rods)
    (tmp_path / "lines.txt").write_text("split use input skeleton")
    voxhalo("batch", "rods.nii", *REPORT, "--", "recipe", "lines.txt")
    (row,) = read_report(tmp_path / "report.csv")
    assert dict(list(row.items())[-4:]) == {
        "split_components": "'1 2",
        "skeleton_length_mm": "'20 30",
        "skeleton_ends": "'2 4",
        "skeleton_branches": "'1 2",
    }
