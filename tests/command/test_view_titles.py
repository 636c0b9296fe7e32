"""The name above a picture."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from images import save
from pictures import BACKDROP, title, where
from viewing import in_folder

pytestmark = pytest.mark.usefixtures(in_folder.__name__)


def title_of(voxhalo, name, picture="view.png", steps=("threshold", "--lower", 120)):
    for path in Path(name), Path(picture):
        path.parent.mkdir(parents=True, exist_ok=True)
    if not os.path.exists(name):
        shutil.copy("in.nii", name)
    voxhalo("run", name, *steps, "--preview", picture)
    line = title(picture)
    return line.shape[1] // 12 - 3, line.tobytes()  # its letters, and its pixels


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("p01/ct.nii", "p02/ct.nii"),
        ("p01/ct/T1.nii", "p02/ct/T1.nii"),
        ("ct.nii", "CT.nii"),
        ("\u80ba.nii", "\u809d.nii"),
        (f"1{200 * 'x'}.nii", f"2{200 * 'x'}.nii"),
        (f"{200 * 'x'}/{200 * 'x'}1.nii", f"{200 * 'x'}/{200 * 'x'}2.nii"),
    ],
    ids=["folder", "two folders", "case", "chinese", "long", "long path"],
)
def test_two_scans_are_told_apart(voxhalo, first, second):
    titles = [title_of(voxhalo, name) for name in (first, second)]
    assert titles[0] != titles[1]
    assert titles[0][0] <= 80


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("M\xfcller \u0141\xf3d\u017a \xdf", "Muller Lodz ss"),
        ("Mu\u0308ller", "Muller"),
        ("\u80ba\U0001fac1\n", r"\u80ba\U0001fac1\u000a"),
        (os.fsdecode(b"a\xff\xc3"), r"a\xff\xc3"),
        (50 * "a" + 50 * "b", 38 * "a" + "..." + 35 * "b"),
    ],
    ids=["accents", "decomposed", "escapes", "bytes", "long"],
)
def test_any_name_is_spelled_in_the_font(voxhalo, name, spelled):
    assert title_of(voxhalo, f"{name}.nii") == title_of(voxhalo, f"{spelled}.nii")


def test_each_ascii_letter_has_its_own_shape(voxhalo):
    letters = [chr(code) for code in range(33, 127) if chr(code) not in "/{}"]
    shapes = set()
    for part in letters[:46], letters[46:]:
        title_of(voxhalo, f"x{''.join(part)}.nii")
        line = title("view.png")
        for at in range(1, len(part) + 1):
            cell = line[:, 39 + 12 * at : 51 + 12 * at]
            assert not where(cell, BACKDROP).all()
            shapes.add(cell.tobytes())
    assert len(shapes) == len(letters)


@pytest.mark.parametrize("name", ["ct.nii", "p01/ct.nii"])
def test_the_title_is_the_same_wherever_the_study_lies(voxhalo, tmp_path, name):
    expected = title_of(voxhalo, name)
    assert expected[0] == len(name)
    os.symlink("study2024", "link")
    for study in "study2024", tmp_path / "study2024", "link", "study2024/qc/..":
        assert title_of(voxhalo, f"{study}/{name}", "study2024/qc/a.png") == expected
    deep = f"{250 * 'a'}/{250 * 'b'}"
    assert title_of(voxhalo, f"{deep}/{name}", f"{deep}/a.png") == expected


def test_at_most_two_folders_are_named(voxhalo):
    assert title_of(voxhalo, "smith1970/x01/p01/ct.nii") == title_of(voxhalo, "p01/ct.nii")
    assert title_of(voxhalo, "x01/p01/a/ct.nii") == title_of(voxhalo, "p01/a/ct.nii")


def test_a_link_keeps_its_own_name(voxhalo):
    os.symlink("in.nii", "linked.nii")
    assert title_of(voxhalo, "linked.nii")[0] == len("linked.nii")


def test_the_title_outlasts_streaming_and_a_new_grid(voxhalo):
    save("large.nii", np.zeros((256, 256, 256), "uint8"))
    steps = ["threshold", "--lower", 0, "pad", "--margin", 1]
    assert title_of(voxhalo, "large.nii", steps=steps)[0] == len("large.nii")
