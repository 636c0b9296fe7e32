import re

import pytest
from conftest import ROOT
from images import noise, save


@pytest.fixture
def described(voxhalo):
    return voxhalo.json("help")


def examples_in(text):
    return [line.split() for line in re.findall(r"^  voxhalo (.*)", text, re.MULTILINE)]


def topics(described):
    """The words that ask for each topic, and its entry."""
    yield from (([entry["name"], "--help"], entry) for entry in described["commands"])
    yield from ((["run", entry["name"], "--help"], entry) for entry in described["steps"])


def test_overview_lists_everything(voxhalo, described):
    overview = voxhalo("help").stdout
    assert voxhalo().stdout == voxhalo("--help").stdout == voxhalo("-h").stdout == overview
    for entry in described["commands"] + described["steps"]:
        assert re.search(f"^  {entry['name']} +{re.escape(entry['summary'])}$", overview, re.M)


def test_overview_groups_the_steps_by_purpose(voxhalo, described):
    overview = voxhalo("help").stdout
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", overview, re.M)[1:-1]
    listed = [
        (heading, line.split()[0]) for heading, text in sections for line in text.splitlines()
    ]
    assert listed == [(step["group"], step["name"]) for step in described["steps"]]
    assert len(dict(sections)) == len(sections) > 5
    group_of = {name: heading for heading, name in listed}
    assert group_of["median"] == group_of["nlm"] == "Filters"
    assert group_of["mesh"] == group_of["skeleton"] != group_of["save"]
    recipes = next(step["recipes"] for step in described["steps"] if step["name"] == "recipe")
    assert f"\nBuilt-in recipes: {', '.join(each['name'] for each in recipes)}\n" in overview


def test_each_topic_explains_its_options(voxhalo, described):
    for words, entry in topics(described):
        assert voxhalo.json(*words) == entry
        text = " ".join(voxhalo(*words).stdout.split())
        assert entry["details"] in text
        for option in entry["options"]:
            assert f"--{option['name']}" in text
            assert option["summary"] in text


@pytest.mark.parametrize(
    ("line", "topic"),
    [
        ("run -h", "run"),
        ("check missing.nii median --help", "median"),
        ("--help info", "info"),
        ("run missing.nii --bogus --help", "run"),
        ("run missing.nii median grow --seed 1,2,3 --help label", "grow"),
        ("run missing.nii median as label --help", "as"),
    ],
)
def test_help_flag_anywhere(voxhalo, line, topic):
    assert voxhalo(*line.split()).stdout == voxhalo("help", topic).stdout


def test_examples_run(voxhalo, described):
    examples = examples_in(voxhalo("help").stdout)
    for words, _ in topics(described):
        found = examples_in(voxhalo(*words).stdout)
        assert found
        examples += found
    has_gpu = bool(voxhalo.json("devices")["gpus"])
    voxhalo("phantom", "-o", "chest.nii.gz", "--truth", "mask.nii.gz")
    save(voxhalo.folder / "scores.nii", noise((9, 8, 7, 3), "float32"))
    for words in examples:
        files = {
            "INPUT": "scores.nii" if {"argmax", "bias"} & {*words} else "chest.nii.gz",
            "OUTPUT": "out.nii",
        }
        needs_gpu = words[0] == "check" and "scalar" not in words
        status = 4 if needs_gpu and not has_gpu else 0
        voxhalo(*(files.get(word, word) for word in words), status=status)


def test_no_step_option_is_named_like_a_command_option(described):
    """The command would take such an option, and the step would never see it."""

    def names(entry):
        return {option["name"].lower() for option in entry["options"]} | {"help"}

    commands = [command for command in described["commands"] if "STEP..." in command["usage"]]
    assert {command["name"] for command in commands} >= {"run", "batch", "check"}
    clashes = [
        f"{step['name']} --{option['name']} is an option of {command['name']}"
        for command in commands
        for step in described["steps"]
        for option in step["options"]
        if option["name"].lower() in names(command)
    ]
    assert not clashes


@pytest.mark.parametrize("name", ["stats", "compare"])
def test_a_name_of_both_a_command_and_a_step_explains_both(voxhalo, name):
    text, step = voxhalo("help", name).stdout, voxhalo("run", name, "--help").stdout
    assert text.startswith(f"Usage: voxhalo {name} ")
    assert step.startswith(f"Usage: voxhalo run INPUT {name} ")
    assert text.endswith(step)
    assert "-o OUTPUT" not in step


def test_kinds_and_roles(described):
    steps = {step["name"]: step for step in described["steps"]}
    kinds = {"median": "image", "crop": "image", "stats": "table", "compare": "table"}
    kinds |= {"save": "write", "as": "name", "use": "recall", "load": "recall", "recipe": "recipe"}
    kinds |= {"mesh": "write"}
    assert {name: steps[name]["kind"] for name in kinds} == kinds
    roles = [steps[name]["role"] for name in ("and", "load", "save")]
    assert roles == ["labels", "own_grid", None]
    assert {each["name"]: each["role"] for each in steps["stats"]["options"]}["image"] == "values"
    for step in steps.values():
        for option in step["options"]:
            assert (option["role"] is not None) == (option["kind"] == "image")


def test_version(voxhalo):
    version = voxhalo.json("--version")["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert voxhalo("--version").stdout == f"voxhalo {version}\n"
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")


def test_manual_names_every_command_and_option(described):
    manual = (ROOT / "docs/command.md").read_text(encoding="utf-8")
    for command in described["commands"]:
        assert f"`{command['name']}" in manual
        for option in command["options"]:
            assert f"--{option['name']}" in manual
