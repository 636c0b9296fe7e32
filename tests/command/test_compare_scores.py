"""Surface Dice, precision and recall against SciPy and MONAI, and labels that have names."""

import nibabel as nib
import numpy as np
import pytest
from images import AFFINE, load, save, spacing_of
from measures import assert_figures, overlap, patches

SHAPE = (45, 23, 17)


def scores(voxhalo, a, b, tolerance, affine=AFFINE):
    """The rows by label, with 0 for the whole foreground."""
    save(voxhalo.folder / "a.nii", a, affine)
    save(voxhalo.folder / "b.nii", b, affine)
    reply = voxhalo.json("compare", "a.nii", "b.nii", "--tolerance", tolerance)
    assert [row["label"] for row in reply["labels"]] == np.union1d(a[a > 0], b[b > 0]).tolist()
    return {0: reply} | {row["label"]: row for row in reply["labels"]}


def masks(label, *maps):
    return [each == label if label else each != 0 for each in maps]


def prediction_of(labels):
    """Shifted and with specks. The last label is missed, and the next number is invented."""
    moved, random = np.roll(labels, (1, -2), (0, 1)), np.random.default_rng(1)
    moved[moved == labels.max()] = 0
    moved.flat[random.integers(0, moved.size, 9)] = random.choice(np.unique(moved), 9)
    moved[:2, :2] = labels.max() + 1
    return moved


@pytest.mark.parametrize("shape", [SHAPE, (131, 41)], ids=str)
@pytest.mark.parametrize("tolerance", [0, 1.5, 2.5, 3.2, 1000])
def test_against_scipy(on_device, shape, tolerance):
    """Some distances are exactly 1.5 or 2.5, and those are within the tolerance."""
    b = patches(shape)
    a = prediction_of(b)
    for label, row in scores(on_device, a, b, tolerance).items():
        spacing = spacing_of(AFFINE)[: len(shape)]
        assert_figures(row, overlap(*masks(label, a, b), spacing, tolerance))


def test_equal_and_empty_maps(on_device):
    labels, empty = patches(SHAPE), np.zeros(SHAPE, "uint8")
    for a, b in ((labels, labels), (labels, empty), (empty, labels), (empty, empty)):
        for label, row in scores(on_device, a, b, 1).items():
            assert_figures(row, overlap(*masks(label, a, b), spacing_of(AFFINE), 1))


@pytest.mark.parametrize(("spacing", "tolerance"), [(0.1, 0.3), (0.7, 2.1), (1.1, 3.3)])
def test_a_distance_equal_to_the_tolerance_is_within_it(on_device, spacing, tolerance):
    a = np.zeros((9, 3, 3), "uint8")
    a[1, 1, 1] = 1
    for shift, nsd in ((3, 1), (4, 0)):
        rows = scores(on_device, a, np.roll(a, shift, 0), tolerance, np.diag([spacing] * 3 + [1]))
        assert rows[1]["nsd"] == nsd


@pytest.fixture
def monai_figures():
    metrics = pytest.importorskip("monai.metrics", reason="MONAI is not installed")
    import torch

    def figures(a, b, spacing, tolerance):
        box = tuple(slice(axis.min(), axis.max() + 1) for axis in np.nonzero(a | b))
        pair = [torch.from_numpy(mask[box].astype("float32"))[None, None] for mask in (a, b)]
        counts, rules = metrics.get_confusion_matrix(*pair), {"include_background": True}
        rules["spacing"] = spacing.tolist()
        found = {
            name: metrics.compute_confusion_matrix_metric(name, counts)
            for name in ("precision", "recall")
        }
        found["nsd"] = metrics.compute_surface_dice(*pair, [tolerance], **rules)
        if a.any() and b.any():
            found["hd95_mm"] = metrics.compute_hausdorff_distance(*pair, percentile=95, **rules)
            found["assd_mm"] = metrics.compute_average_surface_distance(
                *pair, symmetric=True, **rules
            )
        return {name: None if value.isnan() else value.item() for name, value in found.items()}

    return figures


@pytest.mark.filterwarnings("ignore")  # MONAI warns of each empty mask.
@pytest.mark.parametrize(("source", "tolerance"), [("random", 2), ("flat", 2.5), ("real", 3)])
def test_against_monai(on_device, monai_figures, request, source, tolerance):
    b, affine = patches(SHAPE[:2] if source == "flat" else SHAPE), AFFINE
    if source == "real":
        path = request.getfixturevalue("data") / "ct/abdomen_3mm_labels.nii.gz"
        b, affine = load(path), nib.load(path).affine
    a, spacing = prediction_of(b), spacing_of(affine)[: b.ndim]
    for label, row in scores(on_device, a, b, tolerance, affine).items():
        expected = monai_figures(*masks(label, a, b), spacing, tolerance)
        if "hd95_mm" in expected:  # MONAI finds the percentile's rank in float32.
            assert row["hd95_mm"] == pytest.approx(expected.pop("hd95_mm"), rel=1e-3)
        assert_figures(row, expected)


def save_named(voxhalo, name, labels, names):
    save(voxhalo.folder / "plain.nii", labels)
    table = "".join(f'{label} 9 9 9 1 1 1 "{text}"\n' for label, text in names.items())
    (voxhalo.folder / "names.txt").write_text(table)
    voxhalo("run", "plain.nii", "--names", "names.txt", "cast", "--type", "uint8", "-o", name)


def test_the_names_are_those_of_the_reference_or_else_the_result(voxhalo):
    save_named(voxhalo, "a.nii", patches(SHAPE, seed=1), {1: "lien", 2: "kidney"})
    save_named(voxhalo, "b.nii", patches(SHAPE), {1: "spleen", 5: "liver"})
    rows = voxhalo.json("compare", "a.nii", "b.nii")["labels"]
    assert [row["name"] for row in rows] == ["spleen", "kidney", "liver", ""]


def test_one_name_under_two_numbers_is_refused_until_they_are_relabelled(voxhalo):
    a = patches(SHAPE, labels=(1, 2))
    save_named(voxhalo, "a.nii", a, {1: "liver", 2: "spleen"})
    save_named(voxhalo, "b.nii", np.array([0, 2, 1], "uint8")[a], {1: "Spleen", 2: "Liver"})
    message = voxhalo.fails("compare", "a.nii", "b.nii", status=3)
    assert '"liver" is the label 1 in A but 2 in B' in message
    assert "`relabel --map 1=2,2=1`" in message
    reply = voxhalo.json("run", "a.nii", "relabel", "--map", "1=2,2=1", "compare", "b.nii")
    assert [row["dice"] for row in reply["steps"][-1]["table"]] == [1, 1, 1]


def test_names_for_the_result_leave_a_reference_its_own_numbering(voxhalo):
    a = patches(SHAPE, labels=(1, 2))
    save_named(voxhalo, "b.nii", np.array([0, 5, 1], "uint8")[a], {1: "spleen", 5: "liver"})
    save(voxhalo.folder / "a.nii", a)
    (voxhalo.folder / "model.txt").write_text("1 liver\n2 spleen\n")
    names = ("--names", "model.txt")
    for words, wanted in [
        (("compare", "a.nii", "b.nii"), "1=5,2=1"),
        (("run", "a.nii", "compare", "b.nii"), "1=5,2=1"),
        (("run", "b.nii", "compare", "a.nii"), "1=2,5=1"),
    ]:
        assert f"`relabel --map {wanted}`" in voxhalo.fails(*words, *names, status=3)
    reply = voxhalo.json("run", "a.nii", *names, "relabel", "--map", "1=5,2=1", "compare", "b.nii")
    rows = [(row["name"], row["dice"]) for row in reply["steps"][-1]["table"][1:]]
    assert rows == [("spleen", 1), ("liver", 1)]


def test_a_map_too_long_to_show_is_not_shown_in_part(voxhalo):
    labels, numbers = patches(SHAPE, labels=(1, 2)), range(1, 401)
    save_named(voxhalo, "a.nii", labels, {label: f"part {label}" for label in numbers})
    save_named(voxhalo, "b.nii", labels, {label: f"part {401 - label}" for label in numbers})
    message = voxhalo.fails("compare", "a.nii", "b.nii", status=3)
    assert "all 400 labels" in message
    assert "1=400" not in message
