"""Label names in `select` and `relabel`: how they match, and where they end up."""

import numpy as np
import pytest
from images import load, refusal, save
from numpy.testing import assert_array_equal

NAMES = {
    1: "spleen",
    2: "Left Kidney",
    3: "rib-11",
    4: "gyrus, a=b",
    5: "Ösophagus",
    6: "Печень",
    7: "vessel",
    8: "vessel",
    9: "LV",
    10: "lv",
    11: "absent",
    12: "2-3",
}
# Each label has as many voxels as its number. 11 does not occur, and 20 has no name.
PRESENT = [*range(1, 11), 12, 20]
LABELS = np.array([0, *np.repeat(PRESENT, PRESENT)], "uint8").reshape(4, 2, 11)


@pytest.fixture
def words(tmp_path):
    save(tmp_path / "in.nii", LABELS)
    lines = "".join(f"{label} {name}\n" for label, name in NAMES.items())
    (tmp_path / "names.txt").write_text(lines, encoding="utf-8")
    return ["run", "in.nii", "--names", "names.txt", "-o", "out.nii"]


def names_in(voxhalo, path="out.nii"):
    return {each["label"]: each["name"] for each in voxhalo.json("info", path)["label_names"]}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("SPLEEN, left kidney ,20", [1, 2, 20]),
        ("Rib-11,7-8", [3, 7, 8]),
        (r"gyrus\, a\=b", [4]),
        ("öSOPHAGUS,пЕЧЕНЬ", [5, 6]),
        ("Vessel", [7, 8]),
        ("lv", [10]),
        ("Lv", [9, 10]),
        ("absent", [11]),
        ("11", [11]),
        (r"2\-3", [12]),
    ],
)
def test_select_finds_names_and_keeps_them(voxhalo, tmp_path, words, text, meant):
    assert "no label" not in voxhalo(*words, "select", "--labels", text).stderr
    assert_array_equal(load(tmp_path / "out.nii"), LABELS * np.isin(LABELS, meant))
    assert names_in(voxhalo) == {label: NAMES[label] for label in meant if label in NAMES}


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("spleen=2,left kidney=1", {1: "Left Kidney", 2: "spleen"}),
        ("spleen=300,absent=301", {1: None, 11: None, 300: "spleen", 301: "absent"}),
        ("vessel=7,3-6=0", dict.fromkeys([3, 4, 5, 6, 8])),
        ("1-2=30", {1: None, 2: None}),
        ("spleen=2", {1: None, 2: None}),
        ("spleen=11", {1: None, 11: None}),
        ("spleen=20", {1: None}),
        ("0=1", {1: None}),
        ("12-19=30", {12: None, 30: "2-3"}),
        ("12-20=30", {12: None}),
    ],
)
def test_names_follow_a_map_unless_labels_are_merged(voxhalo, words, text, changes):
    voxhalo(*words, "relabel", "--map", text)
    assert names_in(voxhalo) == {label: name for label, name in (NAMES | changes).items() if name}


def test_later_steps_see_the_new_numbers(voxhalo, tmp_path, words):
    voxhalo(*words, "relabel", "--by=size", "select", "--labels=1,rib-11,vessel")
    assert names_in(voxhalo) == {5: "vessel", 6: "vessel", 10: "rib-11"}
    assert_array_equal(load(tmp_path / "out.nii") > 0, np.isin(LABELS, [20, 3, 7, 8]))
    voxhalo(*words, "select", "--labels=rib-11", "relabel", "--map=rib-11=1")
    assert names_in(voxhalo) == {1: "rib-11"}


def test_a_number_is_named_only_if_all_volumes_agree(voxhalo, tmp_path, words):
    series = [[1, 1, 1, 2, 2, 0, 0, 0, 0, 0], [1, 1, 1, 1, 5, 5, 5, 3, 3, 20], [1] * 10]
    save(tmp_path / "in.nii", np.array(series, "uint8").T.reshape(5, 2, 1, 3))
    voxhalo(*words, "relabel", "--by=size")
    assert names_in(voxhalo) == {1: "spleen", 3: "rib-11"}
    voxhalo(*words, "select", "--labels=1,2,20", "relabel", "--map=20=1")
    assert names_in(voxhalo) == {2: "Left Kidney"}


def test_an_unknown_name_gets_a_list_of_the_names(voxhalo, tmp_path, words):
    message = voxhalo.fails(*words, "select", "--labels=1,vesel", status=3)
    assert "no label is named 'vesel'; the names are vessel, spleen, Left Kidney" in message
    assert r"gyrus\, a\=b" in message
    message = voxhalo.fails(*words, "relabel", "--map=kidney=1", status=3)
    assert "the names are Left Kidney, spleen" in message
    assert "--names FILE" in refusal(voxhalo, LABELS, "select", "--labels=liver")

    (tmp_path / "names.txt").write_text("".join(f"{n} region_{n}\n" for n in range(1, 2000)))
    message = voxhalo.fails(*words, "select", "--labels=regoin_1234", status=3)
    assert "are region_1234, region_1, " in message
    assert message.endswith(" more\n") and len(message) < 600


def test_a_name_and_a_number_may_not_disagree(voxhalo, words):
    message = voxhalo.fails(*words, "relabel", "--map=1-3=5,spleen=6", status=3)
    assert "gives the label 1 (spleen) two numbers, 5 and 6" in message


def test_organs_of_a_real_map(voxhalo, tmp_path, data):
    path = data / "ct/abdomen_3mm_labels.nii.gz"
    labels = load(path)
    lobes = {label for label, name in names_in(voxhalo, path).items() if name.startswith("lung")}
    assert lobes == set(range(10, 15))
    steps = ["select", "--labels=10-14,Liver", "relabel", "--map=10-11=1,12-14=2,liver=3"]
    voxhalo("run", path, *steps, "-o", "out.nii")
    regions = [np.isin(labels, [10, 11]), np.isin(labels, [12, 13, 14]), labels == 5]
    assert_array_equal(load(tmp_path / "out.nii"), np.select(regions, [1, 2, 3]))
    assert names_in(voxhalo) == {3: "liver"}
