"""The installed completions, in real shells."""

import json
import os
import pty
import shlex
import subprocess

import pytest
from conftest import run

# What is typed before Tab, and the words that the line then holds.
LINES = {
    "pha": "phantom",
    "--v": "--version",
    "help hys": "help hysteresis",
    "help bon": "help bone",
    "run sc": "run scan.nii",
    "run my": "run 'my mask.nii'",
    "run 'my mask.nii' med": "run 'my mask.nii' median",
    "run --threads 2 sc": "run --threads 2 scan.nii",
    "run scan.nii sc": "run scan.nii sc",
    "run scan.nii median --bo": "run scan.nii median --border",
    "run scan.nii median grow --bo": "run scan.nii median grow --bo",
    "run scan.nii median --border mi": "run scan.nii median --border mirror",
    "run scan.nii median --border=mi": "run scan.nii median --border=mirror",
    "run scan.nii median --border=mirror gau": "run scan.nii median --border=mirror gaussian",
    "run scan.nii median --size sc": "run scan.nii median --size sc",
    "run scan.nii grow --lower -900 --up": "run scan.nii grow --lower -900 --upper",
    "run scan.nii grow --device cuda:0 --tol": "run scan.nii grow --device cuda:0 --tolerance",
    "run scan.nii grow --within sc": "run scan.nii grow --within scan.nii",
    "run scan.nii distance --signed inv": "run scan.nii distance --signed invert",
    "run scan.nii recipe bon": "run scan.nii recipe bone",
    "run scan.nii recipe ste": "run scan.nii recipe steps.txt",
    "run scan.nii as body use bo": "run scan.nii as body use body",
    "run scan.nii as body and @b": "run scan.nii as body and @body",
    "run scan.nii reorient --to RA": "run scan.nii reorient --to RAS",
    "run scan.nii load my": "run scan.nii load 'my mask.nii'",
    "run scan.nii stats --image @i": "run scan.nii stats --image @input",
    "run scan.nii mask sc": "run scan.nii mask scan.nii",
    "run scan.nii --device cu": "run scan.nii --device cuda",
    "run scan.nii -o sc": "run scan.nii -o scan.nii",
    "run scan.nii --output=sc": "run scan.nii --output=scan.nii",
    "batch scan.nii my": "batch scan.nii 'my mask.nii'",
    "batch scan.nii -- median --bo": "batch scan.nii -- median --border",
    "batch --list ste": "batch --list steps.txt",
    "batch --resume --list steps.txt -- gau": "batch --resume --list steps.txt -- gaussian",
    "compare scan.nii my": "compare scan.nii 'my mask.nii'",
    "info scan.nii my": "info scan.nii my",
    "nonsense sc": "nonsense sc",
}


@pytest.fixture
def folder(tmp_path, prefix, monkeypatch):
    for name in ("scan.nii", "my mask.nii", "steps.txt"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=os.pathsep)
    monkeypatch.setenv("XDG_DATA_DIRS", f"{prefix}/share")
    return tmp_path


def type_into(shell, keys):
    """Types each line at a terminal, once the shell has asked for it."""
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(["timeout", "--foreground", "-sKILL", "120", *shell], **streams):
        os.close(terminal)
        for line in keys:
            shown = b""
            while not shown.endswith(b"ready> "):
                shown += os.read(keyboard, 1)
            os.write(keyboard, f"{line}\n".encode())
    os.close(keyboard)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_at_a_terminal(folder, prefix, shell):
    (folder / ".bashrc").write_text(
        "source /usr/share/bash-completion/bash_completion; PS1='ready> '"
    )
    (folder / ".zshrc").write_text(
        f"fpath+=({prefix}/share/zsh/site-functions); autoload compinit; compinit -u; bindkey -e\n"
        "PS1='ready> '"
    )
    # Ctrl-A goes to the start of the line, to make it write its words instead of running.
    keys = [f"voxhalo {line}\t\x01>{index} printf '%s\\n' " for index, line in enumerate(LINES)]
    type_into([shell, "-i"], [*keys, "exit"])
    words = [(folder / str(index)).read_text().splitlines()[1:] for index in range(len(LINES))]
    assert dict(zip(LINES, map(shlex.join, words), strict=True)) == LINES


def fish_offers(lines):
    script = "for line in $argv; complete --do-complete $line; echo .; end"
    said = run("fish", "-c", script, *(f"voxhalo {line}" for line in lines))
    blocks = f"\n{said}".split("\n.")[:-1]
    return [[row.split("\t")[0] for row in block.splitlines() if row] for block in blocks]


def test_fish(folder):
    for line, offers in zip(LINES, fish_offers(LINES), strict=True):
        typed, finished = shlex.split(line)[-1], shlex.split(LINES[line])[-1]
        # Fish also offers what merely holds the typed letters.
        matches = [offer for offer in offers if offer.startswith(typed)]
        assert matches == ([] if finished == typed else [finished]), line


def test_everything_in_the_help_is_offered(folder):
    def offers(*words):
        return [row.split("\t")[0] for row in run("voxhalo", "--complete", *words).splitlines()]

    def options(entry):
        return [f"--{option['name']}" for option in entry["options"]]

    described = json.loads(run("voxhalo", "help", "--json"))
    commands = {command["name"]: command for command in described["commands"]}
    assert offers() == offers("") == list(commands)
    for name, command in commands.items():
        assert offers(name, "--") == options(command)
        for flag, option in zip(options(command), command["options"], strict=True):
            if option["placeholder"] and "a file name" in run("voxhalo", name, flag, status=2):
                assert offers(name, flag, "") == [":files"], flag
    assert offers("run", "x", "") == [step["name"] for step in described["steps"]]
    for step in described["steps"]:
        start = ["run", "x", step["name"]]
        assert offers(*start, "--") == options(step) + options(commands["run"])
        for name, option in zip(options(step), step["options"], strict=True):
            if option["choices"]:
                assert offers(*start, name, "") == option["choices"]
