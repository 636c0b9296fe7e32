"""docs/tutorial.md works as printed."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from PIL import Image

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def commands_and_outputs():
    for block in re.findall(r"```console\n(.*?)```", PAGE, re.S):
        for entry in re.split(r"^\$ ", block, flags=re.M)[1:]:
            yield re.split(r"(?<!\\)\n", entry, maxsplit=1)


def test_every_command_prints_what_the_page_shows(voxhalo, tmp_path):
    if not Path("/usr/share/mricron/templates/ch2.nii.gz").exists():
        pytest.skip("the tutorial's scan is missing; install the package mricron-data")
    for text, name in re.findall(r"```text\n(# (\S+)\n.*?)```", PAGE, re.S):
        (tmp_path / name).write_text(text)
    environment = {**os.environ, "PATH": f"{voxhalo.program.parent}:{os.environ['PATH']}"}

    session = list(commands_and_outputs())
    assert len(session) == PAGE.count("\n$ ") > 0
    for command, output in session:
        printed = subprocess.check_output(
            ["bash", "-o", "pipefail", "-c", command], cwd=tmp_path, env=environment, text=True
        )
        assert printed == output, command

    for name in re.findall(r"\w+\.png", PAGE):
        Image.open(tmp_path / name).verify()
    made, shown = (Image.open(folder / "brain.png") for folder in (tmp_path, ROOT / "docs"))
    assert made.tobytes() == shown.tobytes(), "docs/brain.png is stale; copy the tutorial's over it"
