"""The examples in the README and CONTRIBUTING.md work, and the median networks are right."""

import itertools
import re
import subprocess

import nibabel
import numpy as np
import pytest
from conftest import ROOT

README = (ROOT / "README.md").read_text()
NETWORKS = (ROOT / "src/kernels/median_networks.h").read_text()


@pytest.fixture
def checkout(voxhalo, tmp_path):
    for name in ("sample_data", "include"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(voxhalo.program.parent)
    return tmp_path


def overlap_with_truth(path):
    mask = np.asarray(nibabel.load(path).dataobj)
    truth = np.asarray(nibabel.load(ROOT / "sample_data/chest_lungs.nii.gz").dataobj)
    return (mask & truth).sum() / (mask | truth).sum()


def test_the_readme_commands_find_the_lungs(checkout):
    commands = re.search(r"```sh\n(build/voxhalo .*?)```", README, re.S)[1]
    subprocess.run(["bash", "-ec", commands], cwd=checkout, check=True)
    assert overlap_with_truth(checkout / "grown.nii.gz") > 0.98
    assert overlap_with_truth(checkout / "lungs.nii.gz") > 0.98


def test_the_readme_program_finds_one_lung(checkout):
    (checkout / "lung.c").write_text(re.search(r"```c\n(.*?)```", README, re.S)[1])
    build = re.search(r"`(cc lung.c .*?)`", README)[1]
    subprocess.run(["bash", "-ec", f"{build}; ./a.out"], cwd=checkout, check=True)
    assert overlap_with_truth(checkout / "lung.nii.gz") == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("lengths", re.findall(r"#define VH_MERGE_(\w+)", NETWORKS))
def test_each_merge_network_merges_all_zeros_and_ones(lengths):
    """By the zero-one principle, it then merges anything."""
    body = re.search(rf"VH_MERGE_{lengths}\(X\)(.*?[^\\])\n", NETWORKS, re.S)[1]
    first, second = [int(length) for length in lengths.split("_") * 2][:2]
    steps = [np.tri(length + 1, length, -1, dtype=bool)[:, ::-1] for length in (first, second)]
    wires = np.array([np.concatenate(pair) for pair in itertools.product(*steps)]).T
    expected = np.sort(wires, axis=0)
    for low, high in np.array(re.findall(r"X\((\d+),(\d+)\)", body), int):
        wires[low], wires[high] = wires[low] & wires[high], wires[low] | wires[high]
    np.testing.assert_array_equal(wires, expected)


def test_the_step_in_the_guide_for_contributors_compiles():
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    header, step, test = re.findall(r"```c\n(.*?)```", guide, re.S)[:3]
    if "vh_outside(" in (ROOT / "include/voxhalo/steps.h").read_text():
        header = ""  # Someone is following the guide.
    source = f'#include "voxhalo/steps.h"\n{header}{step}{test}'
    folders = ["-Iinclude", "-Isrc", "-Itests/unit"]
    compiler = ["cc", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE", *folders, "-xc", "-"]
    subprocess.run(compiler, input=source, text=True, cwd=ROOT, check=True)
