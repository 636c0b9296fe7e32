"""The installed manual page is valid, and says what the command's help says."""

import json
import re

from conftest import run


def test_it_has_no_faults(prefix):
    assert run("mandoc", "-T", "lint", "-W", "warning", prefix / "share/man/man1/voxhalo.1") == ""


def test_it_shows_every_description_unharmed(prefix, version):
    shown = run("mandoc", "-T", "ascii", "-O", "width=900", prefix / "share/man/man1/voxhalo.1")
    shown = " ".join(re.sub(".\b", "", shown).split())
    assert f"voxhalo {version}" in shown
    described = json.loads(run(prefix / "bin/voxhalo", "help", "--json"))
    for entry in described["commands"] + described["steps"]:
        texts = [entry["details"], entry.get("example", ""), *entry.get("examples", [])]
        for option in entry["options"]:
            texts += [f"--{option['name']}", option["summary"]]
        assert [text for text in texts if " ".join(text.split()) not in shown] == []
    for step in described["steps"]:
        assert f"STEPS: {step['group'].upper()} " in shown
