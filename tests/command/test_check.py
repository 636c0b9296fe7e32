"""`check` and `devices`."""

import os

import numpy as np
import pytest
from chains import CHAINS, chain_for
from images import AFFINE, SHAPES, TYPES, blobs, load, save, with_gaps
from pictures import BLUE, panels, under_strip, where

STEPS = ["gaussian", "--sigma", 9, "median", "threshold", "--method", "otsu", "label"]


def test_json(voxhalo, chest, against):
    reply = voxhalo.json("check", chest, *STEPS, "--against", against, "--threads", 3)
    assert (reply["identical"], reply["against"], reply["threads"]) == (True, against, 3)
    ran = voxhalo.json("run", chest, *STEPS, "-o", "out.nii")
    for step, run_step in zip(reply["steps"], ran["steps"], strict=True):
        assert (step["name"], step["results"]) == (run_step["name"], run_step["results"])
        assert (step["differing_voxels"], step["max_abs_diff"]) == (0, 0)
        assert min(step["cpu_ms"], step["against_ms"]) > 0
        assert (step["download_ms"] > 0) == (against == "cuda")
    assert (reply["steps"][0]["upload_ms"] > 0) == (against == "cuda")


def test_table(voxhalo, chest, against):
    text = voxhalo("check", chest, *STEPS, "--against", against).stdout
    _, table, verdict = text.split("\n\n")
    heading, *rows = table.splitlines()
    assert ("upload ms" in heading) == (against == "cuda")
    assert [row.split()[:3] for row in rows] == [
        [name, "0", "0"] for name in ("gaussian", "median", "threshold", "label")
    ]
    assert verdict.startswith("identical")


def test_a_difference_is_counted_and_pictured(simulated, tmp_path, monkeypatch):
    voxels, wrong = blobs((21, 17, 9)), (19, 2, 7)
    voxels[17:, :5, 5:] = 0
    save(tmp_path / "in.nii", voxels)
    monkeypatch.setenv("WRONG_VOXEL", str(np.ravel_multi_index(wrong, voxels.shape, order="F")))
    words = ["check", "in.nii", "median", "threshold", "--lower", 120, "label"]
    reply = simulated.json(*words, "--preview", "check.png", status=1)
    assert not reply["identical"]
    assert [step["differing_voxels"] for step in reply["steps"]] == [0, 1, 0]
    assert (reply["preview"]["step_index"], reply["preview"]["at"]) == (1, list(wrong))
    picture = tmp_path / "check.png"
    assert all(where(part, BLUE).any() for part in [*panels(picture), under_strip(picture)])
    assert "DIFFERENT" in simulated(*words, status=1).stdout


@pytest.mark.parametrize(
    "steps",
    [
        "crop --first 3,4,5 --last 20,30,25",
        "threshold --lower 0 pad --margin 30",
        "reorient --to PIL threshold --lower 0 crop",
        "threshold --lower 0 crop save cut.nii use input load cut.nii",
        "load coarse.nii",
        "load coarse_mask.nii",
    ],
)
def test_the_preview_follows_the_grid_of_the_result(voxhalo, tmp_path, chest, against, steps):
    voxhalo("phantom", "--size", "30,20,10", "-o", "coarse.nii", "--truth", "coarse_mask.nii")
    words = [chest, *steps.split(), "--preview"]
    checked = voxhalo.json("check", *words, "check.png", "--against", against)
    ran = voxhalo.json("run", *words, "run.png")
    assert checked["identical"]
    assert checked["preview"]["at"] == ran["preview"]["at"]
    found, expected = (panels(tmp_path / name) for name in ("check.png", "run.png"))
    assert [panel.shape for panel in found[:3]] == [panel.shape for panel in expected[:3]]


def test_saves_and_notes_come_once(voxhalo, tmp_path, against):
    save(tmp_path / "in.nii", np.ones((4, 4, 4), "int16"))
    steps = ["grow", "--seeds", "in.nii", "--lower", 5, "save", "empty.nii"]
    done = voxhalo("check", "in.nii", *steps, "--against", against)
    assert done.stderr.count("note:") == 1
    assert sorted(os.listdir(tmp_path)) == ["empty.nii", "in.nii"]
    assert not load(tmp_path / "empty.nii").any()


@pytest.mark.parametrize(
    ("shape", "dtype"), list(zip(SHAPES, TYPES[::-1] * 2, strict=False)), ids=str
)
def test_back_ends_agree_on_every_step(voxhalo, tmp_path, shape, dtype, against):
    voxels = with_gaps(blobs(shape, dtype))
    voxels[0, 0] = 120
    save(tmp_path / "in.nii", voxels, AFFINE)
    chain = [word for family in CHAINS for word in chain_for(family, "0,0,0", 100, 200, 150)]
    chain += ["use", "input", "grow-labels", "--seeds", "@parts", "--connectivity", 18]
    assert voxhalo.json("check", "in.nii", *chain, "--against", against)["identical"]


def test_back_ends_agree_on_the_example_of_each_step(voxhalo, chest, against):
    voxhalo("run", chest, "threshold", "--lower", 0, "-o", "mask.nii.gz")
    save(voxhalo.folder / "scores.nii", blobs((9, 8, 7, 3), "float32"))
    for step in voxhalo.json("help")["steps"]:
        words = step["example"].split()
        assert step["name"] in words
        source = "scores.nii" if {"argmax", "bias"} & {*words} else chest
        assert voxhalo.json("check", source, *words, "--against", against)["identical"], words


def test_devices_without_a_gpu(voxhalo, no_gpu):
    reply = voxhalo.json("devices")
    assert 1 <= reply["cpu"]["threads"] <= len(os.sched_getaffinity(0))
    assert reply["cpu"]["simd"] in ("scalar", "avx2", "avx512")
    assert reply["gpus"] == []
    assert reply["no_gpu_reason"] in voxhalo("devices").stdout


def test_devices_with_a_gpu(voxhalo, gpu):
    first = voxhalo.json("devices")["gpus"][0]
    assert first["memory_bytes"] > 2**30
    assert f"cuda:0  {first['name']}" in voxhalo("devices").stdout


def test_auto_runs_without_a_gpu(voxhalo, chest, no_gpu):
    assert voxhalo.json("run", chest, *STEPS, "-o", "out.nii")["device"] == "cpu"
