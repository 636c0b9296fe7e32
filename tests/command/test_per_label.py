"""Steps with --per-label, against a loop over the labels."""

import nibabel as nib
import numpy as np
import pytest
from components import filled, kept
from images import AFFINE, TYPES, by_volume, counts, load, refusal, run, save, speckle, volumes
from label_loops import each_label, morphed_labels
from measures import patches
from numpy.testing import assert_array_equal
from skimage import measure

BALL_STEPS = ["dilate", "erode", "open", "close"]
EVERY_STEP = ["keep --largest 1", "fill", *(f"{step} --radius 1" for step in BALL_STEPS)]
SHAPES = [(67, 19, 14), (131, 43), (1, 37, 29), (31, 1, 33), (150, 1, 1), (19, 17, 13, 2)]
TILTED = np.array([[-0.5, 0, 0, 9], [0, 0.6, 0.75, -7], [0, 0, 1, 3], [0, 0, 0, 1]])
KEEP_RULES = {
    "--largest 1": {"largest": 1},
    "--largest 3 --connectivity 26": {"largest": 3, "connectivity": 26},
    "--min-volume 4vox --connectivity 18": {"least": 4, "connectivity": 18},
    "--largest 2 --not-touching j": {"largest": 2, "faces": [(1, 0), (1, -1)]},
}
FILL_RULES = {
    "": {},
    "--connectivity 26": {"connectivity": 26},
    **{f"--per-slice {letter}": {"across": axis} for axis, letter in enumerate("ijk")},
}


def touching(shape, dtype="uint8", seed=0, labels=(1, 2, 5, 40)):
    """Regions that touch, with pinholes, and with specks of their labels elsewhere."""
    coarse = patches([-(-size // 2) for size in shape[:3]] + [*shape[3:]], dtype, seed, labels)
    for axis, size in enumerate(shape[:3]):
        coarse = coarse.take(np.arange(size) // 2, axis)
    specks = np.random.default_rng(seed).choice(np.array([0, 0, 0, *labels], dtype), shape)
    return np.where(speckle(shape, 0.02, seed + 1), specks, coarse)


def scattered(shape, count, density, seed=0):
    specks = np.random.default_rng(seed).integers(1, count, shape, "int32", endpoint=True)
    return specks * speckle(shape, density, seed + 1)


def slanting(shape, count, width, density, seed=0):
    """Rods from one end of the image to the other, with gaps, so that they cross each other."""
    random = np.random.default_rng(seed)
    labels = np.zeros(shape, "int16")
    for label in range(1, count + 1):
        ends = [(0, *random.integers(shape[1:])), (shape[0] - 1, *random.integers(shape[1:]))]
        for corner in np.linspace(*ends, shape[0]).astype(int):
            labels[tuple(slice(first, first + width) for first in corner)] = label
    return labels * speckle(shape, density, seed + 1)


def nested(shape, order):
    """Concentric shells with gaps between them, so that each hole is in several labels."""
    axes = np.ogrid[tuple(slice(-(size // 2), size - size // 2) for size in shape)]
    rings = np.sqrt(sum(axis**2.0 for axis in axes)).astype(int)
    by_ring = np.concatenate([[0, 0, 0, label, label] for label in order] + [[0]])
    return by_ring[np.minimum(rings, len(by_ring) - 1)].astype("uint8")


def assert_step(voxhalo, labels, words, expected, affine=AFFINE):
    found, results = run(voxhalo, labels, *words.split(), "--per-label", affine=affine)
    assert_array_equal(found, expected, words, strict=True)
    assert results["voxels"] == counts(expected)
    return results


def assert_ball_step(voxhalo, labels, step, radius, affine=AFFINE):
    expected = morphed_labels(labels, step, radius, affine)
    assert_step(voxhalo, labels, f"{step} --radius {radius}", expected, affine)
    return expected


def assert_fill(voxhalo, labels, words="", affine=AFFINE):
    expected = each_label(labels, lambda mask: filled(mask, **FILL_RULES[words]), affine[:3, :3])
    assert_step(voxhalo, labels, f"fill {words}", expected, affine)
    return expected


def assert_keep(voxhalo, labels, words="--largest 1", affine=AFFINE):
    expected = each_label(labels, lambda mask: kept(mask, **KEEP_RULES[words]), affine[:3, :3])
    return expected, assert_step(voxhalo, labels, f"keep {words}", expected, affine)


def assert_every_step(voxhalo, labels, radius, affine=AFFINE):
    assert_keep(voxhalo, labels, affine=affine)
    assert_fill(voxhalo, labels, affine=affine)
    for step in BALL_STEPS:
        assert_ball_step(voxhalo, labels, step, radius, affine)


def components(volume, connectivity):
    """Those of scikit-image, numbered in the order of their first voxels."""
    found = measure.label(volume, connectivity={6: 1, 18: 2, 26: 3}[connectivity])
    firsts = np.unique(np.append(0, found.ravel("F")), return_index=True)[1]
    return np.argsort(np.argsort(firsts)).astype("int32")[found]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_keep(on_device, shape):
    for words, rule in KEEP_RULES.items():
        expected, results = assert_keep(on_device, touching(shape), words)
        left = [components(each, rule.get("connectivity", 6)).max() for each in volumes(expected)]
        assert results["components"] == np.squeeze(left).tolist()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_fill(on_device, shape):
    for words in FILL_RULES:
        assert_fill(on_device, touching(shape), words)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("step", BALL_STEPS)
def test_balls(on_device, shape, step):
    for radius in ("1vox", "4.5", "3,0,2vox"):
        assert_ball_step(on_device, touching(shape), step, radius)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_label_equals_scikit_image(on_device, shape):
    labels = touching(shape)
    for connectivity in (6, 18, 26):
        found, results = run(
            on_device, labels, "label", "--per-label", "--connectivity", connectivity
        )
        expected = by_volume(lambda each, chosen=connectivity: components(each, chosen), labels)
        assert_array_equal(found, expected, strict=True)
        assert results["components"] == volumes(expected).max((1, 2, 3)).squeeze().tolist()


@pytest.mark.parametrize("shape", [(33, 34, 35), (35, 33)], ids=str)
@pytest.mark.parametrize("order", [(1, 2, 3), (3, 2, 1), (2, 7, 2)], ids=str)
def test_a_hole_in_several_labels_goes_to_the_nearest(on_device, shape, order):
    labels = nested(shape, order)
    for affine in (np.eye(4), AFFINE, TILTED):
        expected = assert_fill(on_device, labels, affine=affine)
        assert expected[tuple(size // 2 for size in shape)] == order[0]


@pytest.mark.parametrize(("spacing", "radius"), [(1, "7"), (0.7, "5"), (1.5, "11"), (3, "19")])
@pytest.mark.parametrize("step", ["dilate", "close"])
def test_equally_near_labels_tie_in_any_direction(on_device, step, spacing, radius):
    """The offsets 3,0,0 and 2,2,1 are equally long, though their squares are rounded otherwise."""
    labels = scattered((40, 30, 30), 5, 0.004)
    assert_ball_step(on_device, labels, step, radius, np.diag([spacing] * 3 + [1]))


@pytest.mark.parametrize(
    ("shape", "count", "density"),
    [((70, 24, 20), 40, 0.01), ((70, 12, 10), 3, 0.9), ((200, 90), 60, 0.1)],
    ids=str,
)
def test_scattered_specks(on_device, shape, count, density):
    assert_every_step(on_device, scattered(shape, count, density), "3")


def test_far_parts_of_many_labels(on_device):
    labels = touching((140, 24, 20), "int16", labels=range(1, 31))
    assert_every_step(on_device, labels, "2")


@pytest.mark.parametrize(("step", "density"), [("erode", 0.99), ("open", 0.99), ("close", 0.6)])
def test_labels_that_fill_little_of_their_boxes(on_device, step, density):
    """These are cut into parts with boxes of their own, and the result must show no seam."""
    labels = slanting((70, 100, 100), 24, 4, density)
    expected = assert_ball_step(on_device, labels, step, "1.5vox")
    assert expected.any()
    assert (expected != labels).any()


@pytest.mark.parametrize("dtype", TYPES)
def test_the_greatest_labels_of_each_type(on_device, dtype):
    top = 2**24 if dtype == "float32" else np.iinfo(dtype).max
    labels = touching((33, 15, 12), dtype, labels=(1, top // 2 + 1, top - 1, top))
    assert_every_step(on_device, labels, "3")


def test_floats_may_be_nearly_whole_or_nan(on_device):
    labels = touching((33, 15, 12), "float32")
    blurred = labels + np.random.default_rng(0).uniform(0, 0.005, labels.shape).astype("float32")
    blurred[(labels == 0) & speckle(labels.shape, 0.5)] = np.nan
    for words in [*EVERY_STEP, "label"]:
        exact, found = (
            run(on_device, each, *words.split(), "--per-label")[0] for each in (labels, blurred)
        )
        assert_array_equal(found, exact, words, strict=True)


@pytest.mark.parametrize(
    ("shape", "radius"),
    [((60, 44, 40), "14vox"), ((260, 150), "67vox"), ((20, 9, 7), "40"), ((400, 5), "70vox,0,0")],
    ids=str,
)
def test_large_radii(on_device, shape, radius):
    coarse = patches([3] * len(shape), seed=4, labels=(3, 4))
    labels = coarse[np.ix_(*(np.arange(size) * 3 // size for size in shape))]
    for step in BALL_STEPS:
        sparse = step in ("dilate", "close")
        given = scattered(shape, 3, 40 / labels.size) if sparse else labels
        assert_ball_step(on_device, given, step, radius)


@pytest.mark.parametrize("radius", ["1.7", "2vox"])
def test_a_tilted_grid(on_device, radius):
    assert_every_step(on_device, touching((37, 23, 19)), radius, TILTED)


@pytest.mark.parametrize("value", [0, 7])
def test_an_image_of_one_value_stays(on_device, value):
    labels = np.full((9, 8, 7), value, "int16")
    for words in EVERY_STEP:
        assert_step(on_device, labels, words, labels)


def test_real_labels(on_device, data):
    scan = nib.load(path := data / "ct/abdomen_3mm_labels.nii.gz")
    assert_every_step(on_device, labels := load(path), "6.5", scan.affine)
    found = run(on_device, labels, "label", "--per-label")[0]
    assert_array_equal(found, components(labels, 6))


@pytest.mark.parametrize("words", [*EVERY_STEP, "label"])
def test_the_refusal_of_a_label_map_names_the_option(voxhalo, words):
    assert "--per-label" in refusal(voxhalo, touching((9, 8, 7)), *words.split())


@pytest.mark.parametrize("value", [-1, 0.5, np.inf, 2.0**31])
def test_other_values_than_labels_are_refused(on_device, value):
    labels = touching((9, 8, 7), "float32")
    labels[4, 4, 4] = value
    for words in [*EVERY_STEP, "label"]:
        assert "label" in refusal(on_device, labels, *words.split(), "--per-label")


def test_names_follow_the_labels_into_tables(on_device):
    names = {1: "spleen", 2: "left kidney", 40: "liver"}
    table = "".join(f'{label} 9 9 9 1 1 1 "{name}"\n' for label, name in names.items())
    (on_device.folder / "names.txt").write_text(table)
    save(on_device.folder / "in.nii", touching((19, 17, 13)))
    steps = [word for words in EVERY_STEP for word in (*words.split(), "--per-label")]
    reply = on_device.json(
        "run", "in.nii", "--names", "names.txt", *steps, "stats", "compare", "in.nii", "-o", "o.nii"
    )
    stats, compare = (step["table"] for step in reply["steps"][-2:])
    expected = {**names, 5: ""}
    assert {row["label"]: row["name"] for row in stats} == expected
    assert {row["label"]: row["name"] for row in compare[1:]} == expected
