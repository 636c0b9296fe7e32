"""The generated files are up to date, and the records of what users rely on only gain lines."""

import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

HASHES, NAMES = "tests/unit/hashes.txt", "packaging/names.txt"
FILES = (
    *(HASHES, NAMES, "docs/steps.md", "packaging/voxhalo.1.in", "python/voxhalo/_steps.py"),
    "src/kernels/median_networks.h",
    "src/steps/mesh/cube_cases.h",
)


def generators(root, *words, status=0):
    line = [sys.executable, root / "scripts/generators", *words]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def copy(tmp_path):
    """The generators and their files, in a folder where they may be changed."""
    shutil.copytree(ROOT / "scripts/generators", tmp_path / "scripts/generators")
    for path in FILES:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, tmp_path / path)
    return tmp_path


def hash_recorder(folder, commands):
    """Stands in for `test_hashes --record`."""
    program = folder / "test_hashes"
    program.write_text(f"#!/bin/sh\n{commands}\n")
    program.chmod(0o755)
    return program


def test_the_generated_files_are_up_to_date(voxhalo):
    generators(ROOT, "check", voxhalo.program)


def test_a_new_name_fails_the_check_until_it_is_recorded(voxhalo, copy):
    generators(copy, "steps", voxhalo.program)
    names = (copy / NAMES).read_text()
    (copy / NAMES).write_text(names.replace("gaussian --sigma\n", ""))
    assert NAMES in generators(copy, "check", voxhalo.program, status=1)
    assert generators(copy, "steps", voxhalo.program) == f"Updated {NAMES}\n"
    assert (copy / NAMES).read_text() == names


@pytest.mark.parametrize("action", ["steps", "check"])
def test_a_lost_name_is_refused(voxhalo, copy, action):
    names = (copy / NAMES).read_text() + "gaussian --width\n"
    (copy / NAMES).write_text(names)
    assert "gaussian --width\n" in generators(copy, action, voxhalo.program, status=1)
    assert (copy / NAMES).read_text() == names


def test_a_new_hash_is_recorded(copy):
    generators(copy, "hashes", hash_recorder(copy, f"echo '01234567 new' >> {HASHES}"))
    assert (copy / HASHES).read_text() == (ROOT / HASHES).read_text() + "01234567 new\n"


@pytest.mark.parametrize(
    ("commands", "complaint"),
    [(f"sed -i '1s/^/0/' {HASHES}", "results would change"), (f"rm {HASHES}; exit 1", "failed")],
    ids=["changed", "failed"],
)
def test_existing_hashes_are_kept(copy, commands, complaint):
    assert complaint in generators(copy, "hashes", hash_recorder(copy, commands), status=1)
    assert (copy / HASHES).read_text() == (ROOT / HASHES).read_text()
