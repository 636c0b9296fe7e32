"""`require` passes its image on, or fails in the user's words."""

import csv

import numpy as np
import pytest
from images import assert_mask, refusal, run, save

AFFINE = np.diag([2, 2, 2.5, 1])  # 100 voxels are 1 ml
MASK = np.zeros((70, 12, 4), "uint8")
MASK[45:, 3:11, 1] = 1
HALF = MASK * (np.arange(12) < 7)[:, None]


@pytest.fixture(autouse=True)
def masks(tmp_path):
    for name, mask in {"half": HALF, "rest": 1 - MASK}.items():
        save(tmp_path / f"{name}.nii", mask.astype("uint8"), AFFINE)


@pytest.mark.parametrize(
    "options",
    [
        "--min-volume 2 --max-volume 200vox",
        "--overlap half.nii",
        "--overlap half.nii --min-share 0.5 --max-share 0.5",
        "--overlap rest.nii --max-share 0",
    ],
)
def test_the_limits_are_included(on_device, options):
    found, results = run(on_device, MASK, "require", *options.split(), affine=AFFINE)
    assert_mask(found, MASK)
    assert results == {"voxels": 200}


@pytest.mark.parametrize(
    ("options", "finding"),
    [
        ("--min-volume 2.01", "the mask has 2 ml, which is less than 2.01"),
        ("--max-volume 199vox", "the mask has 200 voxels, which is more than 199"),
        ("--overlap rest.nii", "no voxel of the mask is in the other"),
        ("--overlap half.nii --min-share 0.6", "a share of 0.5 of the mask is in the other"),
        ("--overlap half.nii --max-share 0.4", "which is more than 0.4"),
    ],
)
def test_a_failure_says_what_was_found(on_device, options, finding):
    assert finding in refusal(on_device, MASK, "require", *options.split(), affine=AFFINE)


def test_labels_count_as_one_mask_and_stay_as_they_are(voxhalo):
    labels = (MASK + 4 * HALF).astype("int16")
    found, results = run(voxhalo, labels, "require", "--min-volume", "200vox")
    np.testing.assert_array_equal(found, labels, strict=True)
    assert results == {"voxels": 200}


def test_the_message_stays_text_and_nothing_is_saved(voxhalo, tmp_path):
    text = "kein Gewebe: 100%s, ü # {x}"
    (tmp_path / "check.txt").write_text(f'save a.nii\nrequire --max-volume 0 --message "{text}"')
    message = refusal(voxhalo, MASK, "recipe", "check.txt")
    assert f"recipe check.txt, line 2: require: {text} (the mask has" in message


def test_every_volume_is_tested(voxhalo):
    both = np.stack([MASK, 0 * MASK], -1)
    assert "volume 1: the mask has 0" in refusal(voxhalo, both, "require", "--min-volume", "1vox")
    done = voxhalo("run", "in.nii", "require", "--min-volume", "1vox", "--warn", "-o", "out.nii")
    assert done.stderr.count("note:") == 1 and "volume 1: the mask has 0" in done.stderr


def test_a_batch_goes_on_and_reports_the_words(voxhalo, tmp_path):
    save(tmp_path / "empty.nii", 0 * MASK, AFFINE)
    steps = ["binarize", "require", "--min-volume", "1vox", "--message", "nothing, here"]
    steps += ["require", "--max-volume", 1, "--warn", "--message", "large"]
    inputs = ["empty.nii", "half.nii", "rest.nii"]
    voxhalo("batch", *inputs, "--", *steps, "-o", "{stem}_out.nii", "--report", "r.csv", status=1)
    empty, half, rest = csv.DictReader((tmp_path / "r.csv").read_text().splitlines())
    assert empty["status"] == "failed" and "nothing, here (" in empty["error"]
    assert (half["voxels"], half["notes"]) == ("100", "")
    assert "large (the mask has" in rest["notes"] and rest["status"] == half["status"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "give --min-volume V"),
        ("--min-share 0.5", "give it with --overlap"),
        ("--hounsfield --min-volume 1", "use two steps"),
        ("--min-volume 2 --max-volume 1", "is above --max-volume"),
        ("--hounsfield --message " + "x" * 501, "only 500 bytes"),
    ],
    ids=range(5),
)
def test_mistakes(voxhalo, options, cause):
    assert cause in refusal(voxhalo, MASK, "require", *options.split(), status=2)
