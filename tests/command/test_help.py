import re

import pytest
from conftest import ROOT


@pytest.fixture
def described(voxhalo):
    return voxhalo.json("help")


def examples_in(text):
    return [line.split() for line in re.findall(r"^  voxhalo (.*)", text, re.MULTILINE)]


def test_overview_lists_everything(voxhalo, described):
    overview = voxhalo("help").stdout
    assert voxhalo().stdout == voxhalo("--help").stdout == voxhalo("-h").stdout == overview
    for entry in described["commands"] + described["steps"]:
        assert re.search(f"^  {entry['name']} +{re.escape(entry['summary'])}$", overview, re.M)


def test_each_topic_explains_its_options(voxhalo, described):
    for entry in described["commands"] + described["steps"]:
        assert voxhalo.json(entry["name"], "--help") == entry
        text = " ".join(voxhalo(entry["name"], "--help").stdout.split())
        assert entry["details"] in text
        for option in entry["options"]:
            assert f"--{option['name']}" in text
            assert option["summary"] in text


@pytest.mark.parametrize(
    ("line", "topic"),
    [
        ("run -h", "run"),
        ("--help info", "info"),
        ("run missing.nii --bogus --help", "run"),
        ("run missing.nii median grow --seed 1,2,3 --help label", "grow"),
    ],
)
def test_help_flag_anywhere(voxhalo, line, topic):
    assert voxhalo(*line.split()).stdout == voxhalo("help", topic).stdout


def test_examples_run(voxhalo, described):
    examples = examples_in(voxhalo("help").stdout)
    for entry in described["commands"] + described["steps"]:
        found = examples_in(voxhalo(entry["name"], "--help").stdout)
        assert found
        examples += found
    has_gpu = bool(voxhalo.json("devices")["gpus"])
    files = {"INPUT": "chest.nii.gz", "OUTPUT": "out.nii"}
    for words in examples:
        needs_gpu = words[0] == "check" and "scalar" not in words
        status = 4 if needs_gpu and not has_gpu else 0
        voxhalo(*(files.get(word, word) for word in words), status=status)


def test_no_step_option_is_hidden_by_a_command_option(described):
    def names(entries):
        return {option["name"] for entry in entries for option in entry["options"]}

    chaining = [command for command in described["commands"] if "STEP..." in command["usage"]]
    assert chaining
    assert not names(chaining) & names(described["steps"])


def test_version(voxhalo):
    version = voxhalo.json("--version")["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert voxhalo("--version").stdout == f"voxhalo {version}\n"


def test_manual_names_every_command_and_option(described):
    manual = (ROOT / "docs/command.md").read_text(encoding="utf-8")
    for command in described["commands"]:
        assert f"`{command['name']}" in manual
        for option in command["options"]:
            assert f"--{option['name']}" in manual
