"""The recipe step and its file format."""

import json
import re

import numpy as np
import pytest
from conftest import ROOT
from images import assert_mask, blobs, load, refusal, run, save
from scipy import ndimage

VOXELS = blobs((12, 10, 8))
SMOOTH = ndimage.median_filter(VOXELS, 3)
TEXT = "# Bright parts\nmedian\n\nthreshold\n  --lower 100  # by eye\n"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


def test_a_stored_version_1_recipe_keeps_its_result(voxhalo, tmp_path):
    left = np.indices(VOXELS.shape)[0] < 6
    save(tmp_path / "left half.nii", left)
    found, _ = run(voxhalo, VOXELS, "recipe", ROOT / "tests/command/recipes/version1.txt")
    smooth = ndimage.median_filter(VOXELS, (3, 3, 1))
    bright = (smooth >= 90) & left
    assert_mask(found, (smooth <= 100) & left)
    assert_mask(load(tmp_path / "out\\put #1.nii"), bright)
    assert_mask(load(tmp_path / "it's \N{EN DASH} déjà.nii"), (VOXELS <= 120) & bright)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.upper(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\t"),
        TEXT.replace("\n", " \\\n"),
        "median\\\nthreshold --lower 100 \\",
        "Version 1 median threshold '--lower' \"100\"",
    ],
)
def test_the_ways_to_save_a_text_agree(voxhalo, write, content):
    assert_mask(run(voxhalo, VOXELS, "recipe", write("r.txt", content))[0], SMOOTH >= 100)


def test_a_recipe_is_its_steps_typed_in_place(voxhalo, write):
    before, after = "median as smooth", "use smooth threshold --upper 120 --within @bright"
    inside = "use input threshold --lower 90 as bright use smooth median as smooth"
    expected, _ = run(voxhalo, VOXELS, *f"{before} {inside} {after}".split())
    words = f"{before} recipe {write('r.txt', inside)} {after}".split()
    reply = voxhalo.json("run", "in.nii", *words, "-o", "found.nii")
    assert_mask(load(voxhalo.folder / "found.nii"), expected)
    assert " ".join(step["name"] for step in reply["steps"]) == (
        "median as use threshold as use median as use threshold"
    )


def test_a_save_in_a_recipe_is_output_enough(voxhalo, write, tmp_path):
    save(tmp_path / "in.nii", VOXELS)
    assert "nothing would be written" in voxhalo.fails(
        "run", "in.nii", "recipe", write("r.txt", TEXT), status=2
    )
    voxhalo("run", "in.nii", "recipe", "/dev/stdin", input=TEXT + "save piped.nii")
    assert_mask(load(tmp_path / "piped.nii"), SMOOTH >= 100)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("median\ngausian --sigma 1", 3, "did you mean 'gaussian'"),
        ("gaussian\n--sigma 1\n--boder mirror\nlabel", 4, "did you mean --border"),
        ("gaussian\n--border mirror\nlabel", 2, "--sigma S is required"),
        ("median\nuse body", 3, "no image is named 'body'"),
        ("--size 3", 2, "before any step"),
        ("median\nsave 'a b.nii\nsave c'", 3, "quote ' is not closed"),
        ("median \N{EN DASH}size 3", 2, "typographic dash"),
        ("threshold --lower \N{MINUS SIGN}5", 2, "typographic dash"),
        ("save \N{LEFT DOUBLE QUOTATION MARK}a b.nii", 2, "typographic quote"),
        ("median\N{NO-BREAK SPACE}--size 3", 2, "no-break space"),
        ("median\n\ufefflabel", 3, "byte order mark"),
        ("\x1b[32mmedian", 2, "control character"),
        ("median\n-o out.nii", 3, "-o belongs on the command line"),
        ("build/voxhalo run ct.nii median", 2, "only the steps"),
        ("version 2\nmedian", 2, "later release"),
        ("median\nrecipe", 3, "NAME or FILE must follow"),
        ("median\nrecipe ./r.txt", 3, "includes itself"),
    ],
)
def test_a_mistake_names_file_line_and_cause(voxhalo, write, text, line, cause, ending):
    write("r.txt", f"# A comment\n{text}".replace("\n", ending))
    message = refusal(voxhalo, VOXELS, "recipe", "r.txt", status=2)
    assert f"recipe r.txt, line {line}: " in message
    assert cause in message


def test_exactly_the_options_beside_steps_are_sent_to_the_command_line(voxhalo, write):
    def flags(commands):
        options = [option for command in commands for option in command["options"]]
        short = {f"-{option['short_name']}" for option in options if option["short_name"]}
        return short | {f"--{option['name']}" for option in options}

    def is_sent_back(flag):
        message = voxhalo.fails("run", "in.nii", "recipe", write("r.txt", flag), status=2)
        return "belongs on the command line" in message

    commands = json.loads(voxhalo("help", "--json").stdout)["commands"]
    with_steps = [command for command in commands if "STEP..." in command["usage"]]
    assert set(filter(is_sent_back, flags(commands))) == flags(with_steps)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("threshold --lower 0 --within gone.nii", "gone.nii"),
        ("grow --seed 1,1,1 --lower 900", "grow: "),
        ("save gone/out.nii", "gone"),
        ("recipe gone.txt", "parts/gone.txt: No such file"),
    ],
)
def test_a_failure_with_files_or_voxels_names_the_line_too(voxhalo, write, step, cause):
    write("parts/inner.txt", f"median\n{step}\nlabel")
    message = refusal(voxhalo, VOXELS, "recipe", write("r.txt", "recipe parts/inner.txt"))
    assert "recipe parts/inner.txt, line 2: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"", 2, "no steps"),
        (b"version 1\n# median\n\n", 2, "no steps"),
        (TEXT.encode("utf-16")[:-1], 3, "damaged"),
        (TEXT.encode("utf-16-be"), 3, "or UTF-16"),
        ("save séance.nii".encode("cp1252"), 2, "not UTF-8"),
        (VOXELS.tobytes(), 3, "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_recipe(voxhalo, write, content, status, cause):
    message = refusal(voxhalo, VOXELS, "recipe", write("r.txt", content), status=status)
    assert "r.txt" in message
    assert cause in message


def test_a_folder_is_no_recipe(voxhalo, write):
    write("parts/r.txt", TEXT)
    assert "folder" in refusal(voxhalo, VOXELS, "recipe", "parts")


def test_every_command_option_is_sent_back_to_the_command_line(voxhalo, write):
    chaining = [entry for entry in voxhalo.json("help")["commands"] if "STEP..." in entry["usage"]]
    for name in {option["name"] for entry in chaining for option in entry["options"]}:
        write("r.txt", f"median --{name}=1")
        assert "on the command line" in refusal(voxhalo, VOXELS, "recipe", "r.txt", status=2)


def test_words_do_not_cross_the_end_of_a_recipe(voxhalo, write):
    write("r.txt", "median")
    assert "no options" in refusal(voxhalo, VOXELS, "recipe", "r.txt", "--size", 5, status=2)
    write("r.txt", "median as")
    assert "must follow" in refusal(voxhalo, VOXELS, "recipe", "r.txt", "name", status=2)


def test_a_built_in_name_wins_over_a_file(voxhalo, write):
    write("Body", TEXT)
    assert_mask(run(voxhalo, VOXELS, "recipe", "./Body")[0], SMOOTH >= 100)
    done = voxhalo("run", "in.nii", "recipe", "Body", "-o", "out.nii")
    assert "write ./Body" in done.stderr
    assert load(voxhalo.folder / "out.nii").all()


@pytest.mark.parametrize(
    ("words", "advice"),
    [("recipe lung", "did you mean 'lungs'"), ("recipe liver", "help recipe"), ("bone", "recipe")],
)
def test_a_wrong_name_gets_advice(voxhalo, words, advice):
    assert advice in refusal(voxhalo, VOXELS, *words.split(), status=2)


def test_the_manual_s_recipe_runs(voxhalo, write, chest):
    manual = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
    write("emphysema.txt", re.search(r"```text\n(.*?)```", manual, re.S)[1])
    voxhalo("run", chest, "recipe", "emphysema.txt", "-o", "low.nii")
    assert load(voxhalo.folder / "whole lungs.nii.gz").any()
    assert not load(voxhalo.folder / "low.nii").any()
