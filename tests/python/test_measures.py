"""`stats` and `compare`."""

import json
import math
import warnings

import numpy as np
import pytest
from conftest import CHEST, on_host
from numpy.testing import assert_array_equal, assert_equal
from scipy import ndimage

import voxhalo

LUNGS = CHEST.with_name("chest_lungs.nii.gz")


def test_stats_are_in_index_order(form, noise):
    labels, count = ndimage.label(noise > 700)
    rows = voxhalo.stats(form(labels), form(noise), spacing=(1, 2, 5))
    assert [row["label"] for row in rows] == list(range(1, count + 1))
    for row in rows:
        where = np.argwhere(labels == row["label"])
        assert row["volume_ml"] == pytest.approx(len(where) / 100)
        assert [row[f"centroid_{axis}"] for axis in "ijk"] == pytest.approx(where.mean(0))
        assert [row[f"first_{axis}"] for axis in "ijk"] == where.min(0).tolist()
        assert [row[f"last_{axis}"] for axis in "ijk"] == where.max(0).tolist()
        assert row["mean"] == pytest.approx(noise[tuple(where.T)].mean())


def test_one_mask_measures_each_volume(form, noise):
    rows = voxhalo.stats(form(noise > 0), form(np.stack([noise, -noise])), volume_axis=0)
    found = [(row["volume_index"], row["mean"]) for row in rows]
    mean = noise[noise > 0].mean()
    assert found == [(0, pytest.approx(mean)), (1, pytest.approx(-mean))]


def test_percentiles_are_numpys(form, noise):
    labels = np.digitize(noise, [-200, 300])
    rows = voxhalo.stats(form(labels), form(noise), percentiles=np.array([5, 97.5]), below=350)
    assert len(rows) == 2
    for row in rows:
        values = noise[labels == row["label"]]
        expected = [*np.percentile(values, [50, 5, 97.5]), np.mean(values < 350)]
        found = [row[key] for key in ("median", "p5", "p97.5", "fraction_below")]
        assert found == pytest.approx(expected)


@pytest.mark.parametrize("convert", [np.asarray, lambda a: a / 7, lambda a: a > 300])
def test_without_labels_the_whole_image_is_measured(form, noise, convert):
    values = convert(noise)
    (row,) = voxhalo.stats(image=form(values), percentiles=90)
    assert (row["label"], row["name"], row["voxels"]) == (0, "", noise.size)
    assert [row["mean"], row["p90"]] == pytest.approx(
        [values.mean(), np.percentile(1.0 * values, 90)]
    )


def test_a_whole_image_has_the_commands_row(command):
    words = ["--image", CHEST, "--percentiles", "15", "--below", "-950", "--json"]
    expected = json.loads(command("stats", *words))["labels"]
    assert voxhalo.stats(image=CHEST, percentiles=[15], below=-950) == expected


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda a: voxhalo.stats(), "give `labels`, `image` or both"),
        (lambda a: voxhalo.stats(a, below=3), "`below` describes .* give that with `image`"),
        (lambda a: voxhalo.stats(a, a, percentiles=[5, 101]), "`percentiles`"),
        (lambda a: voxhalo.compare(a, a, tolerance=-1), "`tolerance`"),
        (lambda a: voxhalo.compare(a, a, tolerance=1, kind="images"), 'leave out kind="images"'),
    ],
)
def test_a_wrong_keyword_is_explained(noise, call, complaint):
    with pytest.raises(voxhalo.ArgumentError, match=complaint):
        call(noise > 0)


def test_scores_equal_monais(noise):
    torch, metrics = pytest.importorskip("torch"), pytest.importorskip("monai.metrics")
    a, b = np.digitize(noise, [0, 300]), np.digitize(np.roll(noise, 2, 1), [50, 400])
    rows = voxhalo.compare(a, b, tolerance=1.6, spacing=(2, 1, 1.5))["labels"]
    pair = [torch.from_numpy(np.stack([each == 1, each == 2])[None]).float() for each in (a, b)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        nsd = metrics.compute_surface_dice(*pair, [1.6, 1.6], True, spacing=(2.0, 1.0, 1.5))
    assert [row["nsd"] for row in rows] == pytest.approx(nsd[0].tolist())
    counts = metrics.get_confusion_matrix(*pair)
    for key in ("precision", "recall"):
        expected = metrics.compute_confusion_matrix_metric(key, counts)[0].tolist()
        assert [row[key] for row in rows] == pytest.approx(expected)


def test_pandas_takes_the_rows(noise):
    pandas = pytest.importorskip("pandas")
    labels, names = np.digitize(noise, [0, 300]), {2: "liver"}
    table = pandas.DataFrame(voxhalo.stats(labels, noise, percentiles=[5], names=names))
    scores = pandas.DataFrame(voxhalo.compare(labels, labels, tolerance=1, names=names)["labels"])
    both = table.merge(scores, on=["label", "name"]).set_index("name")
    assert list(both.index) == ["", "liver"]
    assert both.loc["liver", ["voxels", "nsd"]].tolist() == [np.sum(labels == 2), 1]
    assert [both[key].dtype.kind for key in ("label", "voxels", "p5", "recall")] == list("iiff")


def test_bare_labels_take_the_images_geometry(command):
    expected = json.loads(command("stats", LUNGS, "--image", CHEST, "--json"))["labels"]
    assert voxhalo.stats(voxhalo.read(LUNGS).array.copy(), CHEST) == expected


def test_compare_gives_the_commands_figures(command, tmp_path):
    eroded = voxhalo.erode(voxhalo.read(LUNGS), 8)
    voxhalo.write(eroded, tmp_path / "eroded.nii")
    expected = json.loads(command("compare", "eroded.nii", LUNGS, "--json"))
    found = voxhalo.compare(eroded, LUNGS)
    assert 0 < found["dice"] < 1
    assert found == {name: expected[name] for name in found}


def test_distances_follow_the_spacing_and_may_be_undefined(form):
    a, b = np.zeros((2, 4, 5, 6), bool)
    a[1, 2, 3] = b[2, 2, 3] = True
    assert voxhalo.compare(form(a), form(b), spacing=(5, 1, 1))["hd_mm"] == 5
    found = voxhalo.compare(form(a), a & b)
    assert found["dice"] == 0
    assert math.isnan(found["hd95_mm"])


def test_images_are_compared_by_volume(noise):
    found = voxhalo.compare(np.stack([noise, noise + 3]), noise, volume_axis=0)
    assert found == {
        "kind": "images",
        "per_volume": [
            {"differing_voxels": 0, "max_abs_diff": 0, "rmse": 0},
            {"differing_voxels": noise.size, "max_abs_diff": 3, "rmse": 3},
        ],
    }
    with pytest.raises(voxhalo.ArgumentError, match="choose from"):
        voxhalo.compare(noise, noise, kind="masks")


def test_a_mask_equals_its_own_png(form, noise):
    mask = (noise > 0).astype(np.uint8)
    found = voxhalo.compare(form(mask * 255), form(mask))
    assert (found["differing_voxels"], [row["label"] for row in found["labels"]]) == (0, [1])


def test_a_palette_is_compared_as_the_command_does(command, tmp_path):
    image = pytest.importorskip("PIL.Image")
    random = np.random.default_rng(1)
    for greatest in (3, 256):  # labels, then a photograph
        picture = image.fromarray(random.integers(greatest, size=(20, 20), dtype=np.uint8))
        picture.save(tmp_path / "grey.png")
        picture.putpalette(random.integers(256, size=768).tolist())
        picture.save(tmp_path / "palette.png")
        expected = json.loads(command("compare", "grey.png", "palette.png", "--json"))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", voxhalo.Note)
            found = voxhalo.compare(tmp_path / "grey.png", tmp_path / "palette.png")
        assert found.items() <= expected.items()


def test_table_steps_give_their_rows_and_pass_the_image_on(form, noise):
    labels, results = ndimage.label(noise > 700)[0], {}
    images = {"ct": form(noise), "truth": form(labels * (noise > 800))}
    steps = "stats --image @ct compare @truth --kind labels binarize"
    found = voxhalo.run(form(labels), steps, images, spacing=(1, 2, 5), results=results)
    assert_array_equal(on_host(found), labels > 0)
    stats, comparison = results["tables"]
    assert_equal(stats, voxhalo.stats(form(labels), images["ct"], spacing=(1, 2, 5)))
    expected = voxhalo.compare(form(labels), images["truth"], kind="labels", spacing=(1, 2, 5))
    for row, figures in zip(comparison, [expected, *expected["labels"]], strict=True):
        names = ["differing_voxels", "voxels_both", "dice", "hd95_mm"]
        assert_equal([row[name] for name in names], [figures[name] for name in names])


def test_rows_are_not_lost_without_results(noise, tmp_path):
    (tmp_path / "steps.txt").write_text("version 1\nbinarize stats\n")
    with pytest.raises(voxhalo.ArgumentError, match=r"`stats` would be lost.*results"):
        voxhalo.run(noise > 0, "stats")
    with pytest.raises(voxhalo.ArgumentError, match="would be lost"):
        voxhalo.recipe(noise > 0, tmp_path / "steps.txt")


def test_a_compare_step_uses_all_digits_even_in_a_recipe(form, tmp_path):
    a = np.linspace(0.1, 1, 24).reshape(2, 3, 4)
    (tmp_path / "steps.txt").write_text("version 1\ncompare @b\n")
    for steps in ("compare @b", ["recipe", tmp_path / "steps.txt"]):
        results = {}
        voxhalo.run(form(a), steps, {"b": form(a + 1e-10)}, results=results)
        assert results["tables"][0][0]["differing_voxels"] == 24


def test_an_argument_is_read_by_its_role(tmp_path):
    """Colours of one brightness are sound as values, but would merge as labels."""
    image = pytest.importorskip("PIL.Image")
    colours = np.array([[[255, 0, 0], [76, 76, 76]]] * 2, np.uint8)
    image.fromarray(colours).save(tmp_path / "a.png")
    ones, results = np.ones((2, 2), np.uint8), {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", voxhalo.Note)
        for given in (tmp_path / "a.png", voxhalo.read(tmp_path / "a.png")):
            voxhalo.run(ones, "stats --image '@a' # mask @a", {"a": given}, results=results)
            assert results["tables"][0][0]["mean"] == 76
            voxhalo.run(ones, "compare @a --kind images", {"a": given}, results=results)
            assert results["tables"][0][0]["max_abs_diff"] == 75
            with pytest.raises(voxhalo.DataError, match="merge"):
                voxhalo.run(ones, "stats --image=@a mask @a", {"a": given}, results=results)
            voxhalo.run(given, "compare @a --kind images", {"a": ones}, results=results)
            with pytest.raises(voxhalo.DataError, match="merge"):
                voxhalo.run(given, "as colours stats", results=results)
